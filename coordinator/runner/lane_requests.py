"""Requests that set lanes going or stop them. Each answers with a message, or raises a Refusal."""

from collections.abc import Sequence

from ...domain import events as e
from ...domain import requests as r
from ...domain.attempt import Result
from ...domain.delegation import Delegation
from ...domain.errors import Refusal, UserError
from ...domain.lane import LaneState
from ...domain.plan import Plan, contenders
from ...domain.route import Wish
from ...domain.scope import clean_glob, overlap
from ...domain.text import dollars, some
from ...domain.words import lane_status, shown_name
from ...workspace.commits import tip_of
from ...workspace.threads import in_thread
from ..landing.target import usual_branch
from ..lanes.combine import is_due
from ..lanes.feedback import feedback_for, lanes_to_send
from ..proposal import checked_revision
from ..routing.choosing import choose
from ..routing.needs import HAND_WISH, first_need
from .context import Run
from .recovery import rescue, rescue_again


def refuse_if_landed(d: Delegation) -> None:
    if d.ending in ("committed", "applied"):
        raise Refusal(f"{d.id} is already {d.ending}. Start a new delegation, or `twokey rerun {d.id}`.")


def refuse_if_closed(d: Delegation) -> None:
    refuse_if_landed(d)
    if d.ending:
        raise Refusal(f"{d.id} is {d.ending}. `twokey resume {d.id}` brings it back.")


def under_way(d: Delegation) -> bool:
    """Whether there is anything to cancel: a lane at work, or a result that is still to be judged."""
    working = any(lane.active or lane.status == "by_hand" for lane in d.lanes)
    return not d.ending and (working or d.interruption is not None or is_due(d))


def open_lanes(d: Delegation, name: str | None) -> list[LaneState]:
    lanes = [lane for lane in (d.named(name) if name else d.lanes) if lane.open]
    if name and not lanes:
        raise Refusal(f"Lane {name!r} is already {d.named(name)[0].status}.")
    return lanes


def terms_to_go_on(d: Delegation, budget_usd: float | None, plan: Plan | None = None) -> list[e.Event]:
    """The change of terms, if any, under which lanes may go again."""
    terms = d.terms.but(budget_usd=budget_usd or d.terms.budget_usd)
    if plan:
        terms = terms.but(known_failures=tuple(dict.fromkeys(terms.known_failures + plan.known_failures)))
    if d.but(terms=terms).over_budget:
        raise Refusal(f"The budget of {dollars(terms.budget_usd)} is spent. Give a larger one with --budget.")
    return [e.TermsChanged(terms=terms)] if terms != d.terms else []


async def _stop(run: Run, lanes: Sequence[LaneState]) -> None:
    await run.halt(lane.name for lane in lanes)
    for lane in lanes:
        # Also one that was stopped between being handed in and reaching the gate.
        if (last := run.state.lane(lane.name).last) and last.by_hand and last.result is None:
            await in_thread(rescue, run, lane.name, "", Result(outcome="cancelled"))


def _rerouted(run: Run, lane: LaneState, wish: Wish) -> e.LaneRerouted:
    d = run.state
    choose(run.store, run.config, first_need(d.proposal, d.plan, d.terms, lane.spec.but(**wish.model_dump())))
    return e.LaneRerouted(lane=lane.name, wish=wish)


