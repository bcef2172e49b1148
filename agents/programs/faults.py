"""Reading a provider's failure, and when it will be over, from what an agent program says about it."""

import re
import time
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from ...domain.activity import FaultKind
from ..limits import limit_in, wait_in

_STATUS = re.compile(r"(?:status|code|error|http)\W{0,4}([45]\d\d)\b", re.IGNORECASE)
_BY_STATUS: dict[int, FaultKind] = {
    401: "auth",
    403: "auth",
    402: "usage_limit",
    404: "unsupported",
    429: "rate_limit",
    503: "rate_limit",
    529: "rate_limit",
}
_BY_WORDS: dict[FaultKind, str] = {
    "auth": r"unauthori[sz]ed|authenticat|api[ _-]?key|not (logged|signed) in|(log|sign) ?in again|/login"
    r"|refresh token|token (has |is )?expired|missing environment variable|forbidden"
    r"|no longer supported for",
    "rate_limit": r"rate[ _-]?limit|too many requests|quota_exceeded|resource_exhausted"
    r"|overloaded|high demand",
    "connection": r"connect|econn|enotfound|eai_again|fetch failed|network|socket|timed? ?out|terminated",
    "unsupported": r"model.{0,60}(not (be )?(found|support|exist))|unknown model|unsupported",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    rf"(?:at|resets) (?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)


def kind_of(message: str, status: int | None = None) -> FaultKind:
    if limit := limit_in(message):
        return limit
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1])
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    return next(
        (kind for kind, words in _BY_WORDS.items() if re.search(words, message, re.IGNORECASE)), "error"
    )


def reset_time(message: str, now: float | None = None) -> float | None:
    now = time.time() if now is None else now
    if (wait := wait_in(message)) is not None:
        return now + wait
    try:
        return _on_clock(found, now) if (found := _CLOCK.search(message)) else None
    except ValueError:
        return None


def _on_clock(found: re.Match[str], now: float) -> float:
    today = datetime.fromtimestamp(now, _zone(found["zone"]))
    hour = int(found["hour"]) % 12 + (12 if found["half"].lower() == "p" else 0)
    moment = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if not found["month"]:
        # The time is cut to the minute, so one in this very minute still means today.
        return (moment + timedelta(days=moment < today - timedelta(minutes=1))).timestamp()
    month = _MONTHS.index(found["month"].lower()) + 1
    year = int(found["year"] or today.year + (month < today.month))
    return moment.replace(year=year, month=month, day=int(found["day"])).timestamp()


def _zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None
