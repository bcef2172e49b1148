"""What the checks showed about each changed line of code outside the tests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .base import Model
from .text import count, one_line, some

LineStatus = Literal[
    "run", "unprobed", "noticed", "removable", "revertible", "breakable", "not_run", "not_measured"
]
"""`run` has nothing to probe. `unprobed` has, and waits for a probe or was not reached by one."""

UNNOTICED: tuple[LineStatus, ...] = ("removable", "revertible", "breakable")
RAN: tuple[LineStatus, ...] = ("run", "unprobed", "noticed", *UNNOTICED)
MARKED: tuple[LineStatus, ...] = ("not_run", *UNNOTICED)

LINE_WORDS: dict[LineStatus, str] = {
    "run": "a test ran this line",
    "unprobed": "a test ran this line",
    "noticed": "a test fails without this line",
    "removable": "no test fails without this line",
    "revertible": "no test fails with this line as it was before",
    "breakable": "no test fails when this line is broken",
    "not_run": "no test ran this line",
    "not_measured": "whether a test ran this line was not measured",
}
UNTESTED = "untested_lines"
"""The kind of the finding that `require_tested` gives."""
_MOST_NAMED = 50
_WORST_FIRST: tuple[LineStatus, ...] = (*MARKED, "not_measured", "unprobed", "noticed", "run")


def worst_status(statuses: Iterable[LineStatus]) -> LineStatus:
    """That of a line with several statements on it."""
    return min(statuses, key=_WORST_FIRST.index)


class Span(NamedTuple):
    """Neighbouring lines with the same status, counted from 1 in the new file."""

    first: int
    last: int
    status: LineStatus


class Place(NamedTuple):
    path: str
    first: int
    last: int
    status: LineStatus

    @property
    def label(self) -> str:
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"


class FileLines(Model):
    path: str
    blob: str = ""
    """A digest of the file's text, which tells whether the line numbers hold for another tree."""
    spans: tuple[Span, ...] = ()

    @classmethod
    def of(cls, path: str, blob: str, statuses: dict[int, LineStatus]) -> "FileLines":
        spans: list[Span] = []
        for line, status in sorted(statuses.items()):
            if spans and (spans[-1].last, spans[-1].status) == (line - 1, status):
                spans[-1] = Span(spans[-1].first, line, status)
            else:
                spans.append(Span(line, line, status))
        return cls(path=path, blob=blob, spans=tuple(spans))

    @cached_property
    def totals(self) -> Counter[LineStatus]:
        """Screens ask at every key. `but` would carry it over, so make a changed copy with `of`."""
        totals: Counter[LineStatus] = Counter()
        for span in self.spans:
            totals[span.status] += span.last - span.first + 1
        return totals

    def statuses(self) -> dict[int, LineStatus]:
        return {line: span.status for span in self.spans for line in range(span.first, span.last + 1)}


