"""The gate's runs for one tree, in order. One that can't change the verdict is left out."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...domain.verdict import GateStep
from ...workspace.threads import in_thread
from ...workspace.tree_files import TreeFiles
from ..facts import Facts
from ..rules.answers import borrowed_answers
from ..rules.contents import edited_examples, emptied_checks
from ..rules.proof import needs_proof
from ..rules.registry import findings_of
from ..test_files.bodies import Bodies, hollowed, vacuous
from ..test_files.renames import living_on
from ..test_files.yardstick import yardstick_of
from .cache import RoundCache
from .comparison import Comparison
from .obstacles import obstacle
from .planting import ESCAPES, Plantings, plant_all
from .stage import OnStep, Stage, unwatched
from .trials import Conditions, Round, Step

# The bug may be an endless loop, which the new tests then run into on the base's source.
_PATIENCE_S, _SLOWER = 10, 4


def is_sound(round: Round, terms: Conditions) -> bool:
    """Whether a round tells of the tree, and not of a machine that the user may be mending right now."""
    return bool(round.trials) and not any(obstacle(trial, terms) for trial in round.trials)


class Steps:
    def __init__(
        self, facts: Facts, terms: Conditions, memory: RoundCache, base: Round, on_step: OnStep = unwatched
    ) -> None:
        self.facts, self.terms, self.memory, self.base, self.on_step = facts, terms, memory, base, on_step
        self.tree = facts.handback.tree
        self._suffixes = frozenset(posixpath.splitext(path)[1] for path in facts.changed)

    async def run(self) -> None:
        async with self.stage(self.tree) as stage:
            await self.checks(stage)
            if not (self.facts.changed and self.facts.comparisons):
                return
            await self._read_change()
            await self._new_tests_on_base()
            await self._rerun()
            if not self._rejected():
                await self._plant(stage)
        if not self._rejected():
            await self._old_tests()
        await in_thread(self._read_tests)

    def stage(self, tree: str) -> Stage:
        return Stage(self.terms, tree, self._suffixes)

    async def checks(self, stage: Stage) -> None:
        facts, base = self.facts, self.base
        now = base if self.tree == self.terms.base_tree else self.memory.recall(Round, self.tree)
        if now is not base and not (now and self._holds(now)):
            now = await stage.round(self.on_step, [trial.run.seconds for trial in base.trials])
            if self._holds(now):
                self.memory.keep(now, self.tree)
        else:
            assert now
            for run in now.runs("check"):
                self.on_step(GateStep(name=run.command, status="passed" if run.passed else "failed"))
        facts.base, facts.now, facts.comparisons = base, now, self._compared(now)
        facts.runs += [*now.runs("check"), *(base.runs("base") if now is not base else ())]

    def _compared(self, now: Round) -> list[Comparison]:
        return [Comparison(self.terms, i, self.base.trial(i), trial) for i, trial in enumerate(now.trials)]

    def _holds(self, now: Round) -> bool:
        return bool(now.trials) and all(each.holds for each in self._compared(now))

    def _rejected(self, *despite: str) -> bool:
        return any(each.level == "reject" and each.kind not in despite for each in findings_of(self.facts))

    @contextmanager
    def _step(self, name: str, *kinds: str, whole: bool = True) -> Iterator[None]:
        """It fails if it leads to a finding of one of these kinds."""
        expected = (
            sum(trial.run.seconds for trial in self.base.trials) if whole and self.base.trials else None
        )
        self.on_step(GateStep(name=name, status="running", expected_s=expected))
        yield
        failed = any(each.kind in kinds and each.level != "note" for each in findings_of(self.facts))
        self.on_step(GateStep(name=name, status="failed" if failed else "passed"))

    async def _read_change(self) -> None:
        facts, terms = self.facts, self.terms
        cases = [case for trial in self.base.trials for case in trial.cases.values()]

        def read() -> None:
            facts.yardstick = yardstick_of(terms.base, self.tree, facts.changed, terms.reaches, cases)
            facts.emptied = emptied_checks(terms, self.tree) if facts.yardstick.touches_settings else {}
            facts.borrowed = list(borrowed_answers(facts.yardstick, facts.changed))
            facts.edited_examples = edited_examples(terms, self.tree, facts.changed, cases)

        await in_thread(read)

    def _read_tests(self) -> None:
        facts, changed = self.facts, set(self.facts.changed)
        gone = [each.gone(changed, facts.renamed) for each in facts.comparisons]
        edited = changed.intersection(facts.yardstick.paths if facts.yardstick else ())
        if not (any(gone) or edited):
            return
        old = Bodies(self.terms.base, facts.changed)
        new = Bodies(TreeFiles(self.terms.site.repo, self.tree), facts.changed)
        for each, missing in zip(facts.comparisons, gone, strict=True):
            passed = [case for case in each.now.cases.values() if case.status == "passed"]
            added = [case for case in each.now.cases.values() if case.id not in each.ran_before]
            facts.living_on.update(living_on(missing, added, old, new))
            kept = (
                case
                for case in passed
                if case.id in each.ran_before
                and (case.file in edited or case.file not in self.terms.base.paths)
            )
            facts.hollowed += hollowed(kept, old, new)
            facts.vacuous += vacuous((case for case in added if case.status == "passed"), new)

    async def _crossed(self, tree: str, step: Step) -> Round:
        """The checks on a tree that is part base and part change."""
        now = self.facts.now
        known = {self.terms.base_tree: self.base, self.tree: now}.get(tree) or self.memory.recall(Round, tree)
        if known is None:
            async with self.stage(tree) as stage:
                if step == "new_tests":
                    stage.limits_s = [
                        _PATIENCE_S + _SLOWER * each.now.run.seconds for each in self.facts.comparisons
                    ]
                known = await stage.round()
            if bool(known.trials) if step == "new_tests" else self._holds(known):
                self.memory.keep(known, tree)
        self.facts.runs += known.runs(step)
        return known

    async def _new_tests_on_base(self) -> None:
        facts, yardstick = self.facts, self.facts.yardstick
        remain = not facts.newly_passing and any(
            each.standing and each.now.failing for each in facts.comparisons
        )
        hopeless = self._rejected("check_failed") or any(each.new_failures for each in facts.comparisons)
        if hopeless or not (yardstick and yardstick.paths and (remain or needs_proof(facts))):
            return
        with self._step("new tests on the base", "no_failing_test"):
            fresh = await self._crossed(await in_thread(yardstick.new_on_old), "new_tests")
            facts.comparisons = [replace(each, fresh=fresh.trial(each.index)) for each in facts.comparisons]

    async def _rerun(self) -> None:
        facts = self.facts
        if not self._rejected() or self._rejected("check_failed"):
            return
        with self._step("rerun", "check_failed", "flaky"):
            async with self.stage(self.tree) as stage:
                again = await stage.round()
            facts.runs += again.runs("rerun")
            for each, trial in zip(list(facts.comparisons), again.trials, strict=False):
                second = replace(each, now=trial, first=each.now)
                better = set(second.standing) < set(each.standing) and not second.new_failures
                if better and not (second.lost_results or trial.run.timed_out):
                    facts.comparisons[each.index] = second
        if not self._rejected():
            await self._new_tests_on_base()

    async def _plant(self, stage: Stage) -> None:
        facts = self.facts
        tested = [each for each in facts.comparisons if each.now.passing]
        if not tested:
            return
        with self._step("planted test", "planted_passed", whole=False):
            plantings = self.memory.recall(Plantings, self.tree)
            if plantings is None:
                if stage.lease is None and not await stage.build_up_to(tested[-1].index):
                    return
                plantings = await plant_all(stage, tested, facts.changed)
                if not any(each.fate in ESCAPES and each.fate != each.on_base for each in plantings.each):
                    self.memory.keep(plantings, self.tree)
            facts.plantings = plantings.each
            facts.runs += [each.run for each in plantings.each if each.run]

    async def _old_tests(self) -> None:
        facts, yardstick, reaches = self.facts, self.facts.yardstick, self.terms.reaches
        assert yardstick
        concerned = [
            each
            for each in facts.comparisons
            if not each.blocked
            and (yardstick.bears_on(reaches[each.index]) or (each.now.cases and yardstick.paths))
        ]
        if not concerned:
            return
        with self._step("old tests", "old_tests_fail"):
            facts.old = await self._crossed(await in_thread(yardstick.old_on_new), "old_tests")
            for each in concerned:
                facts.comparisons[each.index] = replace(each, old=facts.old.trial(each.index))
