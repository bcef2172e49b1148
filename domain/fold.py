"""The one pure fold from events to state. The live view and replay both use it.

Events are checked already, so states skip validation, whose set-up would slow every command.
"""

from collections.abc import Iterable

from . import events as e
from .candidate import Landing
from .delegation import Ask, Delegation
from .fold_lane import lane_after, stepped, with_last
from .lane import LaneState, Ticket
from .lane_order import in_order
from .lines import LineEvidence
from .plan import Plan, contenders
from .planning import Planning

_NO_CANDIDATE = {"candidate": None, "consented": None, "combine_failure": None, "progress": ()}
_PROGRESS_ONLY = (e.GateStepped, e.Spent, e.SessionOpened, e.Stalled, e.AttemptPlaced, e.LinesProbed)


def fold(entries: Iterable[e.Entry]) -> Delegation:
    state = None
    for entry in entries:
        state = apply(state, entry)
    if state is None:
        raise ValueError("a delegation has at least one event")
    return state


def apply(state: Delegation | None, entry: e.Entry) -> Delegation:
    if isinstance(entry.event, e.Opened):
        return in_order(_open(entry, entry.event))
    if state is None:
        raise ValueError("a delegation starts with `opened`")
    changes = _changes(state, entry)
    if state.probes_lock and not isinstance(entry.event, e.LinesProbed):
        changes = {"probes_lock": None, **changes}
    after = state.but(seq=entry.seq, updated_at=entry.at, **changes)
    ordered = after.plan.is_ordered or state.plan.is_ordered
    return in_order(after) if ordered and not isinstance(entry.event, _PROGRESS_ONLY) else after


def _open(entry: e.Entry, event: e.Opened) -> Delegation:
    proposal = event.proposal
    lanes = _lanes_for(proposal.plan, ()) if proposal.kind == "work" else ()
    if proposal.existing:
        lanes = tuple(lane.but(ticket=Ticket(why="rejudge")) for lane in lanes)
    return Delegation.model_construct(
        id=entry.delegation,
        seq=entry.seq,
        created_at=entry.at,
        updated_at=entry.at,
        proposal=proposal,
        plan=proposal.plan,
        terms=proposal.terms,
        base=proposal.base,
        stacked_on=proposal.stacked_on,
        planning=Planning(commission=proposal.commission) if proposal.commission else None,
        lanes=tuple(lane.but(planned=proposal.routes.get(lane.name)) for lane in lanes),
    )


def _changes(state: Delegation, entry: e.Entry) -> dict[str, object]:
    match event := entry.event:
        case e.LaneQueued(why="gap" | "fallback" | "conflict") | e.LaneCarried() if (
            state.selected and event.lane not in state.selected
        ):
            return {"lanes": _on_lane(state, event.lane, entry)}
        case e.LaneQueued() | e.LaneDropped() | e.Rejudged() | e.LaneCarried():
            selected = () if isinstance(event, e.LaneDropped) else state.selected
            lanes = _on_lane(state, event.lane, entry)
            return {
                "lanes": lanes,
                "selected": selected,
                "interruption": None,
                "ending": None,
                **_NO_CANDIDATE,
            }
        case e.LaneEvent(lane=name) | e.GateStepped(lane=str(name)):
            return {"lanes": _on_lane(state, name, entry)}
        case e.GateStepped():
            return {"progress": stepped(state.progress, event.step, entry.at)}
        case e.Moved():
            return {"proposal": state.proposal.but(repo=event.repo, git_dir=event.git_dir)}
        case e.RunnerStarted():
            return {"driven": True, "started": True, "runner_pid": event.pid}
        case e.Rested():
            return {"driven": False, "probes_lock": event.probes_lock}
        case e.Interrupted():
            lanes = tuple(_halted(lane) if lane.active else lane for lane in state.lanes)
            return {"driven": False, "started": True, "interruption": event.reason, "lanes": lanes}
        case e.Closed(state="committed" | "applied"):
            return {"ending": event.state, "interruption": None, **_NO_CANDIDATE, "candidate": state.landed}
        case e.Closed():
            return {"ending": event.state, "interruption": None}
        case e.Reopened():
            planning = state.planning and state.planning.but(halt=None)
            return {"ending": None, "interruption": None, "planning": planning}
        case e.PlanningEvent():
            return {"planning": _planning(state.planned, event)}
        case e.Requested():
            return {
                "asks": (*state.asks, Ask.model_construct(seq=entry.seq, at=entry.at, request=event.request))
            }
        case e.Settled():
            return {"asks": tuple(a.but(settled=event) if a.seq == event.request else a for a in state.asks)}
        case e.PlanRevised() if state.proposal.kind == "work":
            return {"plan": event.plan, "lanes": _lanes_for(event.plan, state.lanes), **_NO_CANDIDATE}
        case e.PlanRevised():
            return {"plan": event.plan}
        case e.Rebased():
            return {"base": event.base, "stacked_on": state.stacked_on if event.stacked else None}
        case e.TermsChanged():
            return {"terms": event.terms}
        case e.LaneAdded():
            return {"lanes": (*state.lanes, LaneState.model_construct(name=event.spec.name, spec=event.spec))}
        case e.BaseFailing():
            return {"base_failures": tuple(dict.fromkeys(state.base_failures + event.tests))}
        case e.LanesSelected():
            return {"selected": event.lanes, **_NO_CANDIDATE}
        case e.CandidateFormed():
            consented = state.candidate if event.for_landing and state.consentable else None
            return {**_NO_CANDIDATE, "candidate": event.candidate, "consented": consented}
        case e.CandidateJudged() if state.candidate:
            return {"candidate": state.candidate.but(judgement=event.judgement), "interruption": None}
        case e.LinesProbed() if state.candidate and state.candidate.tree == event.tree:
            return _probed(state, event.lines)
        case e.CombineFailed():
            return {**_NO_CANDIDATE, "combine_failure": event, "interruption": None}
        case e.LandingStarted():
            return {"landing": event.landing}
        case e.LandingAbandoned():
            return {"landing": None}
        case e.Landed():
            return {
                "landing": None,
                "landings": (*state.landings, event.landing),
                **_landed(state, event.landing),
            }
        case e.Published():
            return {"published": event}
    return {}


