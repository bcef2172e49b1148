"""The plan that drafting or hardening has arrived at."""

from ...domain.delegation import Delegation
from ...domain.plan import Check, Plan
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
    plan = _no_weaker(compiled.plan, reviewed) if compiled.plan else reviewed
    rules = (point.text for point in defences(planning, "rule"))
    constraints = (*plan.constraints, *rules, *planning.product("readiness").conditions)
    notes = f"Notes for the coder:\n{bullets(compiled.notes)}" if compiled.notes else ""
    return plan.but(
        constraints=tuple(dict.fromkeys(constraints)), background=joined(plan.background, notes).strip()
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
