"""Small readings of a program's tool calls."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

_SUBJECTS = (
    "command",
    "pattern",
    "query",
    "file_path",
    "filePath",
    "notebook_path",
    "path",
    "url",
    "description",
)


def subject_of(arguments: Any) -> str:
    """The argument that says best what a call is about."""
    if not isinstance(arguments, dict):
        return ""
    values = map(arguments.get, _SUBJECTS)
    return next((value for value in values if isinstance(value, str) and value), "")


def diff_counts(lines: Iterable[str]) -> tuple[int, int]:
    """Lines added and removed by the hunks of a unified diff."""
    signs = Counter(line[:1] for line in lines)
    return signs["+"], signs["-"]


def change_counts(old: str, new: str) -> tuple[int, int]:
    """Lines added and removed. A moved line counts as neither, which keeps this linear on any file."""
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    return (after - before).total(), (before - after).total()
