"""A check box that reads without colour."""

from textual.content import Content
from textual.widgets import Checkbox

from .literal import ACCENT, MUTED, Part, joined


class Tick(Checkbox):
    DEFAULT_CSS = """
    Tick { margin-right: 3; background: transparent; text-wrap: nowrap; text-overflow: ellipsis; }
    Tick:focus { background: $primary 22%; background-tint: transparent; }
    Tick:nocolor:focus { text-style: reverse; }
    """

    def __init__(self, label: Part, value: bool = False, *, hotkey: str = "") -> None:
        self._text = joined(label, (hotkey, f"bold {ACCENT}"), by=" ")
        super().__init__(self._text, value, compact=True)

    def render(self) -> Content:
        return joined(("[x] ", "bold") if self.value else ("[ ] ", MUTED), self._text)

    def get_content_width(self, container: object, viewport: object) -> int:
        return self.render().cell_length
