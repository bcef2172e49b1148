"""The state of a lane and its attempts, as the fold builds it."""

from typing import Literal

from .activity import Usage
from .attempt import Handback, Outcome, Result, SandboxLevel
from .base import Model
from .brief import Brief
from .candidate import Candidate
from .change import FileChange
from .claim import Claim, without_claim
from .events import Why
from .plan import Lane
from .route import BY_HAND, Choice, ChosenBy, Route, Wish
from .verdict import Finding, GateStep, Judgement, Verdict

LaneStatus = Literal["waiting", "queued", "working", "judging", "by_hand", "stopped", "dropped", "landed"]

_FREE = ("asked", "interrupted", "cancelled", "over_budget")
"""The outcomes that are no fault of the child's."""


class Progress(Model):
    step: GateStep
    started_at: float


class Ticket(Model):
    """Why a lane is in the queue, and what its next attempt is told."""

    why: Why = "first"
    message: str = ""
    fresh: bool = False
    wish: Wish | None = None
    amended: Candidate | None = None

    @property
    def needs_child(self) -> bool:
        return self.why not in ("rejudge", "carry")


class Attempt(Model):
    number: int
    ticket: Ticket
    choice: Choice
    brief: Brief
    base: str
    start: str | None = None
    built_on: dict[str, str] = {}
    conflicts: tuple[str, ...] = ()
    started_at: float
    handed_back_at: float | None = None
    ended_at: float | None = None
    suspended_s: float = 0
    checkout: str | None = None
    sandbox: SandboxLevel | None = None
    worker: str | None = None
    session: str | None = None
    usage: Usage = Usage()
    stalled: bool = False
    steering: tuple[str, ...] = ()
    progress: tuple[Progress, ...] = ()
    handback: Handback | None = None
    result: Result | None = None
    carried: bool = False
    """Its work has been merged onto a newer base since, as `base`, `handback` and `result` show."""
    sent_back: bool = False
    """The user re-queued the lane after this attempt."""

    @property
    def route(self) -> Route:
        return self.choice.route

    @property
    def seconds(self) -> float | None:
        return None if self.ended_at is None else max(0, self.ended_at - self.started_at - self.suspended_s)

    @property
    def credit(self) -> str:
        known = self.usage.model if self.route.model == "default" else None
        return f"{self.route.provider}/{known or self.route.model}"

    @property
    def by_hand(self) -> bool:
        return self.route == BY_HAND

    @property
    def outcome(self) -> Outcome | None:
        return self.result.outcome if self.result else None

    @property
    def judgement(self) -> Judgement | None:
        return self.result.judgement if self.result else None

    @property
    def tree(self) -> str | None:
        return self.handback.tree if self.handback else None

    @property
    def claim(self) -> Claim | None:
        return self.handback.claim if self.handback else None

    @property
    def files(self) -> tuple[FileChange, ...]:
        return self.handback.files if self.handback else ()

    @property
    def answer(self) -> str:
        """All that a read-only child reported, whether in its prose or in its reply."""
        prose = without_claim(self.handback.answer) if self.handback else ""
        summary = self.claim.summary.strip() if self.claim else ""
        return prose if summary in prose else summary if prose in summary else f"{prose}\n\n{summary}"

    @property
    def is_unpriced(self) -> bool:
        """Whether a child has done work whose cost is unknown."""
        worked = self.handback and not self.by_hand and self.ticket.why != "rejudge"
        idle = self.result and self.result.fault and not self.result.acted
        return bool(worked and not idle) and self.usage.cost_usd is None

    @property
    def counts(self) -> bool:
        """Whether it uses up one of the approved attempts."""
        if self.result is None or self.outcome in _FREE:
            return False
        if self.judgement and self.judgement.is_blocked:
            return False
        fault = self.result.fault
        return fault is None or (self.result.acted and fault.kind != "usage_limit")


class LaneState(Model):
    name: str
    """The plan's name for the lane, with a number after it for a best-of contender."""
    spec: Lane
    status: LaneStatus = "queued"
    ticket: Ticket = Ticket()
    attempts: tuple[Attempt, ...] = ()
    round_start: int = 0
    """How many attempts there were when the user last sent it; the limit counts from there."""
    planned: Choice | None = None
    """The approved first route, until it has run or the user changes it."""
    rerouted_by: ChosenBy | None = None
    stop_reason: str = ""
    """Set when it left the queue with its ticket unserved."""
    cancelled: bool = False
    obstacle: Judgement | None = None
    """Set when it was not started because the gate could have judged nothing."""
    waits_for: tuple[str, ...] = ()
    trusted: str | None = None
    """The tree that the user lets later lanes start from, whatever doubts the gate has."""

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def active(self) -> bool:
        return self.status in ("queued", "working", "judging")

    @property
    def listening(self) -> bool:
        """Whether a child would get a message: one that waits for an answer, is at work or will be."""
        coming = self.status in ("waiting", "queued", "working") and self.ticket.needs_child
        return coming or self.outcome == "asked"

    @property
    def open(self) -> bool:
        return self.status not in ("dropped", "landed")

    @property
    def attempts_used(self) -> int:
        return sum(attempt.counts for attempt in self.attempts[self.round_start :])

    @property
    def outcome(self) -> Outcome | None:
        """How the lane stopped; None while it is under way."""
        if self.active or self.status == "waiting":
            return None
        if self.obstacle:
            return self.obstacle.verdict
        return "cancelled" if self.cancelled else self.last.outcome if self.last else None

    @property
    def judgement(self) -> Judgement | None:
        if self.obstacle:
            return self.obstacle
        outdated = bool(self.stop_reason) and self.ticket.why in ("carry", "conflict", "follow")
        if self.last is None or self.active or self.status == "waiting" or self.cancelled or outdated:
            return None
        return self.last.judgement

    @property
    def verdict(self) -> Verdict | None:
        return self.judgement.verdict if self.judgement else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.judgement:
            return self.judgement.findings
        return self.last.handback.findings if self.last and self.last.handback else ()

    @property
    def tree(self) -> str | None:
        return self.last.tree if self.last else None

    @property
    def claim(self) -> Claim | None:
        return self.last.claim if self.last else None

    @property
    def files(self) -> tuple[FileChange, ...]:
        return self.last.files if self.last else ()

    @property
    def usage(self) -> Usage:
        return sum((attempt.usage for attempt in self.attempts), Usage())

    @property
    def is_ready(self) -> bool:
        """Has verified edits, as an optional lane must to join the result."""
        return self.verdict == "verified" and bool(self.files) and not self.spec.read_only

    @property
    def is_sound(self) -> bool:
        """Whether later lanes may start from its work. Having no check to run is the plan's choice."""
        if self.status != "stopped" or self.verdict in (None, "rejected") or self.stop_reason:
            return False
        doubts = (found.kind for found in self.findings if found.level != "note")
        return self.spec.read_only or self.trusted == self.tree or all(x == "no_checks" for x in doubts)

    @property
    def needs_user(self) -> bool:
        """Stopped without work that consent could take."""
        stopped = self.status in ("stopped", "by_hand")
        return stopped and (self.verdict in (None, "rejected") or self.obstacle is not None)

    @property
    def conversation(self) -> Attempt | None:
        """The newest attempt whose agent can be talked to again."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.session), None)

    @property
    def resolution(self) -> tuple[str, str] | None:
        """After a conflict: the tree with the markers, and what has been made of it."""
        for attempt in reversed(self.attempts):
            if attempt.base != self.attempts[-1].base or attempt.start is None or self.tree is None:
                break
            if attempt.conflicts:
                return attempt.start, self.tree
        return None
