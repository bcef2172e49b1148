"""The board's own words: its list of delegations, its totals, and what an empty board says."""

import time
from typing import NamedTuple

from textual.content import Content

from ...domain.activity import total_cost
from ...domain.delegation import Delegation
from ...domain.text import count, dollars, one_line
from ...domain.words import OUTCOME_WORDS, STATE_WORDS, headline, lane_status
from ..literal import ACCENT, BUSY, GOOD, MUTED, WARN, joined
from ..signs import ago, state_sign
from ..spans import Row, cut, spread, wrapped
from ..upkeep import Outside
from .alerts import waits
from .stage import origin
from .watch import View

_DAY_S = 86_400
_WELCOME = {
    "n": "hand over a task (or just paste one)",
    "a": "ask a question about the code",
    "h": "past work, in every repository",
    "?": "all keys",
}


class Item(NamedTuple):
    d: Delegation | None
    """None is the entry that shows every running lane."""
    outside: Outside = Outside()
    chosen: bool = False
    """To be committed together with others."""


def _status(d: Delegation) -> str:
    if d.is_answer and d.state == "completed":
        return "answered"
    if d.proposal.existing and d.verdict and d.state == "completed":
        return OUTCOME_WORDS[d.verdict]
    if d.planning:
        return one_line(headline(d))
    stuck = [lane for lane in d.lanes if lane.needs_user and not lane.cancelled]
    if d.state == "awaiting_consent" and d.verdict:
        return OUTCOME_WORDS[d.verdict]
    if stuck and d.state != "interrupted" and waits(d):
        return lane_status(stuck[0])
    if d.state == "running" and len(d.lanes) > 1:
        return f"{sum(not (lane.active or lane.waits_for) for lane in d.lanes)}/{len(d.lanes)} lanes done"
    return "undone" if d.undone else STATE_WORDS[d.state]


def delegation_rows(item: Item, width: int) -> list[Row]:
    d, (drift, pull_request) = item.d, item.outside
    if d is None:
        return [(("≡ ", BUSY), ("Every lane", "bold")), (("  all that is running", MUTED),)]
    sign, style = state_sign("needs_attention" if d.busy and waits(d) else d.state, d.verdict)
    status = (_status(d), style if waits(d) else MUTED)
    note = f"{origin(d).partition(' ')[0]} {ago(d.updated_at, time.time())}".strip()
    if drift.conflicts:
        sign, style, status = "≠", WARN, ("conflicts", WARN)
    elif drift.behind:
        note = f"{drift.behind:,} behind"
    elif pull_request and (words := item.outside.words(None)):
        status, note = (one_line(pull_request.words), words[1]), ""
    lead = ("[x] ", f"bold {ACCENT}") if item.chosen else (f"{sign} ", style)
    return [
        cut((lead, (one_line(d.plan.goal, 200), MUTED if d.ending else "")), width),
        spread((("  ", ""), status), ((note, MUTED),) if note else (), width),
    ]


def totals(delegations: tuple[Delegation, ...]) -> Content:
    running = sum(d.busy for d in delegations)
    to_review = sum(d.state == "awaiting_consent" for d in delegations)
    stuck = sum(map(waits, delegations)) - to_review
    spent = total_cost(d.cost_usd for d in delegations if not d.ending or time.time() - d.updated_at < _DAY_S)
    return joined(
        (f"{running} running", BUSY) if running else None,
        (f"{to_review} to review", GOOD) if to_review else None,
        (count(stuck, "needs you", "need you"), WARN) if stuck else None,
        (dollars(spent), MUTED) if spent else None,
        by=" · ",
    )


def empty_board(view: View) -> list[Row]:
    if view.problem:
        rows: list[Row] = [((text, WARN),) for text in wrapped(view.problem, 52)]
        return [*rows, (), *(_hint(name) for name in "h?")]
    if view.delegations:
        return [(("No lane has started yet.", MUTED),)]
    return [
        (("Nothing is delegated here yet.", "bold"),),
        (),
        (("An agent does the work in a copy of your project.", MUTED),),
        (("twokey runs your checks on it, and nothing is", MUTED),),
        (("committed until you say so.", MUTED),),
        (),
        *map(_hint, _WELCOME),
    ]


def _hint(name: str) -> Row:
    return ((f"{name}  ", f"bold {ACCENT}"), (_WELCOME[name], ""))
