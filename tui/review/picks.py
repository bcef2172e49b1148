"""Which files and hunks of the candidate the user means to leave out."""

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Picks:
    left_out: dict[str, frozenset[int] | None] = field(default_factory=dict)
    """For each path, the numbers of its hunks; None for the whole file."""

    def box(self, path: str, hunk: int | None = None) -> str:
        if hunk is not None:
            return "[x]" if self.takes(path, hunk) else "[ ]"
        return "[x]" if path not in self.left_out else "[ ]" if self.left_out[path] is None else "[~]"

    def takes(self, path: str, hunk: int | None) -> bool:
        hunks = self.left_out.get(path, frozenset())
        return hunks is not None and hunk not in hunks

    def toggle_file(self, path: str) -> "Picks":
        return self._taking(path) if path in self.left_out else Picks({**self.left_out, path: None})

    def toggle_hunk(self, path: str, hunk: int, of: int) -> "Picks":
        hunks = frozenset(n for n in range(of) if self.takes(path, n) == (n == hunk))
        return (
            Picks({**self.left_out, path: None if len(hunks) == of else hunks})
            if hunks
            else self._taking(path)
        )

    def toggle_all(self, paths: Collection[str]) -> "Picks":
        return Picks() if self.left_out else Picks(dict.fromkeys(paths))

    def _taking(self, path: str) -> "Picks":
        return Picks({other: hunks for other, hunks in self.left_out.items() if other != path})
