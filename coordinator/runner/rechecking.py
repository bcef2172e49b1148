"""Requests that change what the work is held to, and have the same work judged again."""

from collections.abc import Iterable, Sequence

from ...domain import events as e
from ...domain import requests as r
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.text import count, some
from ...workspace.threads import in_thread
from ..lanes.combine import verify
from ..lanes.criteria import lane_criteria
from ..lanes.rejudging import judge_again
from ..proposal import with_todays_settings
from .context import Run
from .lane_requests import refuse_if_closed, widened
from .result_requests import recombined


async def recheck(run: Run, request: r.Recheck) -> str:
    d = run.state
    if d.ending != "completed":
        refuse_if_closed(d)
    if running := [lane.name for lane in d.lanes if lane.active]:
        raise Refusal(f"Still running: {some(running)}. Wait with `twokey wait {d.id}`, or cancel it.")
    judged = [lane for lane in d.lanes if lane.open and lane.verdict and not lane.obstacle]
    blocked = [lane for lane in d.lanes if lane.open and lane.obstacle]
    if not (judged or blocked):
        raise Refusal(f"{d.id} has no finished work to judge. See `twokey show {d.id}`.")
    run.reread_config()
    plan, terms = await in_thread(with_todays_settings, run.site, d, request.checks)
    news: list[e.Event] = [e.Reopened(), e.TermsChanged(terms=terms), e.PlanRevised(plan=plan)]
    news += await _rejudged(run, run.foresee(*news), judged)
    news += [e.LaneQueued(lane=lane.name, **dict(lane.ticket)) for lane in blocked]
    candidate = d.candidate
    if candidate and not blocked and (candidate.patched or candidate.left_out or candidate.base != d.base):
        news.append(e.CandidateFormed(candidate=candidate.but(judgement=None)))
    # In one transaction, so that no crash leaves a verdict under terms that it was not given by.
    run.record(*news)
    if blocked:
        return f"Trying {some(lane.name for lane in blocked)} again with today's settings."
    return await recombined(run, "Judged again", may_retry=False)


async def allow(run: Run, request: r.Allow) -> str:
    d = run.state
    refuse_if_closed(d)
    run.record(e.PlanRevised(plan=widened(d, d.meant(request.lane), request.paths)))
    run.record(*await _rejudged(run, run.state, _doubted(d.named(request.lane))))
    return await recombined(run, f"Allowed {some(request.paths)}")


async def mark_known(run: Run, request: r.MarkKnown) -> str:
    d = run.state
    refuse_if_closed(d)
    known = tuple(dict.fromkeys(d.terms.known_failures + request.tests))
    run.record(e.TermsChanged(terms=d.terms.but(known_failures=known)))
    run.record(*await _rejudged(run, run.state, _doubted(d.lanes)))
    if (candidate := run.state.candidate) and run.state.verdict != "verified":
        await verify(run, candidate)
    return await recombined(run, f"Marked {count(len(request.tests), 'failure')} as known")


def _doubted(lanes: Iterable[LaneState]) -> list[LaneState]:
    return [lane for lane in lanes if lane.open and lane.verdict in ("rejected", "needs_review")]


async def _rejudged(run: Run, d: Delegation, lanes: Sequence[LaneState]) -> list[e.Event]:
    """`d` has the terms to judge by."""
    events: list[e.Event] = []
    for lane in lanes:
        if (last := lane.last) and last.handback:
            criteria = lane_criteria(d, d.lane(lane.name).spec, last.base)
            judgement = await judge_again(run, lane.name, criteria, last.handback, last.judgement)
            events.append(e.Rejudged(lane=lane.name, judgement=judgement))
    return events
