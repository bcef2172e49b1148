"""Test results in one shape, whichever runner gave them."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["passed", "skipped", "failed"]
_BEST_FIRST: tuple[Status, ...] = ("passed", "skipped", "failed")


class Case(NamedTuple):
    file: str
    """From the repository's root; a package or a class where the runner names no file."""
    name: str
    """Empty for a file as a whole, such as one that can't be loaded."""
    status: Status
    detail: str = ""

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))


class Report(NamedTuple):
    """One runner's results. With no cases, the runner started and found no test."""

    runner: str
    cases: tuple[Case, ...]


def numbered(cases: Iterable[Case]) -> tuple[Case, ...]:
    """Tests that share a name are told apart by their order."""
    seen: Counter[str] = Counter()
    distinct = []
    for case in cases:
        seen[case.id] += 1
        repeat = seen[case.id]
        distinct.append(case._replace(name=f"{case.name}[{repeat}]") if repeat > 1 and case.name else case)
    return tuple(distinct)


def by_id(cases: Iterable[Case]) -> dict[str, Case]:
    """A test that is reported more than once keeps its worst result."""
    merged: dict[str, Case] = {}
    for case in cases:
        earlier = merged.setdefault(case.id, case)
        if _BEST_FIRST.index(case.status) > _BEST_FIRST.index(earlier.status):
            merged[case.id] = case
    return merged
