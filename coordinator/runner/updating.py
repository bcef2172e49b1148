"""Bringing a result to the tip of its branch."""

from ...domain import events as e
from ...domain import requests as r
from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.scope import in_scope
from ...domain.text import some
from ...domain.words import OUTCOME_WORDS
from ...workspace.commits import tip_of
from ...workspace.repo import Repo
from ...workspace.threads import in_thread
from ...workspace.trees import Conflict, merge
from ..drift import started_elsewhere
from ..landing.target import on_own_edits, usual_branch
from ..lanes.combine import kept, verify
from ..lanes.merging import onto
from .context import Run
from .lane_requests import about_patch, refuse_if_closed, widened
from .stacking import unlanded_base


async def update(run: Run, request: r.Update) -> str:
    d, repo = run.state, run.repo
    refuse_if_closed(d)
    candidate = d.candidate
    if candidate is None or any(lane.active for lane in d.required):
        raise Refusal(f"{d.id} has no finished result to update. See `twokey show {d.id}`.")
    rebased, label = await in_thread(_new_base, run, candidate)
    base = rebased.base
    if base == candidate.base or (on_own_edits(d, candidate) and base == d.proposal.head):
        return f"It is up to date with {label}."
    await in_thread(repo.keep, d.id, base)
    try:
        tree = await in_thread(merge, repo, candidate.base, base, candidate.tree)
    except Conflict as conflict:
        run.reread_providers()
        events, note = await in_thread(_for_the_children, repo, d, candidate, base)
        run.record(rebased, e.Reopened(), *events)
        return f"It conflicts with {label} in {some(conflict.paths)}, and goes back to be resolved.{note}"
    if tree == await in_thread(repo.tree_of, base):
        raise Refusal(f"{label} holds this change already. Close it with `twokey reject {d.id}`.")
    failed = [x.name for x in map(d.lane, candidate.lanes) if x.verdict == "rejected" or _is_blocked(x)]
    if failed and not (candidate.patched or candidate.left_out):
        # The result can be no better than its lanes, and the new base may have cured these.
        run.record(rebased, e.Reopened(), *(e.LaneQueued(lane=name, why="carry") for name in failed))
        return f"It is being judged again on top of {label}."
    moved = await in_thread(kept, run, candidate.but(tree=tree, base=base))
    run.record(rebased, e.CandidateFormed(candidate=moved))
    judgement = await verify(run, moved)
    return f"Merged onto {label}: {OUTCOME_WORDS[judgement.verdict]}."


def _is_blocked(lane: LaneState) -> bool:
    return lane.judgement is not None and lane.judgement.is_blocked


def _new_base(run: Run, candidate: Candidate) -> tuple[e.Rebased, str]:
    d = run.state
    if base := unlanded_base(run):
        return e.Rebased(base=base, stacked=True), f"the result of {d.stacked_on}"
    branch = usual_branch(d)
    label, tip = branch or "HEAD", tip_of(run.repo, branch)
    if tip is None:
        raise Refusal(
            f"The branch {label} is gone. Commit the result with `twokey accept {d.id} --branch NAME`."
        )
    if started_elsewhere(run.repo, d, tip):
        raise Refusal(
            f"This started from {d.proposal.base[:10]}, which is not on {label}: it follows no branch."
        )
    return e.Rebased(base=tip), label


def _for_the_children(
    repo: Repo, d: Delegation, candidate: Candidate, base: str
) -> tuple[list[e.Event], str]:
    """The events that send the conflicting lanes back, and what the user should know about that."""
    lanes = [d.lane(name) for name in candidate.lanes]
    if len(lanes) == 1 and (candidate.patched or candidate.left_out):
        lane, amended = lanes[0], candidate.but(judgement=None)
        beyond = [path for path in candidate.patched if not in_scope(path, lane.spec.scope)]
        revised = [e.PlanRevised(plan=widened(d, lane, beyond))] if beyond else []
        return [*revised, e.LaneQueued(lane=lane.name, why="carry", amended=amended)], ""
    conflicting = [lane for lane in lanes if _conflicts(repo, base, lane)] or lanes
    note = " What you had left out is back in it." if candidate.left_out else ""
    return [e.LaneQueued(lane=lane.name, why="carry") for lane in conflicting], note + about_patch(d)


def _conflicts(repo: Repo, base: str, lane: LaneState) -> bool:
    try:
        onto(repo, base, lane)
    except Conflict:
        return True
    return False
