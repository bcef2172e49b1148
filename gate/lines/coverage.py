"""What one run of a check showed about the changed statements."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...domain.base import Model

ANY_TEST = ""
"""Stands for a test that is not known, such as for what runs on import."""


class Coverage(Model):
    """A statement that is in neither field was not measured."""

    ran: dict[str, tuple[str, ...]] = {}
    """For a statement's id, the tests that ran it: each is a test's id, a file of tests or `ANY_TEST`."""
    missed: tuple[str, ...] = ()
    replays: dict[str, str] = {}
    """Only in a probe, and never stored: for `python` and `node`, a command that starts just the runner."""
    is_built: bool = False
    """What ran was built from the changed files."""
    unwritten: str | None = None
    """The check's `coverage`, if the run left no such file in the checkout."""


@dataclass
class Tally:
    """A `Coverage`, while the collectors add to it."""

    ran: dict[str, set[str]] = field(default_factory=dict)
    missed: set[str] = field(default_factory=set)

    def add(self, id: str, tests: Iterable[str]) -> None:
        """With no tests, the statement was watched and did not run."""
        if named := set(tests):
            self.ran.setdefault(id, set()).update(named)
        else:
            self.missed.add(id)

    def coverage(self) -> Coverage:
        ran = {id: tuple(sorted(tests)) for id, tests in self.ran.items()}
        return Coverage(ran=ran, missed=tuple(sorted(self.missed - set(ran))))


def line_id(path: str, line: int) -> str:
    """The id of a line in a file that has no syntax tree."""
    return f"{path}#{line}"
