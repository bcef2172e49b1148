"""Widgets drawn with the line API, which repaint only the rows that changed."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from .keys import key
from .literal import ACCENT, MUTED
from .spans import Row, fit, restyled, width_of, wrapped

T = TypeVar("T")


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._rows: Sequence[Row] = ()
        self._drawn_at = (0, 0)
        self._palette: dict[str, Style] = {}

    def rows(self, width: int, height: int) -> Sequence[Row]:
        """What to show, from the top."""
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = size = self.size
        if size != self._drawn_at or not height:
            self.refresh()
            return
        before, self._rows = self._rows, self.rows(width, height)
        changed = [y for y in range(height) if before[y : y + 1] != self._rows[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = {}

    def render_line(self, y: int) -> Strip:
        width, height = size = self.size
        if size != self._drawn_at:
            self._drawn_at, self._rows = size, self.rows(width, height)
        row = fit(self._rows[y] if y < len(self._rows) else (), width)
        return Strip([Segment(text, self._style(style)) for text, style in row if text], width)

    def _style(self, name: str) -> Style:
        if name not in self._palette:
            self._palette[name] = (self.visual_style + self.app.stylesheet.parse_style(name)).rich_style
        return self._palette[name]

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def marked(self, row: Row, width: int, first: bool = True) -> Row:
        """A row under the cursor. It starts one cell in, as all rows of a list do."""
        background = "$block-cursor-background" if self.has_focus else "$block-cursor-blurred-background"
        row = tuple((text, style.replace(MUTED, "")) for text, style in row)
        return restyled(fit((("▸" if first else " ", ACCENT), *row), width), f"on {background}")


def centred(rows: Sequence[Row], width: int, height: int) -> list[Row]:
    """A block of rows in the middle of a space."""
    indent = " " * ((width - max(map(width_of, rows), default=0)) // 2)
    return [()] * ((height - len(rows)) // 2) + [((indent, ""), *row) for row in rows]


class Listing(Canvas, Generic[T], can_focus=True):
    """A list of any length with a cursor. `draw` gives an item's `item_height` rows."""

    DOUBLE_CLICKS = True
    BINDINGS = [
        key("down,j", "move(1)", "down", "Move down", show=False),
        key("up,k", "move(-1)", "up", "Move up", show=False),
        key("pagedown", "page(1)", "page down", "Move a page down", show=False),
        key("pageup", "page(-1)", "page up", "Move a page up", show=False),
        key("home,g", "move(-1000000000)", "top", "Go to the top", show=False),
        key("end,G", "move(1000000000)", "bottom", "Go to the bottom", show=False),
    ]

    class Moved(Message):
        """The user moved the cursor."""

    class Chosen(Message):
        """The user double-clicked the item under the cursor."""

    def __init__(
        self, draw: Callable[[T, int], Sequence[Row]], item_height: int = 1, empty: str = ""
    ) -> None:
        super().__init__()
        self._draw, self.item_height, self.empty = draw, item_height, empty
        self.items: Sequence[T] = ()
        self.cursor = self._top = 0

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        self.items = items
        self.cursor = max(0, min(self.cursor if cursor is None else cursor, len(items) - 1))
        self.redraw()

    def rows(self, width: int, height: int) -> list[Row]:
        if not self.items:
            return centred([((text, MUTED),) for text in wrapped(self.empty, width - 2)], width, height)
        room = max(1, height // self.item_height)
        self._top = max(0, self.cursor - room + 1, min(self._top, self.cursor, len(self.items) - room))
        return [
            self.marked(row, width, first=not y) if index == self.cursor else ((" ", ""), *row)
            for index, item in enumerate(self.items[self._top : self._top + room], self._top)
            for y, row in enumerate(self._draw(item, width - 2))
        ]

    def action_move(self, by: int) -> None:
        before = self.cursor
        self.show(self.items, before + by)
        if self.cursor != before:
            self.post_message(self.Moved())

    def action_page(self, by: int) -> None:
        self.action_move(by * max(1, self.size.height // self.item_height - 1))

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is not None and (index := self._top + at.y // self.item_height) < len(self.items):
            self.action_move(index - self.cursor)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)
