"""The rows at the top of an approval: who does each lane, or each task of a list."""

from collections.abc import Sequence
from typing import NamedTuple

from ...domain.plan import Lane, Plan, contenders
from ...domain.route import Choice
from ...domain.terms import Proposal
from ...domain.text import one_line, some
from ..literal import ACCENT, MUTED
from ..signs import reason_words, route_words
from ..spans import Row, spread


class Seat(NamedTuple):
    """A lane or a best-of contender."""

    task: int
    """Which plan it belongs to."""
    label: str
    """Empty for the only one."""
    lane: Lane
    choice: Choice | None
    listed: bool
    """Whether it is an item of a list, with its goal as the label."""


def seats(plans: Sequence[Plan], proposals: Sequence[Proposal]) -> list[Seat]:
    """There are no proposals until the routes have been chosen."""
    found, listed = [], len(plans) > 1
    for task, plan in enumerate(plans):
        routes = proposals[task].routes if proposals else {}
        for lane in plan.lanes:
            for name in contenders(lane):
                label = f"{task + 1}. {plan.goal}" if listed else name
                found.append(Seat(task, label, lane, routes.get(name), listed))
    return found if found[1:] else [found[0]._replace(label="")]


def seat_rows(seat: Seat, width: int) -> list[Row]:
    lane, choice = seat.lane, seat.choice
    name = f"{one_line(seat.label, 300)}  ".lstrip()
    route = route_words(choice.route, width if seat.listed else width - len(name)) if choice else ""
    who = ("by hand" if lane.by_hand else one_line(route), ACCENT)
    notes = one_line(" · ".join(_notes(lane)), width // 2)
    if seat.listed:
        return [((name, "bold"),), spread((("   ", ""), who), ((notes, MUTED),), width)]
    why = reason_words(choice, width - len(notes) - 2) if choice else ""
    return [((name, "bold"), who), spread(((why, MUTED),), ((notes, MUTED),), width)]


def _notes(lane: Lane) -> list[str]:
    notes = [word for word, on in (("read-only", lane.read_only), ("optional", lane.optional)) if on]
    if lane.after:
        notes.append(f"after {some(lane.after, 3)}")
    if lane.scope:
        notes.append(some(lane.scope, 3))
    return notes
