"""Choosing, explaining and pinning routes."""

from ...router.authority import pin_name, wish_words
from ...router.baselines import compare
from ...router.outcomes import read_outcomes
from ...router.replay import Rules
from ..routing.choosing import Need, Ranked, Routing, choose, ranked
from ..routing.explanation import EXPLANATION_COLUMNS, Explanation, cells, explain, need_in
from ..routing.menu import MenuItem, items, outcome, value_words, with_field
from ..routing.needs import first_need, need_of
from ..routing.outlook import Outlook, outlooks, proposal_outlooks, together
from ..routing.pins import remove_pin, save_dial, save_pin
from ..routing.stats import STATS_COLUMNS, Stats, stats

__all__ = [
    "EXPLANATION_COLUMNS",
    "STATS_COLUMNS",
    "Explanation",
    "MenuItem",
    "Need",
    "Outlook",
    "Ranked",
    "Routing",
    "Rules",
    "Stats",
    "cells",
    "choose",
    "compare",
    "explain",
    "first_need",
    "items",
    "need_in",
    "need_of",
    "outcome",
    "outlooks",
    "pin_name",
    "proposal_outlooks",
    "ranked",
    "read_outcomes",
    "remove_pin",
    "save_dial",
    "save_pin",
    "stats",
    "together",
    "value_words",
    "wish_words",
    "with_field",
]
