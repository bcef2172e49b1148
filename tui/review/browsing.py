"""Moving between lanes, attempts, findings and marked lines. Nothing here changes anything."""

from ...domain.lines import MARKED
from ..base import key
from ..dialogs import Choose
from .claim import finding_entry, passages
from .panes import DIFF, Panes
from .subject import Position, stops, subject_at
from .targets import InDiff

MARK_KEYS = [
    key(
        "v",
        "mark(1)",
        "next mark",
        "Go to the next line that no test ran (○), or that could break unnoticed (~). ✔ means a test ran it",
    ),
    key("V", "mark(-1)", "previous mark", "Go to the previous such line", show=False),
    key("equals_sign", "resolution", "resolution", "Show only how a conflict was resolved, or all again"),
]


class Browsing(Panes):
    BINDINGS = [
        key("f", "finding(1)", "finding", "Go to the next finding"),
        key("F", "finding(-1)", "finding", "Go to the previous finding", show=False),
        key("o", "output", "output", "Open a check's output, or what the agent was told or said"),
        key("l,right", "lane(1)", "next lane", "Show the next lane", show=False),
        key("h,left", "lane(-1)", "previous lane", "Show the previous lane", show=False),
        key("comma", "earlier", "earlier attempt", "Show the attempt before this one"),
        key("full_stop", "later", "later attempt", "Show the attempt after this one"),
        key("i", "since", "diff since last attempt", "Show only what changed since the previous attempt"),
    ]
    _finding = -1

    def move_to(self, place: Position) -> None:
        self._finding = -1
        super().move_to(place)

    def why_not(self, action: str) -> str | None:
        subject = self.subject
        unless = {
            "finding": (subject.findings, "There is no finding."),
            "mark": (subject.lines and subject.lines.total(*MARKED), "No changed line is marked."),
            "resolution": (action != "resolution" or subject.resolution, "No conflict was resolved here."),
            "lane": (stops(self.d)[1:], "There is only this lane."),
            "earlier": (subject.earlier, "There is no earlier attempt here. Each lane has its own."),
            "later": (not subject.latest, "This is the newest."),
            "since": (subject.previous and subject.tree, "There is no earlier attempt to compare with."),
            "output": (action != "output" or any(passages(subject)), "Nothing has run yet."),
        }
        possible, reason = unless.get(action, (True, ""))
        return None if possible else reason

    def action_lane(self, step: int) -> None:
        known = stops(self.d)
        self.move_to(Position(known[(known.index(self.subject.place.lane) + step) % len(known)]))

    def action_earlier(self) -> None:
        self.move_to(self.subject.place._replace(attempt=self.subject.earlier[-1].number))

    def action_later(self) -> None:
        place = self.subject.place
        newest = subject_at(self.d, place._replace(attempt=None))
        number = (place.attempt or 0) + 1
        self.move_to(place._replace(attempt=number if number <= len(newest.earlier) else None))

    def action_since(self) -> None:
        place = self.subject.place
        self.move_to(place._replace(since_previous=not place.since_previous, resolution=False))
        self.action_pane(DIFF)

    def action_resolution(self) -> None:
        place = self.subject.place
        self.move_to(place._replace(resolution=not place.resolution, since_previous=False))
        self.action_pane(DIFF)

    def action_mark(self, step: int) -> None:
        numbers, marks = self.diff.document.numbers, self.subject.lines.marks if self.subject.lines else []
        places = sorted((numbers[mark.path], mark.first, mark.path) for mark in marks if mark.path in numbers)
        if not places:
            self.notify("The marked lines are in files that are not on screen.", timeout=3)
            return
        here = (self.diff.view.cursor.file, self.diff.here.line or 0)
        ahead = [x for x in places[::step] if (x[:2] > here if step > 0 else x[:2] < here)]
        _, number, path = (ahead or places[::step])[0]
        self.follow(InDiff(path, number))

    def action_finding(self, step: int) -> None:
        findings = [each for each in self.subject.findings if each.level != "note"] or self.subject.findings
        self._finding = (self._finding + step if self._finding >= 0 else min(0, step)) % len(findings)
        finding = findings[self._finding]
        if finding.path in self.diff.document.numbers:
            self.follow(InDiff(finding.path, finding.line))
        else:
            self.action_pane(1)
            self.call_after_refresh(self.claim.point_at, finding_entry(finding).target)

    def action_output(self) -> None:
        self.app.push_screen(Choose("Open", list(passages(self.subject))), self.follow)
