"""Running a way of choosing over recorded outcomes, from a cold start, as if the tasks were arriving."""

from collections.abc import Callable
from random import Random
from statistics import fmean
from typing import NamedTuple, Protocol

from ..domain.dial import Dial
from ..domain.record import Key, Lesson, Record
from .outcomes import Outcomes
from .pool import Pool, RouteOption
from .rank import Task, rank


class Rules(NamedTuple):
    attempts: int = 3
    value_usd: float | None = None
    shuffles: int = 30
    false_accept: float = 0
    """The share of failures that the gate lets through."""
    seed: int = 0
    routing: Dial = "balanced"


class Replayed(NamedTuple):
    resolved: float
    """The share of tasks that were truly solved."""
    cost_usd: float
    attempts: float


class Policy(Protocol):
    def pick(self, task: Task, among: list[RouteOption]) -> RouteOption: ...

    def learn(self, task: Task, option: RouteOption, passed: bool, usd: float) -> None: ...


MakePolicy = Callable[[Pool, Random], Policy]


class Router:
    """What `twokey run` uses, with its records in memory."""

    def __init__(self, pool: Pool, _: Random | None = None) -> None:
        self.pool = pool
        self.records: dict[Key, Record] = {}

    def pick(self, task: Task, among: list[RouteOption]) -> RouteOption:
        return rank(self.pool, self.records, task, among)[0].option

    def learn(self, task: Task, option: RouteOption, passed: bool, usd: float | None) -> None:
        record = self.records.setdefault(option.key, Record())
        record.learn(Lesson(task.topics, not task.tried, passed))
        record.spend.add(usd)


def replay(outcomes: Outcomes, make: MakePolicy, rules: Rules) -> Replayed:
    """The mean over shuffles. Every policy gets the same orders for the same seed."""
    pool = Pool(outcomes.options)
    results = [_once(outcomes, pool, make, rules, f"{rules.seed}:{n}") for n in range(rules.shuffles)]
    return Replayed(*map(fmean, zip(*results, strict=True)))


def _once(outcomes: Outcomes, pool: Pool, make: MakePolicy, rules: Rules, seed: str) -> Replayed:
    luck, cases = Random(seed), list(outcomes.cases)
    luck.shuffle(cases)
    policy = make(pool, Random(f"{seed}:policy"))
    solved, usd, tries = 0, 0.0, 0
    for case in cases:
        # A model has one recorded outcome a task, so a second try would show nothing.
        untried, tried = list(pool.options), tuple[Key, ...]()
        for left in range(min(rules.attempts, len(untried)), 0, -1):
            task = Task(case.tags, tried, left, rules.false_accept, rules.value_usd, dial=rules.routing)
            option = policy.pick(task, untried)
            run = case.runs[option.key]
            passed = run.resolved or luck.random() < rules.false_accept
            policy.learn(task, option, passed, run.usd)
            solved, usd, tries = solved + run.resolved, usd + run.usd, tries + 1
            if passed:
                break
            untried.remove(option)
            tried += (option.key,)
    return Replayed(solved / len(cases), usd / len(cases), tries / len(cases))
