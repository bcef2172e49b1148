"""Every route's record, as `twokey router stats` and the Router screen show it."""

import math
import time
from dataclasses import dataclass
from typing import Any

from ...domain.record import OVERALL, Counts, Key, Record
from ...domain.settings import Config
from ...domain.text import count, dollars
from ...router.pool import RouteOption
from ...router.reasons import duration_words, obstacle_words
from ...store import records
from ...store.records import Day
from ...store.store import Store
from .provider_options import options_of

STATS_COLUMNS = ("Route", "Passed", "Rate", "95% range", "Cost", "Time", "Claims", "")
_Z = 1.96
_RECENT_S = 14 * 86400


@dataclass(frozen=True)
class RouteStats:
    key: Key
    record: Record
    counts: Counts
    """Overall, or on the tag that was asked for."""
    option: RouteOption | None
    """None for a route that has left the config."""
    now: float

    @property
    def rate(self) -> float | None:
        return self.counts.passed / self.counts.tried if self.counts.tried else None

    @property
    def range(self) -> tuple[float, float]:
        """Wilson's interval, which stays sensible for a handful of tries."""
        passed, tried = self.counts.passed, self.counts.tried
        half = _Z * math.sqrt(passed * (tried - passed) / max(tried, 1) + _Z**2 / 4)
        centre, total = passed + _Z**2 / 2, tried + _Z**2
        return max(0, (centre - half) / total), min(1, (centre + half) / total)

    @property
    def cost_usd(self) -> float | None:
        usual, fast = self.record.spend, self.record.fast_spend
        return (usual.usd + fast.usd) / priced if (priced := usual.priced + fast.priced) else None

    @property
    def seconds(self) -> float | None:
        usual, fast = self.record.spend, self.record.fast_spend
        return (usual.seconds + fast.seconds) / timed if (timed := usual.timed + fast.timed) else None

    @property
    def claim_accuracy(self) -> float | None:
        return self.record.true_claims / self.record.claims if self.record.claims else None

    @property
    def note(self) -> str:
        if self.option is None:
            return "no longer configured"
        worsened = self.record.worsened_at is not None and self.now - self.record.worsened_at < _RECENT_S
        return obstacle_words(self.option, self.now) or ("has become worse lately" if worsened else "")

    def cells(self) -> tuple[str, ...]:
        """Under `STATS_COLUMNS`."""
        counts, record, (low, high) = self.counts, self.record, self.range
        estimated = "~" if self.option and self.option.subscription else ""
        return (
            self.key.route.label,
            f"{counts.passed:,}/{counts.tried:,}",
            "–" if self.rate is None else f"{self.rate:.0%}",
            "–" if self.rate is None else f"{low * 100:.0f}–{high:.0%}",
            "–" if self.cost_usd is None else estimated + dollars(self.cost_usd),
            "–" if self.seconds is None else duration_words(self.seconds),
            f"{record.true_claims:,}/{record.claims:,}" if record.claims else "–",
            self.note,
        )

    def as_json(self) -> dict[str, Any]:
        cooldown = self.option.cooldown if self.option else None
        return {
            **self.key.route.model_dump(exclude={"fast"}),
            "configured": self.option is not None,
            "passes": self.counts.passed,
            "tries": self.counts.tried,
            "pass_rate": _rounded(self.rate),
            "pass_range": None if self.rate is None else [round(end, 4) for end in self.range],
            "mean_cost_usd": _rounded(self.cost_usd),
            "mean_seconds": _rounded(self.seconds),
            "claims": self.record.claims,
            "true_claims": self.record.true_claims,
            "claim_accuracy": _rounded(self.claim_accuracy),
            "cooldown_until": cooldown.until if cooldown else None,
            "worsened_at": self.record.worsened_at,
        }


@dataclass(frozen=True)
class Stats:
    tag: str | None
    routes: tuple[RouteStats, ...]
    """Those with a record or a problem, most tried first."""
    untried: tuple[Key, ...]
    days: tuple[Day, ...]
    tags: tuple[str, ...]

    @property
    def spend_words(self) -> str:
        billed = sum(day.billed_usd for day in self.days)
        estimated = sum(day.estimated_usd for day in self.days)
        covered = f", and about {dollars(estimated)} under subscriptions" if estimated else ""
        return f"{dollars(billed)} spent since {self.days[0].day}{covered}" if self.days else ""

    @property
    def advice(self) -> list[str]:
        """Which route to use, and what routing has saved, in sentences."""
        return [sentence for sentence in (self._most_reliable(), self._saving()) if sentence]

    def _most_reliable(self) -> str:
        proven = [route for route in self.routes if route.option and route.counts.passed]
        if not proven:
            return ""
        best = max(proven, key=lambda route: route.range[0])
        price = "" if best.cost_usd is None else f", at {dollars(best.cost_usd)} an attempt"
        record = f"{best.counts.passed:,} of {best.counts.tried:,} passed"
        return f"Your most reliable route is {best.key.route.label}: {record}{price}."

    def _saving(self) -> str:
        """Against the least that the dearest route could have cost: passing every task at once."""
        used = [route for route in self.routes if route.record.overall.tried]
        passes = sum(route.record.overall.passed for route in used)
        if self.tag or len(used) < 2 or not passes or any(route.cost_usd is None for route in used):
            return ""
        spent = sum(route.record.spend.usd + route.record.fast_spend.usd for route in used)
        dearest = max(used, key=lambda route: route.cost_usd or 0)
        alone = passes * (dearest.cost_usd or 0)
        saved = (
            f"That saved {dollars(alone - spent)}." if alone > spent else "Routing has saved nothing so far."
        )
        return (
            f"{count(passes, 'passing result')} cost {dollars(spent)}, failed attempts included."
            f" On {dearest.key.route.label} alone it would have been at least {dollars(alone)}. {saved}"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "tag": self.tag,
            "routes": [route.as_json() for route in self.routes],
            "untried": [key.route.model_dump(exclude={"fast"}) for key in self.untried],
            "tags": list(self.tags),
            "spend": [
                {"day": day, "billed_usd": round(billed, 6), "estimated_usd": round(estimated, 6)}
                for day, billed, estimated in self.days
            ],
        }


def stats(store: Store, config: Config, tag: str | None = None) -> Stats:
    now = time.time()
    known = store.read(records.read, [tag] if tag else [])
    cooldowns = store.read(records.cooldowns, now)
    days, tags = store.read(records.spend_by_day), store.read(records.tags)
    options = {option.key: option for option in options_of(config, cooldowns)}
    routes, untried = [], []
    for key in dict.fromkeys((*options, *known)):
        record = known.get(key) or Record()
        route = RouteStats(key, record, record.topics.get(tag or OVERALL) or Counts(), options.get(key), now)
        if key in known or route.note:
            routes.append(route)
        else:
            untried.append(key)
    routes.sort(key=lambda route: -route.counts.tried)
    return Stats(tag, tuple(routes), tuple(untried), tuple(days), tuple(tags))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
