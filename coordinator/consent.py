"""Consent: the user's key. It commits exactly a tree that the gate has judged, or refuses."""

from collections import Counter

from ..domain.candidate import Candidate, Landing
from ..domain.change import touched
from ..domain.delegation import Delegation
from ..domain.errors import Refusal
from ..domain.events import CandidateFormed
from ..domain.requests import Accept
from ..domain.text import count, one_line, some
from ..domain.verdict import WORST_FIRST, Finding, Judgement
from ..workspace import hooks, trees
from ..workspace.commits import make_commit
from ..workspace.delivery import Delivery
from ..workspace.threads import in_thread
from ..workspace.worktree import holder_of, own_worktree
from .combine import verify
from .consent_landing import (
    BranchMoved,
    land_commit,
    land_files,
    recover_landing,
    refuse_clashes,
    refuse_if_busy,
)
from .consent_publish import publish_landing, refuse_unpublishable
from .consent_rules import consented, earlier_landing
from .consent_target import Target, on_own_edits, target_of
from .consent_undo import undo
from .message import draft_message, trailers_for, with_trailers
from .run import Run

__all__ = ["accept", "recover_landing", "undo"]

_MOST_ROUNDS = 5


async def accept(run: Run, request: Accept) -> str:
    """Land the candidate, and say what was done. Raises Refusal, with the work kept."""
    if earlier := earlier_landing(run.state, request):
        return await _already(run, earlier, request)
    candidate = consented(run.state, request)
    if request.apply:
        landing = Landing(tree=candidate.tree, parent=candidate.base, lanes=candidate.lanes)
        written = await in_thread(land_files, run, landing)
        return f"Applied the change to {count(len(written), 'file')}, uncommitted.{_still_open(run.state)}"
    try:
        return await _commit(run, candidate, request)
    except Refusal:
        # Without the user's edits the change may fail, and yet be right for --apply.
        now = run.state.candidate
        if on_own_edits(run.state, candidate) and now and now != candidate and not run.state.consentable:
            run.record(CandidateFormed(candidate=candidate))
        raise


async def _already(run: Run, landing: Landing, request: Accept) -> str:
    if landing.commit is None:
        if not request.apply:
            raise Refusal("This change was applied to your files already. Commit it with git.")
        return "Already applied."
    if request.apply or request.branch not in (None, landing.branch):
        raise Refusal(f"This change was committed already, as {_place(landing)}. Use `git cherry-pick`.")
    return f"Already committed as {_place(landing)}." + await in_thread(
        publish_landing, run, landing, request
    )


async def _commit(run: Run, candidate: Candidate, request: Accept) -> str:
    for _ in range(_MOST_ROUNDS):
        target = await in_thread(_open_target, run, candidate, request)
        if target.parent != candidate.base:
            candidate = await _carry_over(run, candidate, target)
        draft = await _through_hooks(run, candidate, request, target)
        if draft.tree != candidate.tree:
            candidate = await _take_hook_edit(run, candidate, draft.tree, request)
            continue
        landing = Landing(
            tree=candidate.tree,
            parent=target.parent,
            lanes=candidate.lanes,
            commit=await in_thread(make_commit, run.repo, candidate.tree, target.parent, draft.message),
            branch=target.branch,
            new_branch=target.new,
            message=draft.message,
        )
        try:
            unwritten = await in_thread(land_commit, run, landing)
        except BranchMoved:
            continue
        return await _wrap_up(run, landing, request, unwritten)
    raise Refusal(f"{target.label} keeps moving while the change is verified. Try again once it is quiet.")


def _open_target(run: Run, candidate: Candidate, request: Accept) -> Target:
    """The target, after the refusals that need no slow check or hook to find."""
    target = target_of(run.state, run.repo, candidate, request)
    refuse_if_busy(run.repo, target.branch)
    refuse_unpublishable(run.repo, target.branch, request)
    return target


async def _carry_over(run: Run, candidate: Candidate, target: Target) -> Candidate:
    """The same change on top of the target, verified there."""
    own_edits = on_own_edits(run.state, candidate)
    moved = await in_thread(_merged, run, candidate, target, own_edits)
    why = "Without your uncommitted edits" if own_edits else f"{target.label} has moved. On top of it"
    way_out = "Use --apply, or commit your edits first." if own_edits else _or_rerun(run)
    moved = await _verify_again(run, candidate, moved, why, way_out)
    if not await in_thread(
        trees.same_change, run.repo, (candidate.base, candidate.tree), (moved.base, moved.tree)
    ):
        raise Refusal(f"{why} the change is not the one that you saw. {_look_again(run)}")
    return moved


