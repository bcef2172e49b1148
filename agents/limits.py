"""Telling a limit that passes in seconds from an allowance that is spent, by what the vendor says."""

import re
from typing import Literal

Limit = Literal["rate_limit", "usage_limit"]

LONGEST_PASSING_S = 300

_DENIAL = re.compile(r"not (?:your|a) usage limit|temporarily (?:limiting|rate.?limited)", re.IGNORECASE)
_SPENT = re.compile(
    r"usage[ _]?limit|insufficient[ _](?:quota|balance|credits)|credit balance|billing_(?:error|hard_limit)"
    r"|(?:daily|weekly|monthly) (?:quota|limit)|per[ _-]?(?:day|month)|exhausted your daily"
    r"|out of (?:credits|extra usage)|(?:spend|spending) limit|\blimit: 0\b",
    re.IGNORECASE,
)
_BY_THE_MINUTE = re.compile(r"per[ _-]?(?:min|sec)|\b[RT]PM\b", re.IGNORECASE)
_EITHER = re.compile(
    r"exceeded your current quota|quota exceeded\. check|exhausted your capacity|hit your .{0,30}limit",
    re.IGNORECASE,
)
_WAIT = re.compile(
    r"(?:\b(?:in|after) |retryDelay\W+)((?:\d+(?:\.\d+)? ?(?:ms|[dhms])[a-z]*[ ,]*)+)", re.IGNORECASE
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def limit_in(message: str, wait_s: float | None = None) -> Limit | None:
    """None if the words name neither. `wait_s` is a wait that came beside them, as in Retry-After."""
    if _DENIAL.search(message):
        return "rate_limit"
    # Gemini asks for a short wait even when the quota that it names is the day's.
    if _SPENT.search(message):
        return "usage_limit"
    if _BY_THE_MINUTE.search(message):
        return "rate_limit"
    if not _EITHER.search(message):
        return None
    wait_s = wait_in(message) if wait_s is None else wait_s
    return "rate_limit" if wait_s is not None and wait_s <= LONGEST_PASSING_S else "usage_limit"


def wait_in(message: str) -> float | None:
    """The seconds in "retrying in 4s" or "try again in 2 days 3 hours"."""
    if not (found := _WAIT.search(message)):
        return None
    parts = re.findall(r"([\d.]+) ?(ms|[dhms])", found[1].lower().replace("milli", "ms"))
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
