"""Spending, read from the record that a program keeps of its own conversation.

Most programs report usage only when a turn ends, or only for its last step. That is too late for a budget,
and a cancelled turn would cost nothing. These records are no public interface, so whatever can't be read
is passed over, and the total at the end of the turn still counts.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .meter import Metered


class Journal:
    """Of a program that keeps none."""

    def __init__(self, folder: Path, session: str) -> None:
        self.folder, self.session = folder, session
        self.failures: list[str] = []
        """The failed requests that reading has turned up, of a program that mentions them nowhere else."""

    def news(self) -> Iterator[tuple[str, Metered]]:
        """The figures that are new or may have changed, each under a lasting key."""
        yield from ()


class JsonLinesJournal(Journal):
    _path: Path | None = None
    _offset = 0

    def pattern(self) -> str:
        """A glob inside the folder. The last file that it matches is read."""
        raise NotImplementedError

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        raise NotImplementedError

    def news(self) -> Iterator[tuple[str, Metered]]:
        for line in self._new_lines():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                if found := self.read(json.loads(line)):
                    yield found

    def _new_lines(self) -> list[bytes]:
        try:
            self._path = self._path or max(self.folder.glob(self.pattern()))
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *whole, unfinished = file.read().split(b"\n")
                self._offset = file.tell() - len(unfinished)
        except (OSError, ValueError):
            return []
        return whole
