"""What the review follows beside history: a running lane's files, the branch, probes and the forge."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from textual.content import Content

from ...coordinator.api.forge import pull_request_state
from ...coordinator.api.review import LiveView, changes
from ...domain.text import some
from ..base import Page
from ..literal import BUSY, WARN, line
from ..upkeep import Outside
from .margin import totals
from .subject import Subject, Unfinished

_EVERY_S = 1.5
_IDLE_SHARE = 4
"""In a large repository it rests this many times as long as a look took."""


class Watching:
    def __init__(
        self, page: Page[Any], subject: Callable[[], Subject], changed: Callable[[], object]
    ) -> None:
        self.page, self._subject, self._changed = page, subject, changed
        self._view = LiveView(page.client)
        self._found: tuple[Outside, bool, Unfinished | None] = (Outside(), False, None)
        self._of: tuple[object, int] = (None, 0)
        """The lane, and the last event, that were looked at."""
        self._looking, self._due = False, 0.0

    @property
    def outside(self) -> Outside:
        return self._found[0]

    @property
    def unfinished(self) -> Unfinished | None:
        subject = self._subject()
        return self._found[2] if subject.under_way and self._of[0] == subject.place.lane else None

    def tick(self) -> None:
        subject, began = self._subject(), time.monotonic()
        of = (subject.place.lane, subject.d.seq)
        if self._looking or (began < self._due and of == self._of):
            return

        def looked(found: tuple[Outside, bool, Unfinished | None]) -> None:
            now = time.monotonic()
            self._looking, self._due = False, now + max(_EVERY_S, _IDLE_SHARE * (now - began))
            moved = found != self._found or of[0] != self._of[0]
            self._found, self._of = found, of
            if moved:
                self._changed()

        self._looking = True
        self.page.call(lambda: self._look(subject), looked, failed=lambda _: looked(self._found))

    def _look(self, subject: Subject) -> tuple[Outside, bool, Unfinished | None]:
        client, d = self.page.client, subject.d
        pull_request = pull_request_state(client, d) if d.ending else None
        outside = Outside() if d.busy else Outside(client.drift(d), pull_request)
        return outside, client.is_probing(d), self._so_far(subject) if subject.under_way else None

    def _so_far(self, subject: Subject) -> Unfinished | None:
        if (found := self._view.refresh(subject.d, subject.place.lane)) is None:
            return None
        before = self._found[2]
        if before and before[:2] == (found.base, found.tree):
            files = before.files
        else:
            files = changes(self.page.client.repo_of(subject.d), found.base, found.tree)
        too_large = f"too large to show yet: {some(found.left_out, 3)}" if found.left_out else ""
        return Unfinished(found.base, found.tree, files, found.trouble or too_large)

    def notes(self) -> Iterator[Content]:
        """For the headline."""
        subject = self._subject()
        if so_far := self.unfinished:
            if so_far.files:
                yield line(f"unverified so far: {totals(so_far.files)}", WARN)
            yield line(so_far.note, WARN, 200)
        if words := self.outside.words(subject.d.proposal.branch):
            yield line(*words)
        if self._found[1] and subject.lines and subject.lines.probes == "due":
            yield line("◐ breaking lines, to see if a test notices", BUSY)
