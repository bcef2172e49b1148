"""From finished lanes to a judged candidate."""

from collections import Counter
from collections.abc import Sequence

from ...domain.attempt import Handback
from ...domain.candidate import Candidate
from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.events import (
    CandidateFormed,
    CandidateJudged,
    Closed,
    CombineFailed,
    GateStepped,
    LaneQueued,
    Rejudged,
)
from ...domain.lane import LaneState
from ...domain.text import some
from ...domain.verdict import Finding, GateStep, Judgement
from ...workspace.threads import in_thread
from ...workspace.trees import Conflict, changes, combine, merge
from ..runner.context import Run
from .criteria import candidate_criteria, lane_criteria
from .lane_findings import with_lanes
from .retry import may_retry

_TOGETHER = "fail_together"


def is_due(d: Delegation) -> bool:
    """Whether the lanes are ready for a candidate that there isn't yet."""
    if d.ending or d.combine_failure or d.interruption is not None or d.proposal.kind != "work":
        return False
    if d.candidate:
        return d.candidate.judgement is None
    awaited = d.required if d.selected else d.lanes
    if any(lane.active or lane.status == "by_hand" for lane in awaited) or not d.required:
        return False
    verdicts = [lane.verdict for lane in d.required]
    return None not in verdicts and (bool(_joining(d)) or "rejected" not in verdicts)


def _joining(d: Delegation) -> list[LaneState]:
    required = {lane.name for lane in d.required}
    return [
        lane
        for lane in d.leading
        if lane.files and not lane.spec.read_only
        if (lane.name in required and (not lane.spec.optional or lane.verdict != "rejected" or d.selected))
        or (not d.selected and lane.is_ready)
    ]


async def form_candidate(run: Run) -> None:
    d = run.state
    if d.candidate:
        await _spare_required_lanes(run, await verify(run, d.candidate))
        return
    lanes = _joining(d)
    if not lanes:
        run.record(Closed(state="committed" if d.commit else "applied" if d.landings else "completed"))
        return
    try:
        tree = await in_thread(_combined, run, lanes)
    except Conflict as conflict:
        names = tuple(lane.name for lane in lanes if set(touched(lane.files)) & set(conflict.paths))
        names = names or tuple(lane.name for lane in lanes)
        message = (
            f"Lanes conflict in {some(conflict.paths)}: {some(names)}. Take one, and send the other back."
        )
        run.record(CombineFailed(message=message, lanes=names))
        return
    names = tuple(lane.name for lane in lanes)
    judgement = await verify(run, Candidate(tree=tree, base=d.base, lanes=names))
    await _spare_required_lanes(run, judgement)
    _requeue_lone_lane(run, lanes, judgement)


async def _spare_required_lanes(run: Run, judgement: Judgement) -> None:
    """An optional lane that makes the whole fail is left out of it."""
    d, doubts = run.state, list[str]()
    required = {lane.name for lane in d.required}
    while (whole := run.state.candidate) and (out := [x for x in judgement.lanes if x not in required]):
        if not (rest := [d.lane(name) for name in whole.lanes if name not in out]):
            break
        failures = [x.message for x in judgement.findings if x.level == "reject" and x.kind != _TOGETHER]
        doubts.append(" ".join((f"The whole fails with the optional {some(out)}.", *failures[:1])))
        tree = await in_thread(_combined, run, rest)
        part = Candidate(tree=tree, base=d.base, lanes=tuple(lane.name for lane in rest))
        judgement = await verify(run, part, doubts=doubts)


def _combined(run: Run, lanes: Sequence[LaneState]) -> str:
    # Lanes without scopes promised nothing, so they are held to the files that they changed.
    changed = Counter(path for lane in lanes for path in touched(lane.files))
    if shared := [path for path, number in changed.items() if number > 1]:
        raise Conflict(shared)
    return combine(run.repo, run.state.base, [_on_base(run, lane, run.state.base) for lane in lanes])


def _on_base(run: Run, lane: LaneState, base: str) -> str:
    assert lane.last and lane.tree
    return lane.tree if lane.last.base == base else merge(run.repo, lane.last.base, base, lane.tree)


def _requeue_lone_lane(run: Run, lanes: Sequence[LaneState], judgement: Judgement) -> None:
    """A check that only the candidate runs has failed, and there is no doubt whose work did it."""
    d, lane = run.state, lanes[0]
    if len(lanes) > 1 or d.selected or judgement.verdict != "rejected" or lane.verdict == "rejected":
        return
    last = lane.attempts[-1]
    if may_retry(d, lane) and not (last.by_hand or lane.spec.optional or d.landings):
        again = LaneQueued(lane=lane.name, why="gap", message=judgement.gap, wish=last.ticket.wish)
        run.record(Rejudged(lane=lane.name, judgement=judgement), again)


async def verify(
    run: Run, candidate: Candidate, *, for_landing: bool = False, doubts: Sequence[str] = ()
) -> Judgement:
    """Make this the candidate, and judge it against the whole plan."""
    files = await in_thread(_keep, run, candidate)
    candidate = candidate.but(files=files, judgement=None)
    run.record(CandidateFormed(candidate=candidate, for_landing=for_landing))
    judgement = with_lanes(run.state, candidate, await _judged(run, candidate))
    judgement = judgement.but(uncertain=(*doubts, *judgement.uncertain))
    run.record(CandidateJudged(judgement=judgement))
    return judgement


def _keep(run: Run, candidate: Candidate) -> object:
    for name in candidate.lanes:
        last = run.state.lane(name).attempts[-1]
        if (last.tree, last.base) == (candidate.tree, candidate.base):
            return last.files
    for object_id in {candidate.tree, candidate.base} - {run.state.proposal.base}:
        run.repo.keep(run.id, object_id)
    return changes(run.repo, candidate.base, candidate.tree)


async def _judged(run: Run, candidate: Candidate) -> Judgement:
    d = run.state
    criteria, lanes = candidate_criteria(d, candidate), [d.lane(name) for name in candidate.lanes]
    if own := _already_judged(d, candidate, lanes[0]):
        return own
    amended = candidate.patched or candidate.left_out
    if not amended and any(lane.verdict == "rejected" for lane in lanes):
        return Judgement(
            tree=candidate.tree, verdict="rejected", uncertain=("The combined tree was not run.",)
        )

    def on_step(step: GateStep) -> None:
        run.record(GateStepped(lane=None, step=step))

    judgement = await run.gate.judge(criteria, Handback(tree=candidate.tree, files=candidate.files), on_step)
    if judgement.verdict != "rejected" or amended or len(lanes) == 1 or candidate.base != d.base:
        return judgement
    trees = {lane.name: await in_thread(_on_base, run, lane, d.base) for lane in lanes}
    culprits = await run.gate.failing_subset(criteria, trees)
    message = f"Each lane passes alone, but these fail together: {', '.join(culprits)}."
    if len(culprits) == 1:
        message = f"Lane {culprits[0]} passes its own checks, but not those of the whole plan."
    together = Finding(kind=_TOGETHER, level="reject", message=message)
    return judgement.but(
        findings=(together, *judgement.findings), gap=f"{message}\n{judgement.gap}", lanes=culprits
    )


def _already_judged(d: Delegation, candidate: Candidate, lane: LaneState) -> Judgement | None:
    last = lane.attempts[-1]
    if (last.tree, last.base) != (candidate.tree, candidate.base):
        return None
    own, whole = lane_criteria(d, lane.spec, last.base), candidate_criteria(d, candidate)
    same = set(own.checks) == set(whole.checks) and not own.shared_checks
    return lane.judgement if same or lane.verdict == "rejected" else None
