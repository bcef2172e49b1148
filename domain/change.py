"""One file's difference between two trees."""

from collections.abc import Iterable
from typing import Literal

from .base import Model
from .text import amount

LARGE = 500_000


class FileChange(Model):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    binary: bool = False
    old_mode: str = "100644"
    new_mode: str = "100644"
    size: int = 0
    """In bytes, of the larger side."""

    @property
    def extent(self) -> str:
        """Such as `+3 −1`, with the size where lines would not show how large the file is."""
        lines = "binary" if self.binary else f"+{self.added:,} −{self.removed:,}"
        return f"{lines}, {amount(self.size)}" if self.size >= LARGE else lines


def touched(changes: Iterable[FileChange]) -> tuple[str, ...]:
    """Every path that differs, with both names of a rename."""
    return tuple(sorted({path for change in changes for path in (change.path, change.old_path) if path}))
