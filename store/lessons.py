"""What a delegation says about the routes that worked on it, given all that the user has decided so far."""

from collections.abc import Iterator
from typing import NamedTuple

from ..domain.activity import total_cost
from ..domain.delegation import Delegation
from ..domain.lane import Attempt, LaneState
from ..domain.record import Key, Lesson, topics_of

FALSE_CLAIM = 1.25
HONEST_GIVE_UP = 0.75
_FAILED = ("rejected", "gave_up", "timed_out")
_RAN_TO_THE_END = (*_FAILED, "verified", "needs_review", "unverified")


class Teaching(NamedTuple):
    lane: str
    attempt: int
    key: Key
    lesson: Lesson | None
    claim_held: bool | None
    """None when it made no claim of success that the gate could test."""


def teaches(state: Delegation, lane: LaneState) -> bool:
    return state.proposal.kind == "work" and not lane.spec.read_only


def teachings(state: Delegation, lane: LaneState) -> Iterator[Teaching]:
    if not teaches(state, lane):
        return
    topics = topics_of(state.plan.tags_of(lane.spec), state.proposal.git_dir)
    first = True
    for attempt, following in zip(lane.attempts, (*lane.attempts[1:], None), strict=False):
        if attempt.outcome not in _RAN_TO_THE_END or (following and following.ticket.why == "rejudge"):
            continue
        if attempt.judgement and attempt.judgement.is_blocked:
            continue
        if not attempt.by_hand:
            passed = _passed(state, lane, attempt)
            at = attempt.ended_at or 0
            lesson = None if passed is None else Lesson(topics, first, passed, _weight(attempt), at)
            yield Teaching(lane.name, attempt.number, Key.of(attempt.route), lesson, _claim_held(attempt))
        first = False


def effort(lane: LaneState) -> tuple[float | None, float] | None:
    """Dollars and seconds of the try that has just ended, with any parts of it before a pause."""
    last = lane.last
    if not last or last.by_hand or last.outcome not in _RAN_TO_THE_END or last.ticket.why == "rejudge":
        return None
    parts = [last]
    for earlier in reversed(lane.attempts[:-1]):
        if earlier.route != last.route or earlier.outcome not in ("asked", "interrupted"):
            break
        parts.append(earlier)
    # An interruption is dated when someone notices it, which may be days later.
    ends = [(part, part.handed_back_at or part.ended_at) for part in parts if part.outcome != "interrupted"]
    seconds = sum(max(0, end - part.started_at - part.suspended_s) for part, end in ends if end)
    return total_cost(part.usage.cost_usd for part in parts), seconds


def _passed(state: Delegation, lane: LaneState, attempt: Attempt) -> bool | None:
    if attempt.outcome == "unverified":
        return None
    if attempt.carried and attempt.outcome == "rejected":
        return None  # The base moved under it.
    if attempt.outcome in _FAILED or attempt.sent_back:
        return False
    latest = attempt.number == len(lane.attempts)
    if latest and _withdrawn(state, lane):
        return None
    return True if attempt.outcome == "verified" or (latest and lane.status == "landed") else None


def _withdrawn(state: Delegation, lane: LaneState) -> bool:
    if lane.status == "landed":
        return any(lane.name in each.lanes and each.commit in state.reverted for each in state.landings)
    # Only one contender of a best-of lane can land, which says nothing against the others.
    if any(rival.status == "landed" for rival in state.named(lane.spec.name)):
        return False
    return lane.status == "dropped" or state.ending == "discarded"


def _claims_success(attempt: Attempt) -> bool:
    return attempt.claim is not None and attempt.claim.decision == "implemented"


def _weight(attempt: Attempt) -> float:
    if attempt.outcome == "gave_up":
        return HONEST_GIVE_UP
    return FALSE_CLAIM if attempt.outcome == "rejected" and _claims_success(attempt) else 1


def _claim_held(attempt: Attempt) -> bool | None:
    judgement = attempt.judgement
    if not judgement or not _claims_success(attempt) or attempt.outcome == "unverified" or attempt.carried:
        return None
    return attempt.outcome != "rejected" and all(mark.status != "contradicted" for mark in judgement.marks)
