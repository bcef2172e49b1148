"""A past delegation played back on the board's own lanes. It only reads history."""

import time
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message

from ...coordinator.api.feeds import Replay
from ...domain.events import Entry
from ..base import Page, key, pane
from ..board.stage import LanesView
from ..canvas import Canvas
from ..listing import Listing
from ..literal import ACCENT, BUSY, MUTED, line
from ..signs import clock, date
from ..spans import Row
from .story import event_rows, notable

if TYPE_CHECKING:
    from ...coordinator.api import Client

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
_FRAME_S, _LEFT, _RIGHT = 0.1, 9, 9


class Scrubber(Canvas):
    DEFAULT_CSS = "Scrubber { height: 1; }"

    class Moved(Message):
        def __init__(self, share: float) -> None:
            super().__init__()
            self.share = share

    def __init__(self, feed: Replay) -> None:
        super().__init__()
        self.feed, self.playing, self.speed = feed, False, 1.0

    def rows(self, width: int, height: int) -> list[Row]:
        feed, track = self.feed, max(1, width - _LEFT - _RIGHT)
        done = round((track - 1) * feed.position / feed.length) if feed.length else track - 1
        state = f" {'▶' if self.playing else '‖'} {self.speed:g}×".ljust(_LEFT)
        bar = (("━" * done, BUSY), ("●", ACCENT), ("─" * (track - done - 1), "$border-blurred"))
        return [((state, "bold"), *bar, (f" {clock(feed.now - feed.state.created_at)}", MUTED))]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if event.button and event.x >= _LEFT:
            self.post_message(self.Moved((event.x - _LEFT) / max(1, self.size.width - _LEFT - _RIGHT - 1)))

    async def on_click(self, event: events.Click) -> None:
        if event.x < _LEFT:
            await self.screen.run_action("play")


class ReplayScreen(Page[None]):
    DEFAULT_CSS = """
    ReplayScreen Listing { dock: bottom; height: 5; }
    ReplayScreen.wide Listing { dock: left; width: 30%; max-width: 60; height: 100%; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    BINDINGS = [
        key("space", "play", "play", "Play or pause"),
        key("enter", "panes", "panes", "Open plan, claim and diff as they were at this moment"),
        key("right,full_stop", "step(True)", "step", "Go to the next event"),
        key("left,comma", "step(False)", "step back", "Go to the event before", show=False),
        key("right_square_bracket", "scrub(1)", "skip", "Skip a tenth ahead"),
        key("left_square_bracket", "scrub(-1)", "skip back", "Skip a tenth back", show=False),
        key("plus,equals_sign", "speed(1)", "faster", "Play faster"),
        key("minus", "speed(-1)", "slower", "Play slower"),
        key("l,z", "log", "log", "Zoom in on this lane's log"),
        key("n", "lane", "next lane", "Go to the next lane"),
        key("escape,q", "back", "back", "Go back"),
    ]

    def __init__(self, client: "Client", feed: Replay) -> None:
        super().__init__(client, "Replay")
        self.feed, self.stage, self.scrubber = feed, LanesView(), Scrubber(feed)
        self.events: Listing[tuple[Entry, float]] = Listing(
            lambda item, width: event_rows(item, width, feed.state)
        )
        self._played_at = 0.0
        self._listed = [index for index, entry in enumerate(feed.entries) if notable(entry.event)]
        self._marks = [feed.marks[index] for index in self._listed]

    def body(self) -> ComposeResult:
        yield Container(pane(self.events, "Events"), self.stage)
        yield self.scrubber

    def on_mount(self) -> None:
        began = self.feed.state.created_at
        self.events.show([(self.feed.entries[index], began) for index in self._listed])
        self.set_top(status=line(f"{date(began)} · changes nothing", MUTED))
        self._timer = self.set_interval(_FRAME_S, self._advance, pause=True)
        self._play(True)

    def on_screen_suspend(self) -> None:
        self._play(False)

    def _play(self, playing: bool) -> None:
        self.scrubber.playing, self._played_at = playing, time.monotonic()
        (self._timer.resume if playing else self._timer.pause)()
        self._draw()

    def _advance(self) -> None:
        if self.scrubber.playing:
            self.feed.seek(self.feed.position + (time.monotonic() - self._played_at) * self.scrubber.speed)
            self._play(not self.feed.at_end)

    def _draw(self) -> None:
        self.events.show(self.events.items, bisect_right(self._listed, self.feed.index) - 1)
        self.stage.show([self.feed])
        self.scrubber.redraw()
        self.refresh_keys()

    def why_not(self, action: str) -> str | None:
        tile = self.stage.grid.current
        if action == "panes" and not (tile and tile.lane.attempts):
            return "This lane has not started yet."
        return "No lane has started yet." if action in ("log", "lane") and tile is None else None

    def action_play(self) -> None:
        if self.feed.at_end:
            self.feed.seek(0)
        self._play(not self.scrubber.playing)

    def action_step(self, forward: bool) -> None:
        stops, at = [*self._marks, self.feed.length], self.feed.position
        index = bisect_right(stops, at) if forward else bisect_left(stops, at) - 1
        self.feed.seek(stops[max(0, min(index, len(stops) - 1))])
        self._play(False)

    def action_scrub(self, by: int) -> None:
        self.feed.seek(self.feed.position + by * self.feed.length / 10)
        self._draw()

    def on_scrubber_moved(self, event: Scrubber.Moved) -> None:
        self.feed.seek(event.share * self.feed.length)
        self._draw()

    def on_listing_moved(self, event: Listing.Moved) -> None:
        # A frame of the playback may have put the cursor back since.
        self.feed.seek(self._marks[event.to])
        self._play(False)

    def action_speed(self, by: int) -> None:
        self.scrubber.speed = SPEEDS[max(0, min(SPEEDS.index(self.scrubber.speed) + by, len(SPEEDS) - 1))]
        self._draw()

    def action_lane(self) -> None:
        grid = self.stage.grid
        grid.move((grid.cursor + 1) % len(grid.tiles) - grid.cursor)

    def action_panes(self) -> None:
        if tile := self.stage.grid.current:
            whole = self.feed.state.candidate and not self.stage.grid.has_focus
            self.go.review_of(self.feed, None if whole else tile.lane.name)

    async def on_lane_grid_chosen(self) -> None:
        await self.app.run_action("panes", self)

    def action_log(self) -> None:
        if tile := self.stage.grid.current:
            self.go.log(self.feed, tile.lane.name)
