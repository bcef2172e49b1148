"""What is under review: the candidate, or one attempt of one lane."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...domain.candidate import Candidate
from ...domain.change import FileChange, touched
from ...domain.counterexample import Counterexample
from ...domain.delegation import Delegation
from ...domain.lane import Attempt, LaneState, Progress
from ...domain.lines import LineEvidence
from ...domain.scope import in_scope
from ...domain.verdict import Finding, Judgement


class Position(NamedTuple):
    lane: str | None = None
    """None for the combined result."""
    attempt: int | None = None
    """None follows the newest."""
    since_previous: bool = False
    resolution: bool = False
    """Only what was made of a conflict."""


class Unfinished(NamedTuple):
    """A running lane's files so far. Nothing has judged them, and they can't be accepted."""

    base: str
    tree: str
    files: tuple[FileChange, ...]
    note: str


@dataclass(frozen=True)
class Subject:
    d: Delegation
    place: Position
    lane: LaneState | None = None
    attempt: Attempt | None = None
    candidate: Candidate | None = None

    @property
    def lanes(self) -> tuple[LaneState, ...]:
        if self.lane:
            return (self.lane,)
        return tuple(map(self.d.lane, self.candidate.lanes)) if self.candidate else self.d.required

    @property
    def base(self) -> str:
        shown = self.candidate or self.attempt
        return shown.base if shown else self.d.base

    @property
    def tree(self) -> str | None:
        shown = self.candidate or self.attempt
        return shown.tree if shown else None

    @property
    def files(self) -> tuple[FileChange, ...]:
        shown = self.candidate or self.attempt
        return shown.files if shown else ()

    @property
    def judgement(self) -> Judgement | None:
        if self.lane and self.lane.obstacle:
            return self.lane.obstacle
        shown = self.candidate or self.attempt
        return shown.judgement if shown else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.judgement:
            return self.judgement.findings
        if self.attempt and self.attempt.handback:
            return self.attempt.handback.findings
        return () if self.lane or self.candidate else self.d.findings

    @property
    def progress(self) -> tuple[Progress, ...]:
        return self.attempt.progress if self.attempt and not self.candidate else self.d.progress

    @property
    def judging(self) -> bool:
        if self.candidate:
            return self.judgement is None and self.d.busy
        return bool(self.attempt and self.attempt.handback and not self.attempt.result)

    @property
    def readable(self) -> bool:
        """Whether there is more to read than the claim."""
        return bool(self.files) or self.report is not None

    @property
    def latest(self) -> bool:
        return self.place.attempt is None

    @property
    def earlier(self) -> tuple[Attempt, ...]:
        """The lane's attempts before what is shown. A patch or subset comes after them all."""
        if not (self.lane and self.attempt):
            return ()
        amended = self.candidate is not None and self.candidate.tree != self.attempt.tree
        return self.lane.attempts[: self.attempt.number if amended else self.attempt.number - 1]

    @property
    def previous(self) -> Attempt | None:
        return next((attempt for attempt in reversed(self.earlier) if attempt.tree), None)

    @property
    def unchanged(self) -> list[str]:
        """The lanes that the user sent back, and that came back with the same files."""
        again = [
            (x.name, x.attempts[-2], x.attempts[-1]) for x in self.lanes if x.attempts[1:] and self.latest
        ]
        return [name for name, old, new in again if old.sent_back and new.files and new.tree == old.tree]

    @property
    def compared_with(self) -> Attempt | None:
        return self.previous if self.place.since_previous and self.tree else None

    @property
    def resolution(self) -> tuple[str, str] | None:
        """The tree with a conflict's markers, and the resolved one."""
        return next(filter(None, (lane.resolution for lane in self.lanes)), None) if self.latest else None

    @property
    def comparison(self) -> tuple[str, str] | None:
        """The two trees on screen, when they are not the base and the result."""
        if self.place.resolution:
            return self.resolution
        before = self.compared_with
        return (before.tree, self.tree) if before and before.tree and self.tree else None

    @property
    def lines(self) -> LineEvidence | None:
        return self.judgement.lines if self.judgement else None

    @property
    def failing_examples(self) -> list[Counterexample]:
        judgements = [self.judgement, *(lane.judgement for lane in self.lanes if self.candidate)]
        examples = (example for each in judgements if each for example in each.counterexamples)
        return [example for example in dict.fromkeys(examples) if example.outcome == "failed"]

    @property
    def under_way(self) -> bool:
        """Whether the files on screen are still being written."""
        at_work = self.lane is not None and self.lane.status in ("working", "by_hand")
        return at_work and self.latest and self.tree is None

    @cached_property
    def out_of_scope(self) -> list[tuple[str, str]]:
        """Each lane and path that the lane changed outside its scope."""
        lanes = (x for x in self.lanes if self.latest and x.spec.scope and not (x.spec.read_only or x.active))
        return [
            (x.name, path) for x in lanes for path in touched(x.files) if not in_scope(path, x.spec.scope)
        ]

    @cached_property
    def report(self) -> str | None:
        """The answer, when that is the result: of a read-only lane, or research that changed nothing."""
        attempt = self.attempt
        if not (self.lane and attempt and attempt.handback) or attempt.files:
            return None
        claim = attempt.claim
        research = self.d.ending == "completed" and attempt.judgement is not None
        if not (self.lane.spec.read_only or research) or (claim and claim.decision != "implemented"):
            return None
        return attempt.answer


def stops(d: Delegation) -> list[str | None]:
    """The places to move between. A lone lane is its own result."""
    names: list[str | None] = [lane.name for lane in d.lanes]
    combines = d.candidate is not None or d.combine_failure is not None
    return [None, *names] if combines and len(names) > 1 else names or [None]


def subject_at(d: Delegation, place: Position) -> Subject:
    if place.lane not in (known := stops(d)):
        leading = d.required or d.lanes
        urgent = next((lane for lane in leading if lane.needs_user), leading[0] if leading else None)
        place = place._replace(lane=urgent.name if urgent and None not in known else None)
    if place.lane is None:
        return Subject(d, Position(resolution=place.resolution), candidate=d.candidate)
    lane = d.lane(place.lane)
    if place.attempt is not None and place.attempt <= len(lane.attempts):
        return Subject(d, place, lane, lane.attempts[place.attempt - 1])
    return Subject(
        d, place._replace(attempt=None), lane, lane.last, d.candidate if len(d.lanes) == 1 else None
    )


def offered(d: Delegation) -> Subject | None:
    """What consent would be to: the candidate, or a lone lane's work while the gate has it."""
    subject = subject_at(d, Position())
    if d.ending or not subject.files:
        return None
    if subject.candidate:
        return subject
    lane = subject.lane
    ahead = lane is not None and len(d.lanes) == 1 and d.busy and not lane.spec.read_only
    return subject if ahead and (subject.judging or (lane and lane.verdict == "verified")) else None
