"""The router on recorded outcomes, in simulation, and as history grows.

    python bench/router.py [DATA] [--only pools,dial,random,gate,drift,tags,speed] [--shuffles 30]

DATA has swebench.csv, openhands.csv, frontend.csv and their -prices.csv files (see docs/performance.md).
Without it, only the parts that need no data run. The router was tuned partly on this data and LiteLLM's
bandit was not. The verifier here is the benchmarks' hidden tests, which is optimistic.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path
from random import Random
from statistics import fmean, median, pstdev

from twokey.coordinator.routing.choosing import Need, choose
from twokey.domain.dial import SETTINGS
from twokey.domain.home import Home
from twokey.domain.record import Key, Lesson, Record, topics_of
from twokey.domain.route import Route
from twokey.domain.settings import Config
from twokey.router.baselines import best_single, singles
from twokey.router.outcomes import Outcomes, read_outcomes
from twokey.router.pool import Pool, RouteOption
from twokey.router.rank import Task
from twokey.router.replay import Replayed, Router, Rules, replay
from twokey.store import records
from twokey.store.store import Store

SWE = ["claude-opus-4-5", "claude-sonnet-4-5", "gemini-3-pro-preview", "gpt-5.1-codex", "gpt-5-mini"]
HANDS = ["claude-opus-4-8", "claude-sonnet-4-5", "gpt-5.5", "gpt-5.4", "gemini-3.5-flash", "gemini-3-flash"]
POOLS = {
    "swebench-8": [*SWE, "gpt-5.1", "deepseek-v3.2-reasoner", "glm-4.6"],
    "swebench-6": [*SWE, "gpt-5-nano"],
    "openhands-8": [*HANDS, "kimi-k2.6", "minimax-m3"],
    "openhands-6": HANDS,
}
TARGETS = {
    ("swebench-8", "cheapest"): (0.75, 0.20),
    ("swebench-8", "balanced"): (0.77, 0.40),
    ("swebench-8", "best"): (0.79, 0.45),
    ("openhands-8", "balanced"): (0.905, 0.61),
    ("openhands-8", "best"): (0.915, 0.70),
    ("frontend", "balanced"): (0.60, math.inf),
}
VALUE_USD = 5
"""What the baselines take a solved task to be worth."""
FIRST_TASKS = 50


class LiteLLMBandit:
    """LiteLLM's own functions and default weights, with one request type and the middle quality tier."""

    def __init__(self, pool, luck):
        os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
        from litellm.router_strategy.adaptive_router import bandit
        from litellm.types.router import AdaptiveRouterPreferences, RequestType

        cold = bandit.initial_cell(AdaptiveRouterPreferences(quality_tier=2), RequestType.CODE_GENERATION)
        self.bandit, self.luck, self.cells = bandit, luck, dict.fromkeys(pool.options, cold)

    def pick(self, task, among):
        cells, costs = {each: self.cells[each] for each in among}, {each: each.price.input for each in among}
        return self.bandit.pick_best(cells, costs, rng=self.luck)

    def learn(self, task, option, passed, usd):
        self.cells[option] = self.bandit.apply_delta(self.cells[option], passed, not passed)


class PlainBandit:
    """What the router adds to: a price prior, damped Thompson sampling, and no sharing of evidence."""

    def __init__(self, pool, luck):
        logs = {option: math.log(option.list_price) for option in pool.options}
        centre, spread = fmean(logs.values()), pstdev(logs.values()) or 1
        self.luck, self.cells = luck, {}
        for option, log in logs.items():
            for first, rate in ((True, 0.6), (False, 0.3)):
                mean = 1 / (1 + (1 - rate) / rate * math.exp(-0.5 * (log - centre) / spread))
                self.cells[option, first] = [10 * mean, 10 * (1 - mean)]
        self.spend, self.usd, self.size = {option: [0, 0] for option in logs}, 0, 0

    def pick(self, task, among):
        share = 1 if task.attempts_left == 1 else 0.3 if task.tried else 0.2

        def worth(option):
            (won, lost), (usd, tries) = self.cells[option, not task.tried], self.spend[option]
            chance = 0.75 * won / (won + lost) + 0.25 * self.luck.betavariate(won, lost)
            guess = (self.usd / self.size if self.size else 0.1) * math.sqrt(option.list_price)
            return chance * VALUE_USD * share - (usd + guess) / (tries + 1)

        return max(among, key=worth)

    def learn(self, task, option, passed, usd):
        self.cells[option, not task.tried][not passed] += 1
        self.spend[option] = [self.spend[option][0] + usd, self.spend[option][1] + 1]
        self.usd, self.size = self.usd + usd, self.size + math.sqrt(option.list_price)


