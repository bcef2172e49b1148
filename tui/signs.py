"""The sign and colour of each state, and short forms of routes, times and costs."""

import re
import time

from ..domain.delegation import Delegation, State
from ..domain.lane import LaneState
from ..domain.route import Choice, Route
from ..domain.text import count, dollars, one_line
from ..domain.verdict import Judgement, Verdict
from ..domain.words import is_report
from .literal import BAD, BUSY, GOOD, MUTED, WARN
from .spans import Span, wrapped

SIGNS: dict[str, Span] = {
    "queued": ("○", MUTED),
    "waiting": ("○", MUTED),
    "running": ("●", BUSY),
    "working": ("●", BUSY),
    "judging": ("◐", BUSY),
    "by_hand": ("✎", WARN),
    "verified": ("✔", GOOD),
    "needs_review": ("▲", WARN),
    "unverified": ("◇", WARN),
    "rejected": ("✘", BAD),
    "asked": ("?", WARN),
    "interrupted": ("‖", WARN),
    "provider_failed": ("!", BAD),
    "timed_out": ("!", BAD),
    **dict.fromkeys(("committed", "applied", "landed"), ("◆", GOOD)),
    "completed": ("◆", MUTED),
    **dict.fromkeys(("discarded", "cancelled", "dropped"), ("–", MUTED)),
}
_NEEDS_USER = ("!", WARN)
_CHOSEN_BY = {"override": "your override", "caller": "the caller's choice", "pin": "pinned"}


def state_sign(state: State | str, verdict: Verdict | str | None) -> Span:
    judged = verdict and state in ("awaiting_consent", "needs_attention")
    return SIGNS.get(verdict if verdict and judged else state, _NEEDS_USER)


def lane_sign(lane: LaneState) -> Span:
    if lane.active and lane.last and lane.last.stalled:
        return ("◌", WARN)
    if is_report(lane.outcome, read_only=lane.spec.read_only) and lane.status == "stopped":
        # Nobody has checked what a report says, so it gets no tick.
        return SIGNS["unverified"]
    return SIGNS.get(lane.outcome or "" if lane.status == "stopped" else lane.status, _NEEDS_USER)


def route_words(route: Route, width: int = 200) -> str:
    """Its label. In a tight space the model's vendor prefix goes, and then the provider."""
    short = route.but(model=route.model.rpartition("/")[2])
    shortest = short if route.model == "default" else short.but(provider="")
    return one_line(next((each for each in (route, short) if len(each.label) <= width), shortest).label)


def reason_words(choice: Choice, width: int, rows: int = 1) -> str:
    """Why this route. In a tight space whole clauses go, from the end."""
    whole = one_line(choice.reason or _CHOSEN_BY.get(choice.chosen_by, choice.chosen_by))
    starts = [whole, *(whole[: found.start()] for found in reversed([*re.finditer("; |, then ", whole)]))]
    return next((text for text in starts if len(wrapped(text, width)) <= rows), starts[-1])


def clock(seconds: float) -> str:
    minutes, second = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def ago(at: float, now: float) -> str:
    for unit, length in (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if now - at >= length:
            return f"{int((now - at) // length)}{unit}"
    return "now"


def date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def cost(amount: float | None, estimated: bool = False) -> str:
    """Empty when it is unknown."""
    if amount is None:
        return ""
    return f"≈{dollars(amount)}" if estimated else dollars(amount)


def spent_on(d: Delegation) -> str:
    known = cost(d.cost_usd, d.cost_is_estimate)
    return f"{known} and more" if d.cost_is_partial else known


def worked_s(lane: LaneState, now: float) -> float:
    return sum((attempt.ended_at or now) - attempt.started_at for attempt in lane.attempts)


def tests_words(judgement: Judgement) -> str:
    """Empty when the tests were not counted."""
    if not judgement.tests_passed:
        return ""
    passing = count(judgement.tests_passed, "test passes", "tests pass")
    if newly := len(judgement.newly_passing):
        return f"{passing}; {newly:,} of them would fail without this change"
    return passing