async def requeue(run: Run, request: r.Requeue) -> str:
    await in_thread(rescue_again, run)
    d = run.state
    refuse_if_landed(d)
    events = terms_to_go_on(d, request.budget_usd, request.plan)
    await run.see_providers()
    plan = request.plan and await in_thread(checked_revision, run.store, run.config, d, request.plan)
    if plan == d.plan:
        plan, request = None, request.but(plan=None)
    lanes = lanes_to_send(d, request, plan)
    working = [lane.name for lane in lanes if lane.status in ("queued", "working")]
    if working and not plan:
        raise Refusal(f"Still running: {some(working)}. Steer or cancel it, or wait for it to end.")
    if not lanes and not plan:
        raise Refusal("There is no lane to send back. Name one with --lane.")
    events += [e.PlanRevised(plan=plan)] if plan else []
    if (base := await in_thread(_newer_base, run)) != d.base:
        events.append(e.Rebased(base=base))
    for lane in lanes:
        spec = plan.lane(lane.spec.name) if plan else lane.spec
        if request.wish or spec.wish != lane.spec.wish:
            wish = spec.wish.overridden(request.wish or Wish())
            events.append(_rerouted(run, lane, wish).but(by_caller=request.by_caller))
        message = await in_thread(feedback_for, run, lane, request)
        events.append(e.LaneQueued(lane=lane.name, why="feedback", message=message, fresh=request.fresh))
    await _stop(run, [*lanes, *_left_out(d, plan)])
    run.record(e.Reopened(), *events)
    sent = (
        shown_name(run.state, lane)
        for lane in run.state.lanes
        if lane.status in ("waiting", "queued") and lane.ticket.needs_child
    )
    return f"Sent back to {some(filter(None, sent)) or 'the agent'}.{about_patch(d)}"


def about_patch(d: Delegation) -> str:
    if d.candidate and d.candidate.patched:
        return f" Your patch is not in it, but is kept as {d.candidate.tree}."
    return ""


def _newer_base(run: Run) -> str:
    """Work that has met a moved branch goes on from that branch as it is now."""
    d, repo = run.state, run.repo
    base = d.candidate.base if d.candidate else d.base
    if d.proposal.from_worktree or (base == d.base and (d.landings or base == d.proposal.base)):
        return d.base
    tip = tip_of(repo, usual_branch(d))
    if tip and (
        repo.is_ancestor(base, tip) or (repo.is_ancestor(tip, base) and repo.is_ancestor(d.base, tip))
    ):
        repo.keep(run.id, tip)
        return tip
    return base


def _left_out(d: Delegation, plan: Plan | None) -> list[LaneState]:
    kept = {name for spec in (plan or d.plan).lanes for name in contenders(spec)}
    return [lane for lane in d.lanes if lane.name not in kept]


async def reroute(run: Run, request: r.Reroute) -> str:
    refuse_if_landed(run.state)
    await run.see_providers()
    run.record(*(_rerouted(run, lane, request.wish.wish) for lane in open_lanes(run.state, request.lane)))
    return f"The next attempt of {request.lane} takes the new route."


async def steer(run: Run, request: r.Steer) -> str:
    d = run.state
    refuse_if_landed(d)
    lanes = open_lanes(d, request.lane)
    if d.ending in ("discarded", "cancelled"):
        raise Refusal(f"{d.id} is {d.ending}. `twokey resume {d.id}` brings it back.")
    reachable = [lane for lane in lanes if lane.listening]
    if not request.lane:
        reachable = [lane for lane in reachable if lane.outcome == "asked"] or reachable
    if not reachable or d.ending:
        where = some(f"{lane.name}: {lane_status(lane)}" for lane in lanes)
        raise Refusal(
            f"No agent is running or asking ({where}). Send it back with `twokey requeue {d.id} -m TEXT`."
        )
    if len({lane.spec.name for lane in reachable}) > 1:
        raise UserError(f"Say which lane, with --lane: {some(lane.name for lane in reachable)}.")
    text = request.text
    if request.scope:
        run.record(e.PlanRevised(plan=widened(d, reachable[0], request.scope)))
        text += f"\nYour scope now also covers: {', '.join(request.scope)}"
    for lane in reachable:
        _tell(run, lane, text)
    return f"Told {some(lane.name for lane in reachable)}."


def _tell(run: Run, lane: LaneState, text: str) -> None:
    if lane.status in ("waiting", "queued"):
        ticket = lane.ticket.but(message=f"{lane.ticket.message}\n\n{text}".strip())
        run.record(e.LaneQueued(lane=lane.name, **dict(ticket)))
    elif lane.outcome == "asked" and lane.claim:
        terms_to_go_on(run.state, None)
        message = f"You asked: {lane.claim.summary}\nThe answer: {text}"
        run.record(e.LaneQueued(lane=lane.name, why="answer", message=message))
    elif not (lane.name in run.signals and run.signals[lane.name].steer(text)):
        raise Refusal(f"The agent of {lane.name} has just finished. Send it back with your message instead.")