def hindsight(outcomes, rules):
    """The fixed order that is worth most, with every outcome known."""

    def follow(order):
        left, usd = outcomes.cases, 0
        for option in order:
            usd += sum(case.runs[option.key].usd for case in left)
            left = [case for case in left if not case.runs[option.key].resolved]
        return Replayed(1 - len(left) / len(outcomes.cases), usd / len(outcomes.cases), 0)

    return max(map(follow, permutations(outcomes.options, rules.attempts)), key=worth)


def worth(result):
    return VALUE_USD * result.resolved - result.cost_usd


def shown(result, best):
    return f"{result.resolved:.1%} at {result.cost_usd / best.cost_usd:4.0%}"


def verdict(held):
    return "ok" if held else "MISSED"


def named_pools(sets):
    return {name: sets[name.partition("-")[0]].only(models).complete() for name, models in POOLS.items()}


def pools(sets, args):
    print("Resolved, at a share of the best single model's cost, with three attempts.")
    rules = Rules(shuffles=args.shuffles)
    for name, outcomes in named_pools(sets).items():
        best = best_single(outcomes)[1]
        makers = (LiteLLMBandit, PlainBandit, Router)
        lite, plain, ours = (shown(replay(outcomes, make, rules), best) for make in makers)
        print(
            f"  {name:12} best single {best.resolved:.1%} | LiteLLM {lite} | plain bandit {plain} | "
            f"router {ours} | hindsight {shown(hindsight(outcomes, rules), best)}"
        )


def dial(sets, args):
    print("Each point of the dial, from a cold start.")
    every = {**named_pools(sets), "frontend": sets["frontend"].complete()}
    for name in dict.fromkeys(name for name, _ in TARGETS):
        best = best_single(every[name])[1]
        print(f"  {name}: best single {best.resolved:.1%}")
        for point, setting in SETTINGS.items():
            result = replay(
                every[name], Router, Rules(setting.attempts, shuffles=args.shuffles, routing=point)
            )
            target = ""
            if (name, point) in TARGETS:
                least, most = TARGETS[name, point]
                held = result.resolved >= least and result.cost_usd <= most * best.cost_usd
                cost = f" at {most:.0%}" if most < math.inf else ""
                target = f"; target {least:.1%}{cost}: {verdict(held)}"
            print(f"    {point:9} {shown(result, best)}{target}")


def dearer(outcomes, times):
    def scaled(case):
        return case._replace(runs={key: run._replace(usd=run.usd * times) for key, run in case.runs.items()})

    return Outcomes(outcomes.options, tuple(map(scaled, outcomes.cases)))


def first_tasks(outcomes, rules, samples):
    """Points gained on the pool's best single model, and the share of its cost."""
    best, gained, usd, best_usd = best_single(outcomes)[0], [], 0, 0
    for seed in range(samples):
        few = Outcomes(outcomes.options, tuple(Random(seed).sample(outcomes.cases, FIRST_TASKS)))
        ours, single = replay(few, Router, rules._replace(shuffles=1, seed=seed)), singles(few)[best]
        gained.append(100 * (ours.resolved - single.resolved))
        usd, best_usd = usd + ours.cost_usd, best_usd + single.cost_usd
    return fmean(gained), usd / best_usd


def random_pools(sets, args):
    print(f"60 random pools of six models, first {FIRST_TASKS} tasks, against the best single model.")
    drawn = []
    for name in ("swebench", "openhands"):
        models, luck = [option.key.model for option in sets[name].options], Random(name)
        drawn += [sets[name].only(luck.sample(models, 6)).complete() for _ in range(30)]
    for times in (1, 5):
        scaled = [dearer(outcomes, times) for outcomes in drawn]
        for label, rules in (("a fixed $5", Rules(value_usd=VALUE_USD)), ("balanced", Rules())):
            gains, shares = zip(*(first_tasks(each, rules, args.shuffles) for each in scaled), strict=True)
            fewer = sum(gain < 0 for gain in gains)
            target = "" if rules.value_usd else f"; target 0: {verdict(not fewer)}"
            print(
                f"  costs × {times}, {label:10} {fmean(gains):+.1f} points (worst {min(gains):+.1f}) "
                f"at a median {median(shares):.0%} of its cost; solves fewer in {fewer}{target}"
            )


def gate(sets, args):
    print("With a gate that lets 20% of failures through. Target: swebench-8 above its best single model.")
    for name, outcomes in named_pools(sets).items():
        best = best_single(outcomes)[1]
        result = replay(outcomes, Router, Rules(false_accept=0.2, shuffles=args.shuffles))
        target = f": {verdict(result.resolved > best.resolved)}" if name == "swebench-8" else ""
        print(f"  {name:12} best single {best.resolved:.1%} | router {shown(result, best)}{target}")


def pair():
    return Router(Pool(RouteOption(Route(provider=name, model="default")) for name in "ab"))


