"""An option list whose rows are laid out to its width, and which can be filled again under the cursor."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.css.styles import RulesMap
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual
from textual.widgets import OptionList

from .keys import key
from .literal import ACCENT, MUTED
from .spans import Row, centred, fit, wrapped

T = TypeVar("T")


def under_cursor(row: Row, first: bool = True) -> Row:
    """With a mark that shows without colour. It starts one cell in, as all rows of a list do."""
    return (("▸" if first else " ", ACCENT), *((text, style.replace(MUTED, "")) for text, style in row))


class _Item(Visual):
    """Whatever is at one place of the list. It is drawn only when it is in sight."""

    def __init__(self, listing: "Listing[Any]", index: int) -> None:
        self.listing, self.index = listing, index

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        listing = self.listing
        rows = listing.draw(listing.items[self.index], width - 2)
        if self.index == listing.cursor:
            return [listing.strip(under_cursor(row, not y), width, style) for y, row in enumerate(rows)]
        return [listing.strip(((" ", ""), *row), width, style) for row in rows]

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return self.listing.item_height


class Listing(OptionList, Generic[T], inherit_bindings=False):
    """`draw` gives an item's `item_height` rows. Enter is left to the screen."""

    DOUBLE_CLICKS = True
    DEFAULT_CSS = """
    Listing { height: 1fr; padding: 0; }
    Listing > .option-list--option-highlighted, Listing:focus > .option-list--option-highlighted {
        color: $foreground; text-style: none;
    }
    """
    BINDINGS = [
        key("down,j", "move(1)", "down", "Move down", show=False),
        key("up,k", "move(-1)", "up", "Move up", show=False),
        key("pagedown", "page_down", "page down", "Move a page down", show=False),
        key("pageup", "page_up", "page up", "Move a page up", show=False),
        key("home,g", "first", "top", "Go to the top", show=False),
        key("end,G", "last", "bottom", "Go to the bottom", show=False),
    ]

    class Moved(Message):
        """The user moved the cursor."""

        def __init__(self, to: int) -> None:
            super().__init__()
            self.to = to

    class Chosen(Message):
        """The user double-clicked the item under the cursor."""

    def __init__(
        self, draw: Callable[[T, int], Sequence[Row]], item_height: int = 1, empty: str = ""
    ) -> None:
        super().__init__()
        self.draw, self.item_height, self.empty = draw, item_height, empty
        self.items: Sequence[T] = ()

    @property
    def cursor(self) -> int:
        return self.highlighted or 0

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        cursor, self.items = self.cursor if cursor is None else cursor, items
        with self.prevent(OptionList.OptionHighlighted):
            if len(items) < self.option_count:
                self.clear_options()
            self.add_options(_Item(self, index) for index in range(self.option_count, len(items)))
            self.highlighted = cursor
        self.redraw()

    def redraw(self) -> None:
        if self.items:
            # Replacing any option makes the list forget how it drew them all.
            self.replace_option_prompt_at_index(0, _Item(self, 0))
        self.refresh()

    def strip(self, row: Row, width: int, style: Style) -> Strip:
        parse = self.app.stylesheet.parse_style
        return Strip([Segment(text, (style + parse(own)).rich_style) for text, own in fit(row, width)], width)

    def render_line(self, y: int) -> Strip:
        if self.items:
            return super().render_line(y)
        width, height = self.size
        rows = centred([((text, MUTED),) for text in wrapped(self.empty, width - 2)], width, height)
        return self.strip(rows[y] if y < len(rows) else (), width, self.visual_style)

    def action_move(self, by: int) -> None:
        self.highlighted = self.cursor + by

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self.post_message(self.Moved(event.option_index))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if (index := event.style.meta.get("option")) is not None and index < len(self.items):
            self.highlighted = index
            if event.chain == 2:
                self.post_message(self.Chosen())
