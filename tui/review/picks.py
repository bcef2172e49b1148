"""Which files and hunks of the candidate the user means to leave out."""

from dataclasses import dataclass, field


@dataclass
class Picks:
    left_out: dict[str, set[int] | None] = field(default_factory=dict)
    """For each path, the numbers of its hunks; None for the whole file."""

    def box(self, path: str, hunk: int | None = None) -> str:
        if hunk is not None:
            return "[x]" if self.takes(path, hunk) else "[ ]"
        return "[x]" if path not in self.left_out else "[ ]" if self.left_out[path] is None else "[~]"

    def takes(self, path: str, hunk: int | None) -> bool:
        hunks = self.left_out.get(path, set())
        return hunks is not None and hunk not in hunks

    def toggle_file(self, path: str) -> None:
        if path in self.left_out:
            del self.left_out[path]
        else:
            self.left_out[path] = None

    def toggle_hunk(self, path: str, hunk: int, of: int) -> None:
        hunks = self.left_out.pop(path, set())
        if hunks := (set(range(of)) if hunks is None else hunks) ^ {hunk}:
            self.left_out[path] = None if len(hunks) == of else hunks
