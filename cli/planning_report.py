"""A drafting or a hardening as text for a terminal."""

from collections.abc import Iterator

from ..coordinator.api.hardening import (
    LEDGER,
    STAGES,
    Standing,
    awaits_revision,
    final_plan,
    holds,
    in_force,
    is_held,
    is_ready,
    next_command,
    parts_of,
    still_open,
    track,
    who_ran,
)
from ..coordinator.api.plans import plan_to_toml
from ..coordinator.api.reports import cost, title
from ..domain.delegation import Delegation
from ..domain.planning import BLOCKED, UNUSABLE
from ..domain.text import count, one_line
from .common import say

_MOST_FINDINGS = 40
_SIGNS = {"complete": "✔", "rejected": "✘", BLOCKED: "!", UNUSABLE: "!", "in_progress": "…"}
_STATUS_WORDS = {
    "complete": "",
    "pending": "not started",
    "in_progress": "under way",
    "stale": "to be done again",
    UNUSABLE: "no usable reply",
}
LEADS = {
    "questions": "The planner asks:",
    "request": "The request, as the planner understands it:",
    "probes": "The planner wants to run these in a sandboxed, throwaway checkout:",
}


def print_planning(d: Delegation) -> None:
    say(title(d))
    say(" · ".join((d.id, one_line(d.plan.goal, 200), cost(d))))
    if d.proposal.bundle:
        unsettled = still_open(d)
        _print_rows("Still open", unsettled)
        say()
        for each in track(d):
            say(_stage_line(d, each))
        _print_rows("Other findings", [row for row in _findings(d) if row not in unsettled])
        say(f"\nBundle: {d.proposal.bundle}")
    elif is_ready(d) and (plan := final_plan(d)):
        say(f"\n{plan_to_toml(plan).strip()}")
    for text in whats_next(d):
        say(text)


def _findings(d: Delegation) -> Iterator[str]:
    planning = d.planned
    for part in parts_of(d):
        for point in in_force(planning, part.name):
            kind = f"{point.kind}, accepted" if point.weight == "accepted" else point.kind
            yield f"{point.label} {kind}: {point.marked}"
    yield from (f"H condition: {text}" for text in planning.product("readiness").conditions)


def _print_rows(title: str, rows: list[str]) -> None:
    if rows:
        say(f"\n{title}")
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
        "a probe failed"
        if (each.stage, each.status) == ("F", "rejected")
        else _STATUS_WORDS.get(each.status, each.status),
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
        return [f"Next: twokey wait {d.id}"] if d.busy else []
    if question := planning.waiting:
        ways = "--yes" if question.kind == "probes" else "--answer TEXT or --yes"
        items = (f"  - {item}" for item in question.items)
        return [LEADS[question.kind], *items, f"Next: the same command in a terminal, or with {ways}"]
    problem = planning.halt or d.interruption
    way = f"twokey resume {d.id} --budget USD" if d.over_budget else f"twokey resume {d.id}"
    if awaits_revision(planning):
        way = "revise the plan, and harden it again"
    elif is_held(planning):
        labels = " ".join(point.label for point in holds(planning))
        problem = f"The plan is held back by {labels}."
        does = "mend the cause, then" if planning.commission.light else "have the planner answer it, with"
        way = f"{does} {way}\nOr, if it doesn't matter: twokey weigh {d.id} --dismiss {labels}"
    return [*filter(None, [problem]), f"Next: {way}"]
