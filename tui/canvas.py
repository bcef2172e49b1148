"""Widgets drawn with the line API, which repaint only the rows that changed."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from .listing import under_cursor
from .spans import Row, fit, restyled


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._rows: Sequence[Row] = ()
        self._drawn_at = (0, 0)
        self._palette: dict[str, Style] = {}

    def rows(self, width: int, height: int) -> Sequence[Row]:
        """What to show, from the top."""
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = size = self.size
        if size != self._drawn_at or not height:
            self.refresh()
            return
        before, self._rows = self._rows, self.rows(width, height)
        changed = [y for y in range(height) if before[y : y + 1] != self._rows[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = {}

    def render_line(self, y: int) -> Strip:
        width, height = size = self.size
        if size != self._drawn_at:
            self._drawn_at, self._rows = size, self.rows(width, height)
        row = fit(self._rows[y] if y < len(self._rows) else (), width)
        return Strip([Segment(text, self._style(style)) for text, style in row if text], width)

    def _style(self, name: str) -> Style:
        if name not in self._palette:
            self._palette[name] = (self.visual_style + self.app.stylesheet.parse_style(name)).rich_style
        return self._palette[name]

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def marked(self, row: Row, width: int, first: bool = True) -> Row:
        background = "$block-cursor-background" if self.has_focus else "$block-cursor-blurred-background"
        return restyled(fit(under_cursor(row, first), width), f"on {background}")
