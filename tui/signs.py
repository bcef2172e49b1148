"""The sign and colour of each state, and short forms of times and costs."""

import time

from ..domain.delegation import State
from ..domain.lane import LaneState
from ..domain.route import Route
from ..domain.text import dollars, one_line
from ..domain.verdict import Verdict
from .literal import BAD, BUSY, GOOD, MUTED, WARN
from .spans import Span

SIGNS: dict[str, Span] = {
    "queued": ("○", MUTED),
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


def state_sign(state: State | str, verdict: Verdict | str | None) -> Span:
    judged = verdict and state in ("awaiting_consent", "needs_attention")
    return SIGNS.get(verdict if verdict and judged else state, _NEEDS_USER)


def lane_sign(lane: LaneState) -> Span:
    if lane.active and lane.last and lane.last.stalled:
        return ("◌", WARN)
    return SIGNS.get(lane.outcome or "" if lane.status == "stopped" else lane.status, _NEEDS_USER)


def route_words(route: Route, width: int = 200) -> str:
    """Without the model's vendor prefix, and in a tight space without the provider."""
    label = one_line(route.but(model=route.model.rpartition("/")[2]).label)
    tight = len(label) > width and route.model != "default"
    return one_line(route.but(provider="", model=route.model.rpartition("/")[2]).label) if tight else label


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
    return "" if amount is None else "≈" * estimated + dollars(amount)


def worked_s(lane: LaneState, now: float) -> float:
    return sum((attempt.ended_at or now) - attempt.started_at for attempt in lane.attempts)
