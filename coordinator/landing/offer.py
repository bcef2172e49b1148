"""What a command puts before the user for consent: the change, narrowed as they asked, and the question."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...domain.candidate import Landing
from ...domain.change import FileChange, touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal, TwokeyError, UserError
from ...domain.lines import LINE_WORDS
from ...domain.requests import Accept, Amend, Request, Select
from ...domain.scope import clean_glob, in_scope
from ...domain.text import count, one_line, some
from ...domain.words import OUTCOME_WORDS
from ...workspace import trees
from ..client import Client
from ..review.session import ReviewSession
from .conditions import candidate_of, consented, earlier_landing, retried
from .message import draft_message
from .target import target_of
from .undo import undoable

_MOST_LISTED = 20


class Offer(NamedTuple):
    delegation: Delegation
    tree: str
    files: tuple[FileChange, ...]


@contextmanager
def narrowed(
    client: Client,
    delegation: str,
    request: Accept,
    lanes: Sequence[str],
    only: Sequence[str],
    tree: str | None,
) -> Iterator[Offer]:
    """The change to consent to. If it then doesn't land, the candidate is put back as it was."""
    before = client.get(delegation)
    if not only and (landing := _landing_of(before, lanes)):
        yield Offer(before, landing.tree, ())
        return
    try:
        if lanes:
            _take_lanes(client, before, lanes)
        d = client.get(delegation)
        offer = whole = offer_of(client, retried(d, request, tree) or d, request)
        if only and d.ending:
            _refuse_unlanded(client, d, only)
        elif only:
            offer = _take_paths(client, whole, only, request)
        seen = [offer.tree, whole.tree, *([before.candidate.tree] if before.candidate else [])]
        if tree and not any(each.startswith(tree.lower()) for each in seen):
            raise Refusal(
                f"The candidate is {offer.tree[:12]}, not {tree[:12]}. "
                f"Look at it with `twokey review {delegation}`, then accept again."
            )
        yield offer
    except TwokeyError:
        if lanes or only:
            _put_back(client, before)
        raise


def _landing_of(d: Delegation, names: Sequence[str]) -> Landing | None:
    """While other lanes are open: the landing that holds these, which may yet have to be pushed."""
    meant = {d.meant(name).name for name in names}
    standing = (each for each in d.landings if (each.commit or each.tree) not in d.reverted)
    return next((each for each in standing if meant and meant <= {*each.lanes} and not d.ending), None)


def _perform(client: Client, delegation: str, request: Request) -> None:
    answer = client.perform(delegation, request)
    if not answer.ok:
        raise (UserError if answer.misuse else Refusal)(answer.message)


def _take_lanes(client: Client, d: Delegation, names: Sequence[str]) -> None:
    named = [d.named(name) for name in names]
    if all(any(lane.status == "landed" for lane in group) for group in named) and d.ending:
        return
    if d.candidate and set(names) == set(d.candidate.lanes):
        return
    if d.candidate and d.candidate.patched:
        raise Refusal("Picking lanes would drop your patch. Pick files with --only instead.")
    _perform(client, d.id, Select(lanes=tuple(names)))


def offer_of(client: Client, d: Delegation, request: Accept) -> Offer:
    if d.ending and d.landings:
        return Offer(d, next(each.tree for each in reversed(d.landings) if not each.reverts), ())
    handed_back = all(lane.tree and lane.status in ("judging", "stopped") for lane in d.required)
    if request.if_verified and d.candidate is None and d.busy and handed_back:
        repo = client.repo_of(d)
        tree = trees.combine(repo, d.base, [lane.tree for lane in d.required if lane.tree])
        return Offer(d, tree, trees.changes(repo, d.base, tree))
    candidate = candidate_of(d)
    return Offer(d, candidate.tree, candidate.files)


def _take_paths(client: Client, whole: Offer, words: Sequence[str], request: Accept) -> Offer:
    d = whole.delegation
    candidate = candidate_of(d)
    taken = {file.path for word in words for file in _meant(client, d, whole.files, word)}
    if left_out := dict.fromkeys(file.path for file in whole.files if file.path not in taken):
        part = ReviewSession(client, d).subset(candidate.base, candidate.tree, left_out)
        _perform(client, d.id, Amend(tree=part, of=candidate.tree, how="subset"))
        offer = offer_of(client, client.get(d.id), request)
        if offer.tree != part:
            raise Refusal("The change was replaced just now. Look at it, then accept again.")
        return offer
    return whole


def _refuse_unlanded(client: Client, d: Delegation, words: Sequence[str]) -> None:
    """Asking again for what has landed is no fault, but what was left out then can't follow."""
    repo, made = client.repo_of(d), (each for each in d.landings if not each.reverts)
    landed = [file for each in made for file in trees.changes(repo, each.parent, each.tree)]
    files = [*landed, *(file for lane in d.lanes if lane.status == "landed" for file in lane.files)]
    asked = dict.fromkeys(file.path for word in words for file in _meant(client, d, files, word))
    there = set(touched(landed))
    if missing := [path for path in asked if path not in there]:
        lane = next(lane for lane in d.lanes if missing[0] in touched(lane.files))
        raise Refusal(
            f"This change has landed without {some(missing)}, and is closed. "
            f"`twokey diff {d.id} --lane {lane.name}` prints the agent's patch."
        )


