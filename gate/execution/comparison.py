"""One check on the new tree, held test by test against the base."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from ...domain.plan import Check
from ..runners.python import SUMMARY, with_names
from ..runners.results import Case
from .causes import Outside
from .obstacles import Obstacle, obstacle
from .trials import Conditions, Trial

_ONLY_PRINTED = frozenset({SUMMARY, "TAP"})


@dataclass(frozen=True)
class Comparison:
    terms: Conditions
    index: int
    base: Trial | None
    """None where setup failed on the base."""
    now: Trial
    first: Trial | None = None
    """A failed run that `now`, its rerun, did not repeat."""
    old: Trial | None = None
    """The base's tests on the new source."""
    fresh: Trial | None = None
    """The new tests on the base's source."""
    outside: Mapping[str, Outside] = field(default_factory=dict)
    """The failures that something outside the tree causes."""

    def __post_init__(self) -> None:
        earlier = [case for trial in (self.base, self.fresh) if trial for case in trial.cases.values()]
        for name, trial in (("now", self.now), ("old", self.old)):
            if trial and trial.run.runner == SUMMARY:
                reports = tuple(with_names(report, earlier) for report in trial.reports)
                object.__setattr__(self, name, trial.with_reports(reports))
        if self.old and any(map(_passes_unexpectedly, self.old.cases.values())):
            object.__setattr__(self, "old", _with_unexpected_passes(self.old))

    @property
    def check(self) -> Check:
        return self.terms.criteria.checks[self.index]

    @property
    def shared(self) -> bool:
        return self.check.run in self.terms.criteria.shared_checks

    @cached_property
    def blocked(self) -> Obstacle | None:
        """What keeps the check from telling anything, here and on the base alike."""
        now = obstacle(self.now, self.terms)
        before = obstacle(self.base, self.terms) if self.base else "cannot_start"
        if now and before and (now == "timeout") == (before == "timeout"):
            return now
        return "outside" if self.outside and self.outside.keys() >= set(self.failures) else None

    @cached_property
    def lost_results(self) -> bool:
        if not (self.base and self.base.cases):
            return False
        # Anything can print what looks like a result.
        doubted = _ONLY_PRINTED - {report.runner for report in self.base.reports}
        return not any(report.cases for report in self.now.reports if report.runner not in doubted)

    @cached_property
    def failures(self) -> tuple[str, ...]:
        """The tests that fail; the command itself if it fails without naming one."""
        return self.now.failing or (() if self.now.run.passed else (self.check.run,))

    def failed_before(self, failure: str) -> bool:
        if self.base is None:
            return False
        if failure in self.now.cases:
            return self.base.failed(self.now.cases[failure])
        return not self.base.run.passed and not self.base.failing

    def is_known(self, failure: str) -> bool:
        known = self.terms.criteria.known_failures
        everything = self.terms.criteria.excuses_the_base
        if (everything and self.failed_before(failure)) or any(names(entry, failure) for entry in known):
            return True
        # Go and node fail a test along with the tests inside it.
        nests = known and failure in self.now.suites
        inner = [id for id in self.now.failing if id.startswith(f"{failure}::")] if nests else []
        return bool(inner) and self.failed_before(failure) and all(map(self.is_known, inner))

    @cached_property
    def known(self) -> tuple[str, ...]:
        return tuple(filter(self.is_known, self.failures))

    @cached_property
    def old_failures(self) -> tuple[str, ...]:
        return tuple(each for each in self._unexplained if self.failed_before(each))

    @cached_property
    def new_failures(self) -> tuple[str, ...]:
        return tuple(each for each in self._unexplained if not self.failed_before(each))

    @cached_property
    def _unexplained(self) -> list[str]:
        return [each for each in self.failures if not (each in self.outside or self.is_known(each))]

    @property
    def standing(self) -> tuple[str, ...]:
        """The failures that nothing excuses."""
        return self.new_failures + (() if self.shared else self.old_failures)

    @property
    def holds(self) -> bool:
        return not (
            self.standing or self.blocked or self.outside or self.lost_results or self.now.run.timed_out
        )

    @cached_property
    def newly_passing(self) -> tuple[str, ...]:
        """The tests that pass now and fail on the base's source."""
        before = [trial for trial in (self.base, self.fresh) if trial]
        passed = (case for case in self.now.cases.values() if case.status == "passed")
        return tuple(case.id for case in passed if any(self._failed_in(trial, case) for trial in before))

    def _failed_in(self, trial: Trial, case: Case) -> bool:
        # New tests that don't compile against the old source leave no results at all.
        unbuilt = trial is self.fresh and not (trial.cases or trial.run.passed or trial.narrowed)
        return trial.failed(case) or (unbuilt and self.base is not None and case.id not in self.base.cases)

    @property
    def mended(self) -> bool:
        """Whether something here fails on the base's source and passes now."""
        before = [trial for trial in (self.base, self.fresh) if trial and not trial.run.passed]
        telling = (trial for trial in before if trial.run.timed_out or not trial.narrowed)
        whole = any(not trial.failing and obstacle(trial, self.terms) != "no_tests" for trial in telling)
        return bool(self.newly_passing) or (self.now.run.passed and whole)

    @cached_property
    def ran_before(self) -> dict[str, Case]:
        trials = [trial for trial in (self.old, self.base) if trial]
        cases = (case for trial in trials for case in trial.cases.values() if case.status != "skipped")
        return {case.id: case for case in cases if not self.is_awaited(case)}

    def is_awaited(self, case: Case) -> bool:
        """unittest reports a module that the check names, and the base lacks, as a failing test."""
        is_module = case.status == "failed" and not case.name and case.file.endswith(".py")
        return is_module and case.file not in self.terms.base.paths

    @property
    def skipped(self) -> list[Case]:
        return [
            case for id, case in self.now.cases.items() if case.status == "skipped" and id in self.ran_before
        ]

    def gone(self, changed: Set[str], renamed: Mapping[str, str]) -> list[Case]:
        now, base = self.now, self.base.cases if self.base else {}
        missing = [
            case
            for id, case in self.ran_before.items()
            if id not in now.cases and id not in now.suites and not now.failed(case)
            if case._replace(file=renamed.get(case.file, case.file)).id not in now.passing
            if id in base or not (self.base and self.base.passing) or self.base.failed(case)
        ]

        def family(case: Case) -> tuple[str, str]:
            """Names may be made from values, such as a time. Then it is the number that must hold."""
            is_plain = (
                case.file in changed or case.file.endswith(".py") or case.file not in self.terms.base.paths
            )
            return case.file, re.sub(r"\[.*\]$", "[]", case.name, flags=re.DOTALL) if is_plain else ""

        added = Counter(family(now.cases[id]) for id in now.passing if id not in base)
        lost = Counter(map(family, missing))
        return [
            case for case in missing if case.status == "failed" or lost[family(case)] > added[family(case)]
        ]


def _passes_unexpectedly(case: Case) -> bool:
    return case.status == "failed" and case.detail.startswith(("[XPASS(strict)]", "Unexpected success"))


def _with_unexpected_passes(trial: Trial) -> Trial:
    """An old test that was expected to fail and passes on the new source bears the change out."""

    def read(case: Case) -> Case:
        return case._replace(status="passed", detail="") if _passes_unexpectedly(case) else case

    reports = tuple(report._replace(cases=tuple(map(read, report.cases))) for report in trial.reports)
    return trial.with_reports(reports)


def names(entry: str, test: str) -> bool:
    """Whether an entry of `known_failures` means this test: by its id, its end, its file or its suite."""
    wanted = _parts(entry)
    # Not the file's end: `test_total` is a test, though it lives in tests/test_total.py with others.
    outer = [test[: match.start()] for match in re.finditer("::", test)][1:]
    forms = map(_parts, (test, re.sub(r"\[.*\]$", "", test), *outer))
    return bool(wanted) and any(wanted in (parts[: len(wanted)], parts[-len(wanted) :]) for parts in forms)


def _parts(id: str) -> list[str]:
    return [part for part in re.split(r"(?:\.py)?(?:::| > |$)|[/.]", id.strip()) if part]
