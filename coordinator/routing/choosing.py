"""Choosing a route: the router, given the config and the store's records."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...domain.dial import Dial
from ...domain.record import Key, Record, topics_of
from ...domain.route import Choice, ChosenBy, Route, Wish
from ...domain.settings import Config, Pin
from ...domain.tags import normal_tags
from ...router import reasons
from ...router.authority import NoRoute, granted, pin_name, pinned, pins_for, preferring
from ...router.costs import Costs
from ...router.pool import Pool, RouteOption
from ...router.rank import Score, Task, rank, stake
from ...store import records
from ...store.store import Store
from .gate_trust import WITHOUT_TESTS, Misses, misses_in
from .provider_options import options_of

__all__ = ["Need", "NoRoute", "Ranked", "Routing", "choose", "ranked"]

_WISHED = {"override": "your override", "caller": "the caller's choice", "fallback": "a listed fallback"}
_LONGEST_LADDER = 9
_ENOUGH_FOR_A_MEAN = 3


@dataclass(frozen=True)
class Need:
    tags: tuple[str, ...] = ()
    git_dir: str | None = None
    wish: Wish = field(default_factory=Wish)
    wished_by: ChosenBy = "override"
    preferred_provider: str | None = None
    tried: tuple[Route, ...] = ()
    """Those that failed on quality in this round."""
    avoid: tuple[Route, ...] = ()
    """Those that could not start."""
    avoid_provider: str | None = None
    """Another is preferred, if there is one."""
    taken: tuple[Route, ...] = ()
    """Those of rival best-of contenders. Another is preferred, if there is one."""
    attempts_left: int = 3
    weak_checks: bool = False
    read_only: bool = False
    dial: Dial | None = None
    """None follows the config."""


@dataclass(frozen=True)
class Ranked:
    route: Route
    chance: float
    """Of passing this attempt."""
    expected_cost_usd: float | None
    record: str
    """Such as `14 of 17 passed on frontend`."""
    cost: str
    obstacle: str
    """Why it can't run now; empty when it can."""
    eligible: bool
    """Whether the override, the pins and availability leave it in the running."""
    timed: bool
    """Whether its duration has been measured."""
    score: Score


def choose(store: Store, config: Config, need: Need) -> Choice:
    return Routing(store, config, need).choice()


def ranked(store: Store, config: Config, need: Need) -> list[Ranked]:
    """Every route: the choice first, then the others in the running, then the rest. Never raises NoRoute."""
    return Routing(store, config, need).ranked()


