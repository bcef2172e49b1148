"""Opening the whole app on the current repository."""

from contextlib import contextmanager

from support.delegations import child, client, configure
from support.repos import FIXED, QUICK_CHECK
from support.tui import drive
from twokey.store.summaries import Query
from twokey.tui.app import TwokeyApp

TOTAL = "billing/total.py"
PLAN = {"goal": "Round once, on the total.", "checks": [QUICK_CHECK]}
TWO_LANES = {
    "goal": "Round once, and say so.",
    "checks": ["true"],
    "lanes": [
        {"name": "rounding", "steps": ["Sum first, then round."], "scope": ["billing/"]},
        {"name": "readme", "steps": ["Describe the rounding."], "scope": ["README.md"]},
    ],
}
FIXES = child({TOTAL: FIXED}, {"summary": "Rounds at the end."}, "echo reading total.py")
OBJECTS = child(
    reply={
        "decision": "disagree",
        "summary": "Invoices must add up line by line.",
        "objections": ["The tax office checks each line."],
        "alternatives": ["Keep prices in whole cents."],
    }
)
VARYING = (r"\b[0-9a-f]{10}\b", r"\b[0-9a-f]{7}\b", r"\d{4}-\d\d-\d\d", r"\d+:\d\d")
"""What a snapshot blanks: ids, dates and clocks."""


def agents(home, worker=FIXES, **settings):
    """Without a sandbox, so that screens are the same on every machine."""
    providers = worker if isinstance(worker, dict) else {"mine": worker}
    configure(home, providers, sandbox="off", **settings)


@contextmanager
def board(size=(120, 36), **opening):
    own = client()
    with drive(TwokeyApp(own, **opening), size) as ui:
        ui.listed = lambda: [own.store.load(each.id) for each in own.store.search(Query())]
        ui.newest = lambda: ui.listed()[0]
        ui.until(lambda: ui.app.board.view and not ui.app.board.view.partial, "the first view")
        yield ui


def pick_provider(ui, name):
    """In the route menu, once it is open."""
    ui.see("Would run")
    ui.type(name)
    ui.press("ctrl+s")
