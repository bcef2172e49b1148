"""Consent: the user's key. It commits exactly a tree that the gate has judged, or refuses."""

from ...domain.candidate import Candidate, Landing
from ...domain.change import touched
from ...domain.errors import Refusal
from ...domain.events import CandidateFormed
from ...domain.requests import Accept
from ...domain.text import count, mask, some
from ...workspace import hooks, trees
from ...workspace.commits import make_commit
from ...workspace.threads import in_thread
from ...workspace.worktree import holder_of, own_worktree
from ..runner.context import Run
from .conditions import consented, earlier_landing
from .land import BranchMoved, land_commit, land_files, recover_landing, refuse_if_busy
from .message import draft_message
from .publish import publish_landing, refuse_unpublishable
from .reverify import carry_over, look_again, verify_again
from .target import Target, moved_checkout, on_own_edits, target_of
from .trailers import trailers_for, with_trailers
from .undo import undo

__all__ = ["accept", "recover_landing", "undo"]

_MOST_ROUNDS = 5


async def accept(run: Run, request: Accept) -> str:
    """Land the candidate, and say what was done. Raises Refusal, with the work kept."""
    if earlier := earlier_landing(run.state, request):
        return await _already(run, earlier, request)
    candidate = consented(run.state, request)
    if request.apply:
        return await _apply(run, candidate)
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


async def _apply(run: Run, candidate: Candidate) -> str:
    if target := await in_thread(moved_checkout, run.state, run.repo, candidate):
        candidate = await carry_over(run, candidate, target)
    unchecked = await in_thread(_has_other_edits, run, candidate)
    landing = Landing(tree=candidate.tree, parent=candidate.base, lanes=candidate.lanes)
    written = await in_thread(land_files, run, landing)
    doubt = " Your files hold other edits, which the gate has not run it with." if unchecked else ""
    return f"Applied the change to {count(len(written), 'file')}, uncommitted.{doubt}{_rest(run, candidate)}"


def _has_other_edits(run: Run, candidate: Candidate) -> bool:
    if own_worktree(run.repo) is None:
        return False
    if on_own_edits(run.state, candidate):
        return run.repo.snapshot_worktree() != run.repo.tree_of(candidate.base)
    return bool(run.repo.dirty())


async def _commit(run: Run, candidate: Candidate, request: Accept) -> str:
    for _ in range(_MOST_ROUNDS):
        target = await in_thread(_open_target, run, candidate, request)
        if target.parent != candidate.base:
            candidate = await carry_over(run, candidate, target)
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
        said = await _wrap_up(run, landing, unwritten) + _rest(run, candidate) + _unpushed(run, request)
        return said + await in_thread(publish_landing, run, landing, request)
    raise Refusal(f"{target.label} keeps moving while the change is verified. Try again once it is quiet.")


def _open_target(run: Run, candidate: Candidate, request: Accept) -> Target:
    """The target, after the refusals that need no slow check or hook to find."""
    target = target_of(run.state, run.repo, candidate, request)
    refuse_if_busy(run.repo, target.branch)
    refuse_unpublishable(run.repo, target.branch, request)
    return target


async def _through_hooks(run: Run, candidate: Candidate, request: Accept, target: Target) -> hooks.Draft:
    d = run.state
    text = (request.message or "").strip() or await in_thread(draft_message, d, run.repo)
    text = mask(text, run.store.secrets_of(d))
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
    changed = await verify_again(run, candidate, changed, f"A commit hook changed {some(edited)}. With that")
    if others := sorted(set(edited) - set(touched(candidate.files))):
        raise Refusal(f"A commit hook also changed {some(others)}. {look_again(run)}")
    if not request.hook_edits:
        raise Refusal(
            f"A commit hook changed {some(edited)}, and the gate's verdict stands. {look_again(run)}"
        )
    return changed


async def _wrap_up(run: Run, landing: Landing, unwritten: list[str]) -> str:
    holder = None if landing.new_branch else await in_thread(holder_of, run.repo, landing.branch)
    said = f"Committed {_place(landing)}."
    if holder:
        await hooks.after_commit(holder, run.state.terms.check_timeout_s)
    elif own_worktree(run.repo):
        said += f" Your checkout is as it was; `git switch {landing.branch}` goes there."
    if unwritten:
        said += f" Could not write {some(unwritten)}; get the committed version with `git restore`."
    return said


def _place(landing: Landing) -> str:
    return f"{(landing.commit or '')[:10]} on {landing.branch or 'the detached HEAD'}"


def _rest(run: Run, landed: Candidate) -> str:
    d = run.state
    names = [] if d.ending else [lane.name for lane in d.leading if not lane.spec.read_only]
    left_out = f" Left out, in whole or part: {some(landed.left_out)}." if landed.left_out else ""
    return left_out + (f" Still open: {some(names)}." if names else "")


def _unpushed(run: Run, request: Accept) -> str:
    if run.state.following_up and not (request.push or request.pr):
        return f" `twokey accept {run.id} --push` adds it to the pull request."
    return ""
