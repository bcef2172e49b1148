"""The lanes: cards side by side, or compact rows when the cards don't fit."""

from collections.abc import Sequence
from itertools import chain
from math import ceil

from textual import events
from textual.message import Message

from ...domain.text import count
from ..canvas import Canvas
from ..keys import key
from ..literal import MUTED
from ..spans import Row, centred, fit, spread
from .cards import Tile, card, compact

_NARROWEST, _COMFORTABLE, _LOWEST = 28, 44, 8


def columns_for(lanes: int, width: int, height: int) -> int | None:
    """How many cards go in a row; None if they can't all be seen."""
    for card_width in (_COMFORTABLE, _NARROWEST):
        rows = ceil(lanes / max(1, width // card_width))
        lowest = _LOWEST if card_width == _NARROWEST else 2 * _LOWEST
        if width >= card_width and rows * lowest <= height:
            return ceil(lanes / rows)
    return None


def _shares(total: int, parts: int) -> list[int]:
    return [total // parts + (index < total % parts) for index in range(parts)]


class LaneGrid(Canvas, can_focus=True):
    DOUBLE_CLICKS = True
    DEFAULT_CSS = "LaneGrid { width: 1fr; height: 1fr; }"
    BINDINGS = [
        key("down,j", "move_row(1)", "down", "Go to the lane below", show=False),
        key("up,k", "move_row(-1)", "up", "Go to the lane above", show=False),
    ]

    class Moved(Message):
        """The user went to another lane."""

    class Chosen(Message):
        """The user double-clicked a lane."""

    def __init__(self) -> None:
        super().__init__()
        self.tiles: Sequence[Tile] = ()
        self.empty: Sequence[Row] = ()
        self.cursor = self._top = 0
        self._columns: int | None = None
        self._steered = False

    @property
    def current(self) -> Tile | None:
        return self.tiles[self.cursor] if self.tiles else None

    def show(self, tiles: Sequence[Tile]) -> None:
        """The cursor stays on the lane that the user chose; until then it seeks one that needs them."""
        keys = [tile.key for tile in tiles]
        kept = keys.index(self.current.key) if self.current and self.current.key in keys else None
        self._steered = kept is not None and (self._steered or self.has_focus)
        waiting = (index for index, tile in enumerate(tiles) if tile.lane.needs_user)
        self.tiles, self.cursor = tiles, (kept or 0) if self._steered else next(waiting, kept or 0)
        self.redraw()

    def rows(self, width: int, height: int) -> list[Row]:
        if not self.tiles:
            return centred(self.empty, width, height)
        self._columns = columns_for(len(self.tiles), width, height)
        return self._cards(self._columns, width, height) if self._columns else self._compact(width, height)

    def _cards(self, columns: int, width: int, height: int) -> list[Row]:
        rows: list[Row] = []
        starts = range(0, len(self.tiles), columns)
        for start, card_height in zip(starts, _shares(height, len(starts)), strict=True):
            tiles = self.tiles[start : start + columns]
            band = zip(tiles, _shares(width, len(tiles)), strict=True)
            cards = [
                card(tile, card_width, card_height, current=index == self.cursor, focused=self.has_focus)
                for index, (tile, card_width) in enumerate(band, start)
            ]
            rows += (tuple(chain(*parts)) for parts in zip(*cards, strict=True))
        return rows

    def _compact(self, width: int, height: int) -> list[Row]:
        inner, room, total = width - 2, max(1, height - 2), len(self.tiles)
        self._top = top = max(0, self.cursor - room + 1, min(self._top, self.cursor, total - room))
        name_width = min(inner // 3, max(len(f"{tile.name} {tile.task}") for tile in self.tiles))
        rows = [compact(tile, inner - 2, name_width) for tile in self.tiles[top : top + room]]
        rows = [
            self.marked(row, inner) if index == self.cursor else fit(((" ", ""), *row), inner)
            for index, row in enumerate(rows + [()] * (room - len(rows)), top)
        ]
        edge = "$primary" if self.has_focus else "$border-blurred"
        title = ((f" {count(total, 'lane')} ", "bold"),)
        seen = ((f" {top + 1}–{top + room} of {total} ", MUTED),) if total > room else ()
        return [
            (("╭", edge), *spread(title, (), inner, ("─", edge)), ("╮", edge)),
            *((("│", edge), *row, ("│", edge)) for row in rows),
            (("╰", edge), *spread((), seen, inner, ("─", edge)), ("╯", edge)),
        ]

    def move(self, by: int) -> None:
        if 0 <= self.cursor + by < len(self.tiles):
            self.cursor += by
            self._steered = True
            self.redraw()
            self.post_message(self.Moved())

    def action_move_row(self, by: int) -> None:
        self.move(min(by * (self._columns or 1), len(self.tiles) - 1 - self.cursor))

    def on_click(self, event: events.Click) -> None:
        index, (width, height) = self._top + event.y - 1, self.size
        if columns := self._columns:
            start = event.y * ceil(len(self.tiles) / columns) // height * columns
            index = start + event.x * min(columns, len(self.tiles) - start) // width
        if 0 <= index < len(self.tiles):
            self.move(index - self.cursor)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def on_mouse_scroll_down(self) -> None:
        self.action_move_row(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move_row(-1)
