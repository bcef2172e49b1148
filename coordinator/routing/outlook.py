"""What each point of the dial is expected to cost, and how likely it is to end verified."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...domain.dial import DIALS, Dial
from ...domain.settings import Config
from ...domain.terms import Proposal
from ...domain.text import count, dollars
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
    covered_attempts: float
    """The attempts that a subscription's allowance would go on."""
    known: bool
    """False when a billed route on the way has neither a price nor a measured cost."""
    has_choice: bool
    """Whether there is more than one route to choose from."""
    is_guess: bool
    """No route on the way has a record yet."""

    @property
    def cost(self) -> str:
        parts = []
        if not self.known:
            parts.append("cost unknown")
        elif self.billed_usd:
            parts.append(f"about {dollars(self.billed_usd)}")
        if self.covered_attempts:
            parts.append(f"{self.covered_attempts:.1f} subscription runs")
        return " + ".join(parts) or "free"

    @property
    def words(self) -> str:
        return f"{self.chance:.0%} likely to pass in {count(self.attempts, 'try', 'tries')}, {self.cost}"

    def as_json(self) -> dict[str, Any]:
        return {
            "routing": self.dial,
            "attempts": self.attempts,
            "chance": round(self.chance, 4),
            "expected_cost_usd": round(self.billed_usd, 4) if self.known else None,
            "subscription_attempts": round(self.covered_attempts, 2),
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
    return [together(points) for points in zip(*lanes, strict=True)]


def together(points: Sequence[Outlook]) -> Outlook:
    """Of several lanes or delegations, at one point of the dial."""
    return points[0]._replace(
        chance=math.prod(point.chance for point in points),
        billed_usd=sum(point.billed_usd for point in points),
        covered_usd=sum(point.covered_usd for point in points),
        covered_attempts=sum(point.covered_attempts for point in points),
        known=all(point.known for point in points),
        is_guess=all(point.is_guess for point in points),
        has_choice=any(point.has_choice for point in points),
    )


def _outlook(routing: Routing, need: Need, dial: Dial, attempts: int) -> Outlook:
    reached, billed, covered, covered_attempts, known = 1.0, 0.0, 0.0, 0.0, True
    steps = [step for _, step in routing.ladder(replace(need, dial=dial, attempts_left=attempts))]
    is_guess = not any(routing.record(step.option).overall.tried for step in steps)
    for step in steps:
        if step.option.subscription:
            covered += reached * step.cost.usd if step.cost.known else 0
            covered_attempts += reached
        else:
            billed += reached * step.cost.usd
            known = known and step.cost.known
        reached *= 1 - step.chance.mean
    return Outlook(
        dial,
        attempts,
        1 - reached,
        billed,
        covered,
        covered_attempts,
        known,
        routing.has_choice(need),
        is_guess,
    )


def _raced(point: Outlook, contenders: int) -> Outlook:
    """Contenders face the same task, so more of them are not counted as a better chance."""
    return together([point] * contenders)._replace(chance=point.chance)
