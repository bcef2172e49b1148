"""The home screen: this repository's delegations, and their lanes live."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message

from ...coordinator.api.feeds import Feed
from .. import upkeep
from ..base import Page, key, pane
from ..listing import Listing
from ..literal import MUTED, joined, line
from . import actions, opening
from .alerts import Alerts, toast, waits
from .cards import Tile
from .listing import Item, delegation_rows, empty_board, totals
from .stage import LanesView
from .watch import EVERY_LANE, View, Watcher

if TYPE_CHECKING:
    from ...coordinator.api import Client


class BoardScreen(upkeep.Upkeep):
    DEFAULT_CSS = """
    BoardScreen Listing { width: 24%; min-width: 24; max-width: 42; height: 1fr; }
    """
    BINDINGS = [
        key("n", "new", "new", "Hand over a task, or a list of them"),
        key("enter", "open", "open", "Open the change, or what this lane needs from you"),
        key("c", "commit", "commit", "Commit the chosen results, or all verified ones"),
        key("space", "choose", "choose", "Choose this result, to commit several together"),
        *upkeep.KEYS[:3],
        key("r", "resume", "resume", "Go on after a stop, bring discarded work back, or hand yours in"),
        key("l,z", "log", "log", "Read this lane's whole log"),
        key("s", "steer", "steer", "Interrupt this lane's agent with a message"),
        key("x", "cancel", "cancel", "Stop this lane or the whole delegation"),
        *upkeep.KEYS[3:],
        key("a", "ask", "ask", "Ask a question about the code; nothing is changed"),
        key("h", "history", "history", "Search, replay and rerun past delegations"),
        key("d", "discard", "discard", "Discard this lane, or the whole delegation"),
        key("m", "mark_known", "known failures", "Excuse tests that failed before any change"),
        key("o", "route", "route", "Choose the agent for this lane's next attempts", show=False),
        key("t", "take_over", "by hand", "Do this lane yourself, and have it checked", show=False),
        key("p", "replay", "replay", "Play this delegation back", show=False),
        key(
            "R",
            "router",
            "router",
            "Open the router: which agent to use, and what choosing has saved",
            show=False,
        ),
        key("u", "rules", "rules", "Adopt rules from failures that recur", show=False),
        key("A", "agents", "agents", "Find and add agents", show=False),
        key("right", "lane(1)", "next lane", "Go to the next lane", show=False),
        key("left", "lane(-1)", "previous lane", "Go to the lane before, or to the list", show=False),
        key("escape", "back", "list", "Go to the list of delegations", show=False),
        key("q", "app.quit", "quit", "Quit; running lanes carry on"),
    ]

    class Changed(Message):
        """The watcher has a new view."""

    def __init__(self, client: "Client") -> None:
        super().__init__(client)
        self.listing: Listing[Item] = Listing(delegation_rows, item_height=2, empty="None yet.")
        self.stage = LanesView()
        self.grid = self.stage.grid
        self.view: View | None = None
        self._stamp: object = None
        self._alerted = False
        self._chosen: set[str] = set()
        self._coming: str | None = None
        """A delegation to select as soon as it is listed."""
        self._watcher, self._alerts = Watcher(client, self._seen), Alerts()

    def body(self) -> ComposeResult:
        yield Horizontal(pane(self.listing, "Delegations"), self.stage)

    def on_mount(self) -> None:
        self._watcher.start()
        self.call_after_refresh(self._watcher.drawn.set)
        if self.view:
            self._stamp = self.view.stamp
            self._announce(self.view)
            self._draw(self.view)

    def on_unmount(self) -> None:
        self._watcher.stop()

    def on_screen_resume(self) -> None:
        if self.view:
            self._announce(self.view)
            self.shell.watched = None
            self._draw(self.view)
            self._watcher.refresh()

    def on_screen_suspend(self) -> None:
        """News that was read here must not follow the user onto what it made them open."""
        if self._alerted:
            self._alerted = False
            self.app.clear_notifications()

    def answered(self) -> None:
        self._watcher.refresh()

    def _seen(self, view: View) -> None:
        self.view = view
        self.post_message(self.Changed())

    def on_board_screen_changed(self) -> None:
        if self.view is None:
            return
        if (stamp := self.view.stamp) == self._stamp:
            if self.is_current:
                self.grid.redraw()
            return
        self._stamp = stamp
        self._announce(self.view)
        if self.is_current:
            self._draw(self.view)

    def _announce(self, view: View) -> None:
        if view.partial:
            return
        if news := [] if view.problem else self._alerts.new(view.delegations):
            self.app.bell()
        if unseen := [(d, need) for d, need in news if d.id != self.shell.watched]:
            title, message = toast(unseen)
            ready = all(d.state in ("awaiting_consent", "completed") for d, _ in unseen)
            self.notify(message, title=title, severity="information" if ready else "warning")
            self._alerted = self.is_active
        waiting = sum(map(waits, view.delegations))
        title = f"twokey {view.repository}"
        self.shell.set_title(f"({waiting}) {title}" if waiting else title)

    def _draw(self, view: View) -> None:
        running = sum(d.busy for d in view.delegations)
        wanted = self._watcher.selected
        self._chosen &= {d.id for d in view.delegations if d.state == "awaiting_consent"}
        items = [
            Item(d, view.outside.get(d.id, upkeep.Outside()), d.id in self._chosen) for d in view.delegations
        ]
        if running > 1:
            items.insert(0, Item(None))
        ids = [item.d.id if item.d else EVERY_LANE for item in items]
        if self._coming in ids:
            wanted, self._coming = self._coming, None
        elif wanted == EVERY_LANE and wanted not in ids and self.grid.current:
            wanted = self.grid.current.state.id
        self.listing.show(items, ids.index(wanted) if wanted in ids else 0)
        self.grid.empty = empty_board(view)
        self.on_listing_moved()
        place = joined(line(view.repository), line(view.branch, MUTED), by=" · ")
        self.set_top(place, None if view.partial else totals(view.delegations))

    def on_listing_moved(self) -> None:
        item, view = self.listing.current or Item(None), self.view or View()
        chosen = item.d
        self._watcher.select(chosen.id if chosen else EVERY_LANE if self.listing.items else None)
        ids = [chosen.id] if chosen else [d.id for d in view.delegations if d.busy]
        if all(id in view.feeds for id in ids):
            self.stage.show([view.feeds[id] for id in ids], item.outside)
        self.refresh_keys()

    def before_key(self) -> None:
        """A key that comes right after an arrow must not act on the delegation that was left."""
        item, shown = self.listing.current, [feed.id for feed in self.stage.standing.feeds]
        if item and item.d and shown != [item.d.id]:
            id = item.d.id
            if feed := self.guarded(lambda: Feed(self.client, id)):
                self.stage.show([feed], item.outside)

    def select(self, id: str | None) -> None:
        if id:
            self._coming, self._stamp = id, None
            self._watcher.refresh()
            self.listing.focus()

    def why_not(self, action: str) -> str | None:
        tile = self.grid.current
        if action in ("new", "ask", "rules"):
            return self.view.problem or None if self.view else None
        if action == "commit":
            return None if self._to_commit else "No verified result waits. Choose others with space."
        if action not in (*actions.CANNOT, *upkeep.ACTIONS, "open", "log", "replay", "choose"):
            return None
        if tile is None:
            return "There is no lane here. Press n to delegate something."
        if action in upkeep.ACTIONS and self.target:
            return upkeep.cannot(action, self.target)
        if action == "choose" and tile.state.state != "awaiting_consent":
            return "Only a result that waits for your consent can be chosen."
        return actions.CANNOT[action](tile) if action in actions.CANNOT else None

    def in_footer(self, action: str) -> bool:
        if action == "choose":
            return sum(item.d.state == "awaiting_consent" for item in self.listing.items if item.d) > 1
        return super().in_footer(action)

    @property
    def target(self) -> upkeep.Target | None:
        if (tile := self.grid.current) is None or self.view is None:
            return None
        return upkeep.Target(tile.state, tile.lane, self.view.outside.get(tile.state.id, upkeep.Outside()))

    @property
    def _to_commit(self) -> list[str]:
        waiting = (d for d in (self.view or View()).delegations if d.state == "awaiting_consent")
        return list(self._chosen) or [d.id for d in waiting if d.verdict == "verified"]

    def action_choose(self) -> None:
        if self.view and (tile := self.grid.current):
            self._chosen ^= {tile.state.id}
            self._draw(self.view)
            self.listing.action_move(1)
            self.on_listing_moved()

    def action_commit(self) -> None:
        self.go.queue(self._to_commit, self.select)

    def action_try_it(self) -> None:
        """From the list, it is the lanes together."""
        if (target := self.target) and self._whole:
            self.run_on("shell", target._replace(lane=None))
        else:
            super().action_try_it()

    @property
    def _whole(self) -> bool:
        return self.listing.has_focus and bool(self.listing.current and self.listing.current.d)

    def _on_lane(self, act: Callable[[Page[None], Tile], object]) -> None:
        if tile := self.grid.current:
            act(self, tile)

    def action_open(self) -> None:
        self._on_lane(lambda page, tile: opening.lane(page, tile, self.select, whole=self._whole))

    def on_listing_chosen(self) -> None:
        self.action_open()

    def on_lane_grid_chosen(self) -> None:
        self.action_open()

    def on_lane_grid_moved(self) -> None:
        self.refresh_keys()

    def action_lane(self, by: int) -> None:
        if by < 0 and self.grid.cursor == 0:
            self.listing.focus()
        elif self.grid.has_focus or by < 0:
            self.grid.move(by)
        else:
            self.grid.focus()

    def action_back(self) -> None:
        self.listing.focus()

    def action_log(self) -> None:
        self._on_lane(opening.log)

    def action_replay(self) -> None:
        self._on_lane(lambda page, tile: page.go.replay(tile.state.id))

    def action_steer(self) -> None:
        self._on_lane(actions.steer)

    def action_route(self) -> None:
        self._on_lane(actions.route)

    def action_cancel(self) -> None:
        self._on_lane(actions.cancel)

    def action_discard(self) -> None:
        self._on_lane(actions.discard)

    def action_resume(self) -> None:
        self._on_lane(lambda page, tile: actions.resume(page, tile.state))

    def action_take_over(self) -> None:
        self._on_lane(actions.take_over)

    def action_mark_known(self) -> None:
        self._on_lane(actions.mark_known)

    def action_new(self) -> None:
        self.go.with_agents(lambda: self.go.compose(None, self.select))

    def pasted(self, text: str) -> None:
        if problem := self.why_not("new"):
            self.notify(problem, severity="warning")
        else:
            self.go.with_agents(lambda: self.go.compose(None, self.select, text=text))

    def action_ask(self) -> None:
        self.go.with_agents(lambda: self.go.ask(self.select))

    def action_history(self) -> None:
        self.go.history(self.select)

    def action_router(self) -> None:
        self.go.router()

    def action_rules(self) -> None:
        self.go.rules()

    def action_agents(self) -> None:
        self.go.agents()
