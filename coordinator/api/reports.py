"""A delegation's report, whole and in parts."""

from ..marks import marks_request
from ..report import (
    attempts_line,
    changed_title,
    cost,
    decision,
    event_record,
    in_result,
    landed,
    report,
    seconds_of,
    size,
    size_of,
    succeeded,
    title,
    uncertain,
    verified,
)

__all__ = [
    "attempts_line",
    "changed_title",
    "cost",
    "decision",
    "event_record",
    "in_result",
    "landed",
    "marks_request",
    "report",
    "seconds_of",
    "size",
    "size_of",
    "succeeded",
    "title",
    "uncertain",
    "verified",
]
