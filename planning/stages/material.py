"""The pieces of which a stage's brief is made. A step gets those that it names, and no other."""

from collections.abc import Callable, Iterable

from ...domain.delegation import Delegation
from ...domain.plan import Lane, Plan
from ...domain.planning import Probe, Reference
from ...domain.text import clip
from ..prose import bullets, joined, listed
from .findings import defences, standing
from .result import answered_probes, decisions, requirements, reviewed_plan, run_command

_LONGEST_OUTPUT = 600
_PROBE_WORDS = {"passed": "holds", "failed": "does not hold", "not_run": "not run", None: "not run yet"}


def _lane_text(lane: Lane) -> str:
    title = f"Lane {lane.name} (read-only)" if lane.read_only else f"Lane {lane.name}"
    return joined(
        listed(title, filter(None, (lane.goal, *lane.steps))),
        f"{lane.name} starts from the results of: {', '.join(lane.after)}" if lane.after else "",
        f"Scope of {lane.name}: {', '.join(lane.scope)}" if lane.scope else "",
        listed(f"Checks of {lane.name}", (check.run for check in lane.checks or ())),
    ).strip()


def plan_text(plan: Plan) -> str:
    return joined(
        f"Goal: {plan.goal}",
        f"Background: {plan.background}" if plan.background else "",
        *map(_lane_text, plan.lanes),
        listed("Constraints", plan.constraints),
        listed("Checks", (check.run for check in plan.checks or ())),
        f"Tags: {', '.join(plan.tags)}" if plan.tags else "",
    ).strip()


def probe_text(probe: Probe) -> str:
    command = f" `{probe.run}`" if probe.run else ""
    detail = f"\n{clip(probe.detail, _LONGEST_OUTPUT)}" if probe.detail else ""
    return f"[{_PROBE_WORDS[probe.result]}] {probe.assumption}{command}{detail}"


def _request(d: Delegation) -> str:
    framed = d.planned.product("preprocess")
    approved = f"As the user approved it: {framed.request}" if framed.request else ""
    plan = d.proposal.plan
    background = "" if d.planned.commission.from_plan else plan.background
    return joined(plan.goal, background, approved, listed("Non-goals", framed.non_goals))


def _users_plan(d: Delegation) -> str:
    commission, plan = d.planned.commission, d.proposal.plan
    if commission.from_plan:
        return plan_text(plan)
    has_more = plan.constraints or plan.tags or any(lane.steps or lane.scope for lane in plan.lanes)
    return plan_text(plan.but(background="")) if has_more else ""


def _repository(d: Delegation) -> str:
    own = [check.run for check in d.proposal.plan.checks or ()]
    likely = [command for command in d.planned.commission.likely_checks if command not in own]
    return joined(
        listed("The user's checks", own),
        listed("Checks that its files suggest, and whose programs are installed", likely),
        listed("Its rules", d.terms.rules),
    )


def _answers(d: Delegation) -> str:
    return joined(
        *(
            f"{listed('You said', each.question.items)}\nThe user: {each.answer}"
            for each in d.planned.exchanges
            if each.question.kind != "probes"
        )
    )


def _delta(d: Delegation, name: str) -> str:
    product = d.planned.product(name)
    if product.delta is None:
        return ""
    return joined(
        listed("Findings", _raised(d, name)) or "No findings.",
        listed("Confirmed", product.delta.facts),
        listed("Evidence", map(_reference, product.references)),
    )


def _raised(d: Delegation, name: str) -> Iterable[str]:
    for point in standing(d.planned, name):
        kind = f"{point.kind}, user accepts" if point.weight == "accepted" else point.kind
        yield f"{point.label} ({kind}): {point.marked}"


def _reference(reference: Reference) -> str:
    if reference.problem:
        return f"{reference.text} (does not resolve: {reference.problem})"
    return f"{reference.text} ({reference.meant})" if reference.meant else reference.text


