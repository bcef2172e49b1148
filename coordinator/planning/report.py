"""What a drafting or a hardening adds to a delegation's report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...domain.delegation import Delegation
from ...domain.text import one_line, some
from ...domain.words import headline
from ...planning.advice import advise
from ...planning.plans import plan_to_toml
from ...planning.prose import bullets, joined, section
from ...planning.stages.drafts import plan_diff
from ...planning.stages.findings import defences, points
from ...planning.stages.material import probe_text
from ...planning.stages.notes import caveats, cost_of, ledger, still_open
from ...planning.stages.result import final_plan, run_command
from ...planning.stages.steps import Part, has_agent
from ...planning.stages.track import author, track
from .manifest import PLAN


def is_ready(d: Delegation) -> bool:
    return d.ending == "completed" and final_plan(d) is not None


def next_command(d: Delegation) -> str | None:
    if not (is_ready(d) and d.proposal.bundle):
        return None
    return run_command(d, str(Path(d.proposal.bundle, PLAN)))


def doubts_about(d: Delegation) -> Iterator[str]:
    planning = d.planned
    yield from filter(None, (planning.halt, d.interruption))
    if d.proposal.kind == "draft" and is_ready(d):
        yield "The draft is well-formed. Nothing has checked that it is right."
    yield from (f"Residual risk: {point.text}" for point in defences(planning, "risk"))
    yield from caveats(d)
    for probe in planning.product("probes").probes:
        if probe.result != "passed":
            yield f"Probe {one_line(probe_text(probe), 300)}"
    for name, step in planning.steps.items():
        if broken := [reference.text for reference in step.product.references if reference.problem]:
            yield f"{name} cites what is not in the repository: {one_line(some(broken), 300)}"


def planning_markdown(d: Delegation) -> str:
    plan = final_plan(d) if is_ready(d) else None
    return joined(
        ledger(d, linked=False).strip() if d.proposal.bundle else f"# Draft: {one_line(d.plan.goal)}",
        f"Result: {headline(d)}.",
        section("Still uncertain", bullets(doubts_about(d))),
        section("Plan", f"````toml\n{plan_to_toml(plan)}````" if plan else ""),
    )


def planning_report(d: Delegation) -> dict[str, Any]:
    planning, plan = d.planned, final_plan(d) if is_ready(d) else None
    question = planning.waiting
    shared = {
        "plan": plan.model_dump(mode="json", exclude_defaults=True) if plan else None,
        "advice": advise(plan)._asdict() if plan else None,
        "waiting_for": {"kind": question.kind, "items": list(question.items)} if question else None,
        "problem": planning.halt or d.interruption,
    }
    if d.proposal.kind == "draft":
        revised = plan and planning.commission.revises
        return {**shared, "diff": "\n".join(plan_diff(d.proposal.plan, plan)) if plan and revised else None}
    stages = [
        {
            "stage": each.stage,
            "status": each.status,
            "agent_mode": each.agent_mode,
            "note": each.note,
            "agents": [_agent(d, part) for part in each.parts if has_agent(d, part)],
        }
        for each in track(d)
    ]
    return {
        "code_ready": plan is not None,
        "bundle": d.proposal.bundle,
        "next_command": next_command(d),
        "open": still_open(d),
        "stages": stages,
        **shared,
    }


def _agent(d: Delegation, part: Part) -> dict[str, Any]:
    step = d.planned.step(part.name)
    attempt, product = author(d, step), step.product
    return {
        "lane": part.name,
        "role": part.role,
        "status": step.status,
        "provider": attempt.route.provider if attempt else None,
        "model": attempt.route.model if attempt else None,
        "shown": list(step.shown),
        "cost_usd": cost_of(d, part.name),
        "confidence": product.delta.confidence if product.delta else None,
        "findings": [
            {"label": point.label, "kind": point.kind, "text": point.text, "decision": point.weight}
            for point in points(d.planned, step)
        ],
        "evidence_refs": [{"ref": each.text, "resolved": not each.problem} for each in product.references],
    }
