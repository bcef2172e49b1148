"""A step, a question, a plan and a plan's diff, as entries of a sheet."""

from collections.abc import Iterable, Iterator

from ...coordinator.api.feeds import Feed
from ...coordinator.api.hardening import (
    Part,
    Point,
    caveats,
    checks_in,
    cost_of,
    has_agent,
    open_points,
    plan_diff,
    points,
    sections,
    who_ran,
)
from ...coordinator.api.plans import advise
from ...domain.activity import TOOL_KINDS
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.planning import BLOCKED, UNUSABLE, Probe, Question, Step
from ...domain.terms import Proposal
from ...domain.text import count, dollars, one_line
from ..literal import ACCENT, BAD, BUSY, GOOD, MUTED, WARN
from ..signs import cost
from ..spans import Span
from .sheet import LedgerEntry
from .words import MATERIAL, STEPS

_LOG_LINES = 40
_WEIGHTS: dict[str, Span] = {"open": ("[ ]", MUTED), "accepted": ("[✔]", GOOD), "dismissed": ("[✘]", MUTED)}
_PROBES: dict[str | None, Span] = {"passed": ("✔ ", GOOD), "failed": ("✘ ", BAD), "not_run": ("– ", WARN)}
ASKS = {
    "questions": "The planner asks",
    "request": "Is this what you want?",
    "probes": "The planner wants to run these, in a sandboxed and throwaway checkout",
}


def titled(title: str, entries: Iterable[LedgerEntry]) -> list[LedgerEntry]:
    entries = list(entries)
    return [LedgerEntry(), LedgerEntry(title, f"bold {MUTED}"), *entries] if entries else []


def bulleted(title: str, items: Iterable[str], mark: str = "• ") -> list[LedgerEntry]:
    return titled(title, (LedgerEntry(item, lead=(mark, ACCENT)) for item in items))


def fact(label: str, text: str, style: str = "") -> list[LedgerEntry]:
    return [LedgerEntry(text, style, (f"{label:<8}", MUTED))] if text else []


def step_entries(feed: Feed, d: Delegation, part: Part) -> Iterator[LedgerEntry]:
    step, question = d.planned.step(part.name), d.planned.waiting
    yield LedgerEntry(STEPS[part.name].does, MUTED)
    if step.status == "pending" and not step.attempt:
        yield LedgerEntry("It has not started.", MUTED)
        return
    yield from _facts(d, part, step)
    if question and question.step == part.name:
        yield from question_entries(question)
        return
    if is_live(d, part) and not step.product.probes:
        yield from titled("Working", log_entries(feed, part.name))
    found = [entry for point in points(d.planned, step) for entry in _finding(point)]
    if step.product.delta and not found:
        found = [LedgerEntry("None.", MUTED)]
    yield from titled("Findings", found)
    yield from titled(
        "Evidence",
        (
            LedgerEntry(f"{each.text}: {each.problem}", WARN, ("✘ ", BAD))
            if each.problem
            else LedgerEntry(f"{each.text} ({each.meant})" if each.meant else each.text, "", ("✔ ", GOOD))
            for each in step.product.references
        ),
    )
    yield from titled("Probes", (entry for probe in step.product.probes for entry in _probe(probe)))
    for title, items in sections(step):
        if title not in ("Probes", "Plan"):
            yield from bulleted(title, items)
    if step.product.plan:
        yield from plan_entries(step.product.plan)


def open_entries(d: Delegation) -> list[LedgerEntry]:
    """What still waits for a decision, from all the stages."""
    found = [entry for point in open_points(d.planned) for entry in _finding(point)]
    found += [LedgerEntry(text, WARN, ("▲ ", WARN)) for text in caveats(d)]
    return [LedgerEntry("Still open", f"bold {MUTED}"), *found, LedgerEntry()] if found else []


def is_live(d: Delegation, part: Part) -> bool:
    return any(lane.name == part.name and lane.active for lane in d.lanes)


def _facts(d: Delegation, part: Part, step: Step) -> Iterator[LedgerEntry]:
    product = step.product
    spent = cost(cost_of(d, part.name)) if has_agent(d, part) else ""
    rounds = f"round {step.round}" if step.round > 1 else ""
    yield from fact("Run by", " · ".join(filter(None, (who_ran(d, part, step), spent, rounds))), "bold")
    yield from fact("Saw", ", ".join(MATERIAL.get(name, name.replace("_", " ")) for name in step.shown))
    if step.status == "stale":
        yield from fact("Status", "It will run again, since an earlier stage does.", WARN)
    yield from fact("Status", step.message, BAD if step.status in (BLOCKED, UNUSABLE) else MUTED)
    if product.delta:
        verdict = (product.verdict or "").replace("_", " ")
        if part.stage == "J":
            verdict = "ready to code" if product.code_ready else "not ready"
        said = ", ".join(filter(None, (verdict, f"{product.delta.confidence} confidence")))
        yield from fact("Says", said, BAD if step.status == "rejected" else "")


