"""Reopening landed work, so that its child mends what the pull request's CI and reviewers found."""

from collections.abc import Sequence

from ...domain import events as e
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.plan import FOLLOW_UP_LANE, Lane
from ...domain.requests import Follow
from ...workspace.commits import tip_of
from ...workspace.threads import in_thread
from ..landing.target import usual_branch
from .context import Run
from .lane_requests import terms_to_go_on


async def follow(run: Run, request: Follow) -> str:
    d = run.state
    if d.ending != "committed" or d.undone:
        raise Refusal(
            f"{d.id} has no commit to follow up, or a fix for it is open. See `twokey show {d.id}`."
        )
    branch = usual_branch(d)
    tip = await in_thread(tip_of, run.repo, branch)
    if tip is None:
        raise Refusal(f"The branch {branch} is gone. Get it back with `git fetch`, then try again.")
    events = terms_to_go_on(d, None)
    await in_thread(run.repo.keep, d.id, tip)
    events += [e.LaneDropped(lane=lane.name) for lane in d.lanes if lane.open and not lane.spec.read_only]
    landed = [lane for lane in d.lanes if lane.status == "landed"]
    name = landed[0].name if len(landed) == 1 and not d.following_up else _following_lane(d)
    if name is None:
        name = FOLLOW_UP_LANE
        events.append(e.PlanRevised(plan=d.plan.but(lanes=(*d.plan.lanes, _lane_for_all(d, landed)))))
    queued = e.LaneQueued(lane=name, why="follow", message=request.feedback)
    run.record(*events, e.LanesSelected(lanes=()), e.Rebased(base=tip), queued)
    return f"Sent back to be mended on top of {branch}."


def _following_lane(d: Delegation) -> str | None:
    """The lane that has done an earlier follow-up."""
    for lane in d.lanes:
        if any(ticket.why == "follow" for ticket in (lane.ticket, *(x.ticket for x in lane.attempts))):
            return lane.name
    return None


def _lane_for_all(d: Delegation, landed: Sequence[LaneState]) -> Lane:
    """CI fails for the commit as a whole, so one child gets the scopes and checks of all its lanes."""
    specs = [lane.spec for lane in landed] or list(d.plan.lanes)
    scopes = [spec.scope for spec in specs]
    return Lane(
        name=FOLLOW_UP_LANE,
        scope=tuple(dict.fromkeys(glob for scope in scopes for glob in scope)) if all(scopes) else (),
        tags=d.plan.tags_of(specs[0]),
        checks=tuple(dict.fromkeys(check for spec in specs for check in d.plan.checks_of(spec))),
        after=tuple(dict.fromkeys(lane.spec.name for lane in landed)),
    ).overridden(specs[0].wish)
