"""Turning a queued lane into an order: where it starts from, and what it is told."""

from typing import NamedTuple

from ...domain.attempt import Order
from ...domain.brief import Brief
from ...domain.lane import Attempt, LaneState
from ...domain.route import BY_HAND, Route
from ...domain.scrubbing import scrubbed
from ...planning.briefs import lane_brief, opinion_brief, without_path
from ...workspace.trees import merge_with_markers
from ..routing.needs import reviewers_for
from ..runner.context import Run
from .criteria import lane_criteria
from .merging import Footing, footing
from .news import earlier_messages, moved_situation, situation_of, why_again
from .retry import has_fallback

_END_OF_TASK = "\n## Authority\n"


class Start(NamedTuple):
    tree: str | None = None
    """None for the base itself."""
    conflicts: tuple[str, ...] = ()


def order_for(run: Run, lane: LaneState, route: Route) -> Order:
    d = run.state
    before = _continued(lane, route)
    done = before if lane.ticket.why == "rejudge" else None
    base, built_on = Footing(done.base, done.built_on) if done else footing(run.repo, d, lane)
    start = Start(d.proposal.existing or done.tree) if done else _start(run, lane, before, base)
    talk = _conversation(lane, before, route)
    wants_opinion = d.terms.second_opinion and not lane.spec.read_only
    review_brief = opinion_brief(d.plan, lane.spec, base) if wants_opinion else None
    return Order(
        delegation=d.id,
        lane=lane.name,
        number=len(lane.attempts) + 1,
        route=route,
        brief=_brief(run, lane, before, base, start),
        criteria=lane_criteria(d, lane.spec, base),
        start=start.tree,
        built_on=built_on,
        conflicts=start.conflicts,
        accounted_for=_accounted_for(lane, before) if before and start.tree else (),
        session=talk.session if talk else None,
        checkout=(talk and talk.checkout) or (before and before.checkout) or None,
        finished=bool(done or d.proposal.existing),
        claim=done.claim if done else None,
        findings=done.handback.findings if done and done.handback else (),
        timeout_s=d.terms.timeout_s,
        has_fallback=route != BY_HAND and has_fallback(run, lane, route),
        reviewers=reviewers_for(run.store, run.config, d, route) if wants_opinion else None,
        review_brief=review_brief and without_path(review_brief, d.proposal.repo),
    )


def _continued(lane: LaneState, route: Route) -> Attempt | None:
    """The attempt that this one goes on from. A new route starts from the base; the user needn't."""
    ticket = lane.ticket
    for attempt in reversed(lane.attempts):
        if ticket.fresh:
            break
        if attempt.result is None or attempt.result.acted:
            keeps_files = attempt.by_hand or route == BY_HAND or ticket.why == "conflict"
            return attempt if keeps_files or _is_on(attempt, route) else None
        ticket = attempt.ticket
    return None


def _is_on(attempt: Attempt, route: Route) -> bool:
    return attempt.route.but(fast=route.fast) == route


def _conversation(lane: LaneState, before: Attempt | None, route: Route) -> Attempt | None:
    """The attempt whose session goes on. Work by hand, and a mere judging, don't end it."""
    for attempt in reversed(lane.attempts[: before.number] if before else ()):
        if attempt.session:
            return attempt if route == BY_HAND or _is_on(attempt, route) else None
        if not attempt.by_hand and attempt.ticket.needs_child:
            break
    return None


def _start(run: Run, lane: LaneState, before: Attempt | None, base: str) -> Start:
    if before is None:
        return Start(run.state.proposal.existing)
    tickets = [lane.ticket, *(attempt.ticket for attempt in lane.attempts[before.number :])]
    if any(ticket.why == "follow" for ticket in tickets):
        return Start()
    # Edits that came with an objection, or from a read-only lane, are kept but never built on.
    set_aside = before.outcome == "objected" or before.brief.read_only
    old_base, tree = before.base, before.start if set_aside else before.tree or before.start
    if amended := next((ticket.amended for ticket in tickets if ticket.amended), None):
        old_base, tree = amended.base, amended.tree
    if tree is None or old_base == base:
        return Start(tree)
    start = Start(*merge_with_markers(run.repo, old_base, base, tree))
    run.repo.keep(run.id, start.tree or tree)
    return start


def _accounted_for(lane: LaneState, before: Attempt) -> tuple[str, ...]:
    if lane.ticket.why == "rejudge":
        return before.handback.accounted_for if before.handback else ()
    marks = before.judgement.marks if before.judgement else ()
    denied = {mark.text for mark in marks if mark.subject == "file" and mark.status == "contradicted"}
    patched = lane.ticket.amended.patched if lane.ticket.amended else ()
    return (*(file.path for file in before.files if file.path not in denied), *patched)


def _brief(run: Run, lane: LaneState, before: Attempt | None, base: str, start: Start) -> Brief:
    d, news = run.state, why_again(lane, has_edits=start.tree is not None)
    if before and start.tree and before.base != base:
        situation = moved_situation(run.repo, d, lane, before, base, start.conflicts)
    else:
        situation = situation_of(d, lane)
    brief = lane_brief(d.plan, lane.spec, d.terms, base, earlier_messages(lane), news, situation)
    # The rest comes from history, masked already, but commit messages come straight from git.
    brief, _ = scrubbed(without_path(brief, d.proposal.repo), run.store.secrets_of(d))
    if before is None or _task_in(before.brief) == _task_in(brief):
        return brief
    # The plan has changed since, so a conversation that goes on needs all of it.
    return brief.but(follow_up=brief.text)


def _task_in(brief: Brief) -> str:
    return brief.text.partition(_END_OF_TASK)[0]
