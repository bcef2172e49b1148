"""Runs on a tree that is part base and part change: old tests on the new source, and the reverse."""

import asyncio
import re
from collections.abc import Sequence
from typing import Literal

from ...workspace.threads import in_thread
from ..facts import Facts
from ..runners.results import Case, Report
from ..runners.runner import Selection
from .cache import RoundCache
from .comparison import Comparison
from .narrowing import ChangedTests, leading_linters
from .planting import Plantings, plant_all
from .stage import Stage
from .trials import Conditions, Round, Trial

Crossing = Literal["old_tests", "new_tests"]

# The bug may be an endless loop, which the new tests then run into on the base's source.
_PATIENCE_S, _SLOWER = 10, 4
_WORTH_OVERLAPPING_S = 3
_COLLISION = re.compile(r"already in use|EADDRINUSE|database is locked|already allocated", re.IGNORECASE)


def shows_collision(round: Round) -> bool:
    return any(_COLLISION.search(trial.run.output) for trial in round.trials)


class Crossings:
    def __init__(self, facts: Facts, terms: Conditions, cache: RoundCache, base: Round) -> None:
        """Reads the change, so make it in a thread."""
        assert facts.yardstick
        self._facts, self._terms, self._cache, self._base = facts, terms, cache, base
        self._yardstick = yardstick = facts.yardstick
        self._trees: dict[Crossing, str] = {}
        self._early: dict[Crossing, asyncio.Task[Round]] = {}
        self._planting: asyncio.Task[tuple[list[Comparison], Plantings]] | None = None
        self.old_tests: Selection | None = None
        self.new_tests: list[Selection] = []
        if yardstick.paths:
            changed = ChangedTests(terms, base, yardstick, facts.change)
            self.old_tests, self.new_tests = changed.old_ones(), changed.new_ones()

    @property
    def has_new_tests(self) -> bool:
        inline = (path for path in self._yardstick.mixed if path.endswith(".rs"))
        deleted = {file.path for file in self._facts.handback.files if file.status == "deleted"}
        return bool(self._yardstick.tests - deleted or any(inline)) and bool(self.concerned())

    @property
    def has_old_tests(self) -> bool:
        return bool(self.concerned()) and (self.old_tests is None or bool(self.old_tests.files))

    def concerned(self) -> list[int]:
        """The checks on which the changed tests and settings bear."""
        rounds = [round for round in (self._base, self._facts.now) if round]
        with_tests = {index for round in rounds for index, trial in enumerate(round.trials) if trial.cases}
        return [
            index
            for index, reach in enumerate(self._terms.reaches)
            if self._yardstick.bears_on(reach) or (index in with_tests and self._yardstick.paths)
        ]

    @property
    def started_early(self) -> bool:
        return bool(self._early)

    def start_early(self) -> None:
        """Run beside the change's own checks, where those take a while and can share the machine."""
        seconds = [trial.run.seconds for trial in self._base.trials]
        if sum(seconds) < _WORTH_OVERLAPPING_S or self._cache.runs_collide:
            return
        for check, took_s in zip(self._terms.criteria.checks, seconds, strict=True):
            if check.exclusive or _SLOWER * took_s > self._terms.timeout_s(check):
                return
        last = max(self.concerned(), default=0)
        if self.has_new_tests and set(self._facts.changed) - self._yardstick.tests:
            first = next(iter(self.new_tests), None)
            self._early["new_tests"] = asyncio.ensure_future(self._run("new_tests", first, last, seconds))
            if first:
                self._planting = asyncio.ensure_future(self._plant_early(self._early["new_tests"]))
        if self.has_old_tests:
            self._early["old_tests"] = asyncio.ensure_future(self._run("old_tests", self.old_tests, last, ()))

    async def stop(self) -> None:
        tasks = [*self._early.values(), *filter(None, [self._planting])]
        self._early, self._planting = {}, None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def run(self, step: Crossing, selection: Selection | None, last: int) -> Round:
        """The first call for a step must ask for what `start_early` would have started."""
        round = await self._started(step, last)
        if round is None:
            # It may be the second try of a run that failed in company.
            await asyncio.gather(*self._early.values())
            seconds = [each.now.run.seconds for each in self._facts.comparisons]
            round = await self._run(step, selection, last, seconds if step == "new_tests" else ())
        self._facts.runs += round.runs(step)
        return round

    async def _started(self, step: Crossing, last: int) -> Round | None:
        if step not in self._early:
            return None
        round = await self._early.pop(step)
        if shows_collision(round):
            self._cache.note_collision()
            return None
        # Its time limit was set before anyone knew how long the new tests take.
        cut_short = step == "new_tests" and any(
            trial.run.timed_out and trial.run.seconds < _SLOWER * each.now.run.seconds
            for each in self._facts.comparisons
            if (trial := round.trial(each.index))
        )
        return None if cut_short or round.trial(last) is None else round

    async def planted(self, tested: Sequence[Comparison]) -> Plantings | None:
        """The early planting, if it was caught and guessed right which tests the change mends."""
        if self._planting is None:
            return None
        guessed, plantings = await self._planting
        is_caught = all(each.fate == "caught" for each in plantings.each)
        return plantings if is_caught and _hosts(guessed) == _hosts(tested) else None

    async def _plant_early(self, fresh: asyncio.Task[Round]) -> tuple[list[Comparison], Plantings]:
        tried = await asyncio.shield(fresh)
        guessed = [
            Comparison(
                self._terms, index, base, _all_passing(base, tried.trial(index)), fresh=tried.trial(index)
            )
            for index, base in enumerate(self._base.trials)
            if base.cases
        ]
        async with Stage(self._terms, self._facts.handback.tree, self._facts.changed) as stage:
            # Checks that must run first, perhaps to build, would cost more than is saved.
            is_first = len(guessed) == 1 and leading_linters(self._terms.reaches) == guessed[0].index
            if not (is_first and await stage.build_up_to(0)):
                return [], Plantings()
            return guessed, await plant_all(stage, guessed, self._facts.changed)

    async def _run(
        self, step: Crossing, selection: Selection | None, last: int, usual_s: Sequence[float]
    ) -> Round:
        if step not in self._trees:
            cross = self._yardstick.old_on_new if step == "old_tests" else self._yardstick.new_on_old
            self._trees[step] = await in_thread(cross)
        tree, facts = self._trees[step], self._facts
        known = {self._terms.base_tree: self._base, facts.handback.tree: facts.now}.get(tree)
        if known := known or self._cache.recall(Round, tree):
            return known
        async with Stage(self._terms, tree, facts.changed) as stage:
            stage.limits_s = [_PATIENCE_S + _SLOWER * seconds for seconds in usual_s]
            return await stage.round(selection=selection, last=last)


def _all_passing(base: Trial, fresh: Trial | None) -> Trial:
    """What a good change would give."""
    reports = [*base.reports, *(fresh.reports if fresh else ())]
    cases: dict[str, dict[str, Case]] = {report.runner: {} for report in reports}
    for runner, reported in reports:
        ran = (case for case in reported if case.name and case.status != "skipped")
        cases[runner] |= {case.id: case._replace(status="passed", detail="") for case in ran}
    return base.with_reports(tuple(Report(runner, tuple(each.values())) for runner, each in cases.items()))


def _hosts(comparisons: Sequence[Comparison]) -> list[tuple[int, set[str], set[str]]]:
    return [
        (each.index, {report.runner for report in each.now.reports}, set(each.newly_passing))
        for each in comparisons
    ]
