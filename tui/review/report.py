"""A read-only lane's answer as Markdown, beside the files that it names."""

import re
from collections.abc import Sequence
from itertools import islice

from markdown_it import MarkdownIt
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widgets import Markdown

from ...coordinator.api.review import FileMention
from ...domain.text import count, visible
from ..base import key, pane
from ..literal import BAD, GOOD, line, lines
from .sheet import Sheet, SheetEntry

_LONGEST_ANSWER, _MOST_PARTS = 40_000, 700


def _parser() -> MarkdownIt:
    """An entity such as `&#x202e;` would bring back a character that was escaped."""
    return MarkdownIt("gfm-like").disable("entity")


class AnswerView(VerticalScroll):
    BINDINGS = [
        key("down,j", "scroll_down", "down", "Scroll down", show=False),
        key("up,k", "scroll_up", "up", "Scroll up", show=False),
        key("home,g", "scroll_home", "top", "Go to the top", show=False),
        key("end,G", "scroll_end", "bottom", "Go to the end", show=False),
    ]


class ReportView(Container):
    def __init__(self) -> None:
        super().__init__()
        self.text: str | None = None
        self._markdown = Markdown(open_links=False, parser_factory=_parser)
        self.answer = pane(AnswerView(self._markdown), "Report")
        self.references = pane(Sheet(id="references"), "Files it names")

    def compose(self) -> ComposeResult:
        yield self.answer
        yield self.references

    def show(self, text: str) -> None:
        self.text, self.references.display = text, False
        # Each line and table cell is a widget, so those are limited too.
        breaks = islice(re.finditer(r"[\n|]", text), _MOST_PARTS, None)
        end = min(_LONGEST_ANSWER, next((found.start() for found in breaks), len(text)))
        left_out = f"{len(text) - end:,} more characters: press o for all"
        self.answer.border_subtitle = left_out if text[end:].strip() else ""
        self._markdown.update(visible(text[:end].replace("\r\n", "\n")) or "*The agent gave no answer.*")
        self.answer.scroll_home(animate=False)

    def on_markdown_table_of_contents_updated(self) -> None:
        self.call_after_refresh(self._drop_tooltips)

    def _drop_tooltips(self) -> None:
        """Textual gives table cells their text as a tooltip, and reads that as markup."""
        for widget in self._markdown.query("*"):
            widget.tooltip = None

    def on_markdown_link_clicked(self, event: Markdown.LinkClicked) -> None:
        """A child's link is never followed out of the terminal."""
        path, _, number = event.href.replace("#L", ":").removeprefix("http://").partition(":")
        named = (entry.target for entry in self.references.entries if isinstance(entry.target, FileMention))
        if found := next((each for each in named if f"/{each.path}".endswith(f"/{path}")), None):
            self.post_message(Sheet.Opened(found._replace(line=int(number)) if number.isdecimal() else found))
        else:
            self.app.copy_to_clipboard(event.href)
            self.notify(f"Copied {event.href}")

    def resolved(self, references: Sequence[FileMention]) -> None:
        self.references.display = bool(references)
        self.references.show(map(_entry, references))
        broken = sum(bool(each.problem) for each in references)
        self.references.border_subtitle = count(broken, "doesn't resolve", "don't resolve") if broken else ""


def _entry(reference: FileMention) -> SheetEntry:
    name = line(f"{reference.path}:{reference.line}" if reference.line else reference.path)
    if reference.problem:
        return SheetEntry(lines([name, line(reference.problem, BAD)]), ("✘", BAD))
    return SheetEntry(name, ("✔", GOOD), reference)
