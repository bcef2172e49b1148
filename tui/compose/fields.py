"""The form's fields: each shows one value of a plan as text, and reads it back."""

import re
from collections.abc import Sequence
from typing import Any

from textual import events
from textual.containers import HorizontalGroup
from textual.suggester import Suggester
from textual.widgets import Input, Label, TextArea

from ...coordinator.api.plans import complete_path
from ...domain.text import visible
from ..literal import line
from ..text_fields import LineInput, TextBox

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


class Field(HorizontalGroup):
    """A value that the user has not touched is given back as it came, whatever it holds."""

    DEFAULT_CSS = """
    Field > Label { width: 12; color: $text-muted; }
    Field:focus-within > Label { color: $text-primary; text-style: bold; }
    Field > Input, Field > TextArea { width: 1fr; }
    Field > TextArea { height: auto; max-height: 40vh; }
    """

    def __init__(self, key: str, label: str, hint: str, placeholder: str = "") -> None:
        self.key, self.hint, self.editor = key, hint, self._editor(placeholder)
        self._loaded: Any = None
        super().__init__(Label(label), self.editor)

    def _editor(self, placeholder: str) -> Input | TextArea:
        return LineInput(placeholder=placeholder, compact=True, select_on_focus=False)

    @property
    def text(self) -> str:
        return self.editor.value if isinstance(self.editor, Input) else self.editor.text

    @text.setter
    def text(self, text: str) -> None:
        if isinstance(self.editor, Input):
            self.editor.value = text
            self.editor.cursor_position = len(text)
        else:
            self.editor.text = text
            self.editor.move_cursor(self.editor.document.end)

    def suggest(self, placeholder: str) -> None:
        self.editor.placeholder = line(placeholder) if isinstance(self.editor, TextArea) else placeholder

    def load(self, value: Any) -> None:
        self._loaded, self.text = value, self._text_of(value)

    def read(self) -> Any:
        """None for an empty field."""
        return self._loaded if self.text == self._text_of(self._loaded) else self.parse(self.text) or None

    def _text_of(self, value: Any) -> str:
        return "" if value is None else visible(self.format(value))

    def format(self, value: Any) -> str:
        return " ".join(str(value).split())

    def parse(self, text: str) -> Any:
        return text.strip()

    def on_click(self, event: events.Click) -> None:
        self.editor.focus()


class Words(Field):
    """A list on one line, with commas."""

    def _editor(self, placeholder: str) -> Input | TextArea:
        editor = LineInput(placeholder=placeholder, compact=True, select_on_focus=False)
        editor.separator = ", "
        return editor

    def format(self, value: Sequence[str]) -> str:
        return ", ".join(value)

    def parse(self, text: str) -> list[str]:
        return [word.strip() for word in _COMMA_OUTSIDE_BRACES.split(text) if word.strip()]


class FieldBox(TextBox):
    """Up from its first row and down from its last go on to the next field."""

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.screen.focus_previous()
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.screen.focus_next()
        else:
            super().action_cursor_down(select)


class Prose(Field):
    def _editor(self, placeholder: str) -> Input | TextArea:
        return FieldBox(placeholder=placeholder, compact=True)

    def format(self, value: Any) -> str:
        return str(value)


class Items(Prose):
    """One item a line. An indented line continues the one above."""

    def format(self, value: Sequence[Any]) -> str:
        return "\n".join(str(item).replace("\n", "\n  ") for item in value)

    def parse(self, text: str) -> list[Any]:
        items = re.split(r"\n(?!  )", text)
        return [item.replace("\n  ", "\n").strip() for item in items if item.strip()]


class Checks(Items):
    """A check keeps its settings, such as a timeout, for as long as its command stays."""

    def format(self, value: Sequence[Any]) -> str:
        return super().format([check if isinstance(check, str) else check["run"] for check in value])

    def parse(self, text: str) -> list[Any]:
        known = {check["run"]: check for check in self._loaded or () if isinstance(check, dict)}
        return [known.get(command, command) for command in super().parse(text)]


class Paths(Suggester):
    """Completes the last path of a list."""

    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.files: Sequence[str] = ()

    def matches(self, text: str) -> tuple[str, list[str]]:
        """What comes before the last path, and what that path could be."""
        typed = _COMMA_OUTSIDE_BRACES.split(text)[-1].lstrip()
        return text.removesuffix(typed), [visible(path) for path in complete_path(self.files, typed)]

    async def get_suggestion(self, value: str) -> str | None:
        before, paths = self.matches(value)
        return next((before + path for path in paths if (before + path).startswith(value)), None)
