"""Recorded outcomes to replay: whether each model solved each task, and what that cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..domain.base import nearest
from ..domain.errors import UserError
from ..domain.record import Key
from ..domain.settings import Price
from ..domain.tags import normal_tags
from .pool import RouteOption, effort_of
from .table import Row, read_table


class RecordedRun(NamedTuple):
    resolved: bool
    usd: float


class RecordedTask(NamedTuple):
    tags: tuple[str, ...]
    runs: Mapping[Key, RecordedRun]


@dataclass(frozen=True)
class Outcomes:
    options: tuple[RouteOption, ...]
    cases: tuple[RecordedTask, ...]

    def only(self, models: Sequence[str]) -> "Outcomes":
        known = list(dict.fromkeys(option.key.model for option in self.options))
        spelling = {model.lower() for model in known}
        for model in models:
            if model.lower() not in spelling:
                raise UserError(f"The outcomes have no model {model!r}. {nearest(model, known)}")
        wanted = {model.lower() for model in models}
        return Outcomes(tuple(each for each in self.options if each.key.model.lower() in wanted), self.cases)

    def complete(self) -> "Outcomes":
        """With only the tasks that every model ran, so that all are judged on the same work."""
        cases = tuple(case for case in self.cases if all(option.key in case.runs for option in self.options))
        if not cases:
            raise UserError("No task has an outcome for every model. Name fewer with --models.")
        return Outcomes(self.options, cases)


def read_outcomes(path: Path, prices_path: Path | None = None) -> Outcomes:
    rows = read_table(path, ("task", "model", "resolved", "cost_usd"), ("tags", "provider", "reasoning"))
    prices = read_prices(prices_path) if prices_path else {}
    spellings: dict[tuple[str, ...], Key] = {}
    keyed = [(_key(row, spellings), row, row.dollars("cost_usd")) for row in rows]
    means = _mean_costs(keyed)
    tasks: dict[str, tuple[dict[str, None], dict[Key, RecordedRun]]] = {}
    for key, row, usd in keyed:
        tags, runs = tasks.setdefault(row.text("task"), ({}, {}))
        run = RecordedRun(row.truth("resolved"), means[key] if usd is None else usd)
        if runs.setdefault(key, run) != run:
            raise row.problem(f"{key.model} already has another outcome for {row.text('task')}. Keep one.")
        tags.update(dict.fromkeys(row.cells["tags"].split()))
    # Sorted, so that the order of the rows doesn't change the result.
    options = tuple(_option(key, list(means), prices) for key in sorted(means))
    return Outcomes(
        options, tuple(RecordedTask(normal_tags(tags), runs) for _, (tags, runs) in sorted(tasks.items()))
    )


def read_prices(path: Path) -> dict[str, Price | None]:
    prices: dict[str, Price | None] = {}
    for row in read_table(path, ("model", "usd_per_m_in", "usd_per_m_out")):
        paid_in, paid_out = row.dollars("usd_per_m_in"), row.dollars("usd_per_m_out")
        price = None if paid_in is None or paid_out is None else Price(input=paid_in, output=paid_out)
        if prices.setdefault(row.text("model").lower().rstrip("."), price) != price:
            raise row.problem(f"{row.text('model')} already has another price. Keep one.")
    return prices


def _key(row: Row, spellings: dict[tuple[str, ...], Key]) -> Key:
    """As it was first spelt, so that a stray capital or full stop doesn't make another model."""
    key = Key(row.cells["provider"], row.text("model"), row.cells["reasoning"].lower())
    key = Key(*(part.rstrip(".") for part in key))
    return spellings.setdefault(tuple(part.lower() for part in key), key)


def _mean_costs(keyed: list[tuple[Key, Row, float | None]]) -> dict[Key, float]:
    known: dict[Key, list[float]] = {}
    for key, _, usd in keyed:
        known.setdefault(key, []).extend(() if usd is None else (usd,))
    for key, row, _ in keyed:
        if not known[key]:
            raise row.problem(f"no row of {key.model} has a cost_usd. Give it one; 0 means free.")
    return {key: fmean(costs) for key, costs in known.items()}


def _option(key: Key, keys: list[Key], prices: Mapping[str, Price | None]) -> RouteOption:
    levels = tuple(other.reasoning for other in keys if other[:2] == key[:2] and other.reasoning)
    return RouteOption(key.route, prices.get(key.model.lower()), effort_of(key.reasoning or None, levels))
