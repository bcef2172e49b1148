"""The third pane: the file list and the change itself, with the ways to get around in it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.widgets import Static

from ...coordinator.api.review import ReviewSession
from ...domain.change import FileChange
from ...domain.hunks import FilePatch
from ...domain.requests import Comment
from ..base import Page, key
from ..literal import ACCENT, MUTED, WARN, joined, line, literal
from .colour import lexer_for
from .document import HEADER, Document, Section, Spot
from .files import FileList
from .margin import Margin, anchor, where
from .picks import Picks
from .reader import Reader
from .search import Search
from .subject import Subject, Unfinished
from .viewport import Viewport

_BESIDE_FROM = 130
_TITLE_MARGIN = 4
_HINTS = (("]", "file"), ("}", "hunk"), ("/", "find"))


def _title(subject: Subject) -> str:
    if subject.place.resolution and subject.resolution:
        return "How the conflict was resolved"
    if subject.compared_with:
        return f"Changes since attempt {subject.compared_with.number}"
    if subject.attempt and not subject.latest:
        return f"Diff of attempt {subject.attempt.number}"
    return "Verified diff" if subject.judgement and subject.judgement.verdict == "verified" else "Diff"


class DiffPane(Container):
    BINDINGS = [
        key("right_square_bracket", "file(1)", "next file", "Go to the next file", show=False),
        key("left_square_bracket", "file(-1)", "previous file", "Go to the previous file", show=False),
        key("right_curly_bracket,J", "hunk(1)", "next hunk", "Go to the next hunk", show=False),
        key("left_curly_bracket,K", "hunk(-1)", "previous hunk", "Go to the previous hunk", show=False),
        key("U", "unopened", "unread", "Go to the next file that has not been on screen", show=False),
        key("slash", "search", "find", "Search all files of the change", show=False),
        key("n", "match(1)", "next match", "Go to the next match", show=False),
        key("N", "match(-1)", "previous match", "Go to the previous match", show=False),
        key("s", "split", "split", "Switch between the unified and the split view", show=False),
        key("w", "whole", "whole file", "Show all of this file, or only its hunks", show=False),
        key("enter", "open", "fold", "Fold or unfold a file; on a line, show all of it", show=False),
        key("y", "copy", "copy", "Copy this path and line number", show=False),
    ]

    class Opened(Message):
        """Further files have been looked at."""

    def __init__(self, page: Page[Any], session: ReviewSession) -> None:
        super().__init__()
        self.page, self.session = page, session
        self.files, self.view = FileList(), Viewport()
        self._hint, self.search = Static(classes="hint"), Search(page, self.view, self._read_all)
        self.trees: tuple[str, str] | None = None
        self.opened: set[str] = set()
        self._reading: Document | None = None
        self._title, self._subtitle = line("Diff"), ""
        self._recalled: tuple[str, str] | None = None

    def compose(self) -> ComposeResult:
        yield self._hint
        with Container(id="change"):
            yield self.files
            yield self.view
        yield self.search

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _BESIDE_FROM, "-beside")
        self._entitle()

    def _entitle(self) -> None:
        """With as much of a key to the signs as fits."""
        painter, title = self.view.painter, self._title
        signs = ["✔ a test ran it", "○ none did"] if painter.margin.measured else []
        if painter.picks:
            signs.append("[x] included")
        for sign in signs:
            longer = joined(title, (sign, f"not bold {MUTED}"), by=" · ")
            title = longer if longer.cell_length + _TITLE_MARGIN <= self.size.width else title
        self.border_title = title

    @property
    def document(self) -> Document:
        return self.view.document

    @property
    def section(self) -> Section:
        return self.document.sections[self.view.cursor.file]

    @property
    def here(self) -> Comment:
        return anchor(self.section.file, self.section.patch, self.document.line_at(self.view.cursor))

    def present(self, subject: Subject, unfinished: Unfinished | None = None) -> None:
        self._title = line(_title(subject))
        if subject.under_way:
            self._title = line("Files so far: UNVERIFIED", f"bold {WARN}")
            if unfinished is None:
                self.show(None, (), "The agent has not changed a file yet.")
            elif unfinished[:2] != self.trees:
                self.show(unfinished[:2], unfinished.files, "The agent has not changed a file yet.")
        elif (tree := subject.tree) is None:
            waits = subject.lane is not None and (subject.lane.active or subject.lane.status == "waiting")
            self.show(None, (), "This lane has not started yet." if waits else "There is no change.")
        elif compared := subject.comparison:
            if compared != self.trees:
                self.show(compared, (), "Comparing…")
                self.page.call(lambda: self.session.changes(*compared), partial(self._compared, compared))
        elif (trees := (subject.base, tree)) != self._recalled:
            # The live view may have shown this very tree, with nothing recalled.
            if trees != self.trees:
                self.show(trees, subject.files, "No file was changed.")
            self._recalled = trees
            self.page.call(
                lambda: self.session.opened_in(tree), partial(self._recall, trees), failed=lambda _: None
            )

    def _compared(self, trees: tuple[str, str], files: Sequence[FileChange]) -> None:
        if trees == self.trees:
            self.show(trees, files, "Nothing has changed since then.")

    def _recall(self, trees: tuple[str, str], opened: frozenset[str]) -> None:
        if trees == self.trees:
            self.opened |= opened
            self.files.refresh()

    def show(self, trees: tuple[str, str] | None, files: Sequence[FileChange], hint: str) -> None:
        """A change, or `hint` when it has no file. The reader stays in place where the file is in both."""
        was = self.here if self.document.sections else None
        document = Document(files)
        document.split = self.document.split
        self.trees, self.opened, self._recalled = trees, set(), None
        self.search.forget()
        self.view.open(document)
        self.files.display = len(files) > 1
        self.set_class(not files, "-empty")
        self._hint.update(literal(hint))
        self.border_subtitle = self._subtitle = ""
        if was and (file := document.numbers.get(was.path)) is not None:
            self.view.top = self.view.cursor = Spot(file)
            if was.line:
                self._reading = document
                self._read(document.unread_near(file), partial(self._return_to, file, was.line))
        self.files.follow(self.view.painter, self.view.cursor.file, self.opened)

    def _return_to(self, file: int, number: int) -> None:
        patch = self.document.sections[file].patch
        if patch and self.view.cursor == Spot(file):
            self.view.go(self.document.spot_of(file, patch.index_of(number)), to_top=True)

    def annotate(self, margin: Margin, picks: Picks | None) -> None:
        self.view.painter.margin, self.view.painter.picks = margin, picks
        self._entitle()
        self.view.repaint()

    def on_viewport_drawn(self, event: Viewport.Drawn) -> None:
        if event.document is not self.document:
            return
        paths = {self.document.sections[file].file.path for file in event.files} - self.opened
        if paths and self.page.is_active:
            self.opened |= paths
            self.post_message(self.Opened())
        self.files.follow(self.view.painter, self.view.cursor.file, self.opened)
        place = f"file {self.view.cursor.file + 1:,} of {len(self.document.sections):,}"
        keys = (("n", self.search.standing),) if self.search.standing else _HINTS
        hints = (joined((name, ACCENT), " ", label) for name, label in keys)
        subtitle = joined(*hints, place, by=" · ")
        if subtitle.plain != self._subtitle:
            self.border_subtitle, self._subtitle = subtitle, subtitle.plain
        if event.unread is not None and self._reading is not self.document:
            self._reading = self.document
            self._read(self.document.unread_near(event.unread))

    def _read(self, files: Sequence[FileChange], then: Callable[[], object] | None = None) -> None:
        document, trees = self.document, self.trees

        def read() -> dict[str, FilePatch]:
            for file in files[:100]:
                lexer_for(file.path)
            return self.session.patches(*trees, files) if trees and files else {}

        def arrived(patches: dict[str, FilePatch]) -> None:
            if document is self.document:
                self._reading = None
                document.fill(patches)
                self.view.refit()
                if then:
                    then()

        def failed(reason: str) -> None:
            if document is self.document:
                self.show(trees, (), f"This change can't be read.\n{reason}")

        self.page.call(read, arrived, failed=failed)

    def _read_all(self, then: Callable[[], object]) -> None:
        self._read([section.file for section in self.document.sections if section.patch is None], then)

    def go_to(self, path: str, number: int | None = None) -> None:
        """Show a line of the new file, with the whole file around it if no hunk has it."""
        file = self.document.numbers[path]
        section = self.document.sections[file]
        if section.patch is None:
            self._read([section.file], partial(self.go_to, path, number))
            return
        index = section.patch.index_of(number) if number else None
        if number and index is None and section.short is None and section.file.status != "deleted":
            self._expand(section, partial(self.go_to, path, number))
        else:
            self.view.go(self.document.spot_of(file, index), to_top=True)

    def _expand(self, section: Section, then: Callable[[], object]) -> None:
        document, patch, trees = self.document, section.patch, self.trees

        def arrived(whole: FilePatch) -> None:
            if document is self.document and section.short is None:
                section.short, section.patch = patch, whole
                self.search.forget()
                self.view.repaint()
                then()

        if patch and trees:
            self.page.call(lambda: self.session.whole(trees[1], patch), arrived)

    async def on_file_list_chosen(self, event: FileList.Chosen) -> None:
        self.view.go(Spot(event.file), to_top=True)
        if event.box:
            await self.page.run_action("pick")

    async def on_viewport_clicked(self, event: Viewport.Clicked) -> None:
        box = re.match(r"(?:[▾▸]|┄┄) (\[.\])", event.text)
        ticks = box and box.start(1) <= event.column < box.end(1)
        folds = event.text.startswith(("▾", "▸")) and event.column < 2
        if event.times == 1 and ticks:
            await self.page.run_action("pick")
        elif event.times == 1 and folds:
            self.action_open()
        elif event.times == 2 and not (ticks or folds):
            await self.page.run_action("comment")

    def why_not(self, action: str) -> str | None:
        if action == "match" and self.view.painter.sought is None:
            return "Search first, with /."
        return self.view.why_not(action)

    def action_file(self, step: int) -> None:
        cursor = self.view.cursor
        file = cursor.file if step < 0 and cursor.row != HEADER else cursor.file + step
        self._go(Spot(file) if 0 <= file < len(self.document.sections) else None, "file", step)

    def action_hunk(self, step: int) -> None:
        self._go(self.document.next_hunk(self.view.cursor, step), "hunk", step)

    def _go(self, spot: Spot | None, what: str, step: int) -> None:
        if spot is None:
            self.notify(f"There is no {what} {'after' if step > 0 else 'before'} this one.", timeout=2)
        else:
            self.view.go(spot, to_top=True)

    def action_unopened(self) -> None:
        paths = (section.file.path for section in self.document.sections)
        if path := next((path for path in paths if path not in self.opened), None):
            self.go_to(path)
        else:
            self.notify("You have opened every file.", timeout=2)

    def action_split(self) -> None:
        file, index = self.view.cursor.file, self.document.line_at(self.view.cursor)
        self.document.split = not self.document.split
        self.view.repaint()
        self.view.go(self.document.spot_of(file, index), to_top=True)

    def action_whole(self) -> None:
        section, number = self.section, self.here.line
        if section.short is None:
            self._expand(section, partial(self.go_to, section.file.path, number))
            return
        patch = section.patch = section.short
        section.short = None
        self.search.forget()
        self.view.repaint()
        index = patch.index_of(number) if number else None
        self.view.go(self.document.spot_of(self.view.cursor.file, index), to_top=True)

    def action_open(self) -> None:
        section, index = self.section, self.document.line_at(self.view.cursor)
        if section.patch and index is not None and self.here.line:
            text = section.patch.lines[index][1:].decode("utf-8", "backslashreplace")
            self.app.push_screen(Reader(self.page.client, where(self.here), text))
            return
        section.folded = not section.folded
        self.view.repaint()
        self.view.go(Spot(self.view.cursor.file))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(where(self.here))
        self.notify(f"Copied {where(self.here)}", timeout=2)

    def action_search(self) -> None:
        self.search.begin()

    def action_match(self, step: int) -> None:
        self.search.step(step)
