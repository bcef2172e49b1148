"""From finished lanes to a judged candidate."""

from collections.abc import Sequence

from ...domain import events as e
from ...domain.attempt import Handback
from ...domain.candidate import Candidate
from ...domain.change import FileChange, touched
from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.text import some
from ...domain.verdict import Criteria, Finding, GateStep, Judgement, decide
from ...workspace.threads import in_thread
from ...workspace.trees import Conflict, changes
from ..runner.context import Run
from .criteria import candidate_criteria, lane_criteria
from .lane_findings import with_lanes
from .merging import merged, with_edits
from .retry import retry

_TOGETHER = "fail_together"


def is_due(d: Delegation) -> bool:
    """Whether the lanes are ready for a candidate that there isn't yet."""
    if d.ending or d.combine_failure or d.interruption is not None or d.proposal.kind != "work":
        return False
    if d.candidate:
        return d.candidate.judgement is None
    required = d.required
    awaited = required if d.selected else d.lanes
    if any(lane.active or lane.status == "by_hand" for lane in awaited) or not required:
        return False
    verdicts = [None if lane.obstacle else lane.verdict for lane in required]
    return None not in verdicts and (bool(_joining(d)) or "rejected" not in verdicts)


def _joining(d: Delegation) -> list[LaneState]:
    required = {lane.name for lane in d.required}

    def joins(lane: LaneState) -> bool:
        if d.selected:
            return lane.name in required
        if lane.name in required and not (lane.spec.optional and lane.verdict == "rejected"):
            return True
        return lane.is_ready

    joining = [lane for lane in with_edits(d.leading) if joins(lane)]
    needed = {each.name for lane in joining for each in (lane, *d.earlier(lane))}
    return [lane for lane in with_edits(d.leading) if lane.name in needed]


async def form_candidate(run: Run, *, may_retry: bool = True) -> None:
    """Merge the lanes, and judge the whole."""
    d = run.state
    if d.candidate:
        await _spare_required_lanes(run, await verify(run, d.candidate))
        return
    lanes = _joining(d)
    if not lanes:
        run.record(e.Closed(state="committed" if d.commit else "applied" if d.landings else "completed"))
        return
    try:
        candidate = await in_thread(_candidate, run, lanes)
    except Conflict as conflict:
        run.record(_conflict_between(lanes, conflict))
        return
    judgement = await verify(run, candidate)
    await _spare_required_lanes(run, judgement)
    if may_retry and _is_one_lanes_fault(run.state, lanes, judgement):
        blame = e.Rejudged(lane=lanes[0].name, judgement=judgement)
        if again := retry(run, blame):
            run.record(blame, again)


def _candidate(run: Run, lanes: Sequence[LaneState]) -> Candidate:
    d, names = run.state, tuple(lane.name for lane in lanes)
    candidate = Candidate(tree=merged(run.repo, d, lanes), base=d.base, lanes=names)
    for attempt in lanes[0].attempts[lanes[0].round_start :]:
        if amended := attempt.ticket.amended:
            return candidate.but(patched=amended.patched, left_out=amended.left_out)
    return candidate


def _conflict_between(lanes: Sequence[LaneState], conflict: Conflict) -> e.CombineFailed:
    names = tuple(lane.name for lane in lanes if set(touched(lane.files)) & set(conflict.paths))
    names = names or tuple(lane.name for lane in lanes)
    message = f"Lanes conflict in {some(conflict.paths)}: {some(names)}. Take one, and send the other back."
    return e.CombineFailed(message=message, lanes=names)


def _is_one_lanes_fault(d: Delegation, lanes: Sequence[LaneState], judgement: Judgement) -> bool:
    """A check that only the candidate runs has failed, and there is no doubt whose work did it."""
    lane = lanes[0]
    alone = len(lanes) == 1 and not (d.selected or lane.spec.optional)
    as_planned = not d.landings or d.following_up
    return alone and as_planned and judgement.verdict == "rejected" and lane.verdict != "rejected"


async def _spare_required_lanes(run: Run, judgement: Judgement) -> None:
    """An optional lane that makes the whole fail is left out of it."""
    d, doubts = run.state, list[str]()
    required = {lane.name for lane in d.required}
    while (whole := run.state.candidate) and (out := [x for x in judgement.lanes if x not in required]):
        if not (rest := [d.lane(name) for name in whole.lanes if name not in out]):
            break
        failures = [x.message for x in judgement.findings if x.level == "reject" and x.kind != _TOGETHER]
        doubts.append(" ".join((f"The whole fails with the optional {some(out)}.", *failures[:1])))
        judgement = await verify(run, await in_thread(_candidate, run, rest), doubts=doubts)


async def verify(
    run: Run, candidate: Candidate, *, for_landing: bool = False, doubts: Sequence[str] = ()
) -> Judgement:
    """Make this the candidate, and judge it against the whole plan."""
    candidate = await in_thread(kept, run, candidate)
    run.record(e.CandidateFormed(candidate=candidate, for_landing=for_landing))
    judgement = with_lanes(run.state, candidate, await _judged(run, candidate))
    judgement = judgement.but(uncertain=(*doubts, *judgement.uncertain))
    closed = [e.Closed(state="completed")] if run.state.proposal.existing else []
    run.record(e.CandidateJudged(judgement=judgement), *closed)
    return judgement


def kept(run: Run, candidate: Candidate) -> Candidate:
    """The candidate ready to be recorded: with its files, unjudged, and held against `git gc`."""
    return candidate.but(files=_kept_files(run, candidate), judgement=None)


def _kept_files(run: Run, candidate: Candidate) -> tuple[FileChange, ...]:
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
        found = tuple(x for lane in lanes for x in lane.findings if x.level == "reject")
        unrun = Judgement(
            tree=candidate.tree, verdict=decide(()), uncertain=("The combined tree was not run.",)
        )
        return unrun.with_findings(found)

    def on_step(step: GateStep) -> None:
        run.record(e.GateStepped(lane=None, step=step))

    judgement = await run.gate.judge(criteria, Handback(tree=candidate.tree, files=candidate.files), on_step)
    if judgement.verdict != "rejected" or amended or candidate.base != d.base:
        return judgement
    return await _with_culprits(run, criteria, lanes, judgement)


async def _with_culprits(
    run: Run, criteria: Criteria, lanes: Sequence[LaneState], judgement: Judgement
) -> Judgement:
    """Names the fewest lanes that fail together. A lane is tried only with those that it starts from."""
    d = run.state
    needed = {each.name for lane in lanes for each in d.earlier(lane)}
    ends = [lane for lane in lanes if lane.name not in needed]
    if len(ends) == 1:
        return judgement
    trees = {x.name: await in_thread(merged, run.repo, d, with_edits([*d.earlier(x), x])) for x in ends}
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
