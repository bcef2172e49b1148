"""A route's record, cost and availability in a few words."""

import math

from ..domain.record import OVERALL, Record, is_tag
from ..domain.text import dollars
from .pool import RouteOption
from .rank import Score

_FAULTS = {
    "launch": "a failure to start",
    "auth": "a sign-in failure",
    "rate_limit": "a rate limit",
    "usage_limit": "a usage limit",
    "connection": "a lost connection",
    "unsupported": "a refused option",
    "error": "a provider error",
}


def topic_words(topic: str) -> str:
    return "overall" if topic == OVERALL else f"on {topic} work" if is_tag(topic) else "in this repository"


def record_words(record: Record, topic: str = OVERALL) -> str:
    counts = record.topics.get(topic)
    if not counts or not counts.tried:
        return "no record yet" if topic == OVERALL else record_words(record)
    # A topic that holds all of its attempts adds nothing.
    where = "" if counts.tried == record.overall.tried else f" {topic_words(topic)}"
    return f"{counts.passed:,} of {counts.tried:,} passed{where}"


def cost_words(score: Score) -> str:
    if score.option.subscription:
        return "subscription"
    if not score.cost.known:
        return "cost unknown"
    return "free" if score.cost.usd == 0 else dollars(score.cost.usd).replace("$", "~$").replace("<~", "<")


def duration_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{math.ceil(seconds / 3600)} h"


def obstacle_words(option: RouteOption, now: float) -> str:
    """Empty when it is ready to run."""
    if option.missing:
        return option.missing
    if cooldown := option.cooldown:
        return f"cooling down for {duration_words(cooldown.until - now)} after {_FAULTS[cooldown.fault.kind]}"
    return ""


def merit_words(best: Score, record: Record, rival: Score | None) -> str:
    """Its record, and why that puts `best` ahead of `rival`."""
    if rival is None or not record.overall.tried:
        return _edge(best, rival)
    return f"{record_words(record, best.chance.topic)}; {_edge(best, rival)}"


def _edge(best: Score, rival: Score | None) -> str:
    if rival is None:
        return "the only agent that can take it"
    if rival.held_back:
        return f"the runner-up {rival.held_back}"
    if best.worth_usd == rival.worth_usd:
        return "first in your config"
    if best.chance.mean > rival.chance.mean + 0.005:
        return "likeliest to pass for its cost"
    if best.option.subscription and not rival.option.subscription:
        return "covered by a subscription"
    if best.cost.known and best.cost.usd < rival.cost.usd:
        return f"the best value at {cost_words(best)}" if best.cost.usd else "free, and good enough to try"
    if best.option.route.fast and best.cost.seconds < rival.cost.seconds:
        return "fast is worth your time"
    return "worth a try, to learn more"
