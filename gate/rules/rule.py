"""What a rule is. Each kind of finding has one, and a new file in this folder is enough to add it:

    from collections.abc import Iterator

    from ..facts import Facts
    from .rule import Sign, rule

    @rule("large_file", "review", "The change adds a file of over 1,000 lines")
    def large_file(facts: Facts) -> Iterator[Sign]:
        for file in facts.handback.files:
            if file.status == "added" and file.added > 1000:
                yield Sign(f"{file.path} gains {file.added:,} lines.", file.path)

An observed failure rejects. A suspicion asks for review. `gate/facts.py` has all that a rule can
read, and `domain/change.py` the fields of a changed file.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ...domain.verdict import Cause, Finding, Level
from ..facts import Facts


class Sign(NamedTuple):
    """One thing that a rule has seen."""

    message: str
    path: str | None = None
    line: int | None = None
    level: Level | None = None
    """Where it differs from the rule's."""
    advice: str = ""
    """For the user alone: which setting to change. It follows the message."""


RuleCheck = Callable[[Facts], Iterable[Sign]]


@dataclass(frozen=True)
class Rule:
    kind: str
    """Scripts depend on it, so a released one never changes."""
    level: Level
    description: str
    """Its row in docs/findings.md."""
    cause: Cause = "change"
    check: RuleCheck | None = None
    """None where something other than the gate's facts shows it. That code calls `finding`."""
    reads_files: bool = False
    """The check reads the change and no result. It is called once, in a thread, while the checks run."""

    def finding(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        level: Level | None = None,
        advice: str = "",
    ) -> Finding:
        return Finding(
            kind=self.kind,
            level=level or self.level,
            message=f"{message} {advice}".rstrip(),
            path=path,
            line=line,
            cause=self.cause,
            advice=advice,
        )

    def findings(self, facts: Facts) -> list[Finding]:
        return [self.finding(*sign) for sign in self.check(facts)] if self.check else []

    def holds_up(self, facts: Facts) -> bool:
        """Whether it keeps the work from being verified."""
        return any(finding.level != "note" for finding in self.findings(facts))


def rule(
    kind: str, level: Level, description: str, *, cause: Cause = "change", reads_files: bool = False
) -> Callable[[RuleCheck], Rule]:
    return lambda check: Rule(kind, level, description, cause, check, reads_files)
