"""A screen for one long text: a check's output, a brief, or a file."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from ...domain.text import clip
from ..base import Page, key, pane
from ..literal import ACCENT, MUTED
from .sheet import Sheet, SheetEntry

if TYPE_CHECKING:
    from ...coordinator.api import Client

_MOST_LINES, _LONGEST_LINE = 5000, 20_000


class Reader(Page[None]):
    DEFAULT_CSS = "Reader Sheet { height: 1fr; }"
    BINDINGS = [
        key("y", "copy", "copy", "Copy the whole text"),
        key("q", "back", "back", "Go back", show=False),
    ]

    def __init__(self, client: "Client", title: str, text: str, *, line: int | None = None) -> None:
        """With a `line`, the text is a file: its lines are numbered, and that one is in view."""
        super().__init__(client)
        self.text, self.line = text, line
        self.sheet = pane(Sheet(), title)

    def body(self) -> ComposeResult:
        yield self.sheet

    def on_mount(self) -> None:
        lines = self.text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        middle = self.line or len(lines)
        start = max(0, min(middle - _MOST_LINES // 2, len(lines) - _MOST_LINES))
        kept = lines[start : start + _MOST_LINES]
        digits = len(str(len(lines)))
        entries = [self._entry(number, text, digits) for number, text in enumerate(kept, start + 1)]
        if len(kept) < len(lines):
            shown = f"lines {start + 1:,} to {start + len(kept):,} of {len(lines):,}; y copies all"
            self.sheet.border_subtitle = shown
        self.sheet.show(entries)
        if self.line:
            self.call_after_refresh(self.sheet.reveal, self.line - start - 1)

    def _entry(self, number: int, text: str, digits: int) -> SheetEntry:
        text = clip(text, _LONGEST_LINE)
        if self.line is None:
            return SheetEntry(text)
        here = number == self.line
        sign = (f"{'▸' if here else ' '}{number:>{digits}}", ACCENT if here else MUTED)
        return SheetEntry((text, "bold" if here else ""), sign)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.text)
        self.notify("Copied.")