def _meant(client: Client, d: Delegation, files: Sequence[FileChange], word: str) -> list[FileChange]:
    """A path from the current folder or from the root; failing those, a glob."""
    root = d.proposal.repo
    for path in (os.path.relpath(Path(client.folder, word), root), os.path.normpath(word)):
        inside = "" if path == "." else f"{path}/"
        if found := [f for f in files if any(f"{each}/".startswith(inside) for each in touched([f]))]:
            return found
    with suppress(ValueError):
        if found := [file for file in files if in_scope(file.path, [clean_glob(word)])]:
            return found
    raise UserError(
        f"{word} is not part of this change. Pick among {some(dict.fromkeys(f.path for f in files))}."
    )


def _put_back(client: Client, before: Delegation) -> None:
    now, old = client.get(before.id), before.candidate
    if (
        now.ending
        or now.landings != before.landings
        or (now.consentable and now.candidate and now.candidate.formatted == now.candidate.tree)
        or (now.selected, now.candidate) == (before.selected, old)
    ):
        return
    if old and now.candidate and (old.patched or old.left_out) and old.base == now.candidate.base:
        client.perform(now.id, Amend(tree=old.tree, of=now.candidate.tree, how="subset"))
    else:
        client.perform(now.id, Select(lanes=before.selected))


def after_hooks(client: Client, offer: Offer) -> tuple[Offer, str] | None:
    """If the commit hooks have made another change of this offer: that, and their edits as a patch."""
    d = client.get(offer.delegation.id)
    now = d.candidate
    if now is None or d.ending or now.formatted != now.tree or now.tree == offer.tree:
        return None
    repo, before = client.repo_of(d), offer.delegation.candidate
    try:
        seen = trees.merge(repo, before.base if before else d.base, now.base, offer.tree)
    except trees.Conflict:
        return None
    return Offer(d, now.tree, now.files), trees.patch(repo, seen, now.tree).decode(errors="backslashreplace")


def unopened(client: Client, offer: Offer) -> tuple[str, ...]:
    session = ReviewSession(client, offer.delegation)
    session.load_notes()
    opened = session.opened_in(offer.tree)
    return tuple(file.path for file in offer.files if file.path not in opened)


def question(client: Client, offer: Offer, request: Accept) -> list[str]:
    """The lines of the prompt, the question last; none if consent was given before."""
    d, repo = offer.delegation, client.repo_of(offer.delegation)
    if earlier_landing(d, request):
        return []
    if d.verdict and d.candidate:
        consented(d, request)
    subject = (request.message or draft_message(d, repo)).strip().partition("\n")[0]
    verdict = OUTCOME_WORDS[d.verdict] if d.verdict else "the gate is still running"
    marks = [f"{place.label}: {LINE_WORDS[place.status]}" for place in d.lines.marks] if d.lines else []
    return [
        f"{subject}  ({verdict})",
        *_listed(f"{count(len(offer.files), 'file')}:", [_file_line(file) for file in offer.files]),
        *_listed("You have not opened:", [one_line(path) for path in request.unopened]),
        *_listed("Open findings:", open_findings(d)),
        *_listed("Lines that the tests don't hold:", [one_line(mark) for mark in marks]),
        _asking(d, client, request),
    ]


def open_findings(d: Delegation) -> list[str]:
    return [f"{each.kind}: {one_line(each.message, 160)}" for each in d.findings if each.level != "note"]


def destination(client: Client, d: Delegation, request: Accept) -> str:
    if d.candidate is None:
        return one_line(request.branch or d.proposal.branch or "the detached HEAD")
    target = target_of(d, client.repo_of(d), d.candidate, request)
    return one_line(f"the new branch {target.label}" if target.new else target.label)


def _asking(d: Delegation, client: Client, request: Accept) -> str:
    when = " if it verifies" if request.if_verified else ""
    if request.apply:
        return f"Write this into your files{when}, uncommitted?"
    then = ", push it and open a pull request" if request.pr else " and push it" if request.push else ""
    return f"Commit this on {destination(client, d, request)}{when}{then}?"


def _file_line(file: FileChange) -> str:
    moved = f"{file.old_path} → " if file.old_path else ""
    return f"{file.status:<8} {one_line(moved + file.path)}  {file.extent}"


def _listed(title: str, items: Sequence[str]) -> list[str]:
    more = [f"  and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return [title, *(f"  {item}" for item in items[:_MOST_LISTED]), *more] if items else []


def undo_question(d: Delegation) -> list[str]:
    landings = undoable(d)
    lines = [
        f"{each.commit[:10]} on {each.branch or 'HEAD'}: {one_line(each.message.splitlines()[0])}"
        if each.commit and each.message.strip()
        else one_line(d.plan.goal)
        for each in landings
    ]
    return [
        *lines,
        "Revert this with a new commit?" if landings[0].commit else "Take this out of your files?",
    ]
