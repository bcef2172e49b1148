"""The requests that a drafting or a hardening takes. Each answers with a message, or raises a Refusal."""

from collections.abc import Callable, Coroutine
from typing import Any

from ...attempt.signals import end
from ...domain import events as e
from ...domain import requests as r
from ...domain.errors import Refusal, UserError
from ...domain.planning import Exchange, Planning, Question
from ...domain.text import dollars
from ...planning.stages.findings import contradictions, every_point, failed_probes
from ...planning.stages.steps import part_named
from ...planning.stages.track import is_held
from ..runner import lane_requests
from ..runner.context import Run
from .conductor import block, conclusion, keep, reopening

_ASSUME = "No answer. Assume the likeliest one, and say that you did."


async def answer(run: Run, request: r.Answer) -> str:
    question = run.state.planned.waiting
    if question is None:
        raise Refusal(f"{run.id} is not waiting for an answer.")
    if request.to not in (None, question):
        raise Refusal("The question has changed since you saw it. Look again.")
    keep(run, e.Reopened(), *_answered(run, question, request))
    return ""


def _answered(run: Run, question: Question, request: r.Answer) -> list[e.Event]:
    step, said = run.state.planned.step(question.step), request.text.strip()
    if question.kind == "probes":
        probes = tuple(
            probe.but(approved=probe.run in request.commands) if probe.approved is None else probe
            for probe in step.product.probes
        )
        step = step.but(product=step.product.but(probes=probes))
        approved = [command for command in question.items if command in request.commands]
        said = f"Run: {'; '.join(approved)}" if approved else "Run none."
    elif question.kind == "request" and not said:
        step, said = step.but(status="complete"), "Approved."
    return [
        e.UserAnswered(exchange=Exchange(question=question, answer=said or _ASSUME)),
        e.StepRecorded(step=step),
    ]


async def steer(run: Run, request: r.Steer) -> str:
    question = run.state.planned.waiting
    if question and question.kind != "probes":
        return await answer(run, r.Answer(text=request.text)) or "Answered."
    lanes = [
        lane for lane in run.state.lanes if lane.status == "working" and request.lane in (None, lane.name)
    ]
    if not lanes or any(part_named(lane.name).independent for lane in lanes):
        raise Refusal("Only the planner can be steered, while it works. The other agents stay independent.")
    return await lane_requests.steer(run, r.Steer(lane=lanes[0].name, text=request.text))


async def weigh(run: Run, request: r.Weigh) -> str:
    if request.finding not in {point.id for point in every_point(run.state.planned)}:
        raise UserError(f"{run.id} has no finding {request.finding!r}.")
    if not keep(run, e.FindingWeighed(finding=request.finding, weight=request.weight)):
        raise Refusal(run.state.planned.halt)
    planning = run.state.planned
    if is_held(planning) and not run.state.ending:
        keep(run, e.Reopened(), *conclusion(planning, planning.step("compile")))
    return ""


async def resume(run: Run, request: r.Resume | r.GoOn) -> str:
    d = run.state
    if d.ending == "completed":
        keep(run)
        return "There was nothing to resume."
    terms = d.terms.but(budget_usd=request.budget_usd or d.terms.budget_usd)
    if isinstance(request, r.GoOn):
        terms = terms.but(
            timeout_s=request.timeout_s or terms.timeout_s, attempts=request.attempts or terms.attempts
        )
    if d.but(terms=terms).over_budget and not run.tasks:
        raise Refusal(f"The budget of {dollars(terms.budget_usd)} is spent. Give a larger one with --budget.")
    events: list[e.Event] = [e.Reopened()]
    if terms != d.terms:
        events.append(e.TermsChanged(terms=terms))
    planning = d.planned
    if isinstance(request, r.GoOn):
        wanted = request.commission
        events.append(e.Recommissioned(commission=wanted.but(helpers=planning.commission.helpers)))
        if (question := planning.waiting) and not wanted.attended:
            events += _answered(run, question, r.Answer(commands=question.items if wanted.run_probes else ()))
    if stage := _stage_to_reopen(planning):
        events += reopening(planning, "compile", "J", stage)
    keep(run, *events)
    return ""


def _stage_to_reopen(planning: Planning) -> str | None:
    """After J has stopped the plan: the planner's, or with no planner the one whose finding holds it."""
    if (planning.step("compile").status, planning.step("readiness").status) != ("rejected", "complete"):
        return None
    if not planning.commission.light:
        return "E"
    if failed_probes(planning):
        return "F"
    return "H" if contradictions(planning) else None


async def _stop(run: Run) -> None:
    await run.halt([lane.name for lane in run.state.lanes if lane.active])
    await end(*run.tasks.values())


async def cancel(run: Run, request: r.Cancel) -> str:
    d = run.state
    if request.lane and (lane := d.lane(request.lane)).spec.optional and lane.active:
        await run.halt([lane.name])
        if run.state.planned.step(lane.name).status != "complete":
            block(run, part_named(lane.name), "It was cancelled.")
        return f"It goes on without {lane.name}."
    if d.ending not in (None, "cancelled"):
        raise Refusal(f"{d.id} is already {d.ending}.")
    await _stop(run)
    keep(run, e.Closed(state="cancelled"))
    return f"Cancelled. `twokey resume {d.id}` goes on from here."


async def reject(run: Run, request: r.Reject) -> str:
    if request.lane:
        raise Refusal("No stage can be dropped. Discard the whole run, or resume it.")
    await _stop(run)
    run.record(e.Closed(state="discarded"))
    return f"Discarded. `twokey resume {run.id}` brings it back."


async def _refuse(run: Run, request: r.Request) -> str:
    raise Refusal(f"{run.id} only makes a plan, and has no work to judge. See `twokey show {run.id}`.")


_HANDLERS: dict[str, Callable[[Run, Any], Coroutine[Any, Any, str]]] = {
    "answer": answer,
    "steer": steer,
    "weigh": weigh,
    "resume": resume,
    "go_on": resume,
    "cancel": cancel,
    "reject": reject,
    "reroute": lane_requests.reroute,
}


async def handle(run: Run, request: r.Request) -> str:
    if run.state.planning is None:
        raise Refusal(f"{run.id} is neither a draft nor a hardening.")
    return await _HANDLERS.get(request.do, _refuse)(run, request)
