"""Rows of text as aligned lines."""

from collections.abc import Container, Sequence

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from ..literal import line, lines

Cell = tuple[str, str]
"""Text and its style."""

_GAP, _NARROWEST = "  ", 12


def aligned(
    rows: Sequence[Sequence[Cell]], width: int, right: Container[int] = (), spare: Sequence[int] = ()
) -> list[Content]:
    """To fit `width`, the `spare` columns go one by one, and then the widest is cut."""
    cells = [[line(text, style) for text, style in row] for row in rows]
    widths = dict(enumerate(max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)))

    def excess() -> int:
        return sum(widths.values()) + len(_GAP) * (len(widths) - 1) - width

    for at in spare:
        if excess() > 0:
            del widths[at]
    if excess() > 0:
        widest = max(widths, key=widths.__getitem__)
        widths[widest] = max(min(_NARROWEST, widths[widest]), widths[widest] - excess())
    return [
        Content(_GAP).join(_fit(row[at], room, at in right) for at, room in widths.items()) for row in cells
    ]


def _fit(cell: Content, width: int, right: bool) -> Content:
    if cell.cell_length > width and " · " not in cell.plain:
        cell = cell.truncate(width, ellipsis=True)
    elif cell.cell_length > width:
        # Routes differ most at their ends, so the middle goes.
        head = width // 3
        cell = (cell[:head] + "…" + cell[head + 1 - width :]).truncate(width)
    gap = width - cell.cell_length
    return cell.pad_left(gap) if right else cell.pad_right(gap)


class Table(Widget):
    """Rows that are aligned to whatever width there is."""

    DEFAULT_CSS = "Table { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(
        self, rows: Sequence[Sequence[Cell]] = (), right: Container[int] = (), spare: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self._rows, self._right, self._spare = rows, right, spare

    def show(self, rows: Sequence[Sequence[Cell]]) -> None:
        self._rows = rows
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows)

    def render(self) -> Content:
        return lines(aligned(self._rows, self.size.width, self._right, self._spare))
