"""Rows of text as aligned lines."""

from collections.abc import Container, Sequence

from textual.content import Content

from ..literal import line

Cell = tuple[str, str]
"""Text and its style."""


def aligned(rows: Sequence[Sequence[Cell]], right: Container[int] = (), widest: int = 40) -> list[Content]:
    """The last column takes what room is left; the others are cut to `widest`."""
    cells = [[line(text, style) for text, style in row] for row in rows]
    widths = [min(widest, max(cell.cell_length for cell in column)) for column in zip(*cells, strict=True)]
    return [
        Content("  ").join([*(_fit(row[at], widths[at], at in right) for at in range(len(row) - 1)), row[-1]])
        for row in cells
    ]


def _fit(cell: Content, width: int, right: bool) -> Content:
    if cell.cell_length > width:
        # Routes differ most at their ends, so the middle goes.
        head = width // 3
        cell = (cell[:head] + "…" + cell[head + 1 - width :]).truncate(width)
    gap = width - cell.cell_length
    return cell.pad_left(gap) if right else cell.pad_right(gap)
