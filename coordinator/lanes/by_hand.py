"""A lane that the user does themselves, in a folder that stays theirs until its work is accepted."""

from ...attempt.attempt import judge, set_up
from ...attempt.handback import stored_work
from ...attempt.signals import Emit, Signals
from ...domain.attempt import Handback, Order, Result
from ...domain.events import AttemptPlaced, HandedBack
from ...domain.lane import LaneState
from ...workspace.checkout import Checkout
from ...workspace.threads import in_thread
from ...workspace.trees import changes
from ..runner.context import Run
from .criteria import lane_criteria


def held_folder(run: Run, lane: LaneState) -> Checkout | None:
    """The checkout that holds this lane's unstored work, if there is one."""
    placed = next((attempt for attempt in reversed(lane.attempts) if attempt.checkout), None)
    checkout = (
        run.site.checkout_at(placed.checkout) if placed and placed.checkout and not placed.worker else None
    )
    held = checkout and checkout.claim == {"delegation": run.id, "lane": lane.name}
    return checkout if checkout and held and checkout.folder.is_dir() else None


async def open_folder(run: Run, order: Order, emit: Emit, signals: Signals) -> None:
    signals.listening = False
    if held := held_folder(run, run.state.lane(order.lane)):
        if order.start and _holds_this_base(run.state.lane(order.lane), order):
            emit(AttemptPlaced(lane=order.lane, checkout=str(held.folder)))
            return
        await in_thread(put_away, run, held, order.criteria.base)
    criteria = order.criteria
    start = order.start or criteria.base
    async with run.site.lease(criteria.base, start, criteria.preparation, prefer=order.checkout) as lease:
        await set_up(lease, criteria, emit)
        lease.checkout.claim_for(run.id, order.lane)
        emit(AttemptPlaced(lane=order.lane, checkout=str(lease.folder)))


def _holds_this_base(lane: LaneState, order: Order) -> bool:
    placed = next(attempt for attempt in reversed(lane.attempts) if attempt.checkout)
    return placed.base == order.criteria.base and not placed.carried


def leave_folder(run: Run, name: str) -> None:
    """Free the folder that the user had, so that the child's conversation goes on in the same place."""
    lane = run.state.lane(name)
    if lane.last and lane.last.by_hand and lane.last.handback and (held := held_folder(run, lane)):
        put_away(run, held, lane.last.base)


async def hand_in(run: Run, order: Order, emit: Emit, signals: Signals) -> Result:
    """Put the folder's files before the gate."""
    name = order.lane
    if held := held_folder(run, run.state.lane(name)):
        emit(AttemptPlaced(lane=name, checkout=str(held.folder)))
    signals.listening = False
    lane = run.state.lane(name)
    handback = (await in_thread(work_of, run, lane)).but(finished=True)
    emit(HandedBack(lane=name, handback=handback))
    criteria = lane_criteria(run.state, lane.spec, lane.attempts[-1].base)
    judgement = await signals.unless_stopped(judge(run.gate, name, criteria, handback, emit))
    if judgement is None:
        return Result(outcome=signals.stopped or "cancelled")
    return Result(outcome=judgement.verdict, judgement=judgement)


def work_of(run: Run, lane: LaneState) -> Handback:
    """What the newest attempt's folder holds now; what it started from, if the folder is gone."""
    last = lane.attempts[-1]
    if last.checkout and (held := held_folder(run, lane)):
        return stored_work(held, run.id, last.base)
    tree = last.start or run.repo.tree_of(last.base)
    return Handback(tree=tree, files=changes(run.repo, last.base, tree), finished=False)


def edited_since(run: Run, lane: LaneState) -> bool:
    """Whether the user has gone on working in the folder after handing it in."""
    judged = (
        lane.last and lane.last.by_hand and not lane.last.carried and lane.verdict and held_folder(run, lane)
    )
    return bool(judged) and work_of(run, lane).tree != lane.tree


def put_away(run: Run, checkout: Checkout, base: str) -> None:
    """Free a folder for other lanes, once its files are stored."""
    stored_work(checkout, run.id, base)
    checkout.release_claim()
