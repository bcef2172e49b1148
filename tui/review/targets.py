"""Where an entry of a pane leads."""

from typing import NamedTuple


class Passage(NamedTuple):
    """A text to open on a screen of its own."""

    title: str
    text: str


class InDiff(NamedTuple):
    path: str
    line: int | None = None
