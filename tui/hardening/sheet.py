"""A scrolling page of wrapped text, in which the findings can be picked."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual import events
from textual.message import Message

from ...coordinator.api.hardening import Point
from ..base import key
from ..canvas import Canvas
from ..spans import Row, Span, wrapped


class LedgerEntry(NamedTuple):
    text: str = ""
    style: str = ""
    lead: Span = ("", "")
    """Stands before the first row, and sets the indent of the others."""
    point: Point | None = None


class LedgerSheet(Canvas, can_focus=True):
    DEFAULT_CSS = "LedgerSheet { width: 1fr; height: 1fr; }"
    BINDINGS = [
        key("down,j", "move(1)", "down", "Go to the next finding, or scroll down", show=False),
        key("up,k", "move(-1)", "up", "Go to the finding before, or scroll up", show=False),
        key("pagedown", "page(1)", "page down", "Scroll a page down", show=False),
        key("pageup", "page(-1)", "page up", "Scroll a page up", show=False),
    ]

    class Moved(Message):
        """Another finding is under the cursor."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[LedgerEntry] = ()
        self._laid: list[tuple[Point | None, Row]] = []
        self._laid_for, self._top, self._cursor, self._follows = 0, 0, 0, False

    @property
    def _points(self) -> list[Point]:
        return list(dict.fromkeys(entry.point for entry in self._entries if entry.point))

    @property
    def current(self) -> Point | None:
        points = self._points
        return points[min(self._cursor, len(points) - 1)] if points else None

    def show(self, entries: Sequence[LedgerEntry], *, anew: bool = False, follow: bool = False) -> None:
        """With `follow`, the end stays in sight."""
        if anew or follow != self._follows:
            self._top = self._cursor = 0
        if entries != self._entries:
            self._entries, self._laid_for = entries, 0
        self._follows = follow
        self.redraw()

    def _lay_out(self, width: int) -> None:
        self._laid, self._laid_for = [], width
        for text, style, lead, point in self._entries:
            indent = cell_len(lead[0])
            # Line by line, since `wrapped` cuts a long text short, and a plan must be seen whole.
            rows = [row for part in text.split("\n") for row in wrapped(part, width - indent - 2)]
            self._laid += [
                (point, ((" " * indent, "") if y else lead, (row, style))) for y, row in enumerate(rows)
            ]

    def rows(self, width: int, height: int) -> list[Row]:
        if width != self._laid_for:
            self._lay_out(width)
        last_top, current = max(0, len(self._laid) - height), self.current
        self._top = last_top if self._follows else max(0, min(self._top, last_top))
        note = "more ↓" if self._top < last_top else ""
        if (self.border_subtitle or "") != note:
            self.call_later(setattr, self, "border_subtitle", note)
        first = self._span(current).start
        return [
            self.marked(row, width, y == first) if point and point == current else ((" ", ""), *row)
            for y, (point, row) in enumerate(self._laid[self._top : self._top + height], self._top)
        ]

    def _span(self, wanted: Point | None) -> range:
        found = [y for y, (point, _) in enumerate(self._laid) if point and point == wanted]
        return range(found[0], found[-1] + 1) if found else range(0)

    def _pick(self, index: int) -> None:
        self._cursor, span = index, self._span(self._points[index])
        self._top = min(span.start, max(self._top, span.stop - self.size.height))
        self.redraw()
        self.post_message(self.Moved())

    def action_move(self, by: int) -> None:
        points, index = self._points, self._cursor + by
        span = self._span(points[index]) if 0 <= index < len(points) else range(0)
        if span and span.start <= self._top + self.size.height and span.stop >= self._top:
            self._pick(index)
        else:
            self._slide(by)

    def next_finding(self) -> None:
        if self._cursor + 1 < len(self._points):
            self._pick(self._cursor + 1)

    def _slide(self, by: int) -> None:
        self._top += by
        self.redraw()

    def action_page(self, by: int) -> None:
        self._slide(by * max(1, self.size.height - 2))

    def on_mouse_scroll_down(self) -> None:
        self._slide(3)

    def on_mouse_scroll_up(self) -> None:
        self._slide(-3)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and (y := self._top + at.y) < len(self._laid) and (point := self._laid[y][0]):
            self._pick(self._points.index(point))