def widened(d: Delegation, lane: LaneState, paths: Sequence[str]) -> Plan:
    """The plan with further scope for one lane. Another open lane's scope stays its own."""
    try:
        globs = tuple(map(clean_glob, paths))
    except ValueError as error:
        raise UserError(f"Can't allow that: {error}") from None
    for other in d.lanes:
        editing = other.open and other.spec.scope and not other.spec.read_only
        beside = other.spec.name != lane.spec.name and not d.plan.are_ordered(other.spec.name, lane.spec.name)
        if editing and beside and (both := overlap(globs, other.spec.scope)):
            raise Refusal(
                f"{both[0]} is in the scope of lane {other.name!r}. Drop that lane, or revise the plan."
            )
    scope = lane.spec.scope and tuple(dict.fromkeys(lane.spec.scope + globs))
    lanes = (spec.but(scope=scope) if spec.name == lane.spec.name else spec for spec in d.plan.lanes)
    return d.plan.but(lanes=tuple(lanes))


async def take_over(run: Run, request: r.TakeOver) -> str:
    refuse_if_landed(run.state)
    lane = open_lanes(run.state, request.lane)[0]
    if lane.spec.read_only:
        raise Refusal(f"Lane {lane.name!r} is read-only, so there is nothing to do by hand.")
    if lane.status == "waiting":
        raise Refusal(
            f"Lane {lane.name!r} waits for {some(lane.waits_for)}, so it has nothing to start from yet."
        )
    if lane.status != "by_hand":
        await _stop(run, [lane])
        run.record(e.LaneQueued(lane=lane.name, why="resume", wish=HAND_WISH))
    return f"Lane {lane.name} is yours. When you are done, hand it in with `twokey resume {run.id}`."


async def cancel(run: Run, request: r.Cancel) -> str:
    d = run.state
    lanes = [lane for lane in open_lanes(d, request.lane) if lane.active or lane.status == "by_hand"]
    if d.ending == "cancelled":
        return "It was already cancelled."
    if not (lanes or (request.lane is None and under_way(d))):
        refuse_if_landed(d)
        what = f"Lane {request.lane!r}" if request.lane else d.id
        raise Refusal(f"{what} is not running. To discard it, use `twokey reject {d.id}`.")
    await _stop(run, lanes)
    if run.state.ending:
        return f"Stopped {some(lane.name for lane in lanes)}."
    going = (lane for lane in run.state.lanes if lane.open and lane.status != "waiting")
    if not request.lane or all(lane.outcome == "cancelled" for lane in going):
        run.record(e.Closed(state="cancelled"))
    return f"Cancelled. Its work is kept, and `twokey resume {d.id}` goes on from it."


async def reject(run: Run, request: r.Reject) -> str:
    d = run.state
    if d.ending in ("committed", "applied"):
        way_back = f" `twokey undo {d.id}` reverts it." if d.commit else ""
        raise Refusal(f"{d.id} is already {d.ending}.{way_back}")
    lanes = open_lanes(d, request.lane)
    names = {lane.name for lane in lanes}
    _refuse_if_needed(d, names)
    await _stop(run, lanes)
    others = any(lane.open and lane.name not in names for lane in d.lanes)
    if others or d.landings:
        closed = [] if others else [e.Closed(state="committed" if d.commit else "applied")]
        run.record(*(e.LaneDropped(lane=lane.name) for lane in lanes), *closed)
        return f"Dropped {some(lane.name for lane in lanes)}. Its work stays in history."
    run.record(e.Closed(state="discarded"))
    return f"Discarded. `twokey resume {d.id}` brings it back."


def _refuse_if_needed(d: Delegation, dropped: set[str]) -> None:
    staying = [lane for lane in d.lanes if lane.open and lane.name not in dropped]
    gone = {d.lane(name).spec.name for name in dropped} - {lane.spec.name for lane in staying}
    if later := [lane.name for lane in staying if gone.intersection(d.plan.before(lane.spec.name))]:
        raise Refusal(f"{some(later)} can't land without {some(sorted(gone))}. Drop the later lanes first.")
