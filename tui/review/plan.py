"""The first pane: what was asked for."""

from collections.abc import Iterator

from ...domain.lane import LaneState
from ...domain.text import clip
from ..literal import MUTED, joined
from .sheet import SheetEntry, bullets, section
from .subject import Subject

_LONGEST_TEXT = 4000
_TOLD = {
    "gap": "Why it was sent back",
    "feedback": "Your feedback",
    "answer": "Your answer",
    "conflict": "The conflict",
    "follow": "From the pull request",
}


def plan_entries(subject: Subject) -> Iterator[SheetEntry]:
    plan, lanes, attempt = subject.d.plan, subject.lanes, subject.attempt
    yield from (SheetEntry((clip(plan.goal, _LONGEST_TEXT), "bold")), SheetEntry())
    if plan.background:
        yield from (SheetEntry(clip(plan.background, _LONGEST_TEXT)), SheetEntry())
    for lane in lanes:
        yield from section(f"Lane {lane.name}" if len(plan.lanes) > 1 else "Steps", _steps(lane))
    scopes = [glob for lane in lanes for glob in lane.spec.scope] if all(x.spec.scope for x in lanes) else []
    reads = bool(lanes) and all(lane.spec.read_only for lane in lanes)
    yield from section("May change", bullets(("nothing",) if reads else dict.fromkeys(scopes)))
    shared = () if subject.lane else plan.checks or ()
    checks = (*shared, *(check for lane in lanes for check in plan.checks_of(lane.spec)))
    commands = list(bullets(dict.fromkeys(check.run for check in checks), ("$", MUTED)))
    yield from section("Checks", commands or [SheetEntry(("None.", MUTED))])
    yield from section("Constraints", bullets((*plan.constraints, *subject.d.terms.rules)))
    yield from section(
        "Known failures", bullets(dict.fromkeys(plan.known_failures + subject.d.terms.known_failures))
    )
    if attempt and attempt.ticket.message:
        told = SheetEntry(clip(attempt.ticket.message, _LONGEST_TEXT))
        yield from section(_TOLD.get(attempt.ticket.why, "Also told"), [told])
    if attempt:
        yield from section("You steered it", bullets(attempt.steering))


def _steps(lane: LaneState) -> Iterator[SheetEntry]:
    if lane.spec.goal:
        yield SheetEntry(clip(lane.spec.goal, _LONGEST_TEXT))
    if lane.spec.after:
        yield SheetEntry((f"After {', '.join(lane.spec.after)}", MUTED))
    for number, step in enumerate(lane.spec.steps, 1):
        yield SheetEntry(joined(clip(step, _LONGEST_TEXT)), (f"{number}.", MUTED))
