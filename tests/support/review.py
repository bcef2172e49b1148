"""Opening the review screen on a real delegation."""

from contextlib import contextmanager

from support.delegations import child, client, configure, delegate
from support.repos import FIXED, QUICK_CHECK
from support.tui import show
from twokey.coordinator.feed import Feed
from twokey.tui.review.screen import ReviewScreen

TOTAL = "billing/total.py"
LONG = "".join(f"line {number}\n" for number in range(1, 41))
TWICE = LONG.replace("line 3\n", "line three\n").replace("line 30\n", "line thirty\n")


def claiming(files, summary="Rounds once, at the end.", **reply):
    return child(files, {"summary": summary, **reply})


def delegated(home, worker=None, providers=None, options=None, **plan):
    configure(home, providers=providers or {"mine": worker or claiming({TOTAL: FIXED})})
    plan = {"goal": "Round once, on the total.", "tags": ["refactor"], "checks": [QUICK_CHECK], **plan}
    return delegate(plan, **{"attempts": 1, **(options or {})})


@contextmanager
def reviewing(d, size=(120, 26), lane=None, feed=Feed):
    own = client()
    id = d if isinstance(d, str) else d.id
    followed = feed(own, id)
    with show(own, lambda: ReviewScreen(own, followed, lane), size) as ui:
        ui.state = lambda: own.store.load(id)
        ui.on(ReviewScreen)
        yield ui
        own.wait([id])
