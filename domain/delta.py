"""The reply of an independent, read-only agent."""

from typing import Any, Literal

from .base import Model

DELTA_LISTS = (
    "facts",
    "challenges",
    "conflicts",
    "gaps",
    "discard_recommendations",
    "follow_up_questions",
    "evidence_refs",
)


class Delta(Model):
    facts: tuple[str, ...] = ()
    challenges: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    discard_recommendations: tuple[str, ...] = ()
    follow_up_questions: tuple[str, ...] = ()
    evidence_refs: tuple[str, ...] = ()
    confidence: Literal["low", "medium", "high"]


def read_delta(data: dict[str, Any]) -> Delta:
    """The delta's own fields of a reply. Raises ValidationError for a malformed one."""
    return Delta.model_validate({key: value for key, value in data.items() if key in Delta.model_fields})
