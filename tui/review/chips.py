"""A line of labels of which one is current: the lanes, or the panes as tabs."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ..literal import MUTED, joined


class Chips(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Chips { height: 1; padding: 0 1; text-wrap: nowrap; }"

    class Clicked(Message):
        def __init__(self, chips: "Chips", number: int) -> None:
            super().__init__()
            self.chips, self.number = chips, number

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._labels: Sequence[Content] = ()
        self._current = 0
        self._aside = Content()
        self._ends: list[tuple[int, int]] = []

    def show(self, labels: Sequence[Content], current: int, aside: Content | None = None) -> None:
        self._labels, self._current, self._aside = labels, current, aside or Content()
        self.refresh()

    def render(self) -> Content:
        widths = [label.cell_length + 2 for label in self._labels]
        first = 0
        while first < self._current and sum(widths[first : self._current + 2]) > self.size.width - 2:
            first += 1
        row, self._ends = joined(("‹" if first else "", MUTED)), []
        for number, label in enumerate(self._labels[first : first + self.size.width], first):
            chip = joined(" ", label, " ")
            row += chip.stylize("bold reverse $text-primary") if number == self._current else chip
            self._ends.append((row.cell_length, number))
        gap = self.size.width - row.cell_length - self._aside.cell_length
        return row + " " * gap + self._aside if gap > 1 else row.truncate(self.size.width, ellipsis=True)

    def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        if (number := next((number for end, number in self._ends if x < end), None)) is not None:
            self.post_message(self.Clicked(self, number))