def _finding(point: Point) -> Iterator[LedgerEntry]:
    box, style = _WEIGHTS[point.weight]
    lead = f"{box} {point.label:<3} "
    gone = point.weight == "dismissed"
    yield LedgerEntry(
        f"{point.kind.capitalize()}: {point.text}", f"strike {MUTED}" if gone else "", (lead, style), point
    )
    indent = (" " * len(lead), "")
    if point.answers:
        yield LedgerEntry(f"against: {point.answers}", MUTED, indent, point)
    if point.unresolved:
        yield LedgerEntry(f"✘ not in the repository: {', '.join(point.unresolved)}", WARN, indent, point)


def _probe(probe: Probe) -> Iterator[LedgerEntry]:
    yield LedgerEntry(probe.assumption, lead=_PROBES.get(probe.result, ("… ", BUSY)))
    if probe.run:
        yield LedgerEntry(probe.run, "bold", ("  $ ", MUTED))
    if probe.detail:
        yield LedgerEntry(probe.detail, MUTED, ("  ", ""))


def log_entries(feed: Feed, lane: str) -> list[LedgerEntry]:
    shown = [
        LedgerEntry(one_line(line.text, 400), lead=(f"{line.kind:<7}", BUSY))
        if line.kind in TOOL_KINDS
        else LedgerEntry(one_line(line.text, 400), ACCENT if line.kind == "notice" else MUTED)
        for line in feed.lines(lane)[-_LOG_LINES:]
    ]
    return shown or [LedgerEntry("No output yet.", MUTED)]


def question_entries(question: Question) -> list[LedgerEntry]:
    return bulleted(ASKS[question.kind], question.items, "$ " if question.kind == "probes" else "• ")


def plan_entries(plan: Plan) -> Iterator[LedgerEntry]:
    yield from titled("Goal", [LedgerEntry(plan.goal, "bold")])
    yield from bulleted("Checks", (check.run for check in checks_in(plan)), "$ ")
    for lane in plan.lanes:
        facts = (
            f"Lane {lane.name}" if len(plan.lanes) > 1 else "Steps",
            "only reads" if lane.read_only else f"may change {', '.join(lane.scope) or 'any file'}",
            f"after {', '.join(lane.after)}" if lane.after else "",
        )
        yield from titled(
            " · ".join(filter(None, facts)),
            [
                *([LedgerEntry(lane.goal)] if lane.goal else ()),
                *(
                    LedgerEntry(step, lead=(f"{number}. ", ACCENT))
                    for number, step in enumerate(lane.steps, 1)
                ),
                *(LedgerEntry(check.run, lead=("$ ", ACCENT)) for check in lane.checks or ()),
            ],
        )
    yield from bulleted("Constraints", plan.constraints)
    yield from titled("Background", [LedgerEntry(plan.background)] if plan.background else ())


def advice_entries(plan: Plan) -> list[LedgerEntry]:
    advice = advise(plan)
    return [] if advice.delegate else [LedgerEntry(advice.reason, lead=("▲ Think twice. ", WARN))]


def dispatch_entries(proposal: Proposal) -> Iterator[LedgerEntry]:
    """All that one key approves."""
    terms = proposal.terms
    for name, choice in proposal.routes.items():
        yield from fact("Route", f"{name}: {choice.route.label}")
    yield from fact("Setup", terms.preparation.setup or "", "bold")
    yield from fact(
        "Limits", f"{count(terms.attempts, 'attempt')} a lane, {dollars(terms.budget_usd)} in all"
    )
    yield from (LedgerEntry(text, WARN, ("▲ ", WARN)) for text in proposal.warnings)
    yield from plan_entries(proposal.plan)


def diff_entries(before: Plan, after: Plan) -> list[LedgerEntry]:
    styles = {"+": GOOD, "-": BAD}
    rows = [
        LedgerEntry("⋯", MUTED)
        if row.startswith("@@")
        else LedgerEntry(row[1:], style, (f"{row[0]} ", style))
        for row in plan_diff(before, after)[3:]
        if (style := styles.get(row[0], MUTED))
    ]
    return rows or [LedgerEntry("The planner would leave the plan as it is.", WARN)]
