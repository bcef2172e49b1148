"""The bundle's Markdown, as a function of the delegation: a note a stage, the ledger and J's notes."""

import json
from collections.abc import Iterator

from ...domain.activity import total_cost
from ...domain.delegation import Delegation
from ...domain.planning import Planning, Reference, Ruling, Step
from ...domain.text import dollars, one_line, visible
from ..prose import bullets, joined
from .findings import Point, defences, holds, points, standing, unanswered
from .material import plan_text, probe_text
from .result import companion_notes, oversteps, requirements, run_command
from .steps import STAGES, Part, has_agent
from .track import Standing, attempts_of, author, parent_provider, track

LEDGER, COMPANION = "00-ledger.md", "95-companion-notes.md"

Section = tuple[str, list[str]]


def notes(d: Delegation) -> dict[str, str]:
    """Each file's text, by its path in the bundle."""
    files = {LEDGER: ledger(d), **{each.note: _note(d, each) for each in track(d)}}
    if d.planned.product("compile").code_ready:
        files[COMPANION] = _companion(d)
    briefs = {
        f"briefs/{lane.name}-{each.number}.md": each.brief.text for lane in d.lanes for each in lane.attempts
    }
    return {name: visible(text) for name, text in (files | briefs).items()}


def _companion(d: Delegation) -> str:
    found = [*companion_notes(d.planned), ("Requirements", requirements(d.planned))]
    return joined(
        "# Companion notes",
        *(_list(title, list(items), "##") for title, items in found),
        f"## Next command\n\nFrom the repository: `{run_command(d, f'{d.proposal.bundle}/plan.toml')}`",
    )


def open_points(planning: Planning) -> list[Point]:
    """What a reader must still decide or bear. Those that hold the plan back come first."""
    ruled = {ruling.label for ruling in planning.product("closure").rulings}
    last = ("readiness", "compile", "critique")
    ended = [name for name in last if planning.step(name).status in ("complete", "rejected")]
    raised = [*(point for name in ended for point in standing(planning, name)), *defences(planning, "risk")]
    loose = [point for point in raised if point.weight == "open" and point.label not in ruled]
    return list(dict.fromkeys((*holds(planning), *loose)))


def still_open(d: Delegation) -> list[str]:
    return [*(f"{x.label} {x.kind}: {x.marked}" for x in open_points(d.planned)), *caveats(d)]


def caveats(d: Delegation) -> Iterator[str]:
    """What a reader of the stages' own findings would not expect."""
    yield from (f"{point.label} has no answer: blue ran without it." for point in unanswered(d.planned))
    if oversteps(d):
        yield "J's plan was set aside and its notes kept: it changed the lanes or widened a scope."


def sections(step: Step) -> list[Section]:
    """A step's product, less its findings and references, under headings."""
    product = step.product
    found: list[Section] = [
        ("Questions", [*product.questions]),
        ("Reframed request", [product.request]),
        ("Non-goals", [*product.non_goals]),
        (
            "Options",
            [
                f"{x.name} (kept): {x.summary}" if x.kept else f"{x.name}: {x.summary}"
                for x in product.options
            ],
        ),
        ("Reasoning", [product.reasoning]),
        ("Rulings", [_ruling(each) for each in product.rulings]),
        ("Requirements", [f"{x.text}\nVerified by: {x.verify}" for x in product.requirements]),
        ("Parts of the work", [*product.split]),
        ("Dependencies, closed", [f"{x.dependency}: {x.resolution}" for x in product.closures]),
        ("Probes", [probe_text(probe) for probe in product.probes]),
        ("Verdict", [f"rejected; reopen {product.reopen}" if product.reopen else product.verdict or ""]),
        ("Conditions", [*product.conditions]),
        ("Answers to failed probes", [f"{x.label}: {x.text}" for x in product.probe_answers]),
        ("Order of work", [*product.order]),
        ("How to verify", [*product.verification]),
        ("Notes for the coder", [*product.notes]),
        ("Confirmed", [*product.delta.facts] if product.delta and not product.defences else []),
        ("Plan", [plan_text(product.plan)] if product.plan else []),
    ]
    return [(title, items) for title, items in found if any(items)]


def _ruling(ruling: Ruling) -> str:
    decision = "accepted" if ruling.accepted else "declined"
    return " ".join(filter(None, (f"{ruling.label} {decision}.", ruling.text, ruling.reason)))


