"""The pieces of which a stage's brief is made. A step gets those that it names, and no other."""

from collections.abc import Callable, Iterable

from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.planning import Probe, Product
from ...domain.text import clip
from ..briefs import bullets, joined
from .findings import defences, standing
from .result import reviewed_plan

_LONGEST_OUTPUT = 600
_PROBE_WORDS = {"passed": "holds", "failed": "does not hold", "not_run": "not run", None: "not run yet"}


def listed(title: str, items: Iterable[str]) -> str:
    body = bullets(item.replace("\n", "\n  ") for item in items)
    return f"{title}:\n{body}" if body else ""


def plan_text(plan: Plan) -> str:
    lanes = (
        joined(
            listed(
                f"Lane {lane.name}{' (read-only)' * lane.read_only}", filter(None, (lane.goal, *lane.steps))
            ),
            f"Scope of {lane.name}: {', '.join(lane.scope)}" if lane.scope else "",
            listed(f"Checks of {lane.name}", (check.run for check in lane.checks or ())),
        ).strip()
        for lane in plan.lanes
    )
    return joined(
        f"Goal: {plan.goal}",
        f"Background: {plan.background}" if plan.background else "",
        *lanes,
        listed("Constraints", plan.constraints),
        listed("Checks", (check.run for check in plan.checks or ())),
        f"Tags: {', '.join(plan.tags)}" if plan.tags else "",
    ).strip()


def requirements_text(product: Product) -> str:
    each = (f"{requirement.text} Verified by: {requirement.verify}" for requirement in product.requirements)
    return joined(bullets(each), listed("Parts of the work", product.split)).strip()


def probe_text(probe: Probe) -> str:
    command = f" `{probe.run}`" if probe.run else ""
    detail = f"\n{clip(probe.detail, _LONGEST_OUTPUT)}" if probe.detail else ""
    return f"[{_PROBE_WORDS[probe.result]}] {probe.assumption}{command}{detail}"


def _request(d: Delegation) -> str:
    framed = d.planned.product("preprocess")
    approved = f"As the user approved it: {framed.request}" if framed.request else ""
    return joined(d.proposal.plan.goal, approved, listed("Non-goals", framed.non_goals))


def _users_plan(d: Delegation) -> str:
    commission, plan = d.planned.commission, d.proposal.plan
    return plan_text(plan) if commission.from_plan else ""


def _repository(d: Delegation) -> str:
    checks = [*(check.run for check in d.proposal.plan.checks or ()), *d.planned.commission.likely_checks]
    return joined(listed("Likely checks", dict.fromkeys(checks)), listed("Its rules", d.terms.rules))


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
    raised = [
        f"{point.label} ({point.kind}{', user accepts' * (point.weight == 'accepted')}): {point.marked}"
        for point in standing(d.planned, name)
    ]
    references = (
        each.text + f" (does not resolve: {each.problem})" * bool(each.problem) for each in product.references
    )
    return joined(
        listed("Findings", raised) or "No findings.",
        listed("Confirmed", product.delta.facts),
        listed("Evidence", references),
    )


def _helpers(d: Delegation) -> str:
    said = ((name, _delta(d, name)) for name in d.planned.commission.helpers)
    return joined(*(f"### {name}\n{text}".strip() for name, text in said if text))


def _kept_option(d: Delegation) -> str:
    return joined(*(f"{x.name}: {x.summary}" for x in d.planned.product("divergence").options if x.kept))


def _requirements(d: Delegation) -> str:
    if d.planned.commission.light:
        return plan_text(reviewed_plan(d))
    closed = d.planned.product("closure")
    return requirements_text(closed if closed.requirements else d.planned.product("requirements"))


def _closure(d: Delegation) -> str:
    if d.planned.commission.light:
        return ""
    closures = (f"{each.dependency}: {each.resolution}" for each in d.planned.product("closure").closures)
    return joined(listed("Dependencies, closed", closures), plan_text(reviewed_plan(d)))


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
    return joined(review.verdict or "", listed("Conditions", review.conditions))


def _reopening(d: Delegation) -> str:
    if not d.planned.reopenings:
        return ""
    last = d.planned.reopenings[-1]
    return joined(f"Stage {last.by} sent the work back to stage {last.stage}.", bullets(last.reasons))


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
    "probes": (
        "Probes, run before any change",
        lambda d: bullets(probe_text(x).replace("\n", "\n  ") for x in d.planned.product("probes").probes),
    ),
    "earlier_plan": ("Your plan of the round before", _earlier_plan),
    "red": ("The red team's findings", lambda d: _delta(d, "red")),
    "plan": ("The plan", lambda d: plan_text(reviewed_plan(d))),
    "rules": ("Rules and residual risks", _rules),
    "verdict": ("The review's verdict", _verdict),
    "reopening": ("Why this is done again", _reopening),
}
