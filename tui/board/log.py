"""One lane's whole log, on a screen of its own."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from ...coordinator.api.feeds import Feed
from ...domain.text import count
from ...domain.words import lane_status
from ..base import Page, key, pane
from ..canvas import Canvas
from ..dialogs import Prompt
from ..literal import MUTED, joined, line
from ..log_rows import log_rows
from ..signs import lane_sign
from ..spans import Row, centred, restyled
from .actions import cannot_steer, steer
from .cards import Tile, facts, route_label

if TYPE_CHECKING:
    from ...coordinator.api import Client

_POLL_S = 0.1
_Place = tuple[int, int]
"""A line's number in the whole log, and one of its wrapped rows."""


class LaneLog(Canvas, can_focus=True):
    """It follows the tail only while you are at it."""

    DEFAULT_CSS = "LaneLog { height: 1fr; padding: 0 1; }"
    BINDINGS = [
        key("down,j", "slide(1)", "down", "Scroll down", show=False),
        key("up,k", "slide(-1)", "up", "Scroll up", show=False),
        key("pagedown,space", "page(1)", "page down", "Scroll a page down", show=False),
        key("pageup,b", "page(-1)", "page up", "Scroll a page up", show=False),
        key("g,home", "start", "start", "Go to the start"),
        key("G,end", "follow", "follow", "Go to the end and follow it"),
    ]

    def __init__(self, feed: Feed, lane: str) -> None:
        super().__init__()
        self.feed, self.lane = feed, lane
        self.top: _Place | None = None
        self.found: int | None = None
        self._note = ""

    def _walk(self, start: _Place | None, step: int) -> Iterator[tuple[_Place, Row]]:
        """Rows from `start` on, or back from it. None is the end."""
        lines, total = self.feed.lines(self.lane), self.feed.total(self.lane)
        first = total - len(lines)
        begin = max(first, min(start[0], total - 1)) if start else total - 1
        if not lines:
            return
        for number in range(begin, total if step > 0 else first - 1, step):
            rows = log_rows(lines[number - first], self.size.width, wrap=True)
            for index, row in list(enumerate(rows))[::step]:
                if start is None or number != start[0] or (index - start[1]) * step >= 0:
                    yield (number, index), restyled(row, "reverse") if number == self.found else row

    def _last_top(self) -> _Place:
        return min((place for place, _ in islice(self._walk(None, -1), self.size.height)), default=(0, 0))

    def rows(self, width: int, height: int) -> list[Row]:
        shown = list(islice(self._walk(self.top or self._last_top(), 1), height))
        below = self.feed.total(self.lane) - shown[-1][0][0] - 1 if shown else 0
        note = "following" if self.feed.live else ""
        if self.top:
            note = f"{count(below, 'more line')} below"
        if note != self._note:
            self._note = note
            self.call_later(setattr, self, "border_subtitle", line(note))
        return [row for _, row in shown] or centred([(("No output yet.", MUTED),)], width, height)

    def _go(self, place: _Place) -> None:
        self.top = place if place < self._last_top() else None
        self.redraw()

    def action_slide(self, by: int) -> None:
        passed = list(islice(self._walk(self.top or self._last_top(), 1 if by > 0 else -1), abs(by) + 1))
        if passed:
            self._go(passed[-1][0])

    def action_page(self, by: int) -> None:
        self.action_slide(by * max(1, self.size.height - 2))

    def action_start(self) -> None:
        self._go((0, 0))

    def action_follow(self) -> None:
        self.top = None
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.action_slide(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_slide(-3)

    def find(self, text: str) -> bool:
        """Go to the match before the last one found, starting from the end."""
        lines, total = self.feed.lines(self.lane), self.feed.total(self.lane)
        wanted = text.lower()
        hits = [n for n, each in enumerate(lines, total - len(lines)) if wanted in each.text.lower()]
        if hits:
            self.found = max((n for n in hits if n < (self.found or 0)), default=hits[-1])
            self._go((max(0, self.found - 3), 0))
        return bool(hits)


class LogScreen(Page[None]):
    BINDINGS = [
        key("s", "steer", "steer", "Interrupt the agent with a message"),
        key("slash", "search", "search", "Search the log, from its end"),
        key("n", "again", "earlier", "Go to the match before this one"),
        key("escape,l,z,q", "back", "back", "Go back"),
    ]

    def __init__(self, client: "Client", feed: Feed, lane: str) -> None:
        super().__init__(client, feed.state.plan.goal)
        self.feed, self.view = feed, LaneLog(feed, lane)
        self._sought = self._title = ""

    @property
    def tile(self) -> Tile:
        state = self.feed.state
        return Tile(self.feed, state, state.lane(self.view.lane))

    def body(self) -> ComposeResult:
        yield pane(self.view)

    def on_mount(self) -> None:
        self._followed(True)

    def _followed(self, changed: bool) -> None:
        if changed:
            lane, (sign, style) = self.tile.lane, lane_sign(self.tile.lane)
            title = joined(self.tile.name, route_label(lane), facts(self.tile), by=" · ")
            if title.plain != self._title:
                self.view.border_title, self._title = title, title.plain
            self.set_top(status=line(f"{sign} {lane_status(lane)}", style))
            self.view.redraw()
            self.refresh_keys()
        if self.feed.live:
            pause = _POLL_S if self.feed.state.busy else 1
            self.set_timer(
                pause,
                lambda: self.call(self.feed.poll, self._followed, failed=lambda _: self._followed(False)),
            )

    def why_not(self, action: str) -> str | None:
        if action == "steer":
            return cannot_steer(self.tile)
        return "Press / to search first." if action == "again" and not self._sought else None

    def action_steer(self) -> None:
        steer(self, self.tile)

    def action_search(self) -> None:
        self.app.push_screen(Prompt("Search the log", value=self._sought), self._search)

    def _search(self, text: str | None) -> None:
        if text:
            self._sought, self.view.found = text, None
            self.action_again()
            self.refresh_keys()

    def action_again(self) -> None:
        if not self.view.find(self._sought):
            self.notify(f"The log has no {self._sought!r}.", severity="warning")
