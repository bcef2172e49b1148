"""Simpler ways to choose, and the router's replay beside them."""

from collections import Counter
from random import Random
from statistics import fmean
from typing import Any

from ..domain.dial import SETTINGS, Dial
from ..domain.record import Key
from .outcomes import Outcomes
from .pool import Pool, RouteOption
from .rank import Task
from .replay import Replayed, Router, Rules, replay


class AtRandom:
    def __init__(self, _: Pool, luck: Random) -> None:
        self._luck = luck
        self.uses: Counter[Key] = Counter()

    def pick(self, task: Task, among: list[RouteOption]) -> RouteOption:
        return self._luck.choice(among)

    def learn(self, task: Task, option: RouteOption, passed: bool, usd: float) -> None:
        self.uses[option.key] += 1


class MostUsed(AtRandom):
    """Habit: whatever has run most often so far."""

    def pick(self, task: Task, among: list[RouteOption]) -> RouteOption:
        most = max(self.uses[option.key] for option in among)
        return super().pick(task, [option for option in among if self.uses[option.key] == most])


def singles(outcomes: Outcomes) -> dict[Key, Replayed]:
    """One attempt a task, always on the same model."""
    runs = {option.key: [case.runs[option.key] for case in outcomes.cases] for option in outcomes.options}
    return {
        key: Replayed(fmean(run.resolved for run in own), fmean(run.usd for run in own), 1)
        for key, own in runs.items()
    }


def best_single(outcomes: Outcomes) -> tuple[Key, Replayed]:
    return max(singles(outcomes).items(), key=lambda item: (item[1].resolved, -item[1].cost_usd))


def compare(outcomes: Outcomes, rules: Rules) -> dict[str, Any]:
    """What `twokey router replay --json` prints."""
    common = outcomes.complete()
    best = _named(*best_single(common))
    cheapest = min(singles(common).items(), key=lambda item: (item[1].cost_usd, -item[1].resolved))
    return {
        **_figures(replay(common, Router, rules)),
        "best_single": best,
        "baselines": {
            "best_single": best,
            "cheapest": _named(*cheapest),
            "random": _figures(replay(common, AtRandom, rules)),
            "most_used": _figures(replay(common, MostUsed, rules)),
        },
        "tasks": len(common.cases),
        "tasks_left_out": len(outcomes.cases) - len(common.cases),
        "models": list(dict.fromkeys(option.key.model for option in common.options)),
        "unpriced": list(dict.fromkeys(each.key.model for each in common.options if each.price is None)),
        "settings": rules._asdict()
        | {"value_usd": rules.value_usd or _value_of_a_task(common, rules.routing)},
    }


def _value_of_a_task(outcomes: Outcomes, dial: Dial) -> float:
    """About what the dial comes to on this work, once the costs are known."""
    paid = [each.cost_usd for each in singles(outcomes).values() if each.cost_usd]
    return round(SETTINGS[dial].last * fmean(paid or [0]), 6)


def _figures(result: Replayed) -> dict[str, float]:
    return {name: round(value, 6) for name, value in result._asdict().items()}


def _named(key: Key, result: Replayed) -> dict[str, Any]:
    return {"model": key.model, "reasoning": key.reasoning or None, **_figures(result)}
