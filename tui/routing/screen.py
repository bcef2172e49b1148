"""The Router screen: each route's record, the next choice and why, and plots."""

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Grid, VerticalScroll
from textual.widgets import Static, Tab, Tabs

from ...coordinator.api.routing import (
    STATS_COLUMNS,
    Explanation,
    Need,
    Outlook,
    Stats,
    explain,
    need_in,
    pin_name,
    remove_pin,
    save_dial,
    stats,
    wish_words,
)
from ...domain.dial import Dial
from ...domain.errors import UserError
from ...domain.settings import Pin
from ...domain.text import count
from ..base import Page, describe, key, pane
from ..dialogs import Choose
from ..literal import ACCENT, MUTED, WARN, Part, joined, line, lines
from .columns import Table
from .dial import dial_choice
from .explain import ExplainView
from .menu import RouteMenu
from .plots import ClaimBars, SpendPlot, SuccessPlot

if TYPE_CHECKING:
    from ...coordinator.api import Client

_PARTS = {"records": "Your agents", "choice": "Next choice", "plots": "Plots"}
_PANES = {"records": ("records",), "choice": ("choice",), "plots": ("claims", "success", "spend")}
_ROOM_FOR_ALL = (130, 36)
_POLL_S = 2
_KEY = (
    "Work that you sent back counts as a failure. Objections and outages don't count. "
    'Claims: how often the agent\'s "done" was true.'
)
_EMPTY = "No route has a record yet.\nStart a delegation from the board: each pass or failure adds to one."


