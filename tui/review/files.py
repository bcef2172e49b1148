"""The list of a change's files, with their counts, findings and comments."""

from collections.abc import Collection

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...domain.change import FileChange
from ...domain.lines import UNNOTICED
from ..keys import key
from ..literal import ACCENT, BAD, BUSY, GOOD, MUTED, WARN, joined
from .margin import COMMENT_SIGN, LEVEL_SIGNS
from .marks import NOT_RUN_SIGN, UNNOTICED_SIGN
from .paint import Painter
from .sheet import drawn
from .wrapping import shortened

_OTHER_CELLS = 18
_LETTERS = {"added": ("A", GOOD), "deleted": ("D", BAD), "modified": ("M", WARN), "renamed": ("R", BUSY)}


class FileList(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"row--cursor"}
    BINDINGS = [
        key("down,j", "step(1)", "down", "Go to the next file", show=False),
        key("up,k", "step(-1)", "up", "Go to the previous file", show=False),
        key("pagedown", "step(20)", "page down", "Go twenty files on", show=False),
        key("pageup", "step(-20)", "page up", "Go twenty files back", show=False),
        key("enter", "app.focus_next", "read", "Move into this file's lines", show=False),
    ]

    class Chosen(Message):
        def __init__(self, file: int, *, box: bool = False) -> None:
            super().__init__()
            self.file, self.box = file, box

    def __init__(self) -> None:
        super().__init__()
        self.painter: Painter | None = None
        self.opened: Collection[str] = ()
        self.current = 0

    def follow(self, painter: Painter, current: int, opened: Collection[str]) -> None:
        moved = painter is not self.painter or current != self.current
        self.painter, self.current, self.opened = painter, current, opened
        self.virtual_size = Size(0, len(painter.document.sections))
        if moved:
            self.scroll_to_region(Region(0, current, 1, 1), animate=False, immediate=True)
        self.refresh()

    def action_step(self, files: int) -> None:
        self.current = max(0, min(self.current + files, self.virtual_size.height - 1))
        self.scroll_to_region(Region(0, self.current, 1, 1), animate=False, immediate=True)
        self.post_message(self.Chosen(self.current))

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is not None and (file := at.y + self.scroll_offset.y) < self.virtual_size.height:
            self.post_message(
                self.Chosen(file, box=bool(self.painter and self.painter.picks) and 1 <= at.x <= 3)
            )

    def render_line(self, y: int) -> Strip:
        number, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if self.painter is None or number >= len(self.painter.document.sections):
            return drawn(self, Content(), width)
        row = self._row(self.painter, self.painter.document.sections[number].file, width - 1)
        here = number == self.current
        return drawn(self, joined(("▌" if here else " ", BUSY), row), width, cursor=here)

    def _row(self, painter: Painter, file: FileChange, width: int) -> Content:
        levels = [finding.level for finding in painter.margin.findings_of(file)]
        remarks = (
            (LEVEL_SIGNS["reject"], levels.count("reject"), "failed", BAD),
            (LEVEL_SIGNS["review"], levels.count("review"), "to review", WARN),
            (NOT_RUN_SIGN, painter.margin.spans(file.path, "not_run"), "not run", WARN),
            (UNNOTICED_SIGN, painter.margin.spans(file.path, *UNNOTICED), "unnoticed", WARN),
            (COMMENT_SIGN, len(painter.margin.comments.get(file.path, ())), "by you", ACCENT),
        )
        counts = joined((f"+{file.added:,}", GOOD), (f"−{file.removed:,}", BAD), by=" ")
        signs = [(f"{sign} {number} {words} ", style) for sign, number, words, style in remarks if number]
        if len(file.path) + sum(len(text) + 1 for text, _ in signs) + _OTHER_CELLS > width:
            signs = [(f"{sign}{number}", style) for sign, number, _, style in remarks if number]
        unseen = file.path not in self.opened
        right = joined(
            ("unread", BUSY) if unseen else None,
            *signs,
            ("binary", MUTED) if file.binary else counts,
            "",
            by=" ",
        )
        left = joined(painter.picks.box(file.path) if painter.picks else None, _LETTERS[file.status], by=" ")
        room = max(1, width - left.cell_length - right.cell_length - 3)
        name = joined((shortened(file.path, room), "bold" if unseen else ""))
        return joined(left, name.truncate(room, pad=True), right, by=" ")
