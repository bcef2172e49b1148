"""The checks on the base: run once, and again wherever an old failure could mislead."""

import time

from ...domain.activity import Tell
from ...domain.verdict import GateStep
from .cache import RoundCache
from .narrowing import of_failures
from .obstacles import obstacle
from .stage import OnStep, Stage, untold, unwatched
from .trials import Conditions, Round


class BaseRuns:
    def __init__(self, terms: Conditions, on_step: OnStep = unwatched, tell: Tell = untold) -> None:
        self._terms, self._on_step, self._tell = terms, on_step, tell
        self.cache = RoundCache(terms)

    async def round(self, since: float, *, trust_passes: bool = True) -> Round:
        """A failure excuses or proves something, so one from before `since` is run again."""
        tree = self._terms.base_tree

        def is_current(base: Round) -> bool:
            return base.ended_at >= since or (trust_passes and base.passed and self._is_sound(base))

        if (base := self.cache.recall(Round, tree)) and is_current(base):
            return base
        self._on_step(GateStep(name="base", status="running"))
        async with self.cache.turn(tree):
            base = self.cache.recall(Round, tree)
            if not (base and is_current(base)):
                if base and trust_passes and await self._fails_as_before(base):
                    base = base.but(ended_at=time.time())
                else:
                    async with self._stage() as stage:
                        base = await stage.round()
                self.cache.keep(base, tree)
                self.cache.forget_old()
        self._on_step(GateStep(name="base", status="passed"))
        return base

    def _stage(self) -> Stage:
        stage = Stage(self._terms, self._terms.base_tree)
        stage.tell = self._tell
        return stage

    def _is_sound(self, base: Round) -> bool:
        """Whether it tells of the tree, and not of a machine that the user may be mending right now."""
        return bool(base.trials) and not any(obstacle(trial, self._terms) for trial in base.trials)

    async def _fails_as_before(self, base: Round) -> bool:
        """Found by running the failing tests alone. False where that can't be done."""
        selection = of_failures(base.trials) if self._is_sound(base) else None
        if selection is None:
            return False
        last = max(index for index, trial in enumerate(base.trials) if trial.failing)
        async with self._stage() as stage:
            again = await stage.round(selection=selection, last=last)
        pairs = zip(base.trials[again.first :], again.trials, strict=False)
        return bool(again.trials) and all(set(old.failing) == set(new.failing) for old, new in pairs)