def _merged(run: Run, candidate: Candidate, target: Target, own_edits: bool) -> Candidate:
    try:
        tree = trees.merge(run.repo, candidate.base, target.parent, candidate.tree)
    except trees.Conflict as conflict:
        raise Refusal(
            f"The change builds on your uncommitted edits in {some(conflict.paths)}, and a commit never "
            "takes those in. Use --apply, or commit your edits first."
            if own_edits
            else f"{target.label} has moved, and conflicts with this change in {some(conflict.paths)}. "
            f"Commit it on a new branch with --branch NAME, or start over with `twokey rerun {run.id}`."
        ) from None
    files = trees.changes(run.repo, target.parent, tree)
    if not files:
        raise Refusal(f"{target.label} holds this change already. Close it with `twokey reject {run.id}`.")
    if not target.new and (holder := holder_of(run.repo, target.branch)):
        refuse_clashes(Delivery(run.repo, holder, target.parent, tree), staged=True)
    return candidate.but(tree=tree, base=target.parent, files=files)


async def _through_hooks(run: Run, candidate: Candidate, request: Accept, target: Target) -> hooks.Draft:
    d = run.state
    text = (request.message or "").strip() or await in_thread(draft_message, d, run.repo)
    draft = hooks.Draft(candidate.tree, with_trailers(text, trailers_for(d, candidate, request.override)))
    return await hooks.before_commit(
        run.site,
        draft,
        target.parent,
        target.branch,
        d.terms,
        formatted=candidate.formatted == candidate.tree,
    )


async def _take_hook_edit(run: Run, candidate: Candidate, tree: str, request: Accept) -> Candidate:
    """What a hook makes is another change. Consent covers it only if it said so, and in the same files."""
    edited = touched(await in_thread(trees.changes, run.repo, candidate.tree, tree))
    files = await in_thread(trees.changes, run.repo, candidate.base, tree)
    if not files:
        raise Refusal("A commit hook undid the whole change, so there is nothing to commit.")
    patched = tuple(sorted({*candidate.patched, *edited}))
    changed = candidate.but(tree=tree, formatted=tree, files=files, patched=patched)
    changed = await _verify_again(run, candidate, changed, f"A commit hook changed {some(edited)}. With that")
    if others := sorted(set(edited) - set(touched(candidate.files))):
        raise Refusal(f"A commit hook also changed {some(others)}. {_look_again(run)}")
    if not request.hook_edits:
        raise Refusal(
            f"A commit hook changed {some(edited)}, and the gate's verdict stands. {_look_again(run)}"
        )
    return changed


async def _verify_again(run: Run, old: Candidate, new: Candidate, why: str, way_out: str = "") -> Candidate:
    """Consent carries over only where the gate has nothing new to say."""
    assert old.judgement
    judgement = await verify(run, new.but(judgement=None))
    news = _new_findings(old.judgement, judgement)
    if news or WORST_FIRST.index(judgement.verdict) < WORST_FIRST.index(old.judgement.verdict):
        detail = f": {one_line(news[0].message, 200).rstrip('.')}" if news else ""
        verdict = judgement.verdict.replace("needs_review", "in need of review")
        raise Refusal(
            f"{why} the change is {verdict}{detail}. Nothing was committed. {way_out or _look_again(run)}"
        )
    return new.but(judgement=judgement)


def _new_findings(old: Judgement, new: Judgement) -> list[Finding]:
    seen = Counter((finding.kind, finding.path) for finding in old.findings if finding.level != "note")
    news = []
    for finding in new.findings:
        seen[finding.kind, finding.path] -= finding.level != "note"
        if finding.level != "note" and seen[finding.kind, finding.path] < 0:
            news.append(finding)
    return news


async def _wrap_up(run: Run, landing: Landing, request: Accept, unwritten: list[str]) -> str:
    holder = None if landing.new_branch else await in_thread(holder_of, run.repo, landing.branch)
    said = f"Committed {_place(landing)}."
    if holder:
        await hooks.after_commit(holder, run.state.terms.check_timeout_s)
    elif own_worktree(run.repo):
        said += f" Your checkout is as it was; `git switch {landing.branch}` goes there."
    if unwritten:
        said += f" Could not write {some(unwritten)}; get the committed version with `git restore`."
    return said + _still_open(run.state) + await in_thread(publish_landing, run, landing, request)


def _place(landing: Landing) -> str:
    return f"{(landing.commit or '')[:10]} on {landing.branch or 'the detached HEAD'}"


def _still_open(d: Delegation) -> str:
    names = [] if d.ending else [lane.name for lane in d.leading if not lane.spec.read_only]
    return f" Still open: {some(names)}." if names else ""


def _or_rerun(run: Run) -> str:
    return f"Look at it with `twokey review {run.id}`, or start over from there with `twokey rerun {run.id}`."


def _look_again(run: Run) -> str:
    return f"Look at it with `twokey review {run.id}`, then accept again."
