"""A plan that a model wrote, held to the rules of any other."""

from collections.abc import Iterator
from difflib import unified_diff

from pydantic import ValidationError

from ...domain.documents import explain
from ...domain.plan import Lane, Plan
from ..plans import plan_to_toml
from ..problems import check_problems, scope_problems, wording_problems
from .plan_shapes import OF_A_LANE, as_a_plan
from .replies import Malformed, is_blank


def read_plan(written: object, before: Plan) -> Plan:
    """`before` gives the default checks, and what the user has fixed. Raises Malformed."""
    if not isinstance(written, dict):
        raise Malformed("`plan` must be an object.")
    try:
        plan = _with_users_choices(Plan.model_validate(as_a_plan(written)), before)
    except ValidationError as error:
        raise Malformed(explain(error)) from None
    problems = [*_hollow(plan), *wording_problems(plan), *scope_problems(plan)]
    named = {lane.name for lane in plan.lanes}
    routed = [] if _common_lane(before) else [lane.name for lane in before.lanes if lane.fixed]
    if lost := [name for name in routed if name not in named]:
        problems.append(f"Keep the lanes {', '.join(lost)}, by those names: the user has set who does them.")
    if any(check_problems(plan)):
        problems.append("`checks` must hold a shell command that passes once the work is done.")
    if problems:
        raise Malformed(*problems)
    return plan


def _with_users_choices(plan: Plan, before: Plan) -> Plan:
    """Only the user may go without checks or a scope, so a model's empty list counts as none given."""
    common = _common_lane(before)

    def restored(lane: Lane) -> Lane:
        old = next((each for each in before.lanes if each.name == lane.name), common)
        own = {key: getattr(lane, key) for key in OF_A_LANE}
        own["tags"] = lane.tags or (old.tags if old and old.name == lane.name else ())
        own["read_only"] = lane.read_only or bool(old and old.name == lane.name and old.read_only)
        if not (lane.scope or own["read_only"]) and sum(not each.read_only for each in plan.lanes) == 1:
            own["scope"] = _whole_scope(before)
        unchecked = old is not None and old.checks == ()
        return (old or lane).but(**own).but(checks=lane.checks or (() if unchecked else None))

    return before.but(
        goal=plan.goal,
        background=plan.background,
        tags=plan.tags,
        constraints=plan.constraints,
        checks=plan.checks or before.checks,
        lanes=tuple(map(restored, plan.lanes)),
    )


def _common_lane(plan: Plan) -> Lane | None:
    """A lane whose route stands for them all."""
    first = plan.lanes[0]
    if len(plan.lanes) == 1:
        return first
    alike = all((lane.wish, lane.fallbacks) == (first.wish, first.fallbacks) for lane in plan.lanes)
    return Lane(fallbacks=first.fallbacks).but(**first.fixed) if alike else None


def _whole_scope(plan: Plan) -> tuple[str, ...]:
    """Empty if any lane may change anything."""
    scopes = [lane.scope for lane in plan.lanes if not lane.read_only]
    return tuple(dict.fromkeys(glob for scope in scopes for glob in scope)) if all(scopes) else ()


def _hollow(plan: Plan) -> Iterator[str]:
    written = [plan.goal, *plan.constraints, *(check.run for check in plan.checks or ())]
    for lane in plan.lanes:
        written += [lane.name, *lane.steps, *lane.scope, *(check.run for check in lane.checks or ())]
        if not lane.steps:
            yield f"Lane {lane.name!r} has no `steps`. Say what to change."
    if any(map(is_blank, written)):
        yield 'The plan still holds "…". Write your own words in its place.'


def plan_diff(before: Plan, after: Plan) -> list[str]:
    old, new = (plan_to_toml(plan).splitlines() for plan in (before, after))
    return list(unified_diff(old, new, "plan", "revised plan", lineterm=""))