def _helpers(d: Delegation) -> str:
    said = ((name, _delta(d, name)) for name in d.planned.commission.helpers)
    return joined(*(f"### {name}\n{text}".strip() for name, text in said if text))


def _kept_option(d: Delegation) -> str:
    return joined(*(f"{x.name}: {x.summary}" for x in d.planned.product("divergence").options if x.kept))


def _requirements(d: Delegation) -> str:
    planning = d.planned
    if planning.commission.light:
        return plan_text(reviewed_plan(d))
    split = planning.product("closure").split or planning.product("requirements").split
    return joined(bullets(requirements(planning)), listed("Parts of the work", split))


def _decisions(d: Delegation) -> str:
    return bullets(decisions(d.planned))


def _closure(d: Delegation) -> str:
    if d.planned.commission.light:
        return ""
    return joined(listed("Decided", decisions(d.planned)), plan_text(reviewed_plan(d)))


def _probes(d: Delegation) -> str:
    planning = d.planned
    labels = {point.text: point.label for point in standing(planning, "probes")}
    lines = []
    for text in map(probe_text, planning.step("probes").product.probes):
        label = next((label for failure, label in labels.items() if text.startswith(failure)), None)
        lines.append(f"{label}: {text}" if label else text)
    return bullets(lines)


def _earlier_plan(d: Delegation) -> str:
    steps = (*d.planned.past, d.planned.step("closure"))
    plans = [step.product.plan for step in steps if step.name == "closure" and step.product.plan]
    return plan_text(plans[-1]) if plans else ""


def _rules(d: Delegation) -> str:
    def answers(kind: str) -> Iterable[str]:
        return (f"{point.marked} (Against: {point.answers})" for point in defences(d.planned, kind))

    rules = listed("Rules", (*answers("rule"), *d.terms.rules))
    return joined(rules, listed("Residual risks", answers("risk")))


def _verdict(d: Delegation) -> str:
    review = d.planned.product("readiness")
    return joined(
        review.verdict or "",
        listed("Conditions", review.conditions),
        listed("Its answers to failed probes", answered_probes(d.planned)),
    )


def _reopening(d: Delegation) -> str:
    if not d.planned.reopenings:
        return ""
    last = d.planned.reopenings[-1]
    stale = [step.name for step in d.planned.steps.values() if step.status == "stale"]
    found = (text for name in stale for text in _raised(d, name))
    return joined(
        f"Stage {last.by} sent the work back to stage {last.stage}.",
        bullets(last.reasons),
        listed("What the later stages had found", found),
        f"The probes of that round:\n{probes}" if "probes" in stale and (probes := _probes(d)) else "",
    )


MATERIAL: dict[str, tuple[str, Callable[[Delegation], str]]] = {
    "request": ("The request", _request),
    "users_plan": ("The user's plan", _users_plan),
    "repository": ("About this repository", _repository),
    "objection": ("The objection", lambda d: d.planned.commission.objection),
    "answers": ("The user's answers", _answers),
    "helpers": ("What the helpers found", _helpers),
    "kept_option": ("The option that was kept", _kept_option),
    "requirements": ("Requirements", _requirements),
    "critique": ("The critique", lambda d: _delta(d, "critique")),
    "closure": ("Closure", _closure),
    "final_requirements": ("Requirements", lambda d: bullets(requirements(d.planned))),
    "decisions": ("Rulings and closed dependencies", _decisions),
    "probes": ("Probes, run before any change", _probes),
    "next_command": ("The next command", lambda d: f"`{run_command(d, 'plan.toml')}`"),
    "earlier_plan": ("Your plan of the round before", _earlier_plan),
    "red": ("The red team's findings", lambda d: _delta(d, "red")),
    "plan": ("The plan", lambda d: plan_text(reviewed_plan(d))),
    "rules": ("Rules and residual risks", _rules),
    "verdict": ("The review's verdict", _verdict),
    "reopening": ("Why this is done again", _reopening),
}