def _probed(state: Delegation, lines: LineEvidence) -> dict[str, object]:
    candidate = state.candidate
    if candidate is None or candidate.judgement is None:
        return {}

    def marked(lane: LaneState) -> LaneState:
        own, result = lane.judgement, lane.last.result if lane.last else None
        if not (lane.name in candidate.lanes and result and own and own.lines):
            return lane
        return with_last(lane, result=result.but(judgement=own.with_lines(own.lines.updated(lines))))

    return {
        "candidate": candidate.but(judgement=candidate.judgement.with_lines(lines)),
        "lanes": tuple(map(marked, state.lanes)),
    }


def _planning(planning: Planning, event: e.PlanningEvent) -> Planning:
    match event:
        case e.StepRecorded():
            return planning.with_step(event.step)
        case e.StageReopened():
            return planning.but(reopenings=(*planning.reopenings, event.reopening))
        case e.UserAsked():
            return planning.but(waiting=event.question)
        case e.UserAnswered():
            return planning.but(waiting=None, exchanges=(*planning.exchanges, event.exchange))
        case e.FindingWeighed():
            return planning.but(weights={**planning.weights, event.finding: event.weight})
        case e.Recommissioned():
            return planning.but(commission=event.commission)
        case e.Halted():
            return planning.but(halt=event.reason)
    return planning


def _lanes_for(plan: Plan, old: tuple[LaneState, ...]) -> tuple[LaneState, ...]:
    specs = {name: spec for spec in plan.lanes for name in contenders(spec)}
    kept = [
        lane.but(spec=specs[lane.name])
        if lane.name in specs
        else lane.but(status="dropped")
        if lane.open
        else lane
        for lane in old
    ]
    known = {lane.name for lane in old}
    return (
        *kept,
        *(
            LaneState.model_construct(name=name, spec=spec)
            for name, spec in specs.items()
            if name not in known
        ),
    )


def _halted(lane: LaneState) -> LaneState:
    if lane.status != "queued":
        return lane.but(status="stopped", stop_reason="")
    doing = "was judged again" if lane.ticket.why == "carry" else "waited for a slot"
    return lane.but(status="stopped", stop_reason=f"It was interrupted while it {doing}.")


def _landed(state: Delegation, landing: Landing) -> dict[str, object]:
    if landing.reverts:
        return {}
    won = {state.lane(name).spec.name for name in landing.lanes}
    lanes = tuple(
        lane.but(status="landed" if lane.name in landing.lanes else "dropped")
        if lane.spec.name in won
        else lane
        for lane in state.lanes
    )
    editing = (lane for lane in lanes if lane.open and not lane.spec.read_only)
    # An optional lane stays open only if it was ready and the user's pick of lanes passed it over.
    if any(not lane.spec.optional or (state.selected and lane.is_ready) for lane in editing):
        base = landing.commit or state.base
        return {"lanes": lanes, "selected": (), "base": base, "landed": state.candidate, **_NO_CANDIDATE}
    ending = "committed" if landing.commit else "applied"
    return {"lanes": lanes, "ending": ending, "landed": state.candidate, "interruption": None}


def _on_lane(state: Delegation, name: str, entry: e.Entry) -> tuple[LaneState, ...]:
    def changed(lane: LaneState) -> LaneState:
        # A rival that still ran when the winner landed hands its work in, and stays dropped.
        after = lane_after(lane, entry)
        return after if lane.open or isinstance(entry.event, e.LaneQueued) else after.but(status=lane.status)

    return tuple(changed(lane) if lane.name == name else lane for lane in state.lanes)
