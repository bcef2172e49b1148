"""What follows an attempt by itself: a re-queue with the gap, a fallback, or nothing."""

from dataclasses import replace

from ...domain.attempt import Result
from ...domain.delegation import Delegation
from ...domain.events import LaneQueued
from ...domain.lane import Attempt, LaneState
from ...domain.route import Wish
from ..routing.choosing import NoRoute, choose
from ..routing.needs import need_of, since_user
from ..runner.context import Run


def sequel(run: Run, d: Delegation, name: str) -> LaneQueued | None:
    """`d` is the state with the attempt ended."""
    lane = d.lane(name)
    last = lane.attempts[-1]
    result = last.result
    if result is None or last.by_hand or d.ending or not lane.open:
        return None
    if last.counts and not may_retry(d, lane):
        return None
    if result.outcome in ("rejected", "gave_up"):
        return LaneQueued(lane=name, why="gap", message=_gap(result), wish=last.ticket.wish)
    if result.outcome == "interrupted":
        # A worker was lost. That uses up no attempt, so the losses are counted instead.
        losses = sum(attempt.outcome == "interrupted" for attempt in since_user(lane))
        repeatable = not result.acted or lane.spec.retry_on == "any-failure"
        again = LaneQueued(lane=name, why="fallback", message=last.ticket.message, wish=last.ticket.wish)
        return again if repeatable and losses < d.terms.attempts else None
    if result.outcome not in ("provider_failed", "timed_out"):
        return None
    startup = result.outcome == "provider_failed" and not result.acted
    return _fallback(run, d, lane, last) if startup or lane.spec.retry_on == "any-failure" else None


def may_retry(d: Delegation, lane: LaneState) -> bool:
    won = any(rival.verdict == "verified" for rival in d.named(lane.spec.name) if rival.name != lane.name)
    return lane.attempts_used < d.terms.attempts and not (won or d.over_budget)


def _gap(result: Result) -> str:
    if result.judgement:
        return result.judgement.gap
    return f"It gave up, saying: {result.detail or 'nothing more'}"


def _fallback(run: Run, d: Delegation, lane: LaneState, last: Attempt) -> LaneQueued | None:
    ticket = LaneQueued(lane=lane.name, why="fallback", message=last.ticket.message)
    used = {attempt.ticket.wish for attempt in since_user(lane)}
    for listed in lane.spec.fallbacks:
        wish = _whole(lane, listed)
        if wish not in used and _has_route(run, d, lane, wish):
            return ticket.but(wish=wish)
    assert last.result
    # A usage limit ends at a known time, so only a fallback that the user listed is worth leaving for.
    paused = last.result.fault is not None and last.result.fault.kind == "usage_limit"
    return ticket if not paused and _has_route(run, d, lane, lane.spec.wish) else None


def _whole(lane: LaneState, listed: Wish) -> Wish:
    """A fallback that names a provider stands alone; any other changes some of the lane's fields."""
    return listed if listed.provider not in (None, lane.spec.provider) else lane.spec.wish.overridden(listed)


def _has_route(run: Run, d: Delegation, lane: LaneState, wish: Wish) -> bool:
    try:
        choose(run.store, run.config, replace(need_of(d, lane), wish=wish))
    except NoRoute:
        return False
    return True
