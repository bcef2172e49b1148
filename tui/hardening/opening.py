"""Starting a draft, a revision or a hardening from another screen, and opening one that exists."""

from collections.abc import Callable
from typing import Any

from ...coordinator.api.feeds import Feed
from ...coordinator.api.hardening import (
    begin,
    helpers_for,
    propose_draft,
    propose_hardening,
    propose_revision,
)
from ...coordinator.api.plans import Options
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.planning import Commission
from ...domain.terms import Proposal
from ..base import OPEN, Page
from ..dialogs import Choose
from .drafting import DraftScreen
from .screen import HardeningScreen

Then = Callable[[Any], object]
"""Gets the id of the work that was started, or a draft's plan."""


def screen_for(page: Page[Any], feed: Feed, *, for_form: bool = False) -> Page[Any]:
    if feed.state.proposal.kind == "draft":
        return DraftScreen(page.client, feed, for_form=for_form)
    return HardeningScreen(page.client, feed)


def show(page: Page[Any], find: Callable[[], str], then: Then, *, for_form: bool = False) -> None:
    def push(feed: Feed) -> None:
        if page.app.screen is page:
            page.push(screen_for(page, feed, for_form=for_form), then)

    page.call(lambda: Feed(page.client, find()), push, latest=OPEN)


def _begin(page: Page[Any], propose: Callable[[], Proposal], then: Then, *, for_form: bool = False) -> None:
    show(page, lambda: begin(page.client, propose()), then, for_form=for_form)


def _commission(plan: Plan) -> Commission:
    written = plan.background or plan.constraints or any(lane.steps or lane.scope for lane in plan.lanes)
    return Commission(from_plan=bool(written))


def draft(page: Page[Any], plan: Plan, then: Then) -> None:
    _begin(
        page,
        lambda: propose_draft(page.client, plan, _commission(plan), Options()),
        then,
        for_form=True,
    )


def revise(page: Page[Any], d: Delegation, lane: str | None, then: Then, *, for_form: bool = False) -> None:
    def propose() -> Proposal:
        return propose_revision(page.client, d, lane, Commission(), Options())

    _begin(page, propose, then, for_form=for_form)


def harden(page: Page[Any], plan: Plan, then: Then) -> None:
    def begin(commission: Commission) -> None:
        _begin(page, lambda: propose_hardening(page.client, plan, commission, Options()), then)

    full = _commission(plan)
    helpers = helpers_for(plan, full)
    options = [
        ("Light: five independent agents try to break this plan", full.but(light=True, from_plan=True)),
        ("Full: a planner also reworks it, from the request on", full),
    ]
    if helpers:
        options.append((f"Full, with helpers: {', '.join(helpers)}", full.but(helpers=(*helpers,))))
    reasons = (f"The {name} helper is suggested: {reason}." for name, reason in helpers.items())
    page.push(
        Choose("Harden the plan", options, "\n".join(("Agents only read. Each run is paid for.", *reasons))),
        begin,
    )
