"""What the gate is asked, and what it answers."""

from collections.abc import Iterable
from typing import Literal

from pydantic import model_validator

from .base import Model
from .counterexample import Counterexample
from .delta import Delta
from .lines import LineEvidence
from .plan import Check
from .project import Preparation
from .text import count, one_line, some

Verdict = Literal["rejected", "unverified", "needs_review", "verified"]
Level = Literal["reject", "review", "note"]
WORST_FIRST: tuple[Verdict, ...] = ("rejected", "unverified", "needs_review", "verified")

Cause = Literal["change", "lane", "project", "environment"]
"""Where a finding comes from.

- `change`: the tree that was handed back.
- `lane`: its claim, scope or reviewer, which judging the tree alone can't bring back.
- `project`: what was wrong before the change, such as a flaky test.
- `environment`: something outside the tree that keeps the checks from telling anything.
"""

SECOND_OPINION = "second_opinion"

_KINDS_STORED_WITHOUT_CAUSE: dict[Cause, tuple[str, ...]] = {
    "lane": ("claim_mismatch", "bad_evidence", "out_of_scope", "read_only_write", SECOND_OPINION),
    "project": ("flaky", "old_failures"),
    "environment": (
        *("no_checks", "base_setup_failed", "base_timeout", "cannot_start"),
        *("no_tests", "check_outside", "nothing_passed"),
    ),
}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="verified")


class Criteria(Model):
    """What a tree is held to. Frozen when the plan is approved."""

    base: str
    checks: tuple[Check, ...] = ()
    scope: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    preparation: Preparation = Preparation()
    known_failures: tuple[str, ...] = ()
    check_timeout_s: float = 600
    read_only: bool = False
    may_be_empty: bool = False
    """A task that may turn out to be research is not rejected for changing nothing."""
    shared_checks: tuple[str, ...] = ()
    """Commands under which old failures are excused, since an editing sibling may fix them."""
    require_tested: bool = False
    wants_records: bool = False
    """The brief asks for an evidence record of each check."""
    goal: str = ""
    tags_inferred: bool = False
    """The tags were guessed from the goal's words, and nobody chose them."""

    @property
    def excuses_the_base(self) -> bool:
        """Whether whatever fails on the base is a known failure."""
        return any(entry.strip().lower() == "base" for entry in self.known_failures)


class Finding(Model):
    kind: str
    level: Level
    message: str
    path: str | None = None
    line: int | None = None
    cause: Cause = "change"
    advice: str = ""
    """The end of the message, where that tells the user which setting to change."""

    @model_validator(mode="before")
    @classmethod
    def _with_cause(cls, data: object) -> object:
        if isinstance(data, dict) and "cause" not in data:
            for cause, kinds in _KINDS_STORED_WITHOUT_CAUSE.items():
                if data.get("kind") in kinds:
                    return {**data, "cause": cause}
        return data

    @property
    def for_child(self) -> str:
        """The message without its advice: a child must not change twokey's settings."""
        return self.message.removesuffix(self.advice).rstrip()

    @property
    def is_inconclusive(self) -> bool:
        return self.cause == "environment"

    @property
    def blames_agent(self) -> bool:
        return self.level != "note" and self.cause in ("change", "lane")

    @property
    def is_of_a_lane(self) -> bool:
        return self.cause == "lane"

    @property
    def verdict(self) -> Verdict:
        """The best verdict that work with this finding can have."""
        if self.level == "reject":
            return "rejected"
        if self.level == "note":
            return "verified"
        return "unverified" if self.is_inconclusive else "needs_review"


def decide(findings: Iterable[Finding]) -> Verdict:
    """The one place where a verdict is decided. To change a verdict, add a finding."""
    return worst(finding.verdict for finding in findings)


