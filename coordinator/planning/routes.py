"""Which route a step takes: the planner keeps to one provider, and the independent agents avoid it."""

from dataclasses import replace

from ...domain.route import Choice, Route
from ...planning.stages.steps import Part
from ...planning.stages.track import parent_provider
from ..routing.choosing import Need, NoRoute, choose
from ..runner.context import Run

PLANNING = ("planning",)


def route_for(run: Run, part: Part, failed: list[Route]) -> Choice:
    d = run.state
    lane, commission = d.lane(part.name), d.planned.commission
    asked = commission.critics if part.independent else commission.planner
    need = Need(
        tags=lane.spec.tags,
        git_dir=d.proposal.git_dir,
        wish=lane.spec.wish if lane.spec.fixed else asked,
        wished_by=lane.rerouted_by or ("caller" if d.proposal.origin == "mcp" else "override"),
        # The planner stays with one provider, so that the others remain independent of it.
        preferred_provider=(not part.independent and parent_provider(d)) or d.terms.preferred_provider,
        avoid=tuple(failed),
        avoid_provider=_planners_provider(run) if part.independent else None,
        taken=tuple(each.route for each in lane.attempts if each.outcome == "rejected"),
        read_only=True,
    )
    choice = choose(run.store, run.config, need)
    reason = choice.reason
    if need.preferred_provider != d.terms.preferred_provider:
        reason = reason.replace("this repository's preferred provider", "the planner's provider")
    if need.avoid_provider:
        apart = choice.route.provider != need.avoid_provider
        reason = f"{'another provider than' if apart else 'the same provider as'} the planner's; {reason}"
    return choice.but(chosen_by="fallback" if failed else choice.chosen_by, reason=reason)


def _planners_provider(run: Run) -> str | None:
    """The helpers run before the planner does, so they avoid the provider that it would get."""
    d = run.state
    commission = d.planned.commission
    if (known := parent_provider(d)) or commission.light:
        return known
    need = Need(PLANNING, d.proposal.git_dir, commission.planner, read_only=True)
    try:
        return choose(
            run.store, run.config, replace(need, preferred_provider=d.terms.preferred_provider)
        ).route.provider
    except NoRoute:
        return None
