"""The plan that drafting or hardening has arrived at."""

import shlex
from collections.abc import Iterator

from ...domain.delegation import Delegation
from ...domain.plan import Check, Lane, Plan
from ...domain.planning import Planning
from ...domain.scope import in_scope
from ..prose import joined, listed
from .findings import defences, every_point, points

_LEADS = {
    "question": "Settle this",
    "discard": "Leave this out",
    "risk": "Guard against this",
    "probe": "Allow for this",
}


def reviewed_plan(d: Delegation) -> Plan:
    """The plan that the independent agents look at, with the findings that the user has accepted."""
    closed = d.planned.product("closure").plan
    plan = _with_users_words(d, _no_weaker(closed, d.proposal.plan)) if closed else d.proposal.plan
    accepted = (
        f"{_LEADS.get(point.kind, 'Resolve this')}: {point.text}"
        for point in every_point(d.planned)
        if point.weight == "accepted" and point.kind != "rule"
    )
    return plan.but(constraints=tuple(dict.fromkeys((*plan.constraints, *accepted))))


def _with_users_words(d: Delegation, plan: Plan) -> Plan:
    """A traceback or an issue that came with the request reaches the coder as it was written."""
    users = d.proposal.plan
    if d.planned.commission.from_plan or not d.planned.commission.hands_on_all:
        return plan
    pasted = "" if users.background in plan.background else f"From the request:\n{users.background}"
    return plan.but(
        background=joined(plan.background, pasted).strip(),
        constraints=tuple(dict.fromkeys((*users.constraints, *plan.constraints))),
    )


def requirements(planning: Planning) -> list[str]:
    latest = planning.product("closure").requirements or planning.product("requirements").requirements
    return [f"{each.text}\nVerified by: {each.verify}" for each in latest]


def decisions(planning: Planning) -> list[str]:
    """What stage E has settled. A ruling goes once the user decides its finding the other way."""
    closed = planning.product("closure")
    weights = {point.label: point.weight for point in points(planning, planning.step("critique"))}
    rulings = (
        ruling.text
        for ruling in closed.rulings
        if ruling.text and weights.get(ruling.label) != ("dismissed" if ruling.accepted else "accepted")
    )
    closures = (f"{each.dependency.rstrip('.:')}: {each.resolution}" for each in closed.closures)
    return list(dict.fromkeys((*closures, *rulings)))


def answered_probes(planning: Planning) -> list[str]:
    failed = {point.label: point.text for point in points(planning, planning.step("probes"))}
    answers = planning.product("readiness").probe_answers
    return [f"{failed[each.label]}\n{each.text}" for each in answers if each.label in failed]


def companion_notes(planning: Planning) -> list[tuple[str, tuple[str, ...]]]:
    compiled = planning.product("compile")
    return [
        ("Order of work", compiled.order),
        ("How to verify", compiled.verification),
        ("Notes for the coder", compiled.notes),
    ]


def checks_in(plan: Plan) -> tuple[Check, ...]:
    checks = (*(plan.checks or ()), *(check for lane in plan.lanes for check in lane.checks or ()))
    return tuple(dict.fromkeys(checks))


def final_plan(d: Delegation) -> Plan | None:
    """None until a draft is valid, or a hardened plan code-ready."""
    planning = d.planned
    if d.proposal.kind == "draft":
        drafted = planning.product("draft").plan
        return drafted and _with_users_words(d, drafted)
    compiled = planning.product("compile")
    if not compiled.code_ready:
        return None
    reviewed = reviewed_plan(d)
    plan = reviewed
    if compiled.plan and not oversteps(d):
        plan = _with_users_words(d, _no_weaker(compiled.plan, reviewed))
    rules = [point.text for point in defences(planning, "rule")]
    # J may have copied a rule that the user has dropped since.
    dropped = {point.text for point in every_point(planning) if point.kind == "rule"} - {*rules}
    kept = (text for text in plan.constraints if text in reviewed.constraints or text not in dropped)
    *order_and_checks, notes = (listed(title, items) for title, items in companion_notes(planning))
    settled, found = [], []
    if planning.commission.hands_on_all:
        settled = [f"Not a goal: {text}" for text in planning.product("preprocess").non_goals]
        settled += (f"Decided: {text}" for text in decisions(planning))
        found = [
            listed("Requirements of the whole change", requirements(planning)),
            listed("Assumptions that were tested and failed", answered_probes(planning)),
            *order_and_checks,
        ]
    constraints = (*kept, *settled, *rules, *planning.product("readiness").conditions)
    background = joined(plan.background, *found, notes)
    return plan.but(constraints=tuple(dict.fromkeys(constraints)), background=background.strip())


def start_of(d: Delegation) -> str | None:
    """Where the plan must start from, to meet the files that it was made for; None is HEAD."""
    proposal = d.proposal
    if proposal.from_worktree:
        return "worktree"
    return None if proposal.base == proposal.head else proposal.base


def run_command(d: Delegation, plan_file: str) -> str:
    start = start_of(d)
    return shlex.join(["twokey", "run", plan_file, *(["--from", start] if start else [])])


def oversteps(d: Delegation) -> bool:
    """Whether J, after the review, has changed the lanes or their order, or widened a scope."""
    compiled = d.planned.product("compile").plan
    if compiled is None:
        return False
    old, new = reviewed_plan(d).lanes, compiled.lanes
    reviewed = {lane.name: lane for lane in old} if len(old) > 1 else {new[0].name: old[0]}
    if reviewed.keys() != {lane.name for lane in new}:
        return True
    return not all(_stays_within(lane, reviewed[lane.name]) for lane in new)


def _stays_within(lane: Lane, reviewed: Lane) -> bool:
    if (set(lane.after), lane.read_only) != (set(reviewed.after), reviewed.read_only):
        return False
    if reviewed.scope and not lane.scope:
        return False
    new_globs = (glob for glob in lane.scope if glob not in reviewed.scope)
    return all(in_scope(path, reviewed.scope) for glob in new_globs for path in _widest_paths(glob))


def _widest_paths(glob: str) -> Iterator[str]:
    """Paths that the glob matches, with names that only a wildcard of another glob can match."""
    path = glob.rstrip("/").replace("**", "*/*/*").replace("*", "\0\0").replace("?", "\0")
    yield path
    if in_scope(f"{path}/\0", (glob,)):
        yield f"{path}/\0"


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
        constraints=tuple(dict.fromkeys((*reviewed.constraints, *plan.constraints))),
    )
