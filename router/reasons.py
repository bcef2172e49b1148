"""A route's record, cost and availability in a few words."""

import math

from ..domain.record import OVERALL, Record, is_tag
from ..domain.text import dollars
from .pool import Option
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
    return "overall" if topic == OVERALL else f"on {topic}" if is_tag(topic) else "in this repository"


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


def obstacle_words(option: Option, now: float) -> str:
    """Empty when it is ready to run."""
    if option.missing:
        return option.missing
    if cooldown := option.cooldown:
        return f"cooling down for {duration_words(cooldown.until - now)} after {_FAULTS[cooldown.fault.kind]}"
    return ""


def merit_words(best: Score, record: Record, rival: Score | None) -> str:
    """Why history puts `best` ahead of `rival`."""
    evidence = record_words(record, best.chance.topic)
    if rival is None:
        return f"the only route left, {evidence}" if record.overall.tried else "the only route left"
    if best.chance.mean > rival.chance.mean + 0.005:
        return f"{evidence}; likeliest to pass for its cost"
    if best.option.subscription and not rival.option.subscription:
        return f"{evidence}; covered by a subscription"
    if best.cost.known and best.cost.usd < rival.cost.usd:
        return f"{evidence}; the best value at {cost_words(best)}".replace("at free", "and free")
    if best.cost.seconds < rival.cost.seconds and best.option.route.fast:
        return f"{evidence}; fast is worth your time"
    return f"{evidence}; worth a try" if best.worth_usd > rival.worth_usd else evidence
