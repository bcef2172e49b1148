"""Telling the user, once, that something waits for them."""

from collections.abc import Iterable, Iterator, Sequence

from ...domain.delegation import Delegation
from ...domain.text import one_line, some
from ...domain.words import headline, named_status

_Key = tuple[str, str, int]


def _needs(d: Delegation) -> Iterator[tuple[_Key, str]]:
    """Each need has a key that stays the same until a further attempt has run."""
    if d.ending not in (None, "completed"):
        return
    # Other stops can pass by themselves, through a fallback or a further attempt.
    stuck = [
        lane
        for lane in (() if d.planning or d.ending else d.lanes)
        if lane.needs_user and (lane.outcome in ("objected", "asked") or not d.busy)
    ]
    if d.state in ("awaiting_consent", "interrupted") or not (d.busy or stuck):
        yield (d.id, f"/{d.state}", sum(len(lane.attempts) for lane in d.lanes)), headline(d)
        return
    for lane in stuck:
        if not (lane.cancelled or lane.outcome == "cancelled" or lane.status == "by_hand"):
            yield (d.id, lane.name, len(lane.attempts)), named_status(d, lane)


def waits(d: Delegation) -> bool:
    if d.busy:
        return any(lane.needs_user and lane.outcome in ("objected", "asked") for lane in d.lanes)
    return d.ending is None


def toast(news: Sequence[tuple[Delegation, str]]) -> tuple[str, str]:
    """One title and message for all that came up at once, since a pile of toasts hides the screen."""
    if len(news) == 1:
        return one_line(news[0][0].plan.goal, 50), news[0][1]
    return f"{len(news)} delegations have news", some((one_line(d.plan.goal, 30) for d, _ in news), 3)


class Alerts:
    def __init__(self) -> None:
        self._told: set[_Key] | None = None

    def new(self, delegations: Iterable[Delegation]) -> list[tuple[Delegation, str]]:
        """Each delegation with a need that has come up since the first look, and that need."""
        first, told = self._told is None, self._told or set()
        news = []
        for d in delegations:
            needs = {key: message for key, message in _needs(d) if key not in told}
            told.update(needs)
            if needs and not first:
                news.append((d, one_line("; ".join(needs.values()), 200)))
        self._told = told
        return news
