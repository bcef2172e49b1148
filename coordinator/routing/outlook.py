"""What each point of the dial is expected to cost, and how likely it is to end verified."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...domain.dial import DIALS, Dial
from ...domain.settings import Config
from ...domain.terms import Proposal
from ...domain.text import dollars
from ...store.store import Store
from .choosing import Need, Routing
from .needs import first_need


class Outlook(NamedTuple):
    dial: Dial
    attempts: int
    chance: float
    """That every lane passes within its attempts."""
    billed_usd: float
    covered_usd: float
    """What subscriptions would cover, at list prices."""
    known: bool
    """False when a route on the way has neither a price nor a measured cost."""

    @property
    def cost(self) -> str:
        if not self.known:
            return "cost unknown"
        parts = [f"about {dollars(self.billed_usd)}"] if self.billed_usd else []
        if self.covered_usd:
            parts.append(f"{dollars(self.covered_usd)} of allowance")
        return " + ".join(parts) or "free"

    @property
    def words(self) -> str:
        return f"{self.chance:.0%} likely, {self.cost}"

    def as_json(self) -> dict[str, Any]:
        return {
            "routing": self.dial,
            "attempts": self.attempts,
            "chance": round(self.chance, 4),
            "expected_cost_usd": round(self.billed_usd + self.covered_usd, 4) if self.known else None,
        }


def outlooks(routing: Routing, need: Need, attempts: int | None = None) -> list[Outlook]:
    """For one lane. `attempts` is a number that the user has fixed. Raises NoRoute."""
    return [_outlook(routing, need, dial, attempts or routing.config.attempts_at(dial)) for dial in DIALS]


def proposal_outlooks(
    store: Store, config: Config, proposal: Proposal, attempts: int | None = None
) -> list[Outlook]:
    """For all the lanes that an agent does. Empty if there is none."""
    lanes = []
    for lane in proposal.plan.lanes:
        if not lane.by_hand:
            need = first_need(proposal, proposal.plan, proposal.terms, lane)
            points = outlooks(Routing(store, config, need), need, attempts)
            lanes.append([_raced(point, lane.best_of) for point in points])
    return [_together(points) for points in zip(*lanes, strict=True)]


def _outlook(routing: Routing, need: Need, dial: Dial, attempts: int) -> Outlook:
    reached, billed, covered = 1.0, 0.0, 0.0
    steps = routing.ladder(replace(need, dial=dial, attempts_left=attempts))
    for step in steps:
        if step.option.subscription:
            covered += reached * step.cost.usd
        else:
            billed += reached * step.cost.usd
        reached *= 1 - step.chance.mean
    return Outlook(dial, attempts, 1 - reached, billed, covered, all(step.cost.known for step in steps))


def _raced(point: Outlook, contenders: int) -> Outlook:
    """Contenders face the same task, so more of them are not counted as a better chance."""
    return point._replace(
        billed_usd=point.billed_usd * contenders, covered_usd=point.covered_usd * contenders
    )


def _together(points: Sequence[Outlook]) -> Outlook:
    return points[0]._replace(
        chance=math.prod(point.chance for point in points),
        billed_usd=sum(point.billed_usd for point in points),
        covered_usd=sum(point.covered_usd for point in points),
        known=all(point.known for point in points),
    )
