"""A click acts once, and only on what the user could see."""

from typing import NamedTuple

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.scrollbar import ScrollBar
from textual.widget import Widget
from textual.widgets import Input, TextArea


class _Press(NamedTuple):
    event: events.MouseDown
    widget: Widget | None


def _takes_double_clicks(widget: Widget) -> bool:
    """Text does, to select a word. Another widget says so with `DOUBLE_CLICKS`."""
    edits = isinstance(widget, (Input, TextArea, ScrollBar))
    return edits or widget.allow_select or getattr(widget, "DOUBLE_CLICKS", False)


class Pointer(App[None]):
    _press: _Press | None = None
    _ignoring = False

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._press = None
        if event.is_forwarded or not isinstance(event, events.MouseEvent) or self._heeds(event):
            await super().on_event(event)

    def _heeds(self, event: events.MouseEvent) -> bool:
        if isinstance(event, events.MouseUp):
            ignored, self._ignoring = self._ignoring, False
            return not ignored
        try:
            widget, _ = self.get_widget_at(event.x, event.y)
        except NoWidget:
            widget = None
        # Until the next layout Textual still finds a widget that was removed, and crashes on it.
        heeded = widget is None or widget.is_attached
        if isinstance(event, events.MouseDown):
            heeded = heeded and not self._repeats(event, widget)
            self._ignoring = not heeded
            if heeded:
                self._press = _Press(event, widget)
        return heeded

    def _repeats(self, event: events.MouseDown, widget: Widget | None) -> bool:
        if self._press is None:
            return False
        first, target = self._press
        soon = event.time - first.time <= self.CLICK_CHAIN_TIME_THRESHOLD
        near = event.y == first.y and abs(event.x - first.x) <= 1
        return (
            soon and near and not (widget is not None and widget is target and _takes_double_clicks(widget))
        )
