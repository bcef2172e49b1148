"""The life of a lane: wait for a slot, attempt, and go again while the protocol says so."""

from ...attempt.attempt import judge
from ...attempt.signals import Emit, Signals
from ...domain.attempt import Order, Result
from ...domain.events import AttemptEnded, AttemptStarted, Entry, LaneStopped
from ...domain.fold import apply
from ...domain.route import Choice
from ...domain.text import dollars
from ...store.database import StoreError
from ...workspace.threads import in_thread
from ..routing.choosing import NoRoute
from ..routing.needs import by_hand, next_choice
from ..runner.context import Run
from ..runner.recovery import cause, rescue
from .by_hand import hand_in, open_folder
from .criteria import lane_criteria
from .orders import order_for
from .retry import sequel


async def run_lane(run: Run, name: str) -> None:
    try:
        while run.state.lane(name).status == "queued":
            if by_hand(run.state.lane(name)):
                await _by_hand(run, name)
                continue
            async with run.executor.slot():
                await _by_child(run, name)
    except StoreError:
        raise
    except NoRoute as error:
        run.record(LaneStopped(lane=name, reason=str(error)))
    except Exception as error:
        # One lane's trouble, such as a full disk or a failing git filter, leaves the others running.
        if run.state.lane(name).status == "queued":
            run.record(LaneStopped(lane=name, reason=cause(error)))
        elif (last := run.state.lane(name).last) and last.result is None:
            await in_thread(rescue, run, name, cause(error))


async def _by_child(run: Run, name: str) -> None:
    await run.see_providers()
    d = run.state
    lane = d.lane(name)
    if not lane.open:
        return
    if d.over_budget and lane.ticket.why != "rejudge":
        run.record(LaneStopped(lane=name, reason=f"The budget of {dollars(d.terms.budget_usd)} is spent."))
        return
    choice = next_choice(run.store, run.config, d, lane)
    await attempt(run, choice, order_for(run, lane, choice.route))


async def attempt(run: Run, choice: Choice, order: Order) -> Result:
    """Run one attempt, and queue the lane again if that follows from its result."""
    started(run, choice, order)
    with run.attending(order.lane) as (emit, signals):
        result = await run.executor.attempt(order, emit, signals)
        result = await _as_things_stand(run, order, result, emit, signals)
    ended = AttemptEnded(lane=order.lane, result=result)
    d = apply(run.state, Entry(0, run.id, 0, ended))
    again = None if signals.stopped or d.proposal.kind != "work" else sequel(run, d, order.lane)
    # In one transaction, so that nobody sees a lane at rest that is about to run again.
    run.record(*filter(None, (ended, again)))
    return result


def started(run: Run, choice: Choice, order: Order) -> None:
    base = order.criteria.base
    run.record(
        AttemptStarted(lane=order.lane, choice=choice, brief=order.brief, base=base, start=order.start)
    )


async def _as_things_stand(run: Run, order: Order, result: Result, emit: Emit, signals: Signals) -> Result:
    """Judge again if the user marked failures as known, or allowed a file, during the attempt."""
    lane = run.state.lane(order.lane)
    handback = lane.attempts[-1].handback
    now = lane_criteria(run.state, lane.spec, order.criteria.base)
    same = (now.known_failures, now.scope) == (order.criteria.known_failures, order.criteria.scope)
    if same or handback is None or result.outcome not in ("rejected", "needs_review"):
        return result
    judgement = await signals.unless_stopped(judge(run.gate, lane.name, now, handback, emit))
    return Result(outcome=judgement.verdict, judgement=judgement) if judgement else result


async def _by_hand(run: Run, name: str) -> None:
    lane = run.state.lane(name)
    choice = next_choice(run.store, run.config, run.state, lane)
    order = order_for(run, lane, choice.route)
    if lane.last is None or lane.last.result:
        started(run, choice, order)
    with run.attending(name) as (emit, signals):
        result = await (hand_in if order.finished else open_folder)(run, order, emit, signals)
    if result:
        run.record(AttemptEnded(lane=name, result=result))
