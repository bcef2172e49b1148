"""The list of a screen's keys. Choosing one presses it."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from .base import Dialog, key
from .dialogs import Menu
from .keys import KeyOffer, offers
from .literal import ACCENT, MUTED, WARN, joined

_LAST = ("back", "help")


class HelpScreen(Dialog[None]):
    DEFAULT_CSS = """
    HelpScreen #dialog { width: 100; padding: 0 1; }
    HelpScreen Menu { max-height: 67vh; }
    HelpScreen #detail { height: 3; padding-top: 1; }
    """
    BINDINGS = [
        key("enter", "press", "do it", "Do what the highlighted key does", priority=True),
        key("escape,q,question_mark,f1", "back", "close", "Close the help"),
    ]

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__("Keys")
        self.offers = sorted(
            offers(screen),
            key=lambda offer: (offer.node is not screen, bool(offer.why_not), offer.binding.action in _LAST),
        )

    def body(self) -> ComposeResult:
        width = max(len(_keys(offer)) for offer in self.offers)
        yield Menu(*(_row(offer, width) for offer in self.offers))
        yield Vertical(Static(), id="detail")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        offer = self.offers[event.option_index]
        detail = (f"Not now: {offer.why_not}", WARN) if offer.why_not else None
        self.query_one("#detail Static", Static).update(joined(detail))

    def action_press(self) -> None:
        self.query_one(Menu).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close()
        self.app.call_later(self.offers[event.option_index].run)


def _keys(offer: KeyOffer) -> str:
    return " ".join(offer.keys[:2])


def _row(offer: KeyOffer, width: int) -> Content:
    if offer.why_not:
        return joined((f"{_keys(offer):>{width}}  {offer.binding.tooltip} (not now)", MUTED))
    return joined((f"{_keys(offer):>{width}}", f"bold {ACCENT}"), "  ", offer.binding.tooltip)
