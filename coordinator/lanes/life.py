"""The life of a lane: wait for a slot, attempt, and go again while the protocol says so."""

import asyncio
import shutil

from ...attempt.signals import Signals
from ...domain.attempt import Order, Result
from ...domain.events import AttemptEnded, AttemptStarted, LaneStopped
from ...domain.route import Choice
from ...domain.text import dollars
from ...domain.verdict import Judgement
from ...store.database import StoreError
from ...workspace.threads import in_thread
from ..routing.choosing import NoRoute
from ..routing.needs import HAND_CHOICE, by_hand, next_choice
from ..runner.context import Run
from ..runner.recovery import rescue
from .by_hand import hand_in, leave_folder, open_folder
from .criteria import lane_criteria
from .merging import footing
from .orders import order_for
from .rejudging import carry, judge_again
from .retry import retry

_QUIET_WAIT_S = 1
_NO_ROOM_BYTES = 1_000_000


async def run_lane(run: Run, name: str) -> None:
    """Each step leaves the lane stopped, or queued with a new ticket."""
    try:
        while (lane := run.state.lane(name)).status == "queued":
            if lane.ticket.why == "carry":
                await carry(run, name)
            elif run.state.proposal.existing:
                await attempt(run, HAND_CHOICE, order_for(run, lane, HAND_CHOICE.route))
            elif by_hand(lane):
                await _by_hand(run, name)
            else:
                await _by_child(run, name)
    except StoreError:
        raise
    except NoRoute as error:
        run.record(LaneStopped(lane=name, reason=str(error)))
    except Exception as error:
        # One lane's trouble, such as a full disk or a failing git filter, leaves the others running.
        if run.state.lane(name).status == "queued":
            run.record(LaneStopped(lane=name, reason=run.cause(error)))
        elif (last := run.state.lane(name).last) and last.result is None:
            await in_thread(rescue, run, name, run.cause(error))


async def _by_child(run: Run, name: str) -> None:
    if obstacle := await _preflight(run, name):
        run.record(LaneStopped(lane=name, reason=obstacle.findings[0].message, obstacle=obstacle))
        return
    await in_thread(leave_folder, run, name)
    notice = asyncio.get_running_loop().call_later(_QUIET_WAIT_S, _say_it_waits, run, name)
    try:
        async with run.executor.slot():
            notice.cancel()
            await run.see_providers()
            await _in_slot(run, name)
    finally:
        notice.cancel()


async def _preflight(run: Run, name: str) -> Judgement | None:
    """A check that no edit could make start is found before an agent is paid. A worker has other tools."""
    d = run.state
    lane = d.lane(name)
    if lane.attempts or d.terms.cluster:
        return None
    base = (await in_thread(footing, run.repo, d, lane)).base if lane.spec.after else d.base
    criteria = lane_criteria(d, lane.spec, base)
    return await run.gate.preflight(criteria.but(checks=d.plan.checks_of(lane.spec)))


def _say_it_waits(run: Run, name: str) -> None:
    if not run.signals:
        run.say(name, "Waiting for a free slot: other delegations use all that max_lanes allows.")


async def _in_slot(run: Run, name: str) -> None:
    d = run.state
    lane = d.lane(name)
    if lane.status != "queued":
        return
    if d.over_budget and lane.ticket.needs_child:
        run.record(LaneStopped(lane=name, reason=f"The budget of {dollars(d.terms.budget_usd)} is spent."))
    elif full := _full_disk(run):
        run.record(LaneStopped(lane=name, reason=full))
    else:
        choice = next_choice(run.store, run.config, d, lane)
        await attempt(run, choice, order_for(run, lane, choice.route))


async def attempt(run: Run, choice: Choice, order: Order) -> Result:
    """Run one attempt, and queue the lane again if that follows from its result."""
    _started(run, choice, order)
    suspended_before = run.suspended_s()
    with run.attending(order.lane) as (emit, signals):
        result = await run.executor.attempt(order, emit, signals)
        result = await _as_things_stand(run, order, result, signals)
    failed = result.outcome in ("rejected", "gave_up", "provider_failed", "timed_out")
    if failed and (full := _full_disk(run)):
        result = Result(outcome="interrupted", detail=full)
    suspended_s = max(0, round(run.suspended_s() - suspended_before, 1))
    ended = AttemptEnded(lane=order.lane, result=result, suspended_s=suspended_s)
    again = None if signals.stopped else retry(run, ended)
    # In one transaction, so that nobody sees a lane at rest that is about to run again.
    run.record(*filter(None, (ended, again)))
    return result


def _started(run: Run, choice: Choice, order: Order) -> None:
    run.record(
        AttemptStarted(
            lane=order.lane,
            choice=choice,
            brief=order.brief,
            base=order.criteria.base,
            start=order.start,
            built_on=order.built_on,
            conflicts=order.conflicts,
        )
    )


def _full_disk(run: Run) -> str:
    """On a full disk anything fails, and that says nothing about the child."""
    for folder in (run.site.home.checkouts, run.repo.git_dir):
        if folder.is_dir() and shutil.disk_usage(folder).free < _NO_ROOM_BYTES:
            return (
                f"The disk of {folder} is full. Make room with `twokey clean`, then `twokey resume {run.id}`."
            )
    return ""


async def _as_things_stand(run: Run, order: Order, result: Result, signals: Signals) -> Result:
    """Judge again if the user marked failures as known, or allowed a file, during the attempt."""
    lane = run.state.lane(order.lane)
    handback = lane.attempts[-1].handback
    now = lane_criteria(run.state, lane.spec, order.criteria.base)
    same = (now.known_failures, now.scope) == (order.criteria.known_failures, order.criteria.scope)
    if same or handback is None or result.outcome not in ("rejected", "needs_review"):
        return result
    judgement = await signals.unless_stopped(judge_again(run, lane.name, now, handback, result.judgement))
    return Result(outcome=judgement.verdict, judgement=judgement) if judgement else result


async def _by_hand(run: Run, name: str) -> None:
    lane = run.state.lane(name)
    order = order_for(run, lane, HAND_CHOICE.route)
    if lane.last is None or lane.last.result:
        _started(run, HAND_CHOICE, order)
    with run.attending(name) as (emit, signals):
        result = await (hand_in if order.finished else open_folder)(run, order, emit, signals)
    if result:
        run.record(AttemptEnded(lane=name, result=result))
