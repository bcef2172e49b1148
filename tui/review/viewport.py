"""Scrolling through a change. Rows wrap, so the view is anchored to a row and drawn from there down."""

from collections.abc import Iterator
from dataclasses import replace

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ..keys import key
from .document import HEADER, Document, Spot
from .paint import Painter

_GROUNDS = ("plain", "header", "added", "removed", "added-word", "removed-word", "found")
_INKS = ("plus", "minus", "muted", "rule", "cursor", "remark", "reject", "review", "note", "mark")
_SYNTAX = ("keyword", "string", "number", "name", "comment")
_WHEEL_ROWS, _CONTEXT_ROWS, _MOST_CACHED = 3, 3, 2000


class Viewport(Widget, can_focus=True):
    DOUBLE_CLICKS = True
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {f"diff--{name}" for name in (*_GROUNDS, *_INKS, *_SYNTAX)}
    BINDINGS = [
        key("down,j", "step(1)", "down", "Move down a line", show=False),
        key("up,k", "step(-1)", "up", "Move up a line", show=False),
        key("pagedown,ctrl+d", "page(1)", "page down", "Move down a page", show=False),
        key("pageup,ctrl+u", "page(-1)", "page up", "Move up a page", show=False),
        key("home,g", "edge(False)", "top", "Go to the first line", show=False),
        key("end,G", "edge(True)", "bottom", "Go to the last line", show=False),
    ]

    class Drawn(Message):
        """The view has changed. `files` are those of which a change is in sight."""

        def __init__(self, document: Document, files: set[int], unread: int | None) -> None:
            super().__init__()
            self.document, self.files, self.unread = document, files, unread

    class Clicked(Message):
        """A click has put the cursor on a row that reads `text`."""

        def __init__(self, text: str, column: int, times: int) -> None:
            super().__init__()
            self.text, self.column, self.times = text, column, times

    def __init__(self) -> None:
        super().__init__()
        self.top = self.cursor = Spot(0)
        self._styles: dict[str, Style] = {}
        self._blocks: dict[Spot, list[Strip]] = {}
        self._frame: list[tuple[Spot, Strip]] | None = None
        self._thumb, self._at_end = range(0), False
        self.painter = Painter(Document(), self.app.console, self._style)
        self.set_class(not self.app.is_headless and self.app.console.color_system != "truecolor", "-coarse")

    @property
    def document(self) -> Document:
        return self.painter.document

    def open(self, document: Document) -> None:
        self.painter = replace(self.painter, document=document)
        self.top = self.cursor = Spot(0)
        self._at_end = False
        self.repaint()

    def repaint(self) -> None:
        """Call when a row may look different."""
        self._blocks.clear()
        self._redraw()

    def _redraw(self) -> None:
        self._frame = None
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()
        self.repaint()

    def on_resize(self) -> None:
        self.refit()

    def refit(self) -> None:
        """Call when rows have come in or changed their height."""
        self.repaint()
        if self.document.sections and self._at_end:
            self.action_edge(True)
        elif self.document.sections:
            self.go(self.cursor)

    def _style(self, name: str) -> Style:
        if name not in self._styles:
            full = self.get_component_rich_style(f"diff--{name}")
            colour = None if name.endswith("-word") else full.color
            self._styles[name] = full.without_color + Style.from_color(
                colour, full.bgcolor if name in _GROUNDS else None
            )
        return self._styles[name]

    def _block(self, spot: Spot) -> list[Strip]:
        width = max(12, self.size.width - 2)
        if width != self.painter.width or len(self._blocks) > _MOST_CACHED:
            self.painter.width = width
            self._blocks.clear()
        if spot not in self._blocks:
            self._blocks[spot] = self.painter.block(spot)
        return self._blocks[spot]

    def _fitting(self, start: Spot, step: int) -> Iterator[Spot]:
        """The rows that fit whole from `start`, down or up, under the line that names the file."""
        room = self.size.height - 1
        for spot in self.document.walk(start, step):
            room -= len(self._block(spot))
            if room < 0 and spot != start:
                return
            yield spot

    def _last_fitting(self, start: Spot, step: int) -> Spot:
        return list(self._fitting(start, step))[-1]

    def go(self, spot: Spot, *, to_top: bool = False) -> None:
        """Put the cursor on a row, and bring that into view."""
        document = self.document
        self.cursor = spot = document.moved(spot, 0)
        self._at_end = False
        self.top = document.moved(self.top, 0)
        if to_top:
            self.top = max(Spot(spot.file), document.moved(spot, -_CONTEXT_ROWS))
        self.top = min(self.top, spot)
        if self.size.height and spot > self._last_fitting(self.top, 1):
            self.top = self._last_fitting(spot, -1)
        self._keep_full()

    def _keep_full(self) -> None:
        document = self.document
        near_end = self.size.height and document.moved(self.top, self.size.height) == document.end
        if near_end and all(section.patch for section in document.sections[self.top.file :]):
            self.top = min(self.top, self._last_fitting(document.end, -1))
        self._redraw()

    def _scroll_to_row(self, top: Spot) -> None:
        self.top, self._at_end = top, False
        self._keep_full()
        self.cursor = min(max(self.cursor, self.top), self._last_fitting(self.top, 1))

    def why_not(self, action: str) -> str | None:
        return None if self.document.sections else "There is no change to read here."

    def action_step(self, rows: int) -> None:
        self.go(self.document.moved(self.cursor, rows))

    def action_page(self, step: int) -> None:
        before, edge = self.top, self._last_fitting(self.top, step)
        self._scroll_to_row(edge if edge != before else self.document.moved(before, step))
        if self.top == before:
            self.action_edge(step > 0)

    def action_edge(self, last: bool) -> None:
        self.go(self.document.end if last else Spot(0))
        self._at_end = last

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, _WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -_WHEEL_ROWS)

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        event.stop()
        if self.document.sections:
            self._scroll_to_row(self.document.moved(self.top, rows))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._thumb and event.x == self.size.width - 1:
            self.capture_mouse()
            self._drag(event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag(event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag(self, y: int) -> None:
        self._scroll_to_row(self.document.at_share(y / max(1, self.size.height - 1)))

    def on_click(self, event: events.Click) -> None:
        frame = self._frame or self._draw()
        if 0 <= event.y < len(frame) and event.x < self.size.width - 1:
            spot, strip = frame[event.y]
            self.go(spot)
            self.post_message(self.Clicked(strip.text, event.x - 1, event.chain))

    def _draw(self) -> list[tuple[Spot, Strip]]:
        document, height = self.document, self.size.height
        if not document.sections:
            return []
        self._block(self.top)
        frame = [] if self.top.row == HEADER else [(Spot(self.top.file), self.painter.title(self.top.file))]
        for spot in document.walk(self.top):
            if len(frame) >= height:
                break
            frame += [(spot, strip) for strip in self._block(spot)]
        spots = [spot for spot, _ in frame[:height]]
        self._place_thumb(spots[-1], overflows=len(frame) > height)
        patches = {spot.file: document.sections[spot.file].patch for spot in spots}
        read = {spot.file for spot in spots if document.shows_change(spot)}
        unread = [file for file, patch in patches.items() if patch is None]
        self.post_message(self.Drawn(document, read, min(unread, default=None)))
        return frame

    def _place_thumb(self, last: Spot, *, overflows: bool) -> None:
        document, height = self.document, self.size.height
        start = min(height - 1, int(document.share(self.top) * height))
        stop = height if last == document.end else max(start + 1, round(document.share(last) * height))
        whole = self.top == Spot(0) and last == document.end and not overflows
        self._thumb = range(0) if whole else range(start, stop)

    def render_line(self, y: int) -> Strip:
        if self._frame is None or self.painter.width != max(12, self.size.width - 2):
            self._frame = self._draw()
        plain = self._style("plain")
        spot, strip = (
            self._frame[y] if y < len(self._frame) else (None, Strip.blank(self.size.width - 2, plain))
        )
        cursor = Segment("▌" if spot == self.cursor else " ", plain + self._style("cursor"))
        thumb = Segment("▐" if y in self._thumb and self._frame else " ", plain + self._style("rule"))
        return Strip([cursor, *strip, thumb])
