"""The route menu: provider, then model, then reasoning, then fast. Each is "auto" until it is set."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList, Static, Tab, Tabs

from ...coordinator.api.routing import (
    MenuItem,
    Need,
    Routing,
    explain,
    items,
    outcome,
    outlooks,
    pin_name,
    save_dial,
    save_pin,
    value_words,
    wish_words,
    with_field,
)
from ...domain.dial import Dial
from ...domain.route import ROUTE_FIELDS, Wish
from ...domain.settings import Pin
from ..base import Dialog, key
from ..dialogs import Choose, Menu
from ..literal import ACCENT, GOOD, MUTED, WARN, joined, line, lines
from ..text_fields import LineInput
from .columns import aligned
from .dial import dial_choice
from .explain import ExplainDialog

if TYPE_CHECKING:
    from ...coordinator.api import Client


class _Search(LineInput):
    # Not a priority key of the dialog, which would overtake letters that were typed just before it.
    BINDINGS = [key("enter", "screen.pick", "pick", "Take the highlighted value and go on")]


class RouteMenu(Dialog[Wish]):
    """Dismisses with the fields that the user fixed, or None."""

    DEFAULT_CSS = """
    RouteMenu > #dialog { width: 96; padding: 0 1; }
    RouteMenu Menu { height: 9; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    RouteMenu Menu > .option-list--option-highlighted { background: $block-cursor-background; }
    RouteMenu #note { height: 2; padding: 0 1; }
    RouteMenu #outcome { height: 3; padding: 0 1; }
    """
    BINDINGS = [
        key("tab", "step(1)", "next", "Go to the next field"),
        key("shift+tab", "step(-1)", "previous", "Go to the previous field", show=False),
        key("ctrl+s", "done", "done", "Use the route as it stands"),
        key("ctrl+r", "dial", "dial", "Spend less, or solve more"),
        key("ctrl+t", "pin", "pin", "Use it, and save it as a pin for such work"),
        key("ctrl+y", "why", "why", "Explain the route that would run"),
        key("down", "move(1)", "down", "Move down", show=False),
        key("up", "move(-1)", "up", "Move up", show=False),
    ]

    def __init__(
        self,
        client: "Client",
        need: Need,
        *,
        pinning: bool = False,
        on_dial: Callable[[Dial], None] | None = None,
    ) -> None:
        """With `pinning`, finishing saves a pin. Without `on_dial`, the dial is saved in the config."""
        what = " + ".join(need.tags)
        title = f"Route for {what}" if what else "Route"
        super().__init__("New pin" if pinning else title)
        self.client, self.need, self.pinning = client, need, pinning
        self.wish, self.field = need.wish.wish, ROUTE_FIELDS[0]
        self._on_dial = on_dial
        self._routing: Routing | None = None
        self._items: list[MenuItem] = []
        self._shown: list[MenuItem] = []

    def body(self) -> ComposeResult:
        tabs, menu = Tabs(*(Tab(self._label(name), id=name) for name in ROUTE_FIELDS)), Menu()
        tabs.can_focus = menu.can_focus = False
        yield tabs
        yield _Search(placeholder="Type to search")
        yield menu
        yield Static(id="note")
        yield Static(id="outcome")

    def on_mount(self) -> None:
        self._load()

    def _load(self, _: object = None) -> None:
        self.call(lambda: Routing(self.client.store, self.client.config, self.need), self._loaded)

    def why_not(self, action: str) -> str | None:
        item = self._highlighted()
        if action == "dial" and self.need.dial and not self._on_dial:
            return f"This delegation was approved with the dial on {self.need.dial}."
        if action == "pin" and not self._with(item).fixed:
            return "Everything is on auto, so there is nothing to pin. Pick a value first."
        return None

    def _loaded(self, routing: Routing) -> None:
        self._routing = routing
        self._show()

    def _label(self, name: str) -> Content:
        value = getattr(self.wish, name)
        return joined(f"{name} ", line(value_words(value), MUTED if value is None else ACCENT, 18))

    def _show(self) -> None:
        if not self._routing:
            return
        for name in ROUTE_FIELDS:
            self.query_one(f"#{name}", Tab).label = self._label(name)
        self._items = items(self._routing, self.wish, self.field)
        self._filter()

    def _filter(self) -> None:
        words, current = self.query_one(Input).value.lower().split(), getattr(self.wish, self.field)
        self._shown = [
            each for each in self._items if all(w in value_words(each.value).lower() for w in words)
        ]
        rows = [
            [
                ("●" if item.value == current else "", ACCENT),
                (value_words(item.value), "bold"),
                (item.note, MUTED) if item.value is None else (item.record, ""),
                (item.cost, ""),
                (
                    "" if item.value is None else item.note,
                    GOOD if item.ready else WARN,
                ),
            ]
            for item in self._shown
        ]
        menu = self.query_one(Menu)
        menu.set_options(aligned(rows, menu.size.width - 1, right=(3,)))
        values = [item.value for item in self._shown]
        if current in values and not words:
            menu.highlighted = values.index(current)
        else:
            menu.highlighted = 0 if values else None
        self._preview()

    def _highlighted(self) -> MenuItem | None:
        at = self.query_one(Menu).highlighted if self._shown else None
        return self._shown[at] if at is not None and at < len(self._shown) else None

    def _with(self, item: MenuItem | None) -> Wish:
        return (
            with_field(self._routing, self.wish, self.field, item.value)
            if self._routing and item
            else self.wish
        )

    def _preview(self) -> None:
        if not self._routing:
            return
        item = self._highlighted()
        route, reason = outcome(self._routing, self._with(item))
        heading = joined(("Would run  ", MUTED), line(route, "bold")) if route else None
        self.query_one("#outcome", Static).update(lines([heading, line(reason, MUTED if route else WARN)]))
        note = f"No {self.field} matches."
        if item:
            note = "" if item.ready else item.note
        self.query_one("#note", Static).update(line(note, WARN))
        self.refresh_keys()

    def on_resize(self) -> None:
        self.call_after_refresh(self._filter)

    def on_input_changed(self) -> None:
        self._filter()

    def on_option_list_option_highlighted(self) -> None:
        self._preview()

    def on_option_list_option_selected(self, _: OptionList.OptionSelected) -> None:
        self.action_pick()

    def on_tabs_tab_activated(self) -> None:
        self._go(self.query_one(Tabs).active)

    def _go(self, field: str) -> None:
        if field != self.field:
            self.field = self.query_one(Tabs).active = field
            with self.prevent(Input.Changed):
                self.query_one(Input).clear()
            self._show()

    def _take_highlighted(self) -> bool:
        item = self._highlighted()
        self.wish = self._with(item)
        return item is not None

    def action_move(self, by: int) -> None:
        menu = self.query_one(Menu)
        (menu.action_cursor_down if by > 0 else menu.action_cursor_up)()

    def action_step(self, by: int) -> None:
        self._go(ROUTE_FIELDS[(ROUTE_FIELDS.index(self.field) + by) % len(ROUTE_FIELDS)])

    def action_pick(self) -> None:
        if not self._routing or not self._take_highlighted():
            return None
        for field in ROUTE_FIELDS[ROUTE_FIELDS.index(self.field) + 1 :]:
            # A field with one value, or none, leaves nothing to decide.
            if len(items(self._routing, self.wish, field)) > 2:
                return self._go(field)
        return self.action_done()

    def action_done(self) -> None:
        self._take_highlighted()
        if self.pinning and self.wish.fixed:
            self.action_pin()
        else:
            self.close(self.wish)

    def action_dial(self) -> None:
        if not (routing := self._routing):
            return
        current, saved = self.need.dial or routing.config.routing, self._on_dial is None
        self.call(
            lambda: outlooks(routing, replace(routing.need, wish=self.wish)),
            lambda points: self.app.push_screen(dial_choice(points, current, saved=saved), self._turn_dial),
        )

    def _turn_dial(self, dial: Dial | None) -> None:
        if dial is None:
            return
        if self._on_dial:
            self.need = replace(self.need, dial=dial)
            self._on_dial(dial)
            self._load()
        else:
            self.call(lambda: save_dial(self.client.home, dial), self._load)

    def action_why(self) -> None:
        self._take_highlighted()
        self._show()
        need, client = replace(self.need, wish=self.wish), self.client
        self.call(
            lambda: explain(client.store, client.config, need),
            lambda found: self.app.push_screen(ExplainDialog(found)),
        )

    def action_pin(self) -> None:
        self._take_highlighted()
        self._show()
        tags = self.need.tags
        reaches = dict.fromkeys([tags, *((tag,) for tag in tags), ()])
        options = [(f"Work tagged {' + '.join(each)}" if each else "All work", each) for each in reaches]
        self.app.push_screen(Choose("Pin it for", options, wish_words(self.wish)), self._save)

    def _save(self, tags: tuple[str, ...] | None) -> None:
        if tags is None:
            return
        pin = Pin.model_validate({**self.wish.fixed, "tags": tags})

        def saved(_: None) -> None:
            self.notify(f"Saved the {pin_name(pin)}: {wish_words(pin)}.")
            self.close(self.wish)

        self.call(lambda: save_pin(self.client.home, pin), saved)
