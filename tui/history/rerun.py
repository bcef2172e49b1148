"""Running a past plan again, at today's HEAD."""

from collections.abc import Callable
from typing import Any

from ...coordinator.api.routing import Need
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.route import ROUTE_FIELDS, Route, Wish
from ..base import Page
from ..dialogs import Choose


def _routed(plan: Plan, routes: dict[str, Route] | dict[str, Wish]) -> Plan:
    lanes = (
        lane.but(**{name: getattr(routes[lane.name], name) for name in ROUTE_FIELDS})
        if lane.name in routes
        else lane
        for lane in plan.lanes
    )
    return plan.but(lanes=tuple(lanes))


def _routes_taken(d: Delegation) -> dict[str, Route]:
    """The route that finished each lane. Best-of contenders are left to differ again."""
    lone = (lane for lane in d.lanes if lane.spec.best_of == 1)
    return {lane.name: each.route for lane in lone for each in lane.attempts if not each.by_hand}


def rerun(page: Page[Any], d: Delegation, started: Callable[[str], object]) -> None:
    def approve(plan: Plan) -> None:
        page.go.approve(plan, started, rerun=d)

    def on_route(wish: Wish) -> None:
        approve(_routed(d.plan, {lane.name: wish for lane in d.plan.lanes}))

    def chosen(how: str | None) -> None:
        if how == "same":
            approve(_routed(d.plan, _routes_taken(d)))
        elif how == "other":
            need = Need(tags=d.plan.tags_of(d.plan.lanes[0]), git_dir=d.proposal.git_dir)
            page.go.route(need, on_route)

    options = [("On the same route", "same"), ("On another route…", "other")]
    page.app.push_screen(Choose("Rerun at today's HEAD", options, d.plan.goal), chosen)
