"""Paragraphs and titled lists of literal text, for a scrolling pane."""

from collections.abc import Iterator, Sequence

from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Label, Static

from ..domain.text import clip
from .literal import ACCENT, MUTED, Part, joined, line, lines

_MOST_ITEMS, _LONGEST_ITEM = 50, 10_000


class Paragraph(Static):
    DEFAULT_CSS = "Paragraph { width: 1fr; } Paragraph.heading { margin-top: 1; }"

    def __init__(self, text: Part, classes: str = "") -> None:
        super().__init__(joined(text), classes=classes)


def section(title: str, items: Sequence[str], *, numbered: bool = False) -> Iterator[Widget]:
    """Nothing at all when there are no items."""
    if items:
        yield Paragraph(line(title), "heading label")
    for number, item in enumerate(items[:_MOST_ITEMS], 1):
        mark = Label(joined((f"{number}. " if numbered else "• ", ACCENT)))
        yield HorizontalGroup(mark, Paragraph(clip(item, _LONGEST_ITEM)))
    if len(items) > _MOST_ITEMS:
        yield Paragraph(f"and {len(items) - _MOST_ITEMS:,} more", "muted")


def label(name: str) -> Content:
    return joined((f"{name:<13}", MUTED))


def labelled(name: str, items: Sequence[Part]) -> Iterator[Widget]:
    """Every item, one under the other, beside a label. Nothing at all when there are none."""
    if items:
        yield HorizontalGroup(Label(label(name)), Paragraph(lines(items)))
