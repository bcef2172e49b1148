"""The small dialogs: ask for text, confirm, and choose from a list."""

import re
from collections.abc import Iterable, Sequence
from typing import Self, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.visual import VisualType
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from ..domain.text import dollars
from .base import Dialog, key
from .literal import Part, joined, line
from .text_fields import LineInput, TextBox

T = TypeVar("T")


class Message(VerticalScroll, can_focus=False):
    """A dialog's explanation, which scrolls when it is long."""

    def __init__(self, text: Part) -> None:
        super().__init__(Static(joined(text)), classes="message")


class _Asking(Dialog[T]):
    """Enter sends one line, and ctrl+s sends several."""

    BINDINGS = [key("ctrl+s", "send", "done", "Go on with what you wrote")]

    def __init__(
        self,
        title: str,
        message: Part = None,
        *,
        value: str = "",
        placeholder: str = "",
        multiline: bool = False,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(title)
        self.message, self.allow_empty, self._given = message, allow_empty, value.strip()
        self.field = TextBox(value, placeholder) if multiline else LineInput(value, placeholder=placeholder)

    def body(self) -> ComposeResult:
        if self.message:
            yield Message(self.message)
        yield self.field

    def on_input_submitted(self) -> None:
        self.action_send()

    @property
    def text(self) -> str:
        return (self.field.value if isinstance(self.field, Input) else self.field.text).strip()

    def unsent(self) -> str:
        return "" if self.text == self._given else self.text

    def action_back(self) -> None:
        if isinstance(self.field, Input) or not self.unsent():
            self.close()
        else:
            ask = Confirm(
                "Throw away what you wrote?", "It is not kept.", yes="Throw away", no="Keep", danger=True
            )
            self.push(ask, lambda _: self.close())

    def action_send(self) -> None:
        if self.text or self.allow_empty:
            self.take(self.text)
        else:
            self.notify("Write something first, or press esc.", severity="warning")

    def take(self, text: str) -> None:
        raise NotImplementedError


class Prompt(_Asking[str]):
    """Dismisses with the text, or None."""

    def take(self, text: str) -> None:
        self.close(text)


class NumberPrompt(_Asking[float]):
    """Dismisses with a number above 0, or None. It stays open on anything else."""

    _FORM, _WANTED = r"\$?(\d{1,9}(\.\d*)?|\.\d+)", "a number above 0, such as 5 or 2.5"

    def take(self, text: str) -> None:
        if re.fullmatch(self._FORM, text) and (value := float(text.lstrip("$"))):
            self.close(value)
        else:
            self.notify(f"Give {self._WANTED}.", severity="warning")


class CountPrompt(NumberPrompt):
    _FORM, _WANTED = r"\d{1,9}", "a whole number above 0, such as 3"


class BudgetPrompt(NumberPrompt):
    def __init__(self, spent_usd: float) -> None:
        message = f"The budget of {dollars(spent_usd)} is spent. Give a new total, in US dollars."
        super().__init__("Raise the budget", message, value=f"{2 * spent_usd:g}")


class Confirm(Dialog[bool]):
    """Dismisses with True for yes. With `danger`, Enter alone says no."""

    BINDINGS = [
        key("y", "answer(True)", "yes", "Go ahead"),
        key("n", "answer(False)", "no", "Leave things as they are"),
        key("left,right", "app.focus_next", "switch", "Move to the other button", show=False),
    ]

    def __init__(
        self, title: str, message: Part, *, yes: str = "Yes", no: str = "No", danger: bool = False
    ) -> None:
        super().__init__(title)
        self.message, self.yes, self.no, self.danger = message, yes, no, danger

    def body(self) -> ComposeResult:
        yield Message(self.message)
        with Horizontal(classes="buttons"):
            yield Button(line(self.yes), "error" if self.danger else "primary", id="yes", compact=True)
            yield Button(line(self.no), id="no", compact=True)

    def on_mount(self) -> None:
        self.query_one("#no" if self.danger else "#yes").focus()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.close(event.button.id == "yes")

    def action_answer(self, yes: bool) -> None:
        self.close(yes)


class Menu(OptionList):
    """An option list that also moves with j and k."""

    _filled_at = 0.0
    BINDINGS = [
        key("down,j", "cursor_down", "down", "Move down", show=False),
        key("up,k", "cursor_up", "up", "Move up", show=False),
    ]

    def on_click(self, event: events.Click) -> None:
        """The list may have been filled again since the click was aimed, as by a letter typed just before."""
        row = event.style.meta.get("option")
        if row is not None and (row >= self.option_count or event.time < self._filled_at):
            event.prevent_default()

    def set_options(self, options: Iterable["Option | VisualType | None"]) -> Self:
        self._filled_at = events.Event().time
        return super().set_options(options)


class Choose(Dialog[T]):
    """Dismisses with the value of the chosen option, or None."""

    BINDINGS = [key("enter", "choose", "choose", "Take the highlighted option", priority=True)]

    def __init__(self, title: str, options: Sequence[tuple[str | Content, T]], message: Part = None) -> None:
        super().__init__(title)
        self.options, self.message = options, message

    def body(self) -> ComposeResult:
        if self.message:
            yield Message(self.message)
        yield Menu(*(joined(label) for label, _ in self.options))

    def action_choose(self) -> None:
        self.query_one(Menu).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close(self.options[event.option_index][1])
