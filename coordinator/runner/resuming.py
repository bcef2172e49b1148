"""Setting going again whatever was cut short, held up, or handed to the user."""

from ...domain import events as e
from ...domain import requests as r
from ...domain.activity import Usage
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.text import dollars, some
from ...domain.words import shown_name
from ...workspace.threads import in_thread
from ..lanes.by_hand import edited_since
from ..routing.needs import HAND_WISH
from .context import Run
from .lane_requests import open_lanes, refuse_if_closed, refuse_if_landed, terms_to_go_on
from .recovery import rescue_again

_RESUMABLE = ("interrupted", "provider_failed", "timed_out", "over_budget", "cancelled")


def changes_result(d: Delegation, request: r.Request) -> bool:
    """Whether the work on the candidate must stop, or end, before this request is taken."""
    match request:
        case r.Reroute() | r.Cancel(lane=str()):
            return False
        case r.Steer():
            waits = any(lane.outcome == "asked" or lane.status in ("waiting", "queued") for lane in d.lanes)
            return bool(request.scope) or waits
        case r.Resume():
            return any(lane.open and _resumption(lane, edited=True) for lane in d.lanes)
    return True


async def resume(run: Run, request: r.Resume) -> str:
    await in_thread(rescue_again, run)
    d = run.state
    refuse_if_landed(d)
    edited = [lane.name for lane in d.lanes if await in_thread(edited_since, run, lane)]
    tickets = [ticket for lane in d.lanes if lane.open and (ticket := _resumption(lane, lane.name in edited))]
    if not tickets and d.interruption is None and d.ending not in ("cancelled", "discarded"):
        return _go_on_as_it_is(run, request)
    spends = any(ticket.why not in ("rejudge", "carry") for ticket in tickets)
    budget = terms_to_go_on(d, request.budget_usd) if spends else []
    run.record(e.Reopened(), *budget, *tickets)
    return f"Resumed {some(ticket.lane for ticket in tickets)}." if tickets else "Resumed."


def _go_on_as_it_is(run: Run, request: r.Resume) -> str:
    d = run.state
    if request.budget_usd and any(lane.active for lane in d.lanes):
        run.record(*terms_to_go_on(d, request.budget_usd))
        return f"The budget is now {dollars(request.budget_usd)}."
    doubted = {x.name: x.tree for x in d.holding_up if x.tree and not (x.needs_user or x.is_sound)}
    if doubted:
        trusted = (e.LaneTrusted(lane=name, tree=tree) for name, tree in doubted.items())
        run.record(*terms_to_go_on(d, request.budget_usd), *trusted)
        return f"Later lanes now start from {some(doubted)}. The gate's doubts stay in the report."
    if any(lane.active for lane in d.lanes) or d.consentable or d.ending:
        return "There was nothing to resume."
    raise Refusal(f"Nothing in {d.id} was cut short. Send a lane back with `twokey requeue {d.id}`.")


def _resumption(lane: LaneState, edited: bool) -> e.LaneQueued | None:
    last = lane.last
    if lane.active or lane.status == "waiting":
        return None
    if lane.stop_reason or last is None:
        return e.LaneQueued(lane=lane.name, **dict(lane.ticket))
    if last.by_hand and not last.carried and (edited or lane.verdict in (None, "rejected")):
        why: e.Why = "resume" if lane.outcome == "cancelled" else "rejudge"
        return e.LaneQueued(lane=lane.name, why=why, wish=HAND_WISH)
    if lane.outcome not in _RESUMABLE:
        return None
    finished = last.handback is not None and last.handback.finished
    return e.LaneQueued(lane=lane.name, why="rejudge" if finished else "resume", message=last.ticket.message)


async def hand_in(run: Run, request: r.HandIn) -> str:
    refuse_if_closed(run.state)
    lane = open_lanes(run.state, request.lane)[0]
    if lane.status not in ("by_hand", "stopped") or not (lane.last and lane.last.by_hand):
        raise Refusal(f"Lane {lane.name!r} is no longer with you, so there is nothing to hand in.")
    spent = [e.Spent(lane=lane.name, usage=request.usage)] if request.usage != Usage() else []
    run.record(*spent, e.LaneQueued(lane=lane.name, why="rejudge", wish=HAND_WISH))
    return f"Handed in {shown_name(run.state, lane) or 'your work'}."
