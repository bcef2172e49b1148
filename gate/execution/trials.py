"""What the checks gave on one tree."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...domain.base import Model
from ...domain.plan import Check
from ...domain.verdict import CheckRun, Criteria
from ...workspace.site import Site
from ...workspace.tree_files import TreeFiles
from ..lines.coverage import Coverage
from ..runners.results import Case, Report, by_id
from ..test_files.reach import Reach
from .git_use import GitUse

Step = Literal["setup", "base", "check", "rerun", "old_tests", "new_tests", "planted"]


class Trial(Model):
    """One check on one tree."""

    run: CheckRun
    reports: tuple[Report, ...] = ()
    narrowed: bool = False
    """Only some of the tests ran. The exit code then says little: a coverage floor may fail."""
    edited: dict[str, str] = {}
    """The tracked files that the check changed, each with a hash of its new content."""
    made: tuple[str, ...] = ()
    """Source files that the check wrote beside tracked ones of their kind, and that git does not ignore."""
    git: GitUse = GitUse()
    coverage: Coverage | None = None

    @cached_property
    def cases(self) -> dict[str, Case]:
        return by_id(case for report in self.reports for case in report.cases)

    @cached_property
    def failing(self) -> tuple[str, ...]:
        return tuple(id for id, case in self.cases.items() if case.status == "failed")

    @cached_property
    def passing(self) -> frozenset[str]:
        return frozenset(id for id, case in self.cases.items() if case.status == "passed")

    def with_reports(self, reports: tuple[Report, ...]) -> "Trial":
        """Unlike `but`, this leaves the cached properties behind."""
        return Trial(**{name: getattr(self, name) for name in Trial.model_fields}).but(reports=reports)

    def forgiving(self, earlier: "Trial | None") -> "Trial":
        """With a failure counted as a pass where an earlier run of the same tree passed that test."""
        flaky = earlier.passing.intersection(self.failing) if earlier else frozenset()
        if not flaky:
            return self

        def read(case: Case) -> Case:
            return case._replace(status="passed", detail="") if case.id in flaky else case

        reports = tuple(report._replace(cases=tuple(map(read, report.cases))) for report in self.reports)
        return self.with_reports(reports).but(run=self.run.but(passed=len(flaky) == len(self.failing)))

    def failed(self, case: Case) -> bool:
        """Whether this test failed here, or could not be reached because its file or suite did."""
        if case.id in self.cases:
            return self.cases[case.id].status == "failed"
        parts = case.id.split("::")
        outer = (self.cases.get("::".join(parts[:end])) for end in range(1, len(parts)))
        return any(each and each.status == "failed" and each.id not in self.suites for each in outer)

    @cached_property
    def suites(self) -> frozenset[str]:
        """The ids of the files and suites that hold a test of this run."""
        paths = (id.split("::") for id in self.cases)
        return frozenset("::".join(parts[:end]) for parts in paths for end in range(1, len(parts)))


class Round(Model):
    """Setup and all the checks on one tree. After a failed setup there are no trials."""

    setup: CheckRun | None = None
    trials: tuple[Trial, ...] = ()
    first: int = 0
    """The number of the first trial's check. A round for some of the tests may leave checks out."""
    ended_at: float = 0
    refs: str | None = None
    """Where a check used git: `Conditions.refs` at the time."""

    @property
    def passed(self) -> bool:
        return bool(self.trials) and all(trial.run.passed for trial in self.trials)

    def trial(self, index: int) -> Trial | None:
        return dict(enumerate(self.trials, self.first)).get(index)

    def runs(self, step: Step) -> list[CheckRun]:
        """For the record. A setup is worth keeping once, or where it failed."""
        setup = [self.setup] if self.setup and (step == "check" or not self.setup.passed) else []
        return [*setup, *(trial.run.but(step=step) for trial in self.trials)]


@dataclass(frozen=True)
class Conditions:
    """The criteria, with what the base says about them."""

    site: Site
    criteria: Criteria
    base: TreeFiles
    base_tree: str
    reaches: tuple[Reach, ...]
    """One for each check."""

    def timeout_s(self, check: Check) -> float:
        return check.timeout_s or self.criteria.check_timeout_s

    def refs(self) -> str:
        """A digest of what git shows a check besides the tree."""
        return hashlib.sha256(self.criteria.base.encode() + self.site.repo.refs).hexdigest()
