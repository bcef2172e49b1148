"""History's filters: what each offers, and how it narrows a query."""

import time
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from textual import events
from textual.message import Message

from ...coordinator.api import Query, Summary
from ...domain.errors import UserError
from ...domain.text import one_line
from ...domain.verdict import WORST_FIRST
from ...domain.words import OUTCOME_WORDS
from ..canvas import Canvas
from ..literal import ACCENT, MUTED
from ..spans import Row, width_of

KEYS = {"repository": "a", "tag": "t", "provider": "o", "verdict": "v", "date": "d"}
DATES = "dates"
"""The choice that asks for a day or a range."""
Picked = tuple[str, str]
"""A filter's label and value. An empty value lets everything through."""

_DAYS = {"today": 0, "7 days": 6, "30 days": 29, "a year": 364}


def choices(name: str, seen: Sequence[Summary]) -> list[Picked]:
    offered: Iterable[Picked]
    if name == "repository":
        offered = {each.git_dir: (Path(each.repo).name, each.git_dir) for each in seen}.values()
    elif name == "verdict":
        offered = ((OUTCOME_WORDS[verdict], verdict) for verdict in reversed(WORST_FIRST))
    elif name == "date":
        offered = [(label, f"{date.today() - timedelta(days)}..") for label, days in _DAYS.items()]
        offered = [*offered, ("a day or a range…", DATES)]
    else:
        words = {word for each in seen for word in (each.tags if name == "tag" else each.providers)}
        offered = ((word, word) for word in sorted(words))
    return [("any", ""), *offered]


def span(text: str) -> tuple[float | None, float | None]:
    """From `DAY`, `DAY..DAY`, `DAY..` or `..DAY`, in local time and with both ends included."""
    first, dots, last = (part.strip() for part in text.partition(".."))
    try:
        return _midnight(first, 0), _midnight(last if dots else first, 1)
    except (ValueError, OverflowError):
        raise UserError(f"{text!r} is no date. Write 2026-03-01, or 2026-03-01..2026-03-31.") from None


def _midnight(day: str, later: int) -> float | None:
    return time.mktime((date.fromisoformat(day) + timedelta(later)).timetuple()) if day else None


def query(text: str, picked: dict[str, Picked]) -> Query:
    value = {name: picked[name][1] if name in picked else None for name in KEYS}
    since, until = span(value["date"] or "")
    return Query(
        text, value["repository"], value["tag"], value["provider"], value["verdict"], (), since, until
    )


class FilterBar(Canvas):
    DEFAULT_CSS = "FilterBar { height: 1; padding: 0 2; }"

    class Clicked(Message):
        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    def __init__(self) -> None:
        super().__init__()
        self.picked: dict[str, Picked] = {}

    def _chip(self, name: str) -> Row:
        label = (
            (one_line(self.picked[name][0], 24), "bold") if name in self.picked else (f"any {name}", MUTED)
        )
        return ((f"{KEYS[name]} ", f"bold {ACCENT}"), label, ("  ", ""))

    def rows(self, width: int, height: int) -> list[Row]:
        return [tuple(part for name in KEYS for part in self._chip(name))]

    def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        ends = zip(KEYS, accumulate(width_of(self._chip(name)) for name in KEYS), strict=True)
        if name := next((name for name, end in ends if x < end), None):
            self.post_message(self.Clicked(name))
