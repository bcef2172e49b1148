"""What an attempt on each route is expected to take, in dollars and in seconds."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..domain.record import Key, Record, Spend
from .pool import Pool, RouteOption

_FIRST_USD_PER_SIZE = 0.1
_FIRST_SECONDS = 180
_FAST_PRICE = 2
_FAST_TIME = 0.6
_BENEFIT_OF_THE_DOUBT = 0.25
_NOTHING = Record()


class Cost(NamedTuple):
    usd: float
    seconds: float
    known: bool
    """False when `usd` stands in for a route with neither a price nor a measured cost."""
    hope_usd: float
    """A little under `usd` while there are few measurements, so that one dear run is not the last."""


class Costs:
    """Starts from what this user's attempts cost for their list price, and moves to the route's own mean."""

    def __init__(self, pool: Pool, records: Mapping[Key, Record]) -> None:
        self._pool, self._records = pool, records
        usd = size = seconds = effort = 0.0
        for option in pool.options:
            spend = self._spend(option)
            if option.list_price != 0:
                usd += spend.usd
                size += spend.priced * self._size(option)
            seconds += spend.seconds
            effort += spend.timed * _slowness(option)
        self._usd_per_size = usd / size if usd else _FIRST_USD_PER_SIZE
        self._seconds = seconds / effort if effort else _FIRST_SECONDS

    def of(self, option: RouteOption) -> Cost:
        spend = self._spend(option)
        guess = 0 if option.list_price == 0 else self._usd_per_size * self._size(option)
        usd = (spend.usd + guess) / (spend.priced + 1)
        seconds = (spend.seconds + self._seconds * _slowness(option)) / (spend.timed + 1)
        known = option.price is not None or spend.priced > 0
        return Cost(usd, seconds, known, usd * (1 - _BENEFIT_OF_THE_DOUBT / math.sqrt(spend.priced + 1)))

    def _spend(self, option: RouteOption) -> Spend:
        record = self._records.get(option.key, _NOTHING)
        return record.fast_spend if option.route.fast else record.spend

    def _size(self, option: RouteOption) -> float:
        return self._pool.size[option.key] * (_FAST_PRICE if option.route.fast else 1)


def _slowness(option: RouteOption) -> float:
    return option.effort * (_FAST_TIME if option.route.fast else 1)
