"""The board's own words: its list of delegations, its totals, and what an empty board says."""

import time

from textual.content import Content

from ...domain.activity import total_cost
from ...domain.delegation import Delegation
from ...domain.text import dollars, one_line
from ...domain.words import OUTCOME_WORDS, STATE_WORDS, headline, lane_status
from ..literal import ACCENT, BUSY, GOOD, MUTED, WARN, joined
from ..signs import ago, state_sign
from ..spans import Row, spread, wrapped
from .alerts import waits
from .stage import origin
from .watch import View

_DAY_S = 86_400
_WELCOME = {
    "n": "delegate a change",
    "a": "ask a question about the code",
    "h": "history, of every repository",
    "?": "all keys",
}


def _status(d: Delegation) -> str:
    if d.planning:
        return one_line(headline(d))
    stuck = [lane for lane in d.lanes if lane.needs_user and not lane.cancelled]
    if d.state == "awaiting_consent" and d.verdict:
        return OUTCOME_WORDS[d.verdict]
    if stuck and d.state != "interrupted" and waits(d):
        return lane_status(stuck[0])
    if d.state == "running" and len(d.lanes) > 1:
        return f"{sum(not lane.active for lane in d.lanes)}/{len(d.lanes)} lanes done"
    return "undone" if d.undone else STATE_WORDS[d.state]


def delegation_rows(d: Delegation | None, width: int) -> list[Row]:
    """None is the entry that shows every running lane."""
    if d is None:
        return [(("≡ ", BUSY), ("Every lane", "bold")), (("  all that is running", MUTED),)]
    sign, style = state_sign("needs_attention" if d.busy and waits(d) else d.state, d.verdict)
    note = f"{origin(d).partition(' ')[0]} {ago(d.updated_at, time.time())}".strip()
    return [
        spread(((f"{sign} ", style), (one_line(d.plan.goal, 200), MUTED if d.ending else "")), (), width),
        spread(((f"  {_status(d)}", style if waits(d) else MUTED),), ((note, MUTED),), width),
    ]


def totals(delegations: tuple[Delegation, ...]) -> Content:
    running = sum(d.busy for d in delegations)
    to_review = sum(d.state == "awaiting_consent" for d in delegations)
    stuck = sum(map(waits, delegations)) - to_review
    spent = total_cost(d.cost_usd for d in delegations if not d.ending or time.time() - d.updated_at < _DAY_S)
    return joined(
        (f"{running} running", BUSY) if running else None,
        (f"{to_review} to review", GOOD) if to_review else None,
        (f"{stuck} need{'s' * (stuck == 1)} you", WARN) if stuck else None,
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
        (("Agents work in lanes of their own. Nothing lands", MUTED),),
        (("until the gate and you both agree.", MUTED),),
        (),
        *map(_hint, _WELCOME),
    ]


def _hint(name: str) -> Row:
    return ((f"{name}  ", f"bold {ACCENT}"), (_WELCOME[name], ""))
