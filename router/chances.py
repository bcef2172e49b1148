"""How likely each route is to pass."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..domain.record import OVERALL, Counts, Key, Record
from .pool import Pool

_PRIOR = {True: 0.6, False: 0.3}
_PRICE_SLOPE = 0.5
_PRIOR_WEIGHT = 10
_TOPIC_WEIGHT = 20


class Chance(NamedTuple):
    mean: float
    spread: float
    """The standard deviation of the estimate."""
    topic: str = OVERALL
    """The topic whose record moved it most."""


def chances(
    pool: Pool, records: Mapping[Key, Record], topics: tuple[str, ...], first: bool
) -> dict[Key, Chance]:
    centre = logit(_PRIOR[first])
    return {
        key: _chance(sigmoid(centre + _PRICE_SLOPE * standing), records.get(key), topics, first)
        for key, standing in pool.standing.items()
    }


def _chance(prior: float, record: Record | None, topics: tuple[str, ...], first: bool) -> Chance:
    known = record.topics if record else {}
    passes, tries = _results(known.get(OVERALL), first)
    rate = (_PRIOR_WEIGHT * prior + passes) / (_PRIOR_WEIGHT + tries)
    up = down = (0.0, OVERALL)
    for topic in topics:
        won, tried = _results(known.get(topic), first)
        lift = (logit((_TOPIC_WEIGHT * rate + won) / (_TOPIC_WEIGHT + tried)) - logit(rate), topic)
        up, down = max(up, lift), min(down, lift)
    mean = sigmoid(logit(rate) + up[0] + down[0])
    spread = math.sqrt(mean * (1 - mean) / (_PRIOR_WEIGHT + tries + 1))
    return Chance(mean, spread, up[1] if up[0] > -down[0] else down[1])


def _results(counts: Counts | None, first: bool) -> tuple[float, float]:
    if counts is None:
        return 0, 0
    if first:
        return counts.first_passes, counts.first_passes + counts.first_fails
    return counts.retry_passes, counts.retry_passes + counts.retry_fails


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


def sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
