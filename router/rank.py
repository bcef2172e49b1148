"""Routes in order of what an attempt on each is worth: chance × stake − cost."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ..domain.dial import SETTINGS, Dial
from ..domain.record import Key, Record
from .chances import Chance, Chances
from .costs import Cost, Costs
from .pool import Pool, RouteOption

_SUBSCRIPTION_SHARE = 0.25
_REPEAT = 0.75
_CLEARLY_STRONGER = 0.1
_OUTCLASSED = {True: 0.5, False: 0.2}
"""Keyed by whether the attempt is the first."""
_SHARES_OF_A_SET_VALUE = (0.12, 0.28, 1)
_VALUE_WHEN_ALL_IS_FREE = 5
_CAUTION = 1.5
"""A missed failure is also learned as a pass, which flatters the weak routes most."""
_MOST_MISSED = 0.5


class Task(NamedTuple):
    topics: tuple[str, ...] = ()
    tried: tuple[Key, ...] = ()
    """The routes that have failed at it."""
    attempts_left: int = 3
    missed: float = 0
    """The share of failures that the gate is thought to let through."""
    value_usd: float | None = None
    usd_per_hour: float = 0
    dial: Dial = "balanced"


class Score(NamedTuple):
    option: RouteOption
    chance: Chance
    cost: Cost
    worth_usd: float
    held_back: str = ""
    """Why it comes after the others, whatever it is worth."""


def rank(pool: Pool, records: Mapping[Key, Record], task: Task, among: Sequence[RouteOption]) -> list[Score]:
    """Best first. Equals keep their order, so the same history always gives the same choice."""
    first = not task.tried
    chances, costs = Chances(pool, records, first), Costs(pool, records)
    stake_usd = stake(pool, costs, task)
    odds = {option.key: chances.of(option.key, task.topics) for option in among}
    failures = {key: count for key in odds if task.tried and (count := _failures(pool, key, task.tried))}
    again = _worth_repeating(pool, records, task, list(odds), failures) if failures else ()
    bar = _OUTCLASSED[first] * max((odds[key].mean for key in odds if key not in failures), default=0)
    scores = []
    for option in among:
        chance, cost = odds[option.key], costs.of(option)
        held_back = "passes too rarely to be worth an attempt" if chance.hope < bar else ""
        if option.key in failures:
            left = _REPEAT ** failures[option.key]
            chance = Chance(chance.mean * left, chance.hope * left, chance.topic)
            held_back = "" if option.key in again else "has failed at this task"
        worth_usd = chance.hope * stake_usd - _burden(option, cost.hope_usd, cost.seconds, task)
        scores.append(Score(option, chance, cost, worth_usd, held_back))
    return sorted(scores, key=lambda score: (bool(score.held_back), -score.worth_usd))


def stake(pool: Pool, costs: Costs, task: Task) -> float:
    """The dollars that are lost if this attempt fails."""
    unit = 0 if task.value_usd else _usual_burden(pool, costs, task)
    if unit:
        first, retry, last = (unit * times for times in SETTINGS[task.dial][:3])
    else:
        value = task.value_usd or _VALUE_WHEN_ALL_IS_FREE
        first, retry, last = (value * share for share in _SHARES_OF_A_SET_VALUE)
    if task.attempts_left <= 1:
        return last
    # No later attempt makes good a failure that the gate lets through.
    final = min(_CAUTION * task.missed, _MOST_MISSED)
    return final * last + (1 - final) * (retry if task.tried else first)


def _usual_burden(pool: Pool, costs: Costs, task: Task) -> float:
    """Free routes are left out, or enough of them would keep a paid one from ever being worth its price."""
    priced = [(option, costs.of(option)) for option in pool.usual]
    burdens = [_burden(option, cost.usd, cost.seconds, task) for option, cost in priced if cost.usd]
    return fmean(burdens) if burdens else 0


def _failures(pool: Pool, key: Key, tried: tuple[Key, ...]) -> int:
    """A model that failed would also have failed with less reasoning."""
    harder = [other for other in pool.siblings[key] if pool.standing[other] > pool.standing[key]]
    return sum(other == key or other in harder for other in tried)


def _worth_repeating(
    pool: Pool, records: Mapping[Key, Record], task: Task, keys: list[Key], failures: Mapping[Key, int]
) -> set[Key]:
    """Trying again is as good as switching only where every switch would be to a clearly weaker route."""
    chances = Chances(pool, records, first=True)
    strength = {key: chances.of(key, task.topics).mean for key in keys}
    fresh = max((strength[key] for key in keys if key not in failures), default=0)
    return {key for key in task.tried if strength.get(key, 0) > fresh + _CLEARLY_STRONGER}


def _burden(option: RouteOption, usd: float, seconds: float, task: Task) -> float:
    # A subscription is paid for already, but its allowance runs out.
    share = _SUBSCRIPTION_SHARE if option.subscription else 1
    return usd * share + seconds / 3600 * task.usd_per_hour
