"""Which route a lane's next attempt takes."""

import re
from dataclasses import replace

from ...domain.delegation import Delegation
from ...domain.lane import Attempt, LaneState
from ...domain.plan import Lane, Plan
from ...domain.route import BY_HAND, Choice, Route, Wish
from ...domain.settings import Config
from ...domain.terms import Proposal, Terms
from ...store.store import Store
from .choosing import Need, NoRoute, choose

HAND_WISH = Wish(provider=BY_HAND.provider, model=BY_HAND.model)
HAND_CHOICE = Choice(route=BY_HAND, chosen_by="override", reason="you do this lane yourself")

_RUNS_TESTS = re.compile("test|spec|tox|nox|check|verify", re.IGNORECASE)
_MOST_REVIEWERS = 3


def first_need(proposal: Proposal, plan: Plan, terms: Terms, lane: Lane) -> Need:
    return Need(
        tags=plan.tags_of(lane),
        git_dir=proposal.git_dir,
        wish=lane.wish,
        wished_by="caller" if proposal.origin == "mcp" else "override",
        preferred_provider=terms.preferred_provider,
        attempts_left=terms.attempts,
        weak_checks=not any(_RUNS_TESTS.search(check.run) for check in plan.checks_of(lane)),
        read_only=lane.read_only,
        dial=terms.routing,
    )


def need_of(d: Delegation, lane: LaneState) -> Need:
    """For the lane's next attempt, given how this round has gone."""
    need = first_need(d.proposal, d.plan, d.terms, lane.spec)
    this_round = lane.attempts[lane.round_start :]
    rivals = [other for other in d.named(lane.spec.name) if other.name != lane.name]
    return replace(
        need,
        wished_by=lane.rerouted_by or need.wished_by,
        tried=tuple(each.route for each in this_round if each.counts and not _faulted(each)),
        avoid=failed_routes(lane),
        taken=tuple(choice.route for other in rivals if (choice := _current(other))),
        attempts_left=max(1, d.terms.attempts - lane.attempts_used),
    )


def _current(lane: LaneState) -> Choice | None:
    return lane.last.choice if lane.last else lane.planned


def _faulted(attempt: Attempt) -> bool:
    return attempt.outcome == "provider_failed"


def since_user(lane: LaneState) -> tuple[Attempt, ...]:
    """The attempts since the user last set the lane going."""
    starts = [n for n, each in enumerate(lane.attempts) if each.ticket.why not in ("gap", "fallback")]
    return lane.attempts[starts[-1] if starts else 0 :]


def failed_routes(lane: LaneState) -> tuple[Route, ...]:
    if lane.status == "queued" and lane.ticket.why not in ("gap", "fallback"):
        return ()
    return tuple(attempt.route for attempt in since_user(lane) if _faulted(attempt))


def by_hand(lane: LaneState) -> bool:
    return lane.ticket.wish == HAND_WISH or (lane.spec.by_hand and not (lane.rerouted_by and lane.spec.fixed))


def next_choice(store: Store, config: Config, d: Delegation, lane: LaneState) -> Choice:
    """Raises NoRoute."""
    ticket, need = lane.ticket, need_of(d, lane)
    if by_hand(lane):
        return HAND_CHOICE
    if ticket.wish:
        return choose(store, config, replace(need, wish=ticket.wish, wished_by="fallback"))
    if lane.planned:
        return lane.planned
    if lane.last and _carries_on(lane, lane.last):
        return lane.last.choice
    choice = choose(store, config, need)
    return choice.but(chosen_by="fallback") if ticket.why == "fallback" else choice


def _carries_on(lane: LaneState, last: Attempt) -> bool:
    """Whether the next attempt is the same child going on, rather than a new choice."""
    why, fault = lane.ticket.why, last.result.fault if last.result else None
    if why == "rejudge":
        return True
    still_wanted = lane.spec.allows(last.route) or (
        last.choice.chosen_by == "fallback" and not lane.rerouted_by
    )
    if last.by_hand or not still_wanted or why == "fallback":
        return False
    if fault and last.result and not last.result.acted:
        return fault.kind == "usage_limit" and why == "resume"
    if why == "gap":
        return lane.spec.best_of > 1
    return not (lane.ticket.fresh and last.outcome in ("rejected", "gave_up", "timed_out"))


def reviewers_for(store: Store, config: Config, d: Delegation, route: Route) -> tuple[Route, ...]:
    """Routes on other providers than the implementer's, best first."""
    found: list[Route] = []
    while len(found) < _MOST_REVIEWERS:
        need = Need(
            ("review",), d.proposal.git_dir, avoid=(*found,), avoid_provider=route.provider, read_only=True
        )
        try:
            reviewer = choose(store, config, need).route
        except NoRoute:
            break
        if reviewer.provider == route.provider:
            break
        found.append(reviewer)
    return tuple(found)
