"""Whether a plan is worth delegating. It is only advice: the user may overrule it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..domain.plan import Lane, Plan
from ..domain.scope import overlap
from .problems import editing_at_once

_LONGEST_BRIEF = 24_000
_TRIVIAL = re.compile(r"\b(typos?|one[- ]liner?|single line|bump (the )?version|whitespace)\b", re.I)
_OUTSIDE = re.compile(r"\b(as (we )?discussed|as I (said|mentioned)|our (chat|conversation))\b", re.I)
_WAITS = (
    r"\b(?:after|once|depends on|waits? for|(?:result|output) of) (?:the )?(?:lane )?[`'\"]?{}(?![\w/-]|\.\w)"
)


class Advice(NamedTuple):
    delegate: bool
    reason: str


def advise(plan: Plan) -> Advice:
    reason = next(filter(None, (rule(plan) for rule in _AGAINST)), None)
    return Advice(False, reason) if reason else _in_favour(plan)


def _editing(plan: Plan) -> list[Lane]:
    return [lane for lane in plan.lanes if not lane.read_only]


def _words(plan: Plan, lane: Lane) -> str:
    return "\n".join((plan.goal_of(lane), *lane.steps))


def _overlapping(plan: Plan) -> str | None:
    for one, other in editing_at_once(plan):
        if overlap(one.scope, other.scope):
            return f"{one.name} and {other.name} could edit the same files. Split the scopes or use one lane."
    return None


def _sequential(plan: Plan) -> str | None:
    for lane in plan.lanes:
        words = "\n".join((lane.goal or "", *lane.steps))
        for other in plan.lanes:
            named = other is not lane and other.name in words and not plan.are_ordered(lane.name, other.name)
            if named and re.search(_WAITS.format(re.escape(other.name)), words, re.I):
                return f"{lane.name} needs the result of {other.name}, but they run at once. Use `after`."
    return None


def _context_wont_fit(plan: Plan) -> str | None:
    for lane in plan.lanes:
        brief = "\n".join((plan.background, *plan.constraints, _words(plan, lane)))
        if len(brief) > _LONGEST_BRIEF:
            return "It needs more context than a brief holds well. Split it, or point at files instead."
        if found := _OUTSIDE.search(brief):
            return f'"{found[0]}" points at context that an agent won\'t have. Put it in the background.'
    return None


def _trivial(plan: Plan) -> str | None:
    lane, *others = plan.lanes
    if others or lane.read_only or len(lane.steps) > 1 or not _TRIVIAL.search(_words(plan, lane)):
        return None
    if re.search(r"\b(all|every|across|throughout)\b", _words(plan, lane), re.I):
        return None
    return "This looks trivial: making the change is quicker than reviewing it."


_AGAINST: list[Callable[[Plan], str | None]] = [_overlapping, _sequential, _context_wont_fit, _trivial]


def _in_favour(plan: Plan) -> Advice:
    editing = _editing(plan)
    if len(editing) > 1 and any(lane.after for lane in editing):
        return Advice(True, f"{len(editing)} parts run in order, and each is checked.")
    if len(editing) > 1:
        return Advice(True, f"{len(editing)} independent parts can run at once.")
    if len(editing) < len(plan.lanes):
        return Advice(True, "An independent review gives you a second view.")
    if editing[0].best_of > 1:
        return Advice(True, f"You get {editing[0].best_of} takes on one job, and keep the best.")
    if plan.checks_of(editing[0]):
        return Advice(True, "A bounded job, with a check that says when it is done.")
    if editing[0].scope:
        return Advice(True, "A bounded job, but with no check only your review can say that it is done.")
    return Advice(False, "Nothing bounds this job. Add a check or a scope.")