def work(router, tags, passes):
    """One task of up to three attempts. Gives the provider that went first."""
    tried = ()
    for left in (3, 2, 1):
        task = Task(tags, tried, left)
        option = router.pick(task, list(router.pool.options))
        router.learn(task, option, passed := passes(option.key.provider), None)
        tried += (option.key,)
        if passed:
            break
    return tried[0].provider


def until_dropped(seed, rate):
    """An x for each task that a route leads after it turns bad, until it stays out of first place for ten."""
    router, luck = pair(), Random(seed)

    def lead(bad):
        tags = (luck.choice(["bugfix", "feature", "docs"]),)
        return work(router, tags, lambda name: name != bad and luck.random() < rate)

    early = [lead(None) for _ in range(200)]
    bad = max("ab", key=early[-20:].count)
    leads = "".join("x" if lead(bad) == bad else "." for _ in range(100))
    return leads.partition("." * 10)[0]


def drift(sets, args):
    print("A route turns bad after 200 good tasks. Target: out of first place within 15 in 95% of seeds.")
    for rate in (1, 0.9, 0.75, 0.6):
        runs = [until_dropped(seed, rate) for seed in range(100)]
        counts, wasted = [len(run) for run in runs], max(run.count("x") for run in runs)
        share = fmean(count <= 15 for count in counts)
        print(
            f"  both pass {rate:4.0%}: {share:.0%} of 100 seeds, "
            f"median {median(counts):g} tasks: {verdict(share >= 0.95)}; it led {wasted} at most"
        )


def tags(sets, args):
    print("Each of two providers fails one of two alternating kinds of work. Target: 8 of the last 10 of 40.")
    for extra in ((), ("bugfix", "python", "tests", "repo:shop")):
        router, kinds = pair(), [("frontend", "b"), ("backend", "a")] * 20
        right = [work(router, (tag, *extra), able.__eq__) == able for tag, able in kinds]
        print(
            f"  with {len(extra)} shared topics: {sum(right[-10:])} of 10: {verdict(sum(right[-10:]) >= 8)}"
        )


def store_with(folder, attempts, config):
    """Teaches in memory and saves the totals, which leaves the tables as the same attempts' events would."""
    store, luck, taught = Store(Home.at(folder)), Random(0), {}
    keys = [Key(name, model) for name, provider in config.providers.items() for model in provider.models]
    for n in range(attempts):
        record = taught.setdefault(luck.choice(keys), Record())
        topics = topics_of(
            ("bugfix", f"area-{luck.randrange(1 + n // 50)}"), f"/{luck.randrange(1 + n // 999)}"
        )
        record.learn(Lesson(topics, luck.random() < 0.7, luck.random() < 0.6))
        record.spend.add(luck.random(), 60)
    with store.writing() as db:
        for key, record in taught.items():
            records.write(db, key, record)
        rows = ((f"{n:08x}", "attempt_ended", "{}") for n in range(attempts))
        db.conn.executemany(
            "INSERT INTO events (delegation, at, type, version, body) VALUES (?, 0, ?, 1, ?)", rows
        )
    return store


def speed(sets, args):
    table = {"kind": "command", "command": ["sh"], "models": ["w", "x", "y", "z"]}
    config, need = Config(providers={"a": table, "b": table}), Need(("bugfix", "area-0"), "/0")
    with tempfile.TemporaryDirectory() as folder:
        stores = [store_with(Path(folder, str(size)), size, config) for size in (100, 100_000)]
        times = [[], []]
        for _ in range(300):
            for store, taken in zip(stores, times, strict=True):
                start = time.process_time()
                choose(store, config, need)
                taken.append(time.process_time() - start)
    few, many = map(median, times)
    print(
        f"Choosing among 8 routes: {few * 1e3:.2f} ms of CPU with 100 attempts, "
        f"{many * 1e3:.2f} ms with 100,000."
    )
    print(f"  ratio {many / few:.2f}; target at most 2: {verdict(many <= 2 * few)}")


def main():
    on_data = {"pools": pools, "dial": dial, "random": random_pools, "gate": gate}
    parts = {**on_data, "drift": drift, "tags": tags, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("--shuffles", type=int, default=30)
    args = parser.parse_args()
    possible = [name for name in parts if args.data or name not in on_data]
    if wrong := [name for name in args.only or () if name not in possible]:
        parser.error(f"{wrong[0]} is unknown, or needs DATA. Use any of: {', '.join(possible)}.")
    names = ("swebench", "openhands", "frontend") if args.data else ()
    sets = {
        name: read_outcomes(args.data / f"{name}.csv", args.data / f"{name}-prices.csv") for name in names
    }
    sys.stdout.reconfigure(line_buffering=True)
    if sets:
        print(
            "The router was tuned partly on this data, and LiteLLM's was not.\n"
            "Hidden tests are the gate, which is optimistic."
        )
    for name in args.only or possible:
        parts[name](sets, args)


if __name__ == "__main__":
    main()