class CheckRun(Model):
    command: str
    step: Literal["setup", "base", "check", "rerun", "old_tests", "new_tests", "planted", "evidence"] = (
        "check"
    )
    tree: str
    passed: bool
    exit_code: int
    seconds: float = 0
    timed_out: bool = False
    output: str = ""
    """Capped, keeping head and tail."""
    runner: str | None = None
    """The test runner whose results were read; None when only the exit code counts."""
    tests_passed: int = 0
    tests_skipped: int = 0
    failing: tuple[str, ...] = ()
    record: dict[str, object] | None = None
    """Its self-hashed evidence record."""


class Mark(Model):
    """One line of a claim, and what the gate found about it."""

    subject: Literal["file", "check", "evidence", "summary", "deviation"]
    text: str
    status: Literal["confirmed", "contradicted", "unchecked"]
    note: str = ""


class Judgement(Model):
    tree: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    runs: tuple[CheckRun, ...] = ()
    marks: tuple[Mark, ...] = ()
    verified: tuple[str, ...] = ()
    uncertain: tuple[str, ...] = ()
    tests_passed: int = 0
    newly_passing: tuple[str, ...] = ()
    gap: str = ""
    """For a rejection: what the child must still do, with the failing tests and their output."""
    second_opinion: Delta | None = None
    opinion_limits: tuple[str, ...] = ()
    """The lines of `uncertain` that are about the second opinion. They hold for a combined result too."""
    lanes: tuple[str, ...] = ()
    """For a candidate whose lanes pass alone: the smallest set of them that fails together."""
    lines: LineEvidence | None = None
    counterexamples: tuple[Counterexample, ...] = ()

    @property
    def is_blocked(self) -> bool:
        """Whether a cause outside the tree stopped the checks. No attempt could have done better."""
        causes = (each for each in self.findings if each.is_inconclusive and each.kind != "no_checks")
        return self.verdict == "unverified" and any(causes)

    def with_lines(self, lines: LineEvidence) -> "Judgement":
        """With this evidence and its sentences, in place of any earlier. The verdict stays."""
        earlier = self.lines or LineEvidence()
        stale = {*earlier.verified(), *earlier.uncertain()}
        return self.but(
            lines=lines,
            verified=(*(text for text in self.verified if text not in stale), *lines.verified()),
            uncertain=(*(text for text in self.uncertain if text not in stale), *lines.uncertain()),
        )

    def with_findings(self, findings: Iterable[Finding]) -> "Judgement":
        """With further findings, and the verdict and gap that follow from them."""
        added = tuple(finding for finding in findings if finding not in self.findings)
        gaps = [self.gap, *(finding.for_child for finding in added if finding.level == "reject")]
        return self.but(
            findings=self.findings + added,
            verdict=worst([self.verdict, decide(added)]),
            gap="\n".join(filter(None, gaps)),
        )


class BaseResult(Model):
    """What the checks give before any change."""

    runs: tuple[CheckRun, ...] = ()
    """One for each check, or a setup that failed."""
    findings: tuple[Finding, ...] = ()
    """What keeps the checks from telling anything, each with its cure."""

    @property
    def passed(self) -> bool:
        return not self.findings and all(run.passed for run in self.runs)

    @property
    def failing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(id for run in self.runs for id in run.failing))

    @property
    def summary(self) -> str:
        """One line, to which a screen may add where it ran: "214 tests pass"."""
        if self.findings:
            return self.findings[0].message
        passed = sum(run.tests_passed for run in self.runs)
        parts = []
        if passed:
            parts.append("1 test passes" if passed == 1 else f"{passed:,} tests pass")
        if failing := self.failing:
            verb = "fails" if len(failing) == 1 else "fail"
            parts.append(f"{count(len(failing), 'test')} {verb} ({some(map(one_line, failing), 3)})")
        for run in self.runs:
            if not (run.passed or run.failing):
                parts.append(f"`{one_line(run.command, 60)}` fails")
        return ", ".join(parts) or "the checks pass"


class GateStep(Model):
    """Progress: a step has started or ended."""

    name: str
    status: Literal["running", "passed", "failed"]
    expected_s: float | None = None
    """How long the same check took on the base."""

    @property
    def label(self) -> str:
        return "the checks before the change" if self.name == "base" else self.name