class Routing:
    """One reading of history, for one need."""

    def __init__(self, store: Store, config: Config, need: Need) -> None:
        self.config, self.now = config, time.time()
        self.need = replace(need, tags=normal_tags(need.tags), wish=need.wish.wish)
        self.topics = topics_of(self.need.tags, need.git_dir)
        self.records = store.read(records.read, self.topics)
        cooldowns = store.read(records.cooldowns, self.now)
        self._refused = {each.key for each in cooldowns if each.fault.kind == "unsupported"}
        self.pins = pins_for(config.pins, self.need.tags)
        level = need.wish.reasoning or next((pin.reasoning for pin in self.pins), None)
        self.pool = Pool(options_of(config, cooldowns, level))
        self.misses = Misses()
        if need.weak_checks:
            self.misses = WITHOUT_TESTS
        elif need.git_dir and not need.read_only and len(self.pool.options) > 1:
            self.misses = misses_in(store, need.git_dir)

    def record(self, option: RouteOption) -> Record:
        return self.records.get(option.key) or Record()

    def task(self, need: Need) -> Task:
        # Nothing checks a read-only answer, so no retry will make up for a poor one.
        left = 1 if need.read_only else need.attempts_left
        tried = tuple(map(Key.of, need.tried))
        config = self.config
        return Task(
            topics=self.topics,
            tried=tried,
            attempts_left=left,
            missed=self.misses.share,
            value_usd=config.task_value_usd,
            usd_per_hour=config.time_value_usd_per_hour,
            dial=need.dial or config.routing,
        )

    def stake_usd(self) -> float:
        return stake(self.pool, Costs(self.pool, self.records), self.task(self.need))

    def ladder(self, need: Need) -> Iterator[tuple[Need, Score]]:
        """The need and the route of each attempt, if every one before it failed."""
        for left in range(self.task(need).attempts_left, 0, -1)[:_LONGEST_LADDER]:
            need = replace(need, attempts_left=left)
            best = rank(self.pool, self.records, self.task(need), self._running(need)[0])[0]
            yield need, best
            need = replace(need, tried=(*need.tried, best.option.route))

    def has_choice(self, need: Need) -> bool:
        return len(self._running(need)[0]) > 1

    def choice(self, need: Need | None = None) -> Choice:
        need = need or self.need
        options, pin = self._running(need)
        best, *others = rank(self.pool, self.records, self.task(need), options)
        rival = next((other for other in others if other.option.key != best.option.key), None)
        return Choice(
            route=best.option.route,
            chosen_by=need.wished_by if need.wish.fixed else "pin" if pin else "learned",
            reason=self._reason(need, pin, best, rival),
            runner_up=rival.option.route if rival else None,
            expected_cost_usd=_expected_cost(best),
            mean_cost_usd=self._mean_cost(best.option),
        )

    def ranked(self, need: Need | None = None) -> list[Ranked]:
        need = need or self.need
        try:
            running = self._running(need)[0]
        except NoRoute:
            running = []
        shown = self._at_usual_speed(list(self.pool.options), need.wish)
        inside = set(running)
        rest = rank(self.pool, self.records, self.task(need), [each for each in shown if each not in inside])
        rest.sort(key=lambda score: (bool(score.option.missing), bool(score.option.cooldown)))
        leading = rank(self.pool, self.records, self.task(need), running)
        return [self.describe(score, score.option in inside) for score in (*leading, *rest)]

    def describe(self, score: Score, eligible: bool) -> Ranked:
        record = self.record(score.option)
        return Ranked(
            route=score.option.route,
            chance=score.chance.mean,
            expected_cost_usd=_expected_cost(score),
            record=reasons.record_words(record, score.chance.topic),
            cost=reasons.cost_words(score),
            obstacle=reasons.obstacle_words(score.option, self.now),
            eligible=eligible,
            timed=record.spend.timed + record.fast_spend.timed > 0,
            score=score,
        )

    def _mean_cost(self, option: RouteOption) -> float | None:
        record = self.record(option)
        spend = record.fast_spend if option.route.fast else record.spend
        return round(spend.usd / spend.priced, 4) if spend.priced >= _ENOUGH_FOR_A_MEAN else None

    def _running(self, need: Need) -> tuple[list[RouteOption], str]:
        """The options that history may choose from, and the name of the pin that narrowed them."""
        options = self._able(need)
        options = preferring(options, lambda option: option.route.provider != need.avoid_provider)
        options, pin = self._pinned(options, need)
        options = preferring(options, lambda option: not option.cooldown)
        options = preferring(options, lambda option: not option.on_request)
        options = preferring(options, lambda option: option.key not in map(Key.of, need.taken))
        return self._at_usual_speed(options, need.wish), pin

    def _able(self, need: Need) -> list[RouteOption]:
        options = [each for each in granted(self.pool.options, need.wish) if not self._failed(each, need)]
        if not options:
            raise NoRoute("No other route is left to try. Fix the provider, or add one with `twokey agents`.")
        ready = [option for option in options if not option.missing]
        # A route that the user named is started all the same, so that its listed fallbacks can take over.
        if not ready and not (need.wish.provider or need.wish.model):
            causes = dict.fromkeys(f"{option.route.provider}: {option.missing}" for option in options)
            raise NoRoute("No route can run. " + " ".join(causes))
        return ready or options

    def _failed(self, option: RouteOption, need: Need) -> bool:
        """A model that could not start won't at another level either, unless it only refused that level."""
        return any(
            key == option.key or (key[:2] == option.key[:2] and key not in self._refused)
            for key in map(Key.of, need.avoid)
        )

    def _pinned(self, options: list[RouteOption], need: Need) -> tuple[list[RouteOption], str]:
        name = ""
        for pin in self.pins:
            if not need.wish.fixed:
                self._check(pin)
            if narrowed := pinned(options, pin, need.wish):
                options, name = narrowed, f"your {pin_name(pin)}"
                break
        if need.preferred_provider and (
            narrowed := pinned(options, Pin(provider=need.preferred_provider), need.wish)
        ):
            options, name = narrowed, name or "this repository's preferred provider"
        return options, name

    def _check(self, pin: Pin) -> None:
        try:
            granted(self.pool.options, pin.wish.but(reasoning=pin.reasoning if pin is self.pins[0] else None))
        except NoRoute as error:
            command = " ".join(("twokey router unpin", *(f"--tag {tag}" for tag in pin.tags)))
            raise NoRoute(f"Your {pin_name(pin)} names no route. {error} Or run `{command}`.") from None

    def _at_usual_speed(self, options: list[RouteOption], wish: Wish) -> list[RouteOption]:
        if wish.fast or self.config.time_value_usd_per_hour:
            return options
        return preferring(options, lambda option: not option.route.fast)

    def _reason(self, need: Need, pin: str, best: Score, rival: Score | None) -> str:
        deciders = [_WISHED.get(need.wished_by, "your override")] if need.wish.fixed else []
        deciders += [pin] if pin else []
        record = self.record(best.option)
        merit = reasons.merit_words(best, record, rival)
        if rival and record.overall.tried:
            merit = f"learned: {merit}"
        if not deciders:
            reason = merit
        elif rival:
            reason = f"{' and '.join(deciders)}, then {merit}"
        else:
            reason = " and ".join(deciders)
        if self.pins and not pin and not need.wish.fixed and not need.avoid_provider:
            reason += f" (your {pin_name(self.pins[0])} can't run)"
        return reason


def _expected_cost(score: Score) -> float | None:
    return round(score.cost.usd, 4) if score.cost.known else None