class LineEvidence(Model):
    files: tuple[FileLines, ...] = ()
    unread: tuple[str, ...] = ()
    """Source files that were too large or too many to read."""
    no_effect: bool = False
    """No test changed, and the checks give the same results without the change."""
    probes: Literal["off", "due", "done"] = "off"
    """`due` until the probes have ended, and for good if they were cut off."""
    trouble: str = ""
    """Why the probes ended early, if not for their budget."""

    def statuses(self, path: str) -> dict[int, LineStatus]:
        """For a gutter. A line that is left out is not changed code."""
        return next((file.statuses() for file in self.files if file.path == path), {})

    def places(self, *statuses: LineStatus) -> list[Place]:
        return [
            Place(file.path, span.first, span.last, span.status)
            for file in self.files
            if not file.totals.keys().isdisjoint(statuses)
            for span in file.spans
            if span.status in statuses
        ]

    def total(self, *statuses: LineStatus) -> int:
        return sum(
            lines for file in self.files for status, lines in file.totals.items() if status in statuses
        )

    @property
    def changed(self) -> int:
        return self.total(*LINE_WORDS)

    @property
    def none_ran(self) -> bool:
        return self.total("not_run") == self.changed > 0

    @property
    def wants_tests(self) -> bool:
        return self.total(*MARKED) > 0 or (self.no_effect and self.changed > 0)

    @property
    def marks(self) -> list[Place]:
        """The places that a reviewer should read, in the order of the diff."""
        return self.places(*MARKED)

    @property
    def not_measured(self) -> list[str]:
        paths = (file.path for file in self.files if "not_measured" in file.totals)
        return [*dict.fromkeys(paths), *self.unread]

    def labels(self, *statuses: LineStatus) -> list[str]:
        """Each as `path:line` or `path:first-last`, with neighbours joined."""
        joined: list[Place] = []
        for place in self.places(*statuses):
            if joined and (joined[-1].path, joined[-1].last) == (place.path, place.first - 1):
                joined[-1] = joined[-1]._replace(last=place.last)
            else:
                joined.append(place)
        return [place.label for place in joined]

    def report(self) -> dict[str, Any]:
        return {
            "changed": self.changed,
            "run": self.total(*RAN),
            "not_run": self.labels("not_run"),
            "unnoticed": self.labels(*UNNOTICED),
            "not_measured": self.not_measured,
        }

    @property
    def summary(self) -> str:
        """For a headline. Empty for a change with no code in it."""
        changed, unmeasured = self.changed, self.total("not_measured")
        if changed == 0:
            return ""
        if unmeasured == changed:
            return f"{count(changed, 'changed line')} not measured"
        parts = [f"tests ran {self.total(*RAN):,} of {count(changed, 'changed line')}"]
        if unnoticed := self.total(*UNNOTICED):
            parts.append(f"{unnoticed:,} could break unnoticed")
        if unmeasured:
            parts.append(f"{unmeasured:,} not measured")
        if self.no_effect and not self.none_ran:
            parts.append("but none fails without the change")
        return ", ".join(parts)

    def verified(self) -> Iterator[str]:
        if ran := self.total(*RAN):
            yield f"The checks ran {ran:,} of {count(self.changed, 'changed line')}"
        if noticed := self.total("noticed"):
            yield f"A test fails without {noticed:,} of the changed lines"

    def about_marks(self) -> Iterator[str]:
        if labels := self.labels("not_run"):
            yield f"No test ran {_named(labels)}"
        if labels := self.labels(*UNNOTICED):
            yield f"Tests ran {_named(labels)}, but none failed when that was removed, put back or broken"

    def uncertain(self) -> Iterator[str]:
        yield from self.about_marks()
        if paths := self.not_measured:
            yield f"Which changed lines ran was not measured in {_named(paths)}"
        if self.probes != "off" and (unprobed := self.total("unprobed")):
            yield f"The probes have not reached {count(unprobed, 'changed line')} that ran"
        if self.trouble:
            yield f"The probes broke off: {one_line(self.trouble)}"

    def feedback(self) -> str:
        """The message that asks the child for tests. Empty when none is wanted."""
        listed = [f"- {one_line(place.label)}: {LINE_WORDS[place.status]}" for place in self.marks]
        if not listed:
            return "No test fails without your change. Add one that does." if self.wants_tests else ""
        if len(listed) > _MOST_NAMED:
            listed[_MOST_NAMED:] = [f"- and {count(len(listed) - _MOST_NAMED, 'more place')}"]
        ask = (
            "No test would notice if these changed lines broke. For each, add a test that fails without"
            " it, or remove it if the goal doesn't need it."
        )
        return "\n".join([ask, *listed])

    def probed(self, found: Mapping[str, Mapping[int, Sequence[LineStatus]]]) -> "LineEvidence":
        """With what the probes have shown about the statements on each line that waited for them."""

        def latest(file: FileLines) -> FileLines:
            statuses = file.statuses()
            for line, shown in found.get(file.path, {}).items():
                if statuses.get(line) == "unprobed":
                    statuses[line] = worst_status(shown)
            return FileLines.of(file.path, file.blob, statuses)

        return self.but(files=tuple(map(latest, self.files)))

    def only(self, paths: Iterable[str]) -> "LineEvidence":
        """The part that is about these files, such as one lane's."""
        wanted = set(paths)
        files = tuple(file for file in self.files if file.path in wanted)
        return self.but(files=files, unread=tuple(path for path in self.unread if path in wanted))

    def updated(self, whole: "LineEvidence") -> "LineEvidence":
        """A lane's evidence, with what the whole result showed about each file that is the same there."""
        newer = {(file.path, file.blob): file for file in whole.files}

        def latest(file: FileLines) -> FileLines:
            own = file.statuses()
            shown = newer.get((file.path, file.blob), file).statuses()
            return FileLines.of(file.path, file.blob, {line: shown.get(line, own[line]) for line in own})

        return whole.but(files=tuple(map(latest, self.files)), unread=self.unread)


def _named(places: list[str]) -> str:
    return some(map(one_line, places), _MOST_NAMED)
