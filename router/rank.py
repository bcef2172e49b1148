"""Routes in order of what an attempt on each is worth: chance × stake − cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..domain.record import Key, Record
from .chances import Chance, chances
from .costs import Cost, Costs
from .pool import Option, Pool

_AT_STAKE = {True: 0.2, False: 0.3}
_WEAK_CHECKS_CATCH = 0.5
_OPTIMISM = 0.25
_SUBSCRIPTION_SHARE = 0.25
_REPEAT = 0.75
_OUTCLASSED = 0.5


class Task(NamedTuple):
    topics: tuple[str, ...] = ()
    tried: tuple[Key, ...] = ()
    """The routes that have failed at it."""
    attempts_left: int = 3
    weak_checks: bool = False
    value_usd: float = 5
    usd_per_hour: float = 0

    @property
    def stake_usd(self) -> float:
        """What is lost if this attempt fails. Most of a caught failure is made good by the next one."""
        share = 1 if self.attempts_left <= 1 else _AT_STAKE[not self.tried]
        if self.weak_checks:
            share = 1 - (1 - share) * _WEAK_CHECKS_CATCH
        return self.value_usd * share


class Score(NamedTuple):
    option: Option
    chance: Chance
    cost: Cost
    worth_usd: float
    held_back: str = ""
    """Why it comes after the others, whatever it is worth."""


def rank(pool: Pool, records: Mapping[Key, Record], task: Task, among: Sequence[Option]) -> list[Score]:
    """Best first. Equals keep their order, so the same history always gives the same choice."""
    odds, costs = chances(pool, records, task.topics, not task.tried), Costs(pool, records)
    failures = {option.key: _failures(pool, option.key, task.tried) for option in among}
    strength = chances(pool, records, task.topics, True) if any(failures.values()) else odds
    best = max((odds[option.key].mean for option in among), default=0)
    untried = max((strength[key].mean for key, failed in failures.items() if not failed), default=0)
    stake, scores = task.stake_usd, []
    for option in among:
        chance, cost, held_back = odds[option.key], costs.of(option), ""
        if failed := failures[option.key]:
            chance = chance._replace(mean=chance.mean * _REPEAT**failed)
            if strength[option.key].mean <= untried or option.key not in task.tried:
                held_back = "has failed at this task"
        elif chance.mean + chance.spread < _OUTCLASSED * best:
            held_back = "passes too rarely to be worth an attempt"
        worth = (chance.mean + _OPTIMISM * chance.spread) * stake - _burden(option, cost, task)
        scores.append(Score(option, chance, cost, worth, held_back))
    return sorted(scores, key=lambda score: (bool(score.held_back), -score.worth_usd))


def _failures(pool: Pool, key: Key, tried: tuple[Key, ...]) -> int:
    """A model that failed would also have failed with less reasoning."""
    standing = pool.standing
    return sum(
        other == key or (other[:2] == key[:2] and standing.get(other, -9) > standing[key]) for other in tried
    )


def _burden(option: Option, cost: Cost, task: Task) -> float:
    # A subscription is paid for already, but its allowance runs out.
    share = _SUBSCRIPTION_SHARE if option.subscription else 1
    return cost.usd * share + cost.seconds / 3600 * task.usd_per_hour
