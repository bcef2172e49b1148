"""The reply of an independent, read-only agent."""

import re
from typing import Literal

from .base import Model
from .replies import unwrapped
from .reply_values import Fields, as_text, paths, texts

Confidence = Literal["low", "medium", "high"]

DELTA_LISTS = (
    "facts",
    "challenges",
    "conflicts",
    "gaps",
    "discard_recommendations",
    "follow_up_questions",
    "evidence_refs",
)
_ALSO_CALLED = {
    "challenges": ("findings", "risks", "issues", "concerns", "attacks", "objections"),
    "conflicts": ("contradictions",),
    "discard_recommendations": ("discard", "discards"),
    "follow_up_questions": ("questions", "follow_ups", "followup_questions"),
    "evidence_refs": ("evidence", "references"),
}
DELTA_KEYS = (*DELTA_LISTS, *_ALSO_CALLED["challenges"], "confidence")
"""An object with one of these is a delta."""


class Delta(Model):
    facts: tuple[str, ...] = ()
    challenges: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    discard_recommendations: tuple[str, ...] = ()
    follow_up_questions: tuple[str, ...] = ()
    evidence_refs: tuple[str, ...] = ()
    confidence: Confidence


def delta_from(data: Fields) -> Delta:
    """Forgives a reply's shape, so that a doubt is not lost over it."""
    fields = unwrapped(data, DELTA_KEYS)
    lists = {name: _listed(fields, name) for name in DELTA_LISTS}
    return Delta(**lists, confidence=_confidence(fields.get("confidence")))


def _listed(fields: Fields, name: str) -> tuple[str, ...]:
    values = [fields.get(key) for key in (name, *_ALSO_CALLED.get(name, ()))]
    if name == "evidence_refs":
        return tuple(dict.fromkeys(paths(values, with_lines=True)))
    return tuple(dict.fromkeys(text for value in values for text in texts(value)))


def _confidence(value: object) -> Confidence:
    """Of two words, as in "medium-high", the lower counts. A number is out of 1, 10 or 100."""
    said = as_text(value).strip().lower()
    if number := re.match(r"\d{1,3}(?:\.\d+)?", said):
        share = float(number[0])
        while share > 1:
            share /= 10
        if share < 0.4:
            return "low"
        return "medium" if share < 0.75 else "high"
    words = re.findall(r"\b(?:low|medium|moderate|high)", said)[:2]
    if "low" in words:
        return "low"
    return "high" if set(words) == {"high"} else "medium"
