"""Rows of styled text as plain tuples, which are quick to build and compare. See `canvas.py`.

Text from outside must pass through `one_line`, `plain` or `wrapped` before it goes into a span.
"""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from ..domain.text import visible

Span = tuple[str, str]
Row = tuple[Span, ...]

_LONGEST_WRAPPED = 4000


def width_of(row: Row) -> int:
    return sum(cell_len(text) for text, _ in row)


def cut(row: Row, width: int) -> Row:
    """At most `width` cells, ending in an ellipsis if anything is left out."""
    if width_of(row) <= width:
        return row
    kept: list[Span] = []
    for text, style in row:
        if width <= 0:
            break
        size = cell_len(text)
        kept.append((text if size < width else set_cell_size(text, width - 1) + "…", style))
        width -= size
    return tuple(kept)


def fit(row: Row, width: int) -> Row:
    """Exactly `width` cells."""
    room = width - width_of(row)
    return (*row, (" " * room, "")) if room >= 0 else cut(row, width)


def spread(left: Row, right: Row, width: int, fill: Span = (" ", "")) -> Row:
    """Exactly `width` cells, with `right` at the end. `left` gives way first."""
    right = cut(right, width)
    left = cut(left, max(0, width - width_of(right) - bool(right)))
    return (*left, (fill[0] * (width - width_of(left) - width_of(right)), fill[1]), *right)


def restyled(row: Row, style: str) -> Row:
    return tuple((text, f"{own} {style}".strip()) for text, own in row)


def plain(text: str, most: int) -> str:
    """The start of a line, with its indentation, safe to show."""
    return visible(text[:most]).expandtabs(4).replace("\n", " ")


def path_end(path: str, width: int) -> str:
    """A path that is too long loses its first folders, and so keeps its name."""
    while cell_len(path) > width and "/" in (rest := path.removeprefix("…/").rstrip("/")):
        path = f"…/{rest.partition('/')[2]}"
    return path if cell_len(path) <= width else path.removeprefix("…/")


def wrapped(text: str, width: int) -> list[str]:
    """Literal text as rows of at most `width` cells."""
    if len(text) > _LONGEST_WRAPPED:
        text = f"{text[:_LONGEST_WRAPPED]} … {len(text) - _LONGEST_WRAPPED:,} characters left out"
    rows: list[str] = []
    width = max(width, 2)
    for line in visible(text).expandtabs(4).split("\n"):
        if (size := cell_len(line)) <= width:
            rows.append(line)
        else:
            rows += textwrap.wrap(line, width) if size == len(line) else chop_cells(line, width)
    return rows or [""]


def paragraph(text: str, style: str, width: int, most: int) -> list[Row]:
    """At most `most` wrapped rows."""
    rows = wrapped(text[: width * (most + 2)], width)
    if len(rows) > most:
        rows[most - 1 :] = [" ".join(rows[most - 1 : most + 1]) + " …"]
    return [cut(((row, style),), width) for row in rows]


def centred(rows: Sequence[Row], width: int, height: int) -> list[Row]:
    """A block of rows in the middle of a space."""
    indent = " " * ((width - max(map(width_of, rows), default=0)) // 2)
    return [()] * ((height - len(rows)) // 2) + [((indent, ""), *row) for row in rows]
