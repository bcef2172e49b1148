"""One step's agent: route it, run it as a read-only lane, and hold its reply to the step's rules."""

import json
from typing import NamedTuple

from ...attempt.handback import LONGEST_ANSWER
from ...domain.attempt import Handback, Order, Result
from ...domain.brief import Brief
from ...domain.events import LaneAdded, LaneQueued, LaneStopped, Rejudged, Why
from ...domain.lane import Attempt
from ...domain.plan import Lane
from ...domain.planning import Product
from ...domain.replies import Unreadable, find_reply, json_objects, unwrapped
from ...domain.reply_values import Fields
from ...domain.route import Choice, Route
from ...domain.text import dollars, one_line, some
from ...domain.verdict import Criteria, Finding
from ...domain.words import OUTCOME_WORDS
from ...planning.stages.briefs import asked_again, brief_for
from ...planning.stages.references import check_references
from ...planning.stages.replies import Malformed
from ...planning.stages.steps import Part
from ...workspace.threads import in_thread
from ..lanes.life import attempt
from ..routing.choosing import NoRoute
from ..runner.context import Run
from .probing import plan_problems
from .routes import PLANNING, route_for

_DELTA_TRIES = 2


class Blocked(Exception):
    """No agent could be run to its end."""


class Unusable(Exception):
    """The agent ran, and none of its replies could be used."""


class Stopped(Exception):
    """The user, or a signal, has stopped the agent."""


class Answered(NamedTuple):
    product: Product
    attempt: int


def enqueue(run: Run, part: Part, why: Why = "feedback", message: str = "") -> None:
    lane = next((lane for lane in run.state.lanes if lane.name == part.name), None)
    if lane is None:
        tags = ("review", part.name) if part.independent else PLANNING
        run.record(LaneAdded(spec=Lane(name=part.name, tags=tags, read_only=True, optional=part.optional)))
    elif lane.status != "queued":
        run.record(LaneQueued(lane=part.name, why=why, message=message))


async def ask(run: Run, part: Part) -> Answered:
    enqueue(run, part)
    # The reply is held to what the agent was shown, whatever the user decides meanwhile.
    shown = run.state
    first = brief = brief_for(shown, part)
    before: Attempt | None = None
    for left in reversed(range(_DELTA_TRIES if part.independent else shown.terms.attempts)):
        before = await _reply(run, part, brief, before)
        assert before.handback
        try:
            if before.files:
                raise Malformed(f"You changed {some(file.path for file in before.files)}. Change no file.")
            product = part.read(_fields(before.handback, part), shown)
            if product.plan and (problems := await in_thread(plan_problems, run, product.plan)):
                raise Malformed(*problems)
        except Malformed as error:
            _reject(run, part, before, str(error))
            problem, reply = one_line(str(error), 600), before.handback.reply
            said = before.handback.answer.strip() or json.dumps(reply or {}, ensure_ascii=False)
            brief = asked_again(shown, first, said, error.problems)
            if left:
                enqueue(run, part, "gap", problem)
        else:
            return Answered(await in_thread(_with_references, run, product, before), before.number)
    assert before
    raise Unusable(f"{before.route.label} gave no usable reply. The last one: {problem}")


def _fields(handback: Handback, part: Part) -> Fields:
    """A program's structured output, or else the reply in its last message."""
    if handback.reply and handback.reply not in json_objects(handback.answer):
        return unwrapped(handback.reply, part.keys)
    try:
        fields = find_reply(handback.answer, part.keys)
    except Unreadable as error:
        raise Malformed(str(error)) from None
    if fields is None and any(json_objects(handback.answer)):
        raise Malformed(f"Its JSON object has none of the keys asked for, such as `{part.keys[0]}`.")
    if fields is None:
        raise Malformed("It holds no JSON object.")
    if len(handback.answer) > LONGEST_ANSWER and " characters left out " in json.dumps(fields):
        raise Malformed(f"It is over the limit of {LONGEST_ANSWER:,} characters. Make it shorter.")
    return fields


async def _reply(run: Run, part: Part, brief: Brief, before: Attempt | None) -> Attempt:
    """A finished attempt. Only an agent that could not start is replaced by another."""
    failed: list[Route] = []
    fault = ""
    while True:
        async with run.executor.slot():
            await run.see_providers()
            choice = _choice(run, part, before, failed, fault)
            result = await attempt(run, choice, _order(run, part, choice.route, brief, before))
        if result.judgement:
            return run.state.lane(part.name).attempts[-1]
        if result.outcome == "cancelled":
            raise Stopped
        fault = _failure(choice.route, result)
        limited = result.fault is not None and result.fault.kind == "usage_limit"
        if result.outcome == "interrupted" and not run.state.terms.cluster:
            raise Stopped
        if result.outcome != "provider_failed" or result.acted or limited:
            raise Blocked(fault)
        failed.append(choice.route)
        try:
            route_for(run, part, failed)
        except NoRoute:
            raise Blocked(fault) from None
        enqueue(run, part, "fallback")


def _choice(run: Run, part: Part, before: Attempt | None, failed: list[Route], fault: str) -> Choice:
    try:
        if run.state.over_budget:
            raise Blocked(f"The budget of {dollars(run.state.terms.budget_usd)} is spent.")
        return before.choice if before and not failed else route_for(run, part, failed)
    except (Blocked, NoRoute) as error:
        run.record(LaneStopped(lane=part.name, reason=str(error)))
        raise Blocked(f"{fault} {error}".strip()) from None


def _order(run: Run, part: Part, route: Route, brief: Brief, before: Attempt | None) -> Order:
    d = run.state
    # A conversation goes on only to mend its own reply. Every step starts a new one.
    going_on = before if before and before.route == route else None
    return Order(
        delegation=d.id,
        lane=part.name,
        number=len(d.lane(part.name).attempts) + 1,
        route=route,
        brief=brief,
        criteria=Criteria(
            base=d.base,
            preparation=d.terms.preparation,
            check_timeout_s=d.terms.check_timeout_s,
            read_only=True,
        ),
        session=going_on.session if going_on else None,
        checkout=going_on.checkout if going_on else None,
        timeout_s=d.terms.timeout_s,
    )


def _failure(route: Route, result: Result) -> str:
    why = result.fault.message if result.fault else result.detail
    return one_line(f"{route.label}: {OUTCOME_WORDS[result.outcome]}. {why}", 600).removesuffix(".") + "."


def _reject(run: Run, part: Part, last: Attempt, problem: str) -> None:
    assert last.judgement
    finding = Finding(kind="malformed_reply", level="reject", message=f"The reply can't be used. {problem}")
    run.record(Rejudged(lane=part.name, judgement=last.judgement.with_findings([finding])))


def _with_references(run: Run, product: Product, by: Attempt) -> Product:
    if product.delta is None:
        return product
    repo, base = run.repo, by.base
    files = frozenset(repo.files(base))
    found = check_references(product.delta, files, lambda path: repo.read(base, path), by.checkout or ".")
    return product.but(references=found)