def who_ran(d: Delegation, part: Part, step: Step) -> str:
    if not has_agent(d, part):
        return "twokey" if part.stage == "F" else "the user"
    if (attempt := author(d, step)) is None:
        return "nobody"
    if part.independent and attempt.route.provider == parent_provider(d):
        return f"{attempt.route.label} (the planner's provider)"
    return attempt.route.label


def cost_of(d: Delegation, name: str) -> float | None:
    return total_cost(attempt.usage.cost_usd for attempt in attempts_of(d, name))


def _list(title: str, items: list[str], level: str = "###") -> str:
    return f"{level} {title}\n\n{bullets(items)}" if items else ""


def _note(d: Delegation, stage: Standing) -> str:
    front = (
        f"---\nstage: {stage.stage}\nstatus: {stage.status}\nagent_mode: {stage.agent_mode}\n"
        f"delegation: {json.dumps(d.id)}\nbase: {json.dumps(d.base)}\n---"
    )
    planning = d.planned
    steps = [(part, planning.step(part.name)) for part in stage.parts]
    earlier = [(part, step) for step in planning.past for part in stage.parts if part.name == step.name]
    return joined(
        front,
        f"# Stage {stage.stage}: {STAGES[stage.stage]}",
        *(text for part, step in steps for text in _step(d, part, step, step.status)),
        *(text for part, step in earlier for text in _step(d, part, step, "replaced")),
    )


def _step(d: Delegation, part: Part, step: Step, status: str) -> Iterator[str]:
    yield f"## {part.name}, round {step.round}: {status}"
    if step.status == "pending" and not step.attempt:
        return
    attempt, delta = author(d, step), step.product.delta
    facts = (
        f"Run by: {one_line(who_ran(d, part, step))}",
        f"Shown: {', '.join(step.shown)} (briefs/{part.name}-{attempt.number}.md)" if attempt else "",
        f"Sandbox: {attempt.sandbox}, read-only" if attempt and attempt.sandbox else "",
        f"Spent: {dollars(attempt.usage.cost_usd)}" if attempt else "",
        f"Confidence: {delta.confidence}" if delta else "",
        one_line(step.message),
    )
    yield bullets(filter(None, facts))
    yield from (_list(title, items) for title, items in sections(step))
    yield _list("Findings", [_point(point) for point in points(d.planned, step)])
    yield _list("Evidence", [_reference(each) for each in step.product.references])


def _reference(reference: Reference) -> str:
    if reference.problem:
        return f"{reference.text}: UNRESOLVED, {reference.problem}"
    return (
        f"{reference.text}: resolved as {reference.meant}"
        if reference.meant
        else f"{reference.text}: resolved"
    )


def _point(point: Point) -> str:
    weight = "" if point.weight == "open" else f", {point.weight} by the user"
    answers = f"\nAgainst: {point.answers}" if point.answers else ""
    return f"{point.label} ({point.kind}{weight}): {point.marked}{answers}"


def ledger(d: Delegation, *, linked: bool = True) -> str:
    planning = d.planned
    row = "| [{0} {1}]({2}) | {3} | {4} |" if linked else "| {0} {1} | {3} | {4} |"
    rows = (row.format(x.stage, STAGES[x.stage], x.note, x.status, x.agent_mode) for x in track(d))
    steps = [*planning.past, *planning.steps.values()]
    raised = [f"Round {step.round}, {_point(point)}" for step in steps for point in points(planning, step)]
    return joined(
        f"# Ledger: {one_line(d.proposal.plan.goal)}",
        f"Delegation `{d.id}`, at commit `{d.base}`. {dollars(d.cost_usd).capitalize()}.",
        f"Stopped: {one_line(planning.halt)}" if planning.halt else "",
        _list("Still open", still_open(d), "##") or "## Still open\n\nNothing.",
        "## Stages",
        "\n".join(("| Stage | Status | Agent |", "|---|---|---|", *rows)),
        _list("Decisions", list(_decisions(planning)), "##"),
        _list("Findings", raised, "##"),
    )


def _decisions(planning: Planning) -> Iterator[str]:
    for each in planning.exchanges:
        yield "\n".join(
            (f"The user was asked, in {each.question.step}:", *each.question.items, f"Answer: {each.answer}")
        )
    yield from (f"Kept the option {x.name}." for x in planning.step("divergence").product.options if x.kept)
    yield from (f"The planner ruled: {_ruling(each)}" for each in planning.step("closure").product.rulings)
    for reopening in planning.reopenings:
        yield "\n".join((f"Stage {reopening.by} reopened stage {reopening.stage}.", *reopening.reasons))
    yield from (f"A condition of stage H: {text}" for text in planning.product("readiness").conditions)
