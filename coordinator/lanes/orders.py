"""Turning a queued lane into an order: where it starts from, and what it is told."""

from ...domain.attempt import Order
from ...domain.brief import Brief
from ...domain.lane import Attempt, LaneState
from ...domain.route import BY_HAND, Route
from ...planning.briefs import joined, lane_brief, opinion_brief, prompt, without_path
from ...workspace.trees import Conflict, merge
from ..routing.needs import reviewers_for
from ..runner.context import Run
from .criteria import lane_criteria

_END_OF_TASK = "\n## Authority\n"


def order_for(run: Run, lane: LaneState, route: Route) -> Order:
    d = run.state
    before = _continued(lane, route)
    finished = lane.ticket.why == "rejudge" and before is not None
    base = before.base if before and finished else d.base
    start = (before.tree if finished else _start(run, before, base)) if before else None
    wants_opinion = d.terms.second_opinion and not lane.spec.read_only
    return Order(
        delegation=d.id,
        lane=lane.name,
        number=len(lane.attempts) + 1,
        route=route,
        brief=_brief(run, lane, before, start),
        criteria=lane_criteria(d, lane.spec, base),
        start=start,
        session=before.session if before and before.route == route else None,
        checkout=before.checkout if before else None,
        finished=finished,
        claim=before.claim if before and finished else None,
        findings=before.handback.findings if before and before.handback and finished else (),
        timeout_s=d.terms.timeout_s,
        reviewers=reviewers_for(run.store, run.config, d, route) if wants_opinion else None,
        review_brief=without_path(opinion_brief(d.plan, lane.spec, base), d.proposal.repo)
        if wants_opinion
        else None,
    )


def _continued(lane: LaneState, route: Route) -> Attempt | None:
    """The attempt that this one goes on from. A new route starts from the base; the user needn't."""
    ticket = lane.ticket
    for attempt in reversed(lane.attempts):
        if ticket.fresh:
            break
        if attempt.result is None or attempt.result.acted:
            same = attempt.route.but(fast=route.fast) == route
            return attempt if same or attempt.by_hand or route == BY_HAND else None
        ticket = attempt.ticket
    return None


def _start(run: Run, before: Attempt, base: str) -> str | None:
    # Edits that came with an objection, or from a read-only lane, are kept but never built on.
    set_aside = before.outcome == "objected" or before.brief.read_only
    tree = before.start if set_aside else before.tree or before.start
    if tree is None or before.base == base:
        return tree
    try:
        return merge(run.repo, before.base, base, tree)
    except Conflict:
        return None


def _brief(run: Run, lane: LaneState, before: Attempt | None, start: str | None) -> Brief:
    d = run.state
    brief = lane_brief(d.plan, lane.spec, d.terms, d.base, _earlier(lane), _news(lane, start is not None))
    brief = without_path(brief, d.proposal.repo)
    if (
        before is None
        or before.brief.text.partition(_END_OF_TASK)[0] == brief.text.partition(_END_OF_TASK)[0]
    ):
        return brief
    # The plan has changed since, so a conversation that goes on needs all of it.
    return brief.but(follow_up=brief.text)


def _earlier(lane: LaneState) -> list[str]:
    said = [
        text
        for attempt in lane.attempts
        for text in (
            attempt.ticket.message * (attempt.ticket.why in ("feedback", "answer")),
            *attempt.steering,
        )
    ]
    return [text for text in dict.fromkeys(said) if text and text != lane.ticket.message]


def _news(lane: LaneState, has_edits: bool) -> str:
    ticket = lane.ticket
    if not lane.attempts or (ticket.why in ("first", "fallback") and not has_edits):
        return ticket.message
    where = "" if lane.spec.read_only else prompt("edits-kept" if has_edits else "edits-gone")
    lead = {"gap": "again-gap", "feedback": "again-feedback", "answer": "again-answer"}.get(ticket.why)
    return joined(prompt(lead or "again-resume"), ticket.message, where).strip()
