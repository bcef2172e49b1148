"""The routes to choose from, and what their list prices suggest before there is any history."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median, pstdev

from ..domain.record import Cooldown, Key
from ..domain.route import Route
from ..domain.settings import Price

EFFORT = {"none": 0.5, "minimal": 0.6, "low": 0.75, "medium": 1, "high": 1.5, "xhigh": 2.2, "max": 3}
"""How much a reasoning level is assumed to multiply cost and time by, until it has been measured."""

_LOWEST_PRICE = 0.01
# Without a floor, a cent between two prices would read as a wide gap in strength.
_LEAST_SPREAD = 0.4
_FREE_BELOW_CHEAPEST = 4
_EFFORT_WEIGHT = 1.5


@dataclass(frozen=True, eq=False)
class RouteOption:
    route: Route
    price: Price | None = None
    effort: float = 1
    subscription: bool = False
    missing: str | None = None
    """Why it can't run, with the fix."""
    cooldown: Cooldown | None = None
    on_request: bool = False
    """Chosen only when it is asked for."""

    @cached_property
    def key(self) -> Key:
        return Key.of(self.route)

    @cached_property
    def list_price(self) -> float | None:
        """Dollars for a million tokens, of which three in four are input."""
        return None if self.price is None else (3 * self.price.input + self.price.output) / 4


def effort_of(level: str | None, levels: tuple[str, ...]) -> float:
    """`levels` is lowest first, which places a level that has an unusual name."""
    if level is None or all(each in EFFORT for each in (level, *levels)):
        return EFFORT.get(level or "", 1)
    return math.pow(1.4, levels.index(level) - (len(levels) - 1) / 2)


class Pool:
    def __init__(self, options: Iterable[RouteOption]) -> None:
        self.options = tuple(options)
        self.usual = [
            each for each in self.options if not (each.missing or each.on_request or each.route.fast)
        ]
        """Those that the router may take unasked."""
        known = [option.list_price for option in self.options if option.list_price]
        usual = median(known) if known else 1
        prices = {
            option.key: max(_LOWEST_PRICE, usual if option.list_price is None else option.list_price)
            for option in self.options
        }
        efforts = {option.key: option.effort for option in self.options}
        # One free model would otherwise stretch the scale until all the others looked alike.
        floor = min(known, default=usual) / _FREE_BELOW_CHEAPEST
        logs = {key[:2]: math.log(max(price, floor)) for key, price in prices.items()}
        centre = fmean(logs.values()) if logs else 0
        spread = max(pstdev(logs.values()) if logs else 0, _LEAST_SPREAD)
        self.standing = {
            key: (logs[key[:2]] - centre) / spread + _EFFORT_WEIGHT * math.log(efforts[key]) for key in prices
        }
        """How strong each route is taken to be: its price in standard deviations, plus its reasoning."""
        self.size = {key: math.sqrt(price) * efforts[key] for key, price in prices.items()}
        """What an attempt's cost is taken to be proportional to. Dearer models use fewer tokens."""
        self.siblings = {
            key: [other for other in prices if other[:2] == key[:2] and other != key] for key in prices
        }
        """The same model at its other reasoning levels."""
