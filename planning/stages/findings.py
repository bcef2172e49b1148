"""The points that independent agents raise, each of which the user may accept or dismiss."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...domain.planning import Planning, Probe, Step, Weight

KINDS = {
    "challenges": "challenge",
    "conflicts": "conflict",
    "gaps": "gap",
    "discard_recommendations": "discard",
    "follow_up_questions": "question",
}
_LETTERS = {
    "intent": "I",
    "reality": "Y",
    "blind-spot": "S",
    "critique": "D",
    "probes": "F",
    "red": "R",
    "blue": "B",
    "readiness": "H",
    "compile": "J",
}


class Point(NamedTuple):
    id: str
    """The same words from the same agent keep their id, and so the user's decision, in a later round."""
    label: str
    kind: str
    text: str
    weight: Weight
    unresolved: tuple[str, ...]
    """The references in its text that don't resolve."""
    answers: str = ""
    """For blue's rule or risk: red's finding."""

    @property
    def marked(self) -> str:
        if not self.unresolved:
            return self.text
        return f"{self.text} [cites {', '.join(self.unresolved)}, not found in the repository]"


def points(planning: Planning, step: Step) -> list[Point]:
    broken = [reference.text for reference in step.product.references if reference.problem]
    found = []
    for number, (kind, text, answers) in enumerate(_raised(step), 1):
        id = hashlib.sha256(f"{step.name}\n{text}".encode()).hexdigest()[:10]
        unresolved = tuple(reference for reference in broken if _cites(text, reference))
        label = f"{_LETTERS[step.name]}{number}"
        found.append(Point(id, label, kind, text, planning.weights.get(id, "open"), unresolved, answers))
    return found


def _cites(text: str, reference: str) -> bool:
    return reference in text and bool(re.search(rf"(?<![\w/.-]){re.escape(reference)}(?![\w/])", text))


def _raised(step: Step) -> Iterator[tuple[str, str, str]]:
    delta, defences = step.product.delta, step.product.defences
    for defence in defences:
        yield "rule" if defence.is_rule else "risk", defence.text, defence.attack
    for probe in step.product.probes:
        if probe.result == "failed":
            yield "probe", _failure(probe), ""
    if delta is None:
        return
    for field, kind in KINDS.items():
        for text in getattr(delta, field):
            if not any(text.endswith(defence.text) for defence in defences):
                yield kind, text, ""


def _failure(probe: Probe) -> str:
    command = f" `{probe.run}`" if probe.run else ""
    return f"[does not hold] {probe.assumption}{command}"


def standing(planning: Planning, name: str) -> list[Point]:
    """Those of a step that the user has not dismissed."""
    return [point for point in points(planning, planning.step(name)) if point.weight != "dismissed"]


def every_point(planning: Planning) -> list[Point]:
    """Of all rounds, each once."""
    steps = (*planning.past, *planning.steps.values())
    return list({point.id: point for step in steps for point in points(planning, step)}.values())


def attacks(planning: Planning) -> list[Point]:
    return [point for point in standing(planning, "red") if point.kind in ("challenge", "conflict", "gap")]


def defences(planning: Planning, kind: str) -> list[Point]:
    """Blue's rules or risks. One goes when the user dismisses it, or the finding that it answers."""
    return [point for point in in_force(planning, "blue") if point.kind == kind]


def in_force(planning: Planning, name: str) -> list[Point]:
    """Those of a step that stand, without the answers to findings that don't."""
    live = {"", *(attack.text for attack in attacks(planning))}
    return [point for point in standing(planning, name) if point.answers in live]


def unanswered(planning: Planning) -> list[Point]:
    """Red's findings that the user brought back after blue had run."""
    blue = planning.step("blue")
    answered = {defence.attack for defence in blue.product.defences}
    return [each for each in attacks(planning) if blue.status == "complete" and each.text not in answered]


def failed_probes(planning: Planning) -> list[Point]:
    """Those that neither H nor the user has answered."""
    review = planning.product("readiness")
    answered = {answer.label for answer in review.probe_answers}
    failed = points(planning, planning.step("probes")) if planning.product("probes").probes else []
    return [point for point in failed if point.weight == "open" and point.label not in answered]


def contradictions(planning: Planning) -> list[Point]:
    """Those that H or J still see. Accepting one settles nothing: the coder would have to choose."""
    steps = (planning.step(name) for name in ("readiness", "compile"))
    current = (step.name for step in steps if step.status in ("complete", "rejected"))
    return [point for name in current for point in standing(planning, name) if point.kind == "conflict"]


def holds(planning: Planning) -> list[Point]:
    """What keeps the plan from being code-ready, whatever J says."""
    return [*failed_probes(planning), *contradictions(planning)]
