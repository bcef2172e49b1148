"""The gate's runs for one tree, in order. Each runs only what can change the verdict."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...domain.text import one_line
from ...domain.verdict import GateStep
from ...workspace.threads import in_thread
from ..facts import Facts
from ..rules.old_tests import old_tests_fail
from ..rules.proof import needs_proof
from ..rules.registry import findings_of
from ..runners.results import Case
from ..runners.runner import Selection
from .base import BaseRuns
from .blame import Blame
from .comparison import Comparison, names
from .crossing import Crossings, shows_collision
from .inspection import read_test_bodies, read_yardstick
from .narrowing import of_failures
from .planting import ESCAPES, Plantings, plant_all
from .stage import OnStep, Stage, unwatched
from .trials import Conditions, Round, Trial


class Steps:
    def __init__(
        self, facts: Facts, terms: Conditions, base_runs: BaseRuns, base: Round, on_step: OnStep = unwatched
    ) -> None:
        self.facts, self.terms, self.base, self.on_step = facts, terms, base, on_step
        self.tree, self._base_runs, self._cache = facts.handback.tree, base_runs, base_runs.cache
        self._blame = Blame(facts, terms)
        self._started_at = time.time()

    async def run(self) -> None:
        facts = self.facts
        if not facts.changed:
            await self.checks_alone()
            return
        crossings = await in_thread(self._read_change)
        try:
            async with self._stage() as stage:
                if not self._rejected():
                    crossings.start_early()
                had_company = await self._checks(stage, crossings)
                if not facts.comparisons:
                    return
                await self._new_tests_on_base(crossings)
                if await self._rerun(had_company) and not self._rejected():
                    await self._new_tests_on_base(crossings)
                if not self._rejected():
                    await self._plant(stage, crossings)
            if not self._rejected():
                await self._old_tests(crossings)
        finally:
            await crossings.stop()
        await in_thread(read_test_bodies, facts, self.terms)

    async def checks_alone(self) -> None:
        async with self._stage() as stage:
            await self._compare(await self._round(stage))

    def _stage(self) -> Stage:
        return Stage(self.terms, self.tree, self.facts.changed)

    def _read_change(self) -> Crossings:
        read_yardstick(self.facts, self.terms, self.base)
        return Crossings(self.facts, self.terms, self._cache, self.base)

    def _rejected(self, *despite: str) -> bool:
        return any(each.level == "reject" and each.kind not in despite for each in findings_of(self.facts))

    @contextmanager
    def _step(self, name: str, *kinds: str, whole: bool = True) -> Iterator[None]:
        """It fails if it leads to a finding of one of these kinds."""
        expected = sum(trial.run.seconds for trial in self.base.trials) if whole else 0
        self.on_step(GateStep(name=name, status="running", expected_s=expected or None))
        yield
        failed = any(each.kind in kinds and each.level != "note" for each in findings_of(self.facts))
        self.on_step(GateStep(name=name, status="failed" if failed else "passed"))

    async def _checks(self, stage: Stage, crossings: Crossings) -> bool:
        """Says whether a failure may be due to the runs that went on beside them."""
        now = await self._round(stage)
        if crossings.started_early and shows_collision(now):
            await crossings.stop()
            self._cache.note_collision()
            async with self._stage() as alone:
                now = await self._round(alone, recall=False)
        await self._compare(now)
        had_company = crossings.started_early
        if not (now.trials and all(each.holds for each in self.facts.comparisons)):
            await crossings.stop()
        return had_company

    async def _round(self, stage: Stage, *, recall: bool = True) -> Round:
        now = self.base if self.tree == self.terms.base_tree else None
        if now is None and recall:
            now = self._cache.recall(Round, self.tree)
            if now and self.facts.code and not all(trial.coverage for trial in now.trials):
                now = None
        if now:
            for run in now.runs("check"):
                self.on_step(GateStep(name=run.command, status="passed" if run.passed else "failed"))
            return now
        stage.on_failure, stage.measured = self._show_failure, self.facts.code
        now = await stage.round(self.on_step, [trial.run.seconds for trial in self.base.trials])
        stage.on_failure = stage.measured = None
        if now.passed:
            self._cache.keep(now, self.tree)
        return now

    def _show_failure(self, test: str) -> None:
        criteria = self.terms.criteria
        failed_before = any(test in id for trial in self.base.trials for id in trial.failing)
        may_be_excused = failed_before and (criteria.known_failures or criteria.shared_checks)
        if not (may_be_excused or any(names(entry, test) for entry in criteria.known_failures)):
            self.on_step(GateStep(name=one_line(test, 160), status="failed"))

    async def _compare(self, now: Round) -> None:
        facts, is_base = self.facts, now is self.base
        if not is_base and self.base.ended_at < self._started_at:
            if await in_thread(self._blame.machine_changed, self.base, now):
                self.base = await self._base_runs.round(self._started_at, trust_passes=False)
            elif now.trials and not now.passed and self.terms.criteria.excuses_the_base:
                self.base = await self._base_runs.round(self._started_at)
        facts.base, facts.now = self.base, now
        facts.comparisons = await in_thread(self._blame.compared, self.base, now)
        if not now.trials:
            facts.setup_cause = await in_thread(self._blame.of_setup, self.base, now)
        facts.runs += now.runs("check")
        if not is_base:
            facts.runs += self.base.runs("base")

    async def _new_tests_on_base(self, crossings: Crossings) -> None:
        facts = self.facts

        def awaits_proof() -> bool:
            remain = any(each.standing and each.now.failing for each in facts.comparisons)
            return needs_proof(facts) or (remain and not facts.newly_passing)

        async def run(selection: Selection | None, last: int) -> None:
            fresh = await crossings.run("new_tests", selection, last)
            facts.comparisons = [replace(each, fresh=fresh.trial(each.index)) for each in facts.comparisons]

        hopeless = self._rejected("check_failed") or any(each.new_failures for each in facts.comparisons)
        if hopeless or all(each.blocked for each in facts.comparisons):
            return
        if not (facts.yardstick and facts.yardstick.paths and (crossings.has_new_tests or awaits_proof())):
            return
        with self._step(
            "tried the new tests on the old code", "no_failing_test", whole=not crossings.new_tests
        ):
            last, every = max(crossings.concerned(), default=0), len(facts.comparisons) - 1
            selections: list[Selection | None] = [*crossings.new_tests] or [None]
            for selection in selections:
                await run(selection, last)
                if any(map(_fails_without_the_change, facts.comparisons)):
                    return
            if awaits_proof() and (crossings.new_tests or last < every):
                await run(None, every)

    async def _rerun(self, had_company: bool) -> bool:
        """Says whether a failure went away."""
        facts = self.facts
        if not self._rejected() or self._rejected("check_failed"):
            return False
        with self._step("failures, run again", "check_failed", "flaky"):
            if await self._fail_again_alone():
                return False
            first = facts.comparisons
            facts.comparisons = await self._with_better_results(first)
            if facts.comparisons == first:
                return False
            if had_company and not self._rejected():
                # Two passes with the machine to itself lay the first failure at the gate's own door.
                third = await self._with_better_results(first)
                if [each.standing for each in third] == [each.standing for each in facts.comparisons]:
                    self._cache.note_collision()
                    facts.needs_to_run_alone = True
        return True

    async def _fail_again_alone(self) -> bool:
        red = [each for each in self.facts.comparisons if each.standing]
        selection = of_failures([each.now for each in self.facts.comparisons])
        if selection is None or not red:
            return False
        async with self._stage() as stage:
            again = await stage.round(selection=selection, last=red[-1].index)
        self.facts.runs += again.runs("rerun")
        trials = [(each, again.trial(each.index)) for each in red]
        return all(trial and set(each.standing) <= set(trial.failing) for each, trial in trials)

    async def _with_better_results(self, first: list[Comparison]) -> list[Comparison]:
        async with self._stage() as stage:
            again = await stage.round()
        self.facts.runs += again.runs("rerun")
        comparisons = list(first)
        for each, trial in zip(first, again.trials, strict=False):
            outside = {id: cause for id, cause in each.outside.items() if id in trial.failing}
            second = replace(each, now=trial, first=each.now, outside=outside)
            better = set(second.standing) < set(each.standing) and not second.new_failures
            if better and not (second.lost_results or trial.run.timed_out):
                comparisons[each.index] = second
        return comparisons

    async def _plant(self, stage: Stage, crossings: Crossings) -> None:
        facts = self.facts
        tested = [each for each in facts.comparisons if each.now.passing and not each.blocked]
        if not tested:
            return
        with self._step("the checks catch a test that is made to fail", "planted_passed", whole=False):
            plantings = self._cache.recall(Plantings, self.tree) or await crossings.planted(tested)
            if plantings is None:
                if stage.lease is None and not await stage.build_up_to(tested[-1].index):
                    return
                plantings = await plant_all(stage, tested, facts.changed)
                if not any(each.fate in ESCAPES and each.fate != each.on_base for each in plantings.each):
                    self._cache.keep(plantings, self.tree)
            facts.plantings = plantings.each
            facts.runs += [each.run for each in plantings.each if each.run]

    async def _old_tests(self, crossings: Crossings) -> None:
        facts, selection = self.facts, crossings.old_tests
        concerned = [index for index in crossings.concerned() if not facts.comparisons[index].blocked]
        if not (concerned and crossings.has_old_tests):
            return

        async def run(selection: Selection | None) -> None:
            facts.old = await crossings.run("old_tests", selection, concerned[-1])
            for each in (facts.comparisons[index] for index in concerned):
                old = facts.old.trial(each.index)
                facts.comparisons[each.index] = replace(each, old=old and old.forgiving(each.old))

        with self._step("old tests, on the new code", "old_tests_fail", whole=selection is None):
            await run(selection)
            missed = selection and any(_missed(facts.comparisons[index], selection) for index in concerned)
            if missed or old_tests_fail.holds_up(facts):
                await run(None)


def _fails_without_the_change(each: Comparison) -> bool:
    fresh = each.fresh
    return fresh is not None and (fresh.run.timed_out or any(map(fresh.failed, _passed(each.now))))


def _passed(trial: Trial) -> Iterator[Case]:
    return (case for case in trial.cases.values() if case.status == "passed")


def _missed(each: Comparison, selection: Selection) -> bool:
    """Whether a run of some old tests ended before it had reached them all."""
    if not (each.base and each.old and each.base.cases):
        return False
    wanted = (case for case in _passed(each.base) if case.file in selection.files)
    stopped = not (each.old.run.passed or each.old.cases)
    return stopped or any(case.id not in each.old.cases for case in wanted)
