"""What the lanes' own judgements add to the candidate's: a delegation takes the worst of them all."""

from ..domain.candidate import Candidate
from ..domain.change import touched
from ..domain.delegation import Delegation
from ..domain.lane import LaneState
from ..domain.verdict import Finding, Judgement, worst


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
        doubts = [text for text in own.uncertain if unchecked or "second opinion" in text.lower()]
        judgement = judgement.but(
            verdict=worst([judgement.verdict, "unverified" if unchecked else "verified"]),
            uncertain=tuple(dict.fromkeys((*judgement.uncertain, *doubts))),
            second_opinion=judgement.second_opinion or own.second_opinion,
        )
    return judgement


def _still_holds(found: Finding, lane: LaneState, candidate: Candidate) -> bool:
    handback = lane.attempts[-1].handback
    if handback and found in handback.findings:
        return True
    if found.level == "note":
        return False
    if lane.spec.read_only or not (candidate.patched or candidate.left_out):
        return True
    taken_out = found.path in touched(lane.files) and found.path not in touched(candidate.files)
    return found.is_of_a_lane and not taken_out


def _checked_only_at_the_end(d: Delegation, lane: LaneState) -> bool:
    checks = d.plan.checks_of(lane.spec)
    return bool(checks) and all(check.final for check in checks)
