"""The plan that drafting or hardening has arrived at."""

from ...domain.delegation import Delegation
from ...domain.plan import Check, Plan
from ...domain.scope import in_scope
from ..briefs import bullets, joined
from .findings import defences, every_point

_LEADS = {"question": "Settle this", "discard": "Leave this out", "risk": "Guard against this"}


def reviewed_plan(d: Delegation) -> Plan:
    """The plan that the independent agents look at, with the findings that the user has accepted."""
    closed = d.planned.product("closure").plan
    plan = _no_weaker(closed, d.proposal.plan) if closed else d.proposal.plan
    accepted = (
        f"{_LEADS.get(point.kind, 'Resolve this')}: {point.text}"
        for point in every_point(d.planned)
        if point.weight == "accepted" and point.kind != "rule"
    )
    return plan.but(constraints=tuple(dict.fromkeys((*plan.constraints, *accepted))))


def checks_in(plan: Plan) -> tuple[Check, ...]:
    checks = (*(plan.checks or ()), *(check for lane in plan.lanes for check in lane.checks or ()))
    return tuple(dict.fromkeys(checks))


def final_plan(d: Delegation) -> Plan | None:
    """None until a draft is valid, or a hardened plan code-ready."""
    planning = d.planned
    if d.proposal.kind == "draft":
        return planning.product("draft").plan
    compiled = planning.product("compile")
    if not compiled.code_ready:
        return None
    reviewed = reviewed_plan(d)
    plan = _no_weaker(compiled.plan, reviewed) if compiled.plan and not oversteps(d) else reviewed
    rules = [point.text for point in defences(planning, "rule")]
    # J may have copied a rule that the user has dropped since.
    dropped = {point.text for point in every_point(planning) if point.kind == "rule"} - {*rules}
    kept = (text for text in plan.constraints if text in reviewed.constraints or text not in dropped)
    constraints = (*kept, *rules, *planning.product("readiness").conditions)
    notes = f"Notes for the coder:\n{bullets(compiled.notes)}" if compiled.notes else ""
    return plan.but(
        constraints=tuple(dict.fromkeys(constraints)), background=joined(plan.background, notes).strip()
    )


def oversteps(d: Delegation) -> bool:
    """Whether J, after the review, has changed the lanes of a user's plan or widened a scope."""
    compiled = d.planned.product("compile").plan
    if compiled is None or not d.planned.commission.from_plan:
        return False
    old, new = reviewed_plan(d).lanes, compiled.lanes
    scopes = {lane.name: lane.scope for lane in old} if len(old) > 1 else {new[0].name: old[0].scope}
    return scopes.keys() != {lane.name for lane in new} or not all(
        glob in scopes[lane.name] or in_scope(glob, scopes[lane.name]) for lane in new for glob in lane.scope
    )


def _no_weaker(plan: Plan, reviewed: Plan) -> Plan:
    """A model may reword a plan, but it can't drop one of its checks or constraints."""
    originals = {check.run: check for check in checks_in(reviewed)}

    def restored(checks: tuple[Check, ...] | None) -> tuple[Check, ...] | None:
        return checks and tuple(originals.get(check.run, check) for check in checks)

    lanes = tuple(lane.but(checks=restored(lane.checks)) for lane in plan.lanes)
    plan = plan.but(checks=restored(plan.checks), lanes=lanes)
    dropped = tuple(check for check in originals.values() if check not in checks_in(plan))
    return plan.but(
        checks=(*(plan.checks or ()), *dropped) if dropped else plan.checks,
        constraints=(*reviewed.constraints, *plan.constraints),
    )
