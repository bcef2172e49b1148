"""Which lanes wait for which. It follows from the other events, so no crash can leave it half done."""

from .delegation import Delegation
from .lane import LaneState, Ticket

_REDONE = "The work of the lanes before yours has changed since you answered. Look at it again."


def in_order(d: Delegation) -> Delegation:
    """With each lane held back or let go, as the lanes before it stand."""
    lanes = {lane.name: lane for lane in d.lanes}
    leading = {lane.spec.name: lane.name for lane in d.leading}
    groups: dict[str, list[str]] = {}
    for lane in d.lanes:
        groups.setdefault(lane.spec.name, []).append(lane.name)
    unsettled: set[str] = set()
    for name in d.plan.needs:
        for each in groups.get(name, ()):
            after = lanes[each].spec.after
            earlier = [lanes[leading[before]] for before in after if before in leading]
            waits_for = tuple(before for before in after if before in unsettled)
            lanes[each] = _placed(lanes[each], waits_for, earlier, lanes)
        contest = any(lanes[each].active for each in groups.get(name, ()))
        if name in leading and (contest or not lanes[leading[name]].is_sound):
            unsettled.add(name)
    return d.but(lanes=tuple(lanes.values()))


def _placed(
    lane: LaneState, waits_for: tuple[str, ...], earlier: list[LaneState], lanes: dict[str, LaneState]
) -> LaneState:
    if lane.status in ("waiting", "queued"):
        return lane.but(status="waiting" if waits_for else "queued", waits_for=waits_for)
    judged = lane.status == "stopped" and lane.verdict and not lane.stop_reason
    if judged and (waits_for or _is_outdated(lane, earlier, lanes)):
        ticket = Ticket(why="resume", message=_REDONE) if lane.spec.read_only else Ticket(why="carry")
        lane = lane.but(status="queued", ticket=ticket, round_start=len(lane.attempts))
        return _placed(lane, waits_for, earlier, lanes)
    return lane.but(waits_for=()) if lane.waits_for else lane


def _is_outdated(lane: LaneState, earlier: list[LaneState], lanes: dict[str, LaneState]) -> bool:
    built_on = lane.attempts[-1].built_on
    lost = any(lanes[name].status == "dropped" for name in built_on)
    return lost or any(built_on.get(each.name) != each.tree for each in earlier)
