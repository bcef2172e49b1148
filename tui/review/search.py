"""The search field of the diff, and stepping through what it found."""

import re
from collections.abc import Callable
from typing import Any

from ..base import Page, key
from ..text_fields import LineInput
from .document import HEADER
from .viewport import Viewport


class Search(LineInput):
    BINDINGS = [key("escape", "leave", "cancel", "Stop searching")]

    def __init__(
        self, page: Page[Any], view: Viewport, read_all: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__(placeholder="Find in all files", compact=True)
        self.page, self.view, self._read_all = page, view, read_all
        self.display = False
        self._matches: list[tuple[int, int]] | None = None
        self.standing = ""

    def forget(self) -> None:
        """Call when the lines have changed."""
        self._matches, self.standing = None, ""

    def begin(self) -> None:
        self.display = True
        self.page.set_focus(self)

    def action_leave(self) -> None:
        self._seek("")

    def on_input_submitted(self) -> None:
        self._seek(self.value)

    def on_blur(self) -> None:
        self.display = False

    def _seek(self, text: str) -> None:
        self.page.set_focus(self.view)
        flags = re.IGNORECASE if text == text.lower() else re.NOFLAG
        self.view.painter.sought = re.compile(re.escape(text), flags) if text else None
        self.forget()
        self.view.repaint()
        self.step(1)

    def step(self, step: int) -> None:
        document, sought = self.view.document, self.view.painter.sought

        def arrived(matches: list[tuple[int, int]]) -> None:
            if document is self.view.document and sought is self.view.painter.sought:
                self._matches = matches
                self._go(matches, step)

        if self._matches is not None:
            self._go(self._matches, step)
        elif sought:
            self._read_all(lambda: self.page.call(lambda: document.matches(sought), arrived))

    def _go(self, matches: list[tuple[int, int]], step: int) -> None:
        if not matches:
            self.notify(f"{self.value!r} is not in this change.", severity="warning")
            return
        document = self.view.document
        number = document.next_among(matches, self.view.cursor, step)
        file, index = matches[number]
        self.standing = f"match {number + 1:,} of {len(matches):,}"
        self.view.go(document.spot_of(file, None if index == HEADER else index), to_top=True)
