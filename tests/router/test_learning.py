"""The router in simulation, on the pools that people really have."""

from random import Random

import pytest

from twokey.domain.record import Lesson, Record
from twokey.domain.route import Route
from twokey.domain.settings import Price
from twokey.router.pool import Pool, RouteOption, effort_of
from twokey.router.rank import Task, rank
from twokey.router.replay import Router


def option(name, usd=None, reasoning=None, **more):
    price = None if usd is None else Price(input=usd, output=usd)
    route = Route(provider=name, model="m", reasoning=reasoning)
    return RouteOption(route, price, effort_of(reasoning, ("low", "medium", "high")), **more)


class World:
    def __init__(self, *options, seed=0):
        self.router, self.luck = Router(Pool(options)), Random(seed)

    def work(self, tasks, rates, costs=None, tags=()):
        """The provider that went first, for each task."""
        return [self._one(rates, costs or {}, tags) for _ in range(tasks)]

    def _one(self, rates, costs, tags):
        tried = ()
        for left in (3, 2, 1):
            task = Task(tags, tried, left)
            chosen = self.router.pick(task, list(self.router.pool.options))
            passed = self.luck.random() < rates[chosen.key.provider]
            self.router.learn(task, chosen, passed, costs.get(chosen.key.provider))
            tried += (chosen.key,)
            if passed:
                break
        return tried[0].provider

    def teach(self, who, passes, fails=0, tags=()):
        for passed in self.luck.sample([True] * passes + [False] * fails, passes + fails):
            self.router.learn(Task(tags), who, passed, None)

    def scores(self, **task):
        pool = self.router.pool
        return rank(pool, self.router.records, Task(**task), pool.options)

    def chance(self, who, *tags):
        return next(score.chance.mean for score in self.scores(topics=tags) if score.option is who)


def test_a_route_that_turns_bad_loses_first_place_within_15_tasks():
    dropped = []
    for seed in range(20):
        world = World(option("a"), option("b"), seed=seed)
        leader = world.work(200, {"a": 0.9, "b": 0.9}, tags=("bugfix",))[-1]
        firsts = world.work(25, {"a": 0.9, "b": 0.9, leader: 0}, tags=("bugfix",))
        dropped.append(leader not in firsts[15:])
    assert sum(dropped) >= 19


def test_a_slumped_route_gets_no_benefit_of_the_doubt_until_it_passes_again():
    world = World(only := option("a"))
    world.teach(only, 50)
    world.teach(only, 0, 4)
    assert (chance := world.scores()[0].chance).hope == chance.mean < 0.7
    world.router.learn(Task(tried=(only.key,)), only, True, None)
    assert (chance := world.scores()[0].chance).hope > chance.mean


def test_failing_at_a_new_kind_of_work_is_not_a_slump():
    record = Record()
    for tag, passed in [("docs", True)] * 100 + [("rust", False)] * 10:
        record.learn(Lesson((tag,), True, passed))
    assert record.worsened_at is None
    assert record.overall.first_passes == 100


def test_a_slump_on_one_tag_is_seen_between_passes_on_another():
    record = Record()
    for tag, passed in [("css", True), ("sql", True)] * 50 + [("css", False), ("sql", True)] * 4:
        record.learn(Lesson((tag,), True, passed))
    assert record.topics["css"].first_passes == pytest.approx(4)
    assert record.topics["sql"].first_passes == 54


@pytest.mark.parametrize("seed", range(3))
def test_a_free_but_weak_model_stops_taking_first_attempts(seed):
    world = World(option("free", 0), option("paid", 10), seed=seed)
    firsts = world.work(100, {"free": 0.1, "paid": 0.8}, {"free": 0, "paid": 1})
    assert "free" in firsts[:10]
    assert firsts[50:].count("free") <= 5


def test_a_free_model_that_is_good_enough_keeps_them():
    world = World(option("free", 0), option("paid", 10))
    assert world.work(100, {"free": 0.65, "paid": 0.8}, {"free": 0, "paid": 1})[50:].count("free") >= 45


@pytest.mark.parametrize("seed", range(3))
def test_a_model_added_yesterday_gets_its_turn_and_keeps_it_if_it_is_better(seed):
    old, new = option("old", 3), option("new", 3)
    world = World(old, seed=seed)
    rates, costs = {"old": 0.75, "new": 0.95}, {"old": 0.3, "new": 0.3}
    world.work(300, rates, costs)
    world.router.pool = Pool([old, new])
    firsts = world.work(60, rates, costs)
    assert "new" in firsts[:10]
    assert firsts[30:].count("new") >= 27


def test_a_subscription_with_no_price_goes_before_an_equal_that_is_billed():
    best, billed = World(option("api", 5), option("plan", subscription=True)).scores()
    assert best.option.key.provider == "plan"
    assert (best.cost.known, billed.cost.known) == (False, True)


def test_higher_reasoning_starts_dearer_and_stronger_and_shares_its_models_record():
    low, high, other = option("a", 3, "low"), option("a", 3, "high"), option("b", 3, "high")
    world = World(low, high, other)
    scores = {score.option: score for score in world.scores()}
    assert scores[high].chance.mean > scores[low].chance.mean
    assert scores[high].cost.usd > scores[low].cost.usd
    world.teach(low, 0, 10)
    assert world.chance(high) < world.chance(other) - 0.1


def test_a_failure_escalates_reasoning_and_never_lowers_it():
    low, high = option("a", 3, "low"), option("a", 3, "high")
    world = World(low, high)
    assert world.scores(tried=(low.key,), attempts_left=2)[0].option is high
    assert world.scores(tried=(high.key,), attempts_left=2)[0].option is high


def test_the_strongest_route_is_retried_rather_than_switched_down_from():
    strong, weak = option("strong", 3), option("weak", 3)
    world = World(strong, weak)
    assert world.scores(tried=(strong.key,), attempts_left=1)[0].option is weak
    world.teach(strong, 27, 3)
    world.teach(weak, 3, 17)
    assert world.scores(tried=(strong.key,), attempts_left=1)[0].option is strong


def test_the_tag_that_matters_is_neither_diluted_nor_counted_twice():
    world = World(only := option("a"))
    for _ in range(20):
        world.teach(only, 2, tags=("bugfix", "python"))
        world.teach(only, 0, 1, tags=("bugfix", "python", "css", "frontend"))
    alone = world.chance(only, "css")
    assert alone < world.chance(only) - 0.25
    assert world.chance(only, "css", "bugfix", "python") == pytest.approx(alone, abs=0.02)
    assert world.chance(only, "css", "frontend") == pytest.approx(alone)
