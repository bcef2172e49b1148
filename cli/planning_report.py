"""A drafting or a hardening as text for a terminal."""

from ..coordinator.api.hardening import (
    LEDGER,
    STAGES,
    Standing,
    awaits_revision,
    caveats,
    final_plan,
    in_force,
    is_ready,
    next_command,
    parts_of,
    probe_text,
    track,
    who_ran,
)
from ..coordinator.api.plans import plan_to_toml
from ..coordinator.api.reports import cost, title
from ..domain.delegation import Delegation
from ..domain.text import count, one_line
from .common import say

_MOST_FINDINGS = 40
_SIGNS = {"complete": "✔", "rejected": "✘", "blocked_by_agent_unavailable": "!", "in_progress": "…"}
LEADS = {
    "questions": "The planner asks:",
    "request": "The request, as the planner understands it:",
    "probes": "The planner wants to run these in a sandboxed, throwaway checkout:",
}


def print_planning(d: Delegation) -> None:
    say(title(d))
    say(" · ".join((d.id, one_line(d.plan.goal, 200), cost(d))))
    if d.proposal.bundle:
        say()
        for each in track(d):
            say(_stage_line(d, each))
        _print_findings(d)
        say(f"\nBundle: {d.proposal.bundle}")
    elif is_ready(d) and (plan := final_plan(d)):
        say(f"\n{plan_to_toml(plan).strip()}")
    for text in whats_next(d):
        say(text)


def _print_findings(d: Delegation) -> None:
    planning = d.planned
    found = [point for part in parts_of(d) if part.independent for point in in_force(planning, part.name)]
    rows = [f"{x.label} {x.kind}{', accepted' * (x.weight == 'accepted')}: {x.marked}" for x in found]
    probes = planning.product("probes").probes
    rows += [f"F probe: {probe_text(probe)}" for probe in probes if probe.result == "failed"]
    rows += [f"H condition: {text}" for text in planning.product("readiness").conditions]
    rows = [*caveats(d), *rows]
    if rows:
        say("\nFindings")
    for row in rows[:_MOST_FINDINGS]:
        say(f"  {one_line(row, 300)}")
    if len(rows) > _MOST_FINDINGS:
        say(f"  … and {len(rows) - _MOST_FINDINGS:,} more, in {LEDGER}")


def _stage_line(d: Delegation, each: Standing) -> str:
    steps = [(part, d.planned.step(part.name)) for part in each.parts]
    ran = dict.fromkeys(who_ran(d, part, step) for part, step in steps if step.status != "pending")
    raised = sum(len(in_force(d.planned, part.name)) for part in each.parts)
    broken = sum(bool(ref.problem) for _, step in steps for ref in step.product.references)
    facts = (
        each.status if each.status != "complete" else "",
        ", ".join(ran),
        count(raised, "finding") if raised else "",
        count(broken, "unresolved reference") if broken else "",
    )
    title = f"{_SIGNS.get(each.status, '·')} {each.stage} {STAGES[each.stage]:<13}"
    return f"  {title} {' | '.join(filter(None, facts))}"


def whats_next(d: Delegation) -> list[str]:
    planning = d.planned
    if command := next_command(d):
        return [f"Next: {command}"]
    if d.busy or d.ending in ("completed", "discarded"):
        return [f"Next: twokey wait {d.id}"] * d.busy
    if question := planning.waiting:
        ways = "--yes" if question.kind == "probes" else "--answer TEXT or --yes"
        items = (f"  - {item}" for item in question.items)
        return [LEADS[question.kind], *items, f"Next: the same command in a terminal, or with {ways}"]
    problem = planning.halt or d.interruption
    resume = f"twokey resume {d.id}" + " --budget USD" * d.over_budget
    way = "revise the plan, and harden it again" if awaits_revision(planning) else resume
    return [*filter(None, [problem]), f"Next: {way}"]
