"""Wrapped text with hanging signs, in which some entries open something."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

from ..keys import key
from ..literal import BUSY, MUTED, Part, joined, line
from .wrapping import wrap_words

MOST_ENTRIES = 100


class SheetEntry(NamedTuple):
    text: Part = ""
    sign: Part = None
    target: object = None
    """What Enter or a click opens."""


def section(title: str, entries: Iterable[SheetEntry], total: int | None = None) -> Iterator[SheetEntry]:
    """A heading with its entries, or nothing when there are none. A `total` spares making them all."""
    rest = iter(entries)
    if listed := list(islice(rest, MOST_ENTRIES)):
        yield SheetEntry(line(title, f"bold {MUTED}"))
        yield from listed
        yield from left_out(total or len(listed) + sum(1 for _ in rest))
        yield SheetEntry()


def left_out(total: int) -> Iterator[SheetEntry]:
    if total > MOST_ENTRIES:
        yield SheetEntry((f"… and {total - MOST_ENTRIES:,} more, left out here", MUTED))


def bullets(texts: Iterable[str], sign: Part = ("•", MUTED)) -> Iterator[SheetEntry]:
    return (SheetEntry(text, sign) for text in texts)


def drawn(widget: Widget, content: Content, width: int, *, cursor: bool = False) -> Strip:
    style = widget.get_visual_style("row--cursor") if cursor else widget.visual_style
    content = content.truncate(max(1, width), pad=True)
    return Visual.to_strips(widget, content, max(1, width), 1, style, apply_selection=False, pad=True)[0]


class Sheet(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"row--cursor"}
    DEFAULT_CSS = """
    Sheet { overflow-x: hidden; scrollbar-gutter: stable; }
    Sheet > .row--cursor { background: $primary 16%; }
    """
    BINDINGS = [
        key("down,j", "step(1)", "down", "Move down", show=False),
        key("up,k", "step(-1)", "up", "Move up", show=False),
        key("home,g", "scroll_home", "top", "Go to the top", show=False),
        key("end,G", "scroll_end", "bottom", "Go to the end", show=False),
        key("enter", "open", "open", "Open the highlighted line"),
    ]

    class Opened(Message):
        def __init__(self, target: object) -> None:
            super().__init__()
            self.target = target

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.entries: Sequence[SheetEntry] = ()
        self.cursor: int | None = None
        self._lines: list[Content] = []
        self._starts = [0]
        self._width = 0
        self._strips: dict[tuple[int, bool], Strip] = {}

    def show(self, entries: Iterable[SheetEntry]) -> None:
        self.entries = list(entries)
        targets = self._targets()
        self.cursor = self.cursor if self.cursor in targets else next(iter(targets), None)
        self._lay_out()

    def _targets(self) -> list[int]:
        return [number for number, entry in enumerate(self.entries) if entry.target is not None]

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._lay_out()

    def _lay_out(self) -> None:
        self._width, self._lines, self._starts = self.size.width, [], [0]
        entries = self.entries if self._width else ()
        for entry in entries:
            sign = joined(entry.sign, " ") if entry.sign else Content()
            room, text = max(4, self._width - 2 - sign.cell_length), joined(entry.text)
            pieces = [text] if text.cell_length <= room and "\n" not in text.plain else wrap_words(text, room)
            indent = Content(" " * sign.cell_length)
            self._lines += [(indent if number else sign) + piece for number, piece in enumerate(pieces)]
            self._starts.append(len(self._lines))
        self._strips.clear()
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()

    def reveal(self, entry: int) -> None:
        """Bring an entry to the upper part of the view."""
        start = self._starts[min(entry, len(self._starts) - 1)]
        self.scroll_to(y=start - self.size.height // 3, animate=False)

    def point_at(self, target: object) -> None:
        for number, entry in enumerate(self.entries):
            if entry.target == target:
                self.cursor = number
                self.reveal(number)
                self.refresh()
                return

    def why_not(self, action: str) -> str | None:
        return "Nothing here opens." if action == "open" and self.cursor is None else None

    def action_step(self, step: int) -> None:
        """Go to the next entry that opens if it is in sight, and otherwise scroll."""
        top, here = self.scroll_offset.y, self.cursor or 0
        ahead = (n for n in self._targets()[::step] if (n - here) * step > 0 and self._lines)
        near = (n for n in ahead if self._starts[n + 1] >= top and self._starts[n] <= top + self.size.height)
        if (entry := next(near, None)) is None:
            self.scroll_relative(y=step, animate=False, immediate=True)
            return
        self.cursor = entry
        start, stop = self._starts[entry : entry + 2]
        self.scroll_to_region(Region(0, start, 1, stop - start), animate=False, immediate=True)
        self.refresh()

    def action_open(self) -> None:
        if self.cursor is not None:
            self.post_message(self.Opened(self.entries[self.cursor].target))

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        if (entry := bisect_right(self._starts, at.y + self.scroll_offset.y) - 1) in self._targets():
            self.cursor = entry
            self.refresh()
            self.action_open()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def render_line(self, y: int) -> Strip:
        y = min(y + self.scroll_offset.y, len(self._lines))
        here = self.has_focus and bisect_right(self._starts, y) - 1 == self.cursor
        if (y, here) not in self._strips:
            text = joined(("▌" if here else " ", BUSY), *self._lines[y : y + 1])
            self._strips[y, here] = drawn(self, text, self.size.width, cursor=here)
        return self._strips[y, here]
