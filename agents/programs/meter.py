"""Turning what a program reports of its spending, repeatedly and in several ways, into increments."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...domain.activity import Line, Usage
from ...domain.settings import Price
from ..prices import ListPrice, listing

_CLAUDE_FAMILIES = ("haiku", "sonnet", "opus", "fable")
_RELEASE = re.compile(r"(?P<major>[a-z]+-\d+)\.(?P<minor>\d)(?P<family>-.+|)")
_UNPRICED = "This model has no known price, so the budget can't stop it. Set the provider's price."


class Metered(NamedTuple):
    """`input` includes the tokens read from the cache and those written to it."""

    input: int = 0
    cached: int = 0
    written: int = 0
    output: int = 0
    model: str | None = None
    cost: float | None = None
    """The program's own figure, if it has one."""


def listed(model: str | None) -> ListPrice | None:
    """Programs update faster than the table, so a new release goes by the latest of its family there."""
    return next(filter(None, map(listing, _names(model.removesuffix("[1m]")))), None) if model else None


def _names(model: str) -> Iterator[str]:
    yield model
    if (family := model.removeprefix("claude-").partition("-")[0]) in _CLAUDE_FAMILIES:
        yield f"claude-{family}-latest"
    elif found := _RELEASE.fullmatch(model):
        for minor in reversed(range(int(found["minor"]))):
            yield f"{found['major']}.{minor}{found['family']}" if minor else found["major"] + found["family"]


class Meter:
    def __init__(self, emit: Callable[[Line | Usage], None], price: Price | None, *, estimated: bool) -> None:
        self._emit, self._price, self._estimated = emit, price, estimated
        self.model: str | None = None
        """For a spend that names none."""
        self.fast = False
        self._seen: dict[str, Usage] = {}
        self._total = Usage()
        self._costed = False

    def skip(self, key: str, spend: Metered) -> None:
        """An earlier run of this conversation has accounted for this much."""
        self._seen[key] = self._priced(spend)

    def count(self, key: str, spend: Metered) -> None:
        """The latest figures of one request. Only their growth is passed on."""
        before, self._seen[key] = self._seen.get(key, Usage()), self._priced(spend)
        if (
            self._seen[key].cost_usd is None
            and spend.input
            and not (self._estimated or self._total.input_tokens)
        ):
            self._emit(Line("notice", _UNPRICED))
        self._add(self._seen[key], before)

    def settle(self, spend: Metered) -> None:
        """The program's total for this run, of which only what was missed is added."""
        now = self._priced(spend)
        self._add(now.but(cost_usd=None) if self._costed else now, self._total)

    def settle_cost(self, cost: float) -> None:
        """The program's own figure for this run so far, which replaces the one from list prices."""
        if self._price is None:
            self._costed = True
            if correction := round(cost - (self._total.cost_usd or 0), 8):
                self._pass_on(Usage(cost_usd=correction))

    def _priced(self, spend: Metered) -> Usage:
        cost = spend.cost
        if self._price:
            cost = (spend.input * self._price.input + spend.output * self._price.output) / 1e6
        elif cost is None and (known := listed(spend.model or self.model)):
            cost = known.cost(
                spend.input, spend.output, cached=spend.cached, written=spend.written, fast=self.fast
            )
        return Usage(
            input_tokens=spend.input, cached_tokens=spend.cached, output_tokens=spend.output, cost_usd=cost
        )

    def _add(self, now: Usage, before: Usage) -> None:
        step = Usage(
            input_tokens=max(0, now.input_tokens - before.input_tokens),
            cached_tokens=max(0, now.cached_tokens - before.cached_tokens),
            output_tokens=max(0, now.output_tokens - before.output_tokens),
            cost_usd=None
            if now.cost_usd is None
            else max(0, round(now.cost_usd - (before.cost_usd or 0), 8)),
        )
        if step.input_tokens or step.output_tokens:
            self._pass_on(step)

    def _pass_on(self, step: Usage) -> None:
        self._total += step
        self._emit(step.but(estimated=self._estimated))
