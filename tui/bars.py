"""The line at the top of every screen, and the line of keys at the bottom."""

from textual import events
from textual.content import Content
from textual.widget import Widget

from .keys import KeyOffer, offers
from .literal import ACCENT, joined, line

_GAP = 2


class TopBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, heading: Content) -> None:
        super().__init__()
        self.heading, self.status = heading, Content()

    def show(self, heading: Content, status: Content) -> None:
        if not (heading.is_same(self.heading) and status.is_same(self.status)):
            self.heading, self.status = heading, status
            self.refresh()

    def render(self) -> Content:
        banner = getattr(self.app, "banner", "")
        label = joined(" ", line(banner), " ").stylize("bold reverse $text-warning") if banner else None
        left = joined(("twokey", f"bold {ACCENT}"), label, self.heading, by="  ")
        room = self.size.width - self.status.cell_length - _GAP
        needed = len("twokey") + (label.cell_length + _GAP if label else 0)
        if not self.status or room < needed:
            return left.truncate(self.size.width, ellipsis=True)
        return left.truncate(room, ellipsis=True, pad=True) + " " * _GAP + self.status


class KeyBar(Widget):
    """The keys that work now, as many as fit, ending in the way back and help. A click presses one."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._offers: list[KeyOffer] = []
        self._ends: list[tuple[int, KeyOffer]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.follow())
        self.follow()

    def follow(self) -> None:
        # Under a dialog, no key of this screen works.
        working = offers(self.screen) if self.screen.is_active else []
        shown = [offer for offer in working if offer.in_footer]
        if shown != self._offers:
            self._offers = shown
            self.refresh()

    def render(self) -> Content:
        last = [
            offer for action in ("back", "help") for offer in self._offers if offer.binding.action == action
        ]
        room = self.size.width + _GAP - sum(_entry(offer).cell_length for offer in last)
        fitting = []
        for offer in self._offers:
            if offer not in last and (width := _entry(offer).cell_length) <= room:
                fitting.append(offer)
                room -= width
        bar, self._ends = Content(), []
        for offer in fitting + last:
            bar += _entry(offer)
            self._ends.append((bar.cell_length, offer))
        return bar.rstrip()

    async def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        if offer := next((offer for end, offer in self._ends if x < end - 1), None):
            self.app.call_later(self._press, offer)

    async def _press(self, offer: KeyOffer) -> None:
        if self.is_attached and self.screen is self.app.screen:
            await offer.run()


def _entry(offer: KeyOffer) -> Content:
    return joined((offer.keys[0], f"bold {ACCENT}"), " ", offer.binding.description, " " * _GAP)