class RouterScreen(Page[None]):
    DEFAULT_CSS = """
    RouterScreen Grid { grid-size: 1; }
    RouterScreen #records, RouterScreen #claims { padding: 0 1; }
    RouterScreen ClaimBars { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }
    RouterScreen #advice, RouterScreen #records > Table { margin-bottom: 1; }
    RouterScreen Grid.plots { grid-size: 2 2; }
    RouterScreen Grid.plots > #success { row-span: 2; }
    RouterScreen Grid.all { grid-size: 2 3; grid-columns: 3fr 2fr; grid-rows: 1fr 1fr 1fr; }
    RouterScreen Grid.all > #choice { column-span: 2; }
    """
    BINDINGS = [
        key("right,tab", "turn(1)", "next", "Go to the next part", priority=True),
        key("shift+tab,left", "turn(-1)", "previous", "Go to the previous part", show=False, priority=True),
        key("t", "tag", "tag", "Look at one kind of work"),
        key("d", "dial", "cheap or best", "Spend less, or solve more"),
        key("p", "pin", "always use", "Pin an agent: always use it for this kind of work"),
        key("u", "unpin", "unpin", "Remove a pin"),
    ]

    def __init__(self, client: "Client") -> None:
        super().__init__(client, "Router")
        self.tag: str | None = None
        self._tags: tuple[str, ...] = ()
        self._pins: tuple[Pin, ...] = ()
        self._outlooks: tuple[Outlook, ...] = ()
        self._seen = -1
        self._table = Table(right=(0, 2, 3, 4, 5, 6, 7), spare=[1 + STATS_COLUMNS.index("95% range")])

    def body(self) -> ComposeResult:
        tabs = Tabs(*(Tab(title, id=f"to-{name}") for name, title in _PARTS.items()))
        tabs.can_focus = False
        yield tabs
        with Grid():
            yield pane(
                VerticalScroll(Static(id="advice"), self._table, Static(id="notes"), id="records"),
                "Your agents",
            )
            yield pane(VerticalScroll(ClaimBars(), id="claims"), "Claims that were true")
            yield pane(ExplainView(id="choice"), "Next choice")
            yield pane(SuccessPlot(id="success"), "Pass rate, 95% range, by cost")
            yield pane(SpendPlot(id="spend"), "Spend a day")

    def on_mount(self) -> None:
        self._load()
        self.set_interval(_POLL_S, lambda: self.call(self.client.store.head, self._follow, latest="head"))

    def on_resize(self) -> None:
        self._arrange()

    def on_tabs_tab_activated(self) -> None:
        self._arrange()

    def why_not(self, action: str) -> str | None:
        if action == "tag" and not self._tags:
            return "No tagged work has a record yet."
        if action == "dial" and not self._outlooks:
            return "No route can run yet."
        return "There are no pins. Press p to add one." if action == "unpin" and not self._pins else None

    def _arrange(self) -> None:
        tabs = self.query_one(Tabs)
        everything = all(have >= need for have, need in zip(self.size, _ROOM_FOR_ALL, strict=True))
        tabs.display = not everything
        part, grid = tabs.active.removeprefix("to-") or "records", self.query_one(Grid)
        grid.set_classes("all" if everything else part)
        for child in grid.children:
            child.display = everything or child.id in _PANES[part]
        self.query_one(f"#{_PANES[part][0]}").focus()

    def _follow(self, head: tuple[int, int]) -> None:
        if head[0] != self._seen:
            self._load()

    def _load(self, _: object = None) -> None:
        self.call(self._read, lambda found: self._show(*found), latest="load")

    def _read(self) -> tuple[Stats, Explanation | str, tuple[Pin, ...]]:
        store, tag = self.client.store, self.tag
        self._seen = store.head()[0]
        config = self.client.config
        found: Explanation | str
        try:
            found = explain(store, config, replace(need_in(self.client.folder, config), tags=_one(tag)))
        except UserError as error:
            found = describe(error)
        return stats(store, config, tag), found, config.pins

    def _show(self, found: Stats, explanation: Explanation | str, pins: tuple[Pin, ...]) -> None:
        self._tags = tuple(dict.fromkeys((*found.tags, *(tag for pin in pins for tag in pin.tags))))
        self._pins = pins
        self._outlooks = () if isinstance(explanation, str) else explanation.outlooks
        tried = sum(route.counts.tried for route in found.routes)
        self.set_top(
            line(f"Router · {found.tag or 'all work'}"),
            line(f"learned from {count(tried, 'attempt')}" if tried else "", MUTED),
        )
        self._show_advice(found, explanation)
        self._show_records(found)
        self.query_one(ExplainView).show(explanation)
        for plot in (self.query_one(SuccessPlot), self.query_one(SpendPlot), self.query_one(ClaimBars)):
            plot.show(found)
        covered = any(day.estimated_usd for day in found.days)
        self.query_one(SpendPlot).border_subtitle = "█ billed  ░ subscription" if covered else ""
        self.refresh_keys()

    def _show_advice(self, found: Stats, explanation: Explanation | str) -> None:
        if isinstance(explanation, str):
            first = line(explanation, WARN)
        else:
            first = joined("Use next: ", line(explanation.choice.route.label, "bold"))
        self.query_one("#advice", Static).update(lines([first, *map(line, found.advice)]))

    def _show_records(self, found: Stats) -> None:
        rows = [[(title, f"bold {MUTED}") for title in ("", *STATS_COLUMNS[:-1])]]
        notes: list[Part] = [] if found.routes else [_EMPTY, ""]
        for number, route in enumerate(found.routes, 1):
            *cells, note = route.cells()
            rows.append([(str(number), f"bold {ACCENT}"), *((text, "") for text in cells)])
            notes.append(line(f"! {route.key.route.label}: {note}", WARN) if note else None)
        self._table.show(rows)
        self._table.display = bool(found.routes)
        notes += [line(f"Your {pin_name(pin)}: {wish_words(pin)}") for pin in self._pins]
        notes += [line(found.spend_words, MUTED) or None, *_untried(found)]
        notes += ["", line(_KEY, MUTED)] if found.routes else []
        self.query_one("#notes", Static).update(lines(notes))

    def action_turn(self, by: int) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if by > 0 else tabs.action_previous_tab)()

    def action_tag(self) -> None:
        def chosen(tag: str | None) -> None:
            if tag is not None:
                self.tag = tag or None
                self._load()

        self.app.push_screen(
            Choose("Kind of work", [("All work", ""), *((t, t) for t in self._tags)]), chosen
        )

    def action_dial(self) -> None:
        def chosen(dial: Dial | None) -> None:
            if dial:
                self.call(lambda: save_dial(self.client.home, dial), self._load)

        self.app.push_screen(dial_choice(self._outlooks, self.client.config.routing, saved=True), chosen)

    def action_pin(self) -> None:
        need = Need(tags=_one(self.tag))
        self.app.push_screen(RouteMenu(self.client, need, pinning=True), self._load)

    def action_unpin(self) -> None:
        def chosen(pin: Pin | None) -> None:
            if pin:
                self.call(lambda: remove_pin(self.client.home, pin.tags), self._load)

        options = [(f"The {pin_name(pin)}: {wish_words(pin)}", pin) for pin in self._pins]
        self.app.push_screen(Choose("Remove a pin", options), chosen)


def _untried(found: Stats) -> list[Part]:
    """A line for each model, with its reasoning levels."""
    levels: dict[str, list[str]] = {}
    for route in (each.route for each in found.untried):
        levels.setdefault(route.but(reasoning=None).label, []).extend(filter(None, [route.reasoning]))
    rows = [joined(line(model), line(", ".join(names), MUTED), by=" · ") for model, names in levels.items()]
    return ["", ("Not tried yet", f"bold {MUTED}"), *rows] if rows else []


def _one(tag: str | None) -> tuple[str, ...]:
    return (tag,) if tag else ()
