"""The two text fields. Every screen uses these, because they take a paste whole."""

from textual import events, on
from textual.geometry import Offset
from textual.widgets import Input, TextArea

from ..domain.text import visible
from .keys import key
from .literal import line


def pasted_text(text: str) -> str:
    """Terminals send a line break as a carriage return, and a copied log holds escape codes."""
    return visible(text.replace("\r\n", "\n").replace("\r", "\n"))


class LineInput(Input):
    """One line. Textual's own keeps only the first line of a paste; this one joins them all."""

    separator = " "

    def on_paste(self, event: events.Paste) -> None:
        event.text = self._on_one_line(event.text)

    @on(Input.Changed)
    @on(events.Resize)
    def _keep_in_view(self) -> None:
        """Textual scrolls to the cursor before the field knows its own width, or that of a paste."""
        self.call_after_refresh(self.mutate_reactive, Input.selection)

    def action_paste(self) -> None:
        self.replace(self._on_one_line(self.app.clipboard), *self.selection)

    def _on_one_line(self, text: str) -> str:
        rows = pasted_text(text).replace("\t", " ").splitlines()
        if len(rows) == 1:
            return rows[0]
        return self.separator.join(row.strip() for row in rows if row.strip())


class TextBox(TextArea):
    """Any number of lines, wrapped."""

    BINDINGS = [
        key("ctrl+home", "to_start", "start", "Go to the start of the text", show=False),
        key("ctrl+end", "to_end", "end", "Go to the end of the text", show=False),
    ]

    def __init__(self, text: str = "", placeholder: str = "", *, compact: bool = False) -> None:
        super().__init__(text, placeholder=line(placeholder), compact=compact, highlight_cursor_line=False)

    def on_paste(self, event: events.Paste) -> None:
        event.text = pasted_text(event.text)
        event.stop()

    def action_to_start(self) -> None:
        self.move_cursor((0, 0))

    def action_to_end(self) -> None:
        self.move_cursor(self.document.end)

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        """In the middle of an undo, Textual asks for this while the cursor is still in text that has gone."""
        if self.cursor_location != self.clamp_visitable(self.cursor_location):
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    def _rewrap_and_refresh_virtual_size(self) -> None:
        """Textual keeps the rows that it has drawn, so a word could show twice."""
        super()._rewrap_and_refresh_virtual_size()
        self.refresh()

    def on_resize(self) -> None:
        self.call_after_refresh(self._keep_in_view)

    def on_text_area_changed(self) -> None:
        """A box that grows with its text has its new height only later, and is not always told of it."""
        self.call_after_refresh(self._keep_in_view)

    def _keep_in_view(self) -> None:
        if self.has_focus:
            self.scroll_cursor_visible()
            self.scroll_visible(animate=False)
