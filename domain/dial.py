"""The router's dial: how much a solved task is worth, measured in what an attempt costs."""

from typing import Literal, NamedTuple

Dial = Literal["cheapest", "balanced", "best"]


class Setting(NamedTuple):
    first: float
    """What is at stake on a first attempt. A caught failure is mostly made good by the next one."""
    retry: float
    last: float
    attempts: int


SETTINGS: dict[Dial, Setting] = {
    "cheapest": Setting(0.4, 0.8, 3, attempts=3),
    "balanced": Setting(1, 2.5, 20, attempts=3),
    "best": Setting(1, 2.5, 20, attempts=4),
}
DIALS = tuple(SETTINGS)
