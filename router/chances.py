"""How likely each route is to pass.

Each step is the prior of the next, in log odds: its price; how this user's work compares with the usual;
the same model's other results; its own record; and its record on the task's tags and repository.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..domain.record import OVERALL, Counts, Key, Record
from .pool import Pool

_USUAL_RATE = {True: 0.6, False: 0.3}
_PRICE_SLOPE = 0.4
_PRIOR_WEIGHT = 10
_TOPIC_WEIGHT = 20
_FROM_THE_POOL = 0.6
_FROM_THE_OTHER_STAGE = {True: 0.4, False: 0.7}
_FROM_OTHER_LEVELS = 0.8
_NO_TOPICS: dict[str, Counts] = {}


class Chance(NamedTuple):
    mean: float
    hope: float
    """The mean with the benefit of the doubt, which is what gets a little-known route tried."""
    topic: str = OVERALL
    """The topic whose record moved it most."""


class Chances:
    """For a first attempt, or else for a retry: a task that has already beaten a route is harder."""

    def __init__(self, pool: Pool, records: Mapping[Key, Record], first: bool) -> None:
        self._pool, self._records, self._first = pool, records, first
        self._own, self._other = _Stage(pool, records, first), _Stage(pool, records, not first)
        # Doubt counts for more as history grows, so a route that was passed over gets another look.
        self._benefit = 0.4 * (1 + math.sqrt(math.log1p(self._own.tries / _PRIOR_WEIGHT)))

    def of(self, key: Key, topics: tuple[str, ...]) -> Chance:
        own, siblings = self._own, self._pool.siblings[key]
        elsewhere = self._other.surprise([key] if key in self._other.results else siblings)
        prior = own.prior(key) + _FROM_THE_OTHER_STAGE[self._first] * elsewhere
        if siblings:
            prior += _FROM_OTHER_LEVELS * own.surprise(siblings)
        passes, tries = own.results.get(key, (0, 0))
        rate = _shrunk(passes, tries, _sigmoid(prior), _PRIOR_WEIGHT)
        mean, topic = self._on_topics(rate, key, topics)
        if self._first and key in self._records and self._records[key].overall.slumped:
            # Forgetting has shortened its record, which must not win it a newcomer's benefit of the doubt.
            return Chance(mean, mean, topic)
        spread = math.sqrt(mean * (1 - mean) / (_PRIOR_WEIGHT + tries + 1))
        return Chance(mean, min(1, mean + self._benefit * spread), topic)

    def _on_topics(self, rate: float, key: Key, topics: tuple[str, ...]) -> tuple[float, str]:
        """Only the best and the worst topic count.

        An average would dilute the one that matters, and a sum would count twice those that go together.
        """
        known = self._records[key].topics if key in self._records else _NO_TOPICS
        best = worst = (rate, OVERALL)
        for topic in topics:
            if topic in known:
                on_topic = _shrunk(*_results(known[topic], self._first), rate, _TOPIC_WEIGHT)
                if on_topic > best[0]:
                    best = (on_topic, topic)
                elif on_topic < worst[0]:
                    worst = (on_topic, topic)
        mean = _sigmoid(_logit(best[0]) + _logit(worst[0]) - _logit(rate))
        return mean, best[1] if mean > rate else worst[1]


class _Stage:
    """Overall results on first attempts, or on retries."""

    def __init__(self, pool: Pool, records: Mapping[Key, Record], first: bool) -> None:
        self._standing, self._centre = pool.standing, _logit(_USUAL_RATE[first])
        self.results: dict[Key, tuple[float, float]] = {}
        self.tries, gaps, weights = 0.0, 0.0, 1.0
        for key, record in records.items():
            passes, tries = _results(record.overall, first)
            if tries and key in pool.standing:
                self.results[key] = passes, tries
                self.tries += tries
                # Each route has one vote at most, so that the busiest doesn't set the level alone.
                weight, prior = tries / (tries + _PRIOR_WEIGHT), self.prior(key)
                gaps += weight * (_logit(_shrunk(passes, tries, _sigmoid(prior), 2)) - prior)
                weights += weight
        self._centre += _FROM_THE_POOL * gaps / weights

    def prior(self, key: Key) -> float:
        return self._centre + _PRICE_SLOPE * self._standing[key]

    def surprise(self, keys: list[Key]) -> float:
        """How much better than their priors these routes have done together."""
        passes = tries = expected = 0.0
        for key in keys:
            if key in self.results:
                won, tried = self.results[key]
                passes, tries = passes + won, tries + tried
                expected += tried * _sigmoid(self.prior(key))
        if not tries:
            return 0
        return _logit(_shrunk(passes, tries, expected / tries, _PRIOR_WEIGHT)) - _logit(expected / tries)


def _results(counts: Counts, first: bool) -> tuple[float, float]:
    if first:
        return counts.first_passes, counts.first_passes + counts.first_fails
    return counts.retry_passes, counts.retry_passes + counts.retry_fails


def _shrunk(passes: float, tries: float, prior: float, weight: float) -> float:
    return (weight * prior + passes) / (weight + tries)


def _logit(chance: float) -> float:
    return math.log((chance + 1e-12) / (1 - chance + 1e-12))


def _sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
