"""Taking a lane's work back from its folder."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ..agents.protocol import Reply
from ..domain.attempt import Handback, Order
from ..domain.change import touched
from ..domain.claim import Claim, claim_problem, find_claim, read_claim
from ..domain.text import clip, one_line, some, storable
from ..domain.verdict import Finding
from ..gate.rules.elsewhere import child_commit, ignored_file, outside_write, submodule_edit, unreadable_reply
from ..workspace.checkout import Checkout
from ..workspace.preparation import snapshot
from ..workspace.repo import Repo
from ..workspace.trees import changes

LONGEST_ANSWER = 200_000
_LONGEST_REPLY = 1_000_000
_DEEPEST_REPLY = 32
_MOST_RECORDS = 20


def stored_work(checkout: Checkout, delegation: str, base: str) -> Handback:
    """Snapshot a folder and keep the snapshot in the repository."""
    tree = snapshot(checkout)
    checkout.repo.keep(delegation, tree)
    return Handback(tree=tree, files=changes(checkout.repo, base, tree), finished=False)


def hand_back(checkout: Checkout, order: Order, reply: Reply) -> Handback:
    base = order.criteria.base
    work = stored_work(checkout, order.delegation, base)
    claim = (read_claim(reply.data) or find_claim(reply.text)) if order.brief.wants_claim else None
    findings = list(_seen_in_folder(checkout, order, work, claim))
    if order.brief.wants_claim and not read_claim(reply.data) and (problem := claim_problem(reply.text)):
        message = f"The agent's reply can't be read, so only its files were judged. {storable(problem)}"
        findings.append(unreadable_reply.finding(message))
    evidence = claim.evidence[:_MOST_RECORDS] if claim else ()
    return work.but(
        claim=claim,
        answer=clip(storable(reply.text), LONGEST_ANSWER),
        reply=None if order.brief.wants_claim else _tame(reply.data),
        records={path: _record(checkout, path) for path in evidence},
        findings=tuple(findings),
        accounted_for=order.accounted_for,
    )


def _seen_in_folder(
    checkout: Checkout, order: Order, work: Handback, claim: Claim | None
) -> Iterator[Finding]:
    if checkout.head_moved(order.criteria.base):
        yield child_commit.finding("The agent made a commit or changed branch in its lane. Its work is kept.")
    for path in checkout.edited_submodules():
        message = f"Edits inside the submodule {path} are not part of this change."
        yield submodule_edit.finding(message, path, advice="Delegate from within it.")
    yield from _moved_out_of_sight(checkout, order.criteria.base, work)
    if claim and claim.files and not order.criteria.read_only:
        claimed = {posixpath.normpath(path.removeprefix(f"{checkout.folder}/")) for path in claim.files}
        absent = sorted(claimed.difference(touched(work.files), claim.evidence))[:_MOST_RECORDS]
        for path, rule in checkout.ignore_rules(absent).items():
            message = (
                f"{one_line(path)} is claimed, but not in the change: git ignores it ({one_line(rule)})."
            )
            yield ignored_file.finding(f"{message} `git add --force` in the lane brings it in.", path)


def _moved_out_of_sight(checkout: Checkout, base: str, work: Handback) -> Iterator[Finding]:
    """It is not taken into the change: a file that is like a deleted one may be ignored for its secrets."""
    deleted = [file.path for file in work.files if file.status == "deleted"][:_MOST_RECORDS]
    near = checkout.ignored_near(deleted)[:_MOST_RECORDS] if deleted else []
    rules = checkout.ignore_rules(near) if near else {}
    before = {old: checkout.repo.read(base, old) or b"" for old in deleted if rules}
    for path, rule in rules.items():
        text = (_record(checkout, path) or "").encode()
        if old := next((old for old in deleted if _is_much_like(before[old], text)), None):
            message = f"{one_line(old)} is deleted. {one_line(path)} is much like it, but git ignores that"
            yield ignored_file.finding(f"{message} ({one_line(rule)}). `git add --force` brings it in.", old)


def _is_much_like(old: bytes, new: bytes) -> bool:
    """Half of their lines are the same, as git asks of a rename."""
    return SequenceMatcher(None, old.splitlines(), new.splitlines()).quick_ratio() >= 0.5


def _tame(reply: dict[str, Any] | None) -> dict[str, Any] | None:
    """None for a reply that is too deep or too long to store."""
    level: list[Any] = [reply]
    for _ in range(_DEEPEST_REPLY):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [part for item in containers for part in (item.values() if isinstance(item, dict) else item)]
    return None if level or len(json.dumps(reply)) > _LONGEST_REPLY else reply


def _record(checkout: Checkout, name: str) -> str | None:
    with suppress(OSError, ValueError, RuntimeError):
        path = (checkout.folder / name).resolve()
        if path.is_relative_to(checkout.slot.resolve()) and path.is_file():
            with path.open("rb") as file:
                return file.read(_LONGEST_REPLY).decode(errors="replace")
    return None


def user_edits(repo: Repo) -> dict[str, tuple[int, int] | None]:
    """The user's uncommitted files, each with its time and size."""
    return {path: _stamp(repo.root / path) for path in repo.dirty()} if repo.root.is_dir() else {}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def outside_writes(repo: Repo, before: dict[str, tuple[int, int] | None]) -> tuple[Finding, ...]:
    """Without a sandbox, twokey can't tell a child's edit of the user's checkout from the user's own."""
    paths = [path for path, stamp in user_edits(repo).items() if path not in before or before[path] != stamp]
    message = (
        f"Your own checkout changed while this agent ran with no sandbox: {some(paths)}."
        " If that wasn't you, the agent wrote outside its lane. Nothing was reverted."
    )
    return (outside_write.finding(message),) if paths else ()
