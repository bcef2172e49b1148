"""Whether a lane goes again by itself: with the gap, on a fallback route, or not at all."""

from dataclasses import replace

from ...domain.attempt import Result
from ...domain.delegation import Delegation
from ...domain.events import AttemptEnded, LaneCarried, LaneQueued, Rejudged
from ...domain.lane import Attempt, LaneState
from ...domain.lines import UNTESTED
from ...domain.route import Route, Wish
from ..routing.choosing import Need, NoRoute, choose
from ..routing.needs import need_of, since_user
from ..runner.context import Run


def retry(run: Run, ending: AttemptEnded | LaneCarried | Rejudged) -> LaneQueued | None:
    """The one place where a retry is decided. `ending` gives the lane its result, and is not stored yet."""
    d = run.foresee(ending)
    lane = d.lane(ending.lane)
    last = lane.attempts[-1]
    result = last.result
    if result is None or last.by_hand or lane.status != "stopped" or d.ending or d.proposal.kind != "work":
        return None
    if last.counts and not _has_attempt_left(d, lane):
        return None
    if gap := _gap(result):
        return LaneQueued(lane=lane.name, why="gap", message=gap, wish=last.ticket.wish)
    repeatable = not result.acted or lane.spec.retry_on == "any-failure"
    if result.outcome == "interrupted":
        # A worker was lost. That uses up no attempt, so the losses are counted instead.
        losses = sum(attempt.outcome == "interrupted" for attempt in since_user(lane))
        again = LaneQueued(lane=lane.name, why="fallback", message=last.ticket.message, wish=last.ticket.wish)
        return again if repeatable and losses < d.terms.attempts else None
    if result.outcome == "provider_failed" and repeatable:
        return _fallback(run, d, lane, last)
    if result.outcome == "timed_out" and lane.spec.retry_on == "any-failure":
        return _fallback(run, d, lane, last)
    return None


def _has_attempt_left(d: Delegation, lane: LaneState) -> bool:
    won = any(rival.verdict == "verified" for rival in d.named(lane.spec.name) if rival.name != lane.name)
    return lane.attempts_used < d.terms.attempts and not (won or d.over_budget)


def _gap(result: Result) -> str:
    """What the child must still do. Empty where that is for the user to say."""
    judgement = result.judgement
    if result.outcome == "gave_up":
        return f"It gave up, saying: {result.detail or 'nothing more'}"
    if judgement is None:
        return ""
    if result.outcome == "rejected":
        return judgement.gap or "The gate rejected the work."
    if judgement.lines and not judgement.is_blocked and any(x.kind == UNTESTED for x in judgement.findings):
        return judgement.lines.feedback()
    return ""


def _fallback(run: Run, d: Delegation, lane: LaneState, last: Attempt) -> LaneQueued | None:
    ticket = LaneQueued(lane=lane.name, why="fallback", message=last.ticket.message)
    need = need_of(d, lane)
    if wish := _listed_fallback(run, lane, need):
        return ticket.but(wish=wish)
    assert last.result
    # A usage limit ends at a known time, so only a fallback that the user listed is worth leaving for.
    paused = last.result.fault is not None and last.result.fault.kind == "usage_limit"
    return ticket if not paused and _has_route(run, need) else None


def has_fallback(run: Run, lane: LaneState, route: Route) -> bool:
    """Whether another route would take over, should this one fail at its start."""
    need = need_of(run.state, lane)
    need = replace(need, avoid=(*need.avoid, route))
    return _listed_fallback(run, lane, need) is not None or _has_route(run, need)


def _listed_fallback(run: Run, lane: LaneState, need: Need) -> Wish | None:
    used = {lane.ticket.wish, *(attempt.ticket.wish for attempt in since_user(lane))}
    wishes = (_whole(lane, listed) for listed in lane.spec.fallbacks)
    return next((x for x in wishes if x not in used and _has_route(run, replace(need, wish=x))), None)


def _whole(lane: LaneState, listed: Wish) -> Wish:
    """A fallback that names a provider stands alone; any other changes some of the lane's fields."""
    return listed if listed.provider not in (None, lane.spec.provider) else lane.spec.wish.overridden(listed)


def _has_route(run: Run, need: Need) -> bool:
    try:
        choose(run.store, run.config, need)
    except NoRoute:
        return False
    return True
