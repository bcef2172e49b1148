"""Ticking some of several things: lanes to accept, files to allow, failures to call known."""

from collections.abc import Collection, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button

from .base import Dialog, key
from .dialogs import Message
from .ticks import Tick

MOST_CHOICES = 256


class ChooseSome(Dialog[tuple[str, ...]]):
    AUTO_FOCUS = "Tick"
    DEFAULT_CSS = """
    ChooseSome #choices { height: auto; max-height: 36vh; margin-bottom: 1; scrollbar-background: $surface; }
    """
    BINDINGS = [
        key("enter", "done", "done", "Go ahead with what is ticked", priority=True),
        key("space", "tick", "tick", "Tick this, or clear it", priority=True),
        key("a", "all", "all or none", "Tick all, or none"),
        key("down,j", "app.focus_next", "down", "Move down", show=False, priority=True),
        key("up,k", "app.focus_previous", "up", "Move up", show=False, priority=True),
    ]

    def __init__(
        self, title: str, message: str, options: Sequence[tuple[Content, str]], ticked: Collection[str]
    ) -> None:
        super().__init__(title)
        self.message = message
        if len(options) > MOST_CHOICES:
            self.message += f" These are the first {MOST_CHOICES} of {len(options):,}."
        self.ticks = {value: Tick(label, value in ticked) for label, value in options[:MOST_CHOICES]}

    def body(self) -> ComposeResult:
        yield Message(self.message)
        yield VerticalScroll(*self.ticks.values(), id="choices", can_focus=False)
        done = Button("Done", "primary", compact=True)
        done.can_focus = False
        yield Horizontal(done, classes="buttons")

    def on_button_pressed(self) -> None:
        self.action_done()

    def action_tick(self) -> None:
        if isinstance(self.focused, Tick):
            self.focused.toggle()

    def action_all(self) -> None:
        value = not all(tick.value for tick in self.ticks.values())
        for tick in self.ticks.values():
            tick.value = value

    def action_done(self) -> None:
        if ticked := tuple(value for value, tick in self.ticks.items() if tick.value):
            self.close(ticked)
        else:
            self.notify("Tick something with space first, or press esc.", severity="warning")
