"""Requests about the result. They may run the gate, so the runner takes them one at a time."""

from collections.abc import Sequence

from ...domain import events as e
from ...domain import requests as r
from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal, UserError
from ...domain.lane import LaneState
from ...domain.text import some
from ...domain.words import OUTCOME_WORDS, lane_status
from ...workspace.threads import in_thread
from ...workspace.trees import changes
from ..landing.conditions import consented, retried
from ..lanes.combine import form_candidate, is_due, verify
from ..lanes.merging import with_edits
from .context import Run
from .lane_requests import refuse_if_closed
from .stacking import unstacked


def awaits_verdict(d: Delegation, request: r.Accept) -> bool:
    """Whether consent that was given ahead of the gate must still wait for it."""
    if not request.if_verified or d.ending:
        return False
    if d.candidate:
        return d.candidate.tree == request.tree and is_due(d)
    lanes = d.required if d.selected else d.lanes
    settled = not any(lane.status in ("waiting", "queued", "working") for lane in lanes)
    return settled and (is_due(d) or any(lane.status == "judging" for lane in lanes))


async def accept(run: Run, request: r.Accept) -> str:
    from ..landing import consent

    if again := retried(run.state, request, request.tree):
        consented(again, request)
        assert again.candidate
        run.record(e.CandidateFormed(candidate=again.candidate))
    d = run.state
    if request.if_verified and not d.ending and (d.verdict != "verified" or not d.candidate):
        ended = f"ended {OUTCOME_WORDS[d.verdict]}" if d.verdict else "did not verify"
        if d.interruption is not None:
            ended = f"was interrupted at the gate, and `twokey resume {d.id}` goes on with it"
        raise Refusal(f"Nothing was committed: the change that you saw {ended}.")
    return await consent.accept(run, await unstacked(run, request))


async def undo(run: Run, request: r.Undo) -> str:
    from ..landing import consent

    return await consent.undo(run)


async def select(run: Run, request: r.Select) -> str:
    d = run.state
    refuse_if_closed(d)
    lanes = [d.meant(name) for name in dict.fromkeys(request.lanes)]
    for lane in lanes:
        if not lane.open or lane.verdict is None:
            raise Refusal(f"Lane {lane.name!r} has no judged work to take: {lane_status(lane)}.")
    if len({lane.spec.name for lane in lanes}) < len(lanes):
        raise UserError("Only one contender of a best-of lane can land. Name just one.")
    if lanes and not any(lane.files and not lane.spec.read_only for lane in lanes):
        raise Refusal(f"There is nothing to commit in {some(lane.name for lane in lanes)}.")
    _refuse_if_parted(d, lanes)
    run.record(e.Reopened(), e.LanesSelected(lanes=tuple(lane.name for lane in lanes)))
    return await recombined(run, some(lane.name for lane in lanes) or "All lanes")


def _refuse_if_parted(d: Delegation, taken: Sequence[LaneState]) -> None:
    names = {lane.spec.name for lane in taken}
    for lane in taken:
        if missing := [each.name for each in with_edits(d.earlier(lane)) if each.spec.name not in names]:
            raise Refusal(f"Lane {lane.name!r} can't land without {some(missing)}, which it starts from.")


async def recombined(run: Run, subject: str, *, may_retry: bool = True) -> str:
    if is_due(run.state):
        await form_candidate(run, may_retry=may_retry)
    verdict = run.state.verdict
    return f"{subject}: {OUTCOME_WORDS[verdict]}." if verdict else f"{subject}."


async def amend(run: Run, request: r.Amend) -> str:
    await in_thread(run.repo.keep, run.id, request.tree)
    refuse_if_closed(run.state)
    before = run.state.retryable
    candidate = before if before and before.tree == request.of else run.state.candidate
    if candidate is None or candidate.tree != request.of:
        raise Refusal(
            f"The change is no longer the one that you started from. Yours is kept as {request.tree}."
        )
    if request.tree == await in_thread(run.repo.tree_of, candidate.base):
        raise Refusal("That leaves nothing to commit. Keep something, or discard the delegation.")
    if request.how == "subset" and run.state.plan.is_ordered:
        taken = set(touched(await in_thread(changes, run.repo, candidate.base, request.tree)))
        lanes = map(run.state.lane, candidate.lanes)
        _refuse_if_parted(run.state, [lane for lane in lanes if taken.intersection(touched(lane.files))])
    field = "patched" if request.how == "patch" else "left_out"
    paths = touched(await in_thread(changes, run.repo, candidate.tree, request.tree))
    amended = candidate.but(tree=request.tree, **{field: tuple(sorted({*getattr(candidate, field), *paths}))})
    judgement = await verify(run, amended)
    subject = "With your patch" if request.how == "patch" else "The subset"
    return f"{subject}: {OUTCOME_WORDS[judgement.verdict]}."
