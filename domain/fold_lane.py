"""The part of the fold that changes one lane."""

from . import events as e
from .attempt import Result
from .lane import Attempt, LaneState, Progress, Ticket
from .route import BY_HAND, ROUTE_FIELDS
from .verdict import GateStep


def lane_after(lane: LaneState, entry: e.Entry) -> LaneState:
    match event := entry.event:
        case e.LaneQueued():
            return _queued(lane, event)
        case e.LaneRerouted():
            spec = lane.spec.but(**{name: getattr(event.wish, name) for name in ROUTE_FIELDS})
            return lane.but(spec=spec, planned=None, rerouted_by="caller" if event.by_caller else "override")
        case e.LaneStopped():
            return lane.but(
                status="stopped", stop_reason=event.reason, cancelled=event.cancelled, obstacle=event.obstacle
            )
        case e.LaneCarried():
            result = Result(outcome=event.judgement.verdict, judgement=event.judgement)
            moved = {"base": event.base, "built_on": event.built_on, "conflicts": (), "carried": True}
            return with_last(lane, handback=event.handback, result=result, **moved).but(status="stopped")
        case e.LaneTrusted():
            return lane.but(trusted=event.tree)
        case e.LaneDropped():
            return lane.but(status="dropped")
        case e.AttemptStarted():
            attempt = Attempt.model_construct(
                number=len(lane.attempts) + 1,
                ticket=lane.ticket,
                choice=event.choice,
                brief=event.brief,
                base=event.base,
                start=event.start,
                built_on=event.built_on,
                conflicts=event.conflicts,
                started_at=entry.at,
            )
            status = "by_hand" if event.choice.route == BY_HAND and lane.ticket.needs_child else "working"
            return lane.but(status=status, attempts=(*lane.attempts, attempt), planned=None)
        case e.HandedBack():
            return with_last(lane, handback=event.handback, handed_back_at=entry.at, stalled=False).but(
                status="judging"
            )
        case e.AttemptEnded():
            return with_last(
                lane, result=event.result, ended_at=entry.at, suspended_s=event.suspended_s, stalled=False
            ).but(status="stopped")
    return with_last(lane, **_attempt_changes(lane.attempts[-1], entry)) if lane.attempts else lane


def _queued(lane: LaneState, event: e.LaneQueued) -> LaneState:
    ticket = Ticket(**{name: getattr(event, name) for name in Ticket.model_fields})
    if event.why == "feedback":
        lane = with_last(lane, sent_back=True)
    # Work that was rejected before its base moved has had its attempts.
    had_passed = lane.last is not None and lane.last.outcome != "rejected"
    if event.why in ("feedback", "follow", "conflict") or (event.why == "carry" and had_passed):
        lane = lane.but(round_start=len(lane.attempts))
    return lane.but(status="queued", ticket=ticket, stop_reason="", cancelled=False, obstacle=None)


def _attempt_changes(attempt: Attempt, entry: e.Entry) -> dict[str, object]:
    match event := entry.event:
        case e.AttemptPlaced():
            return {"checkout": event.checkout, "sandbox": event.sandbox, "worker": event.worker}
        case e.SessionOpened():
            return {"session": event.token}
        case e.Spent():
            return {"usage": attempt.usage + event.usage}
        case e.Stalled():
            return {"stalled": event.stalled}
        case e.Steered():
            return {"steering": (*attempt.steering, event.text)}
        case e.GateStepped():
            return {"progress": stepped(attempt.progress, event.step, entry.at)}
        case e.Rejudged() if attempt.result:
            return {"result": attempt.result.but(outcome=event.judgement.verdict, judgement=event.judgement)}
    return {}


def with_last(lane: LaneState, **changes: object) -> LaneState:
    if not lane.attempts:
        return lane
    return lane.but(attempts=(*lane.attempts[:-1], lane.attempts[-1].but(**changes)))


def stepped(progress: tuple[Progress, ...], step: GateStep, at: float) -> tuple[Progress, ...]:
    for index, known in enumerate(progress):
        if known.step.name == step.name:
            started_at = at if step.status == "running" else known.started_at
            return (*progress[:index], Progress(step=step, started_at=started_at), *progress[index + 1 :])
    return (*progress, Progress(step=step, started_at=at))
