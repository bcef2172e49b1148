"""What the lanes' own judgements add to the candidate's: a delegation takes the worst of them all."""

from collections.abc import Iterator

from ...domain.candidate import Candidate
from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.text import count, one_line
from ...domain.verdict import CheckRun, Finding, Judgement


def with_lanes(d: Delegation, candidate: Candidate, judgement: Judgement) -> Judgement:
    reports = [lane for lane in d.required if lane.spec.read_only]
    for lane in (*map(d.lane, candidate.lanes), *reports):
        own = lane.judgement
        if own is None or own is judgement:
            continue
        deferred = _checked_only_at_the_end(d, lane)
        seen = {(found.kind, found.path, found.message) for found in judgement.findings}
        carried = [
            found
            for found in own.findings
            if (found.kind, found.path, found.message) not in seen and _still_holds(found, lane, candidate)
            if not (deferred and found.kind == "no_checks")
        ]
        judgement = judgement.with_findings(carried)
        unchecked = own.verdict == "unverified" and not deferred
        doubts = own.uncertain if unchecked else own.opinion_limits
        judgement = judgement.but(
            uncertain=tuple(dict.fromkeys((*judgement.uncertain, *doubts))),
            second_opinion=judgement.second_opinion or own.second_opinion,
            opinion_limits=tuple(dict.fromkeys(judgement.opinion_limits + own.opinion_limits)),
            counterexamples=tuple(dict.fromkeys(judgement.counterexamples + own.counterexamples)),
        )
    return judgement.with_findings(_lost_in_merging(d, candidate, judgement))


def _lost_in_merging(d: Delegation, candidate: Candidate, judgement: Judgement) -> Iterator[Finding]:
    """One lane's runner config can leave out another's new tests, which the base knows nothing of."""
    lanes = [d.lane(name) for name in candidate.lanes]
    as_made = all(lane.last and lane.last.base == candidate.base for lane in lanes)
    if len(lanes) < 2 or not as_made or candidate.patched or candidate.left_out:
        return
    before, alone = _runs(judgement, "base"), [_runs(lane.judgement, "check") for lane in lanes]
    for command, now in _runs(judgement, "check").items():
        if (base := before.get(command)) is None or not now.passed:
            continue
        gains = [_ran(runs[command]) - _ran(base) for runs in alone if command in runs]
        # On a red base, several lanes may each bring the same tests back to life.
        gained = sum(gains) if base.passed else max(gains, default=0)
        if min(gains, default=0) >= 0 and (lost := _ran(base) + gained - _ran(now)) > 0 and gained:
            message = (
                f"`{one_line(command, 120)}` leaves out {count(lost, 'test')} that it ran in a lane alone."
            )
            yield Finding(kind="test_gone", level="review", message=message)


def _runs(judgement: Judgement | None, step: str) -> dict[str, CheckRun]:
    return {run.command: run for run in (judgement.runs if judgement else ()) if run.step == step}


def _ran(run: CheckRun) -> int:
    return run.tests_passed + len(run.failing)


def _still_holds(found: Finding, lane: LaneState, candidate: Candidate) -> bool:
    handback = lane.attempts[-1].handback
    if handback and found in handback.findings:
        return True
    if found.level == "note":
        return False
    if lane.spec.read_only or not (candidate.patched or candidate.left_out):
        return True
    taken_out = found.path in touched(lane.files) and found.path not in touched(candidate.files)
    return found.is_inconclusive or (found.is_of_a_lane and not taken_out)


def _checked_only_at_the_end(d: Delegation, lane: LaneState) -> bool:
    checks = d.plan.checks_of(lane.spec)
    return bool(checks) and all(check.final for check in checks)
