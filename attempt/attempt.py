"""One try at a lane: child, snapshot, gate, second opinion. It touches no store and no screen."""

import asyncio

from ..domain.activity import Line, Usage
from ..domain.attempt import Handback, Order, Result, Stopped
from ..domain.claim import Decision
from ..domain.events import AttemptPlaced, BaseFailing, GateStepped, HandedBack, Spent
from ..domain.text import storable
from ..domain.verdict import Criteria, GateStep, Judgement
from ..gate.gate import Gate
from ..workspace.preparation import prepare
from ..workspace.site import Lease, Site
from ..workspace.threads import in_thread
from ..workspace.trees import changes
from .child import Child, Ending
from .handback import hand_back, outside_writes, user_edits
from .signals import Emit, Signals, end

_STOPS: dict[Decision, Stopped] = {"disagree": "objected", "gave_up": "gave_up", "question": "asked"}


async def run_attempt(gate: Gate, order: Order, emit: Emit, signals: Signals) -> Result:
    base_run = asyncio.ensure_future(_run_base(gate, order.criteria, emit))
    try:
        if order.finished:
            signals.listening = False
            handback = await _as_handed_back(gate.site, order)
            emit(HandedBack(lane=order.lane, handback=handback))
        else:
            handback, stop = await _work(gate.site, order, emit, signals)
            if stop:
                return stop
        judgement = await signals.unless_stopped(_judge(gate, order, handback, emit))
        if judgement is None:
            return Result(outcome=signals.stopped or "cancelled")
        await base_run
        return Result(outcome=judgement.verdict, judgement=judgement)
    finally:
        await end(base_run)


async def _run_base(gate: Gate, criteria: Criteria, emit: Emit) -> None:
    if criteria.checks and (failing := await gate.warm(criteria)):
        emit(BaseFailing(tests=failing))


async def _as_handed_back(site: Site, order: Order) -> Handback:
    assert order.start
    files = await in_thread(changes, site.repo, order.criteria.base, order.start)
    return Handback(
        tree=order.start,
        files=files,
        claim=order.claim,
        findings=order.findings,
        accounted_for=order.accounted_for,
    )


async def _work(site: Site, order: Order, emit: Emit, signals: Signals) -> tuple[Handback, Result | None]:
    """The child's work, and the result if there is nothing for the gate to judge."""
    criteria = order.criteria
    start = order.start or criteria.base
    async with site.lease(criteria.base, start, criteria.preparation, prefer=order.checkout) as lease:
        emit(AttemptPlaced(lane=order.lane, checkout=str(lease.folder), sandbox=site.level))
        await signals.unless_stopped(set_up(lease, criteria, emit))
        if signals.stopped:
            return Handback(tree=start), Result(outcome=signals.stopped, acted=False)
        lease.checkout.claim_for(order.delegation, order.lane)
        before = await in_thread(user_edits, site.repo) if site.level == "guard" else None
        ending = await Child(lease, order, emit, signals).run()
        handback = await in_thread(hand_back, lease.checkout, order, ending.reply)
        if before is not None:
            handback = handback.but(
                findings=handback.findings + await in_thread(outside_writes, site.repo, before)
            )
        stop = _stop(site, order, ending, handback)
        handback = handback.but(finished=stop is None)
        emit(HandedBack(lane=order.lane, handback=handback))
        lease.checkout.release_claim()
    return handback, stop


async def set_up(lease: Lease, criteria: Criteria, emit: Emit) -> None:
    """A failed setup doesn't stop the lane, whose task may be to mend it. The gate runs it again."""
    ran = await prepare(lease, criteria.check_timeout_s, emit)
    if ran and ran.code:
        emit(Line("notice", f"Setup failed with exit code {ran.code}."))


def _stop(site: Site, order: Order, ending: Ending, handback: Handback) -> Result | None:
    if ending.stopped:
        acted = ending.ran_tools or handback.tree != site.repo.tree_of(order.start or order.criteria.base)
        detail = (
            f"The agent was stopped after {order.timeout_s:g} s." if ending.stopped == "timed_out" else ""
        )
        return Result(outcome=ending.stopped, fault=ending.fault, acted=acted, detail=detail)
    if handback.claim and handback.claim.decision in _STOPS:
        return Result(outcome=_STOPS[handback.claim.decision], detail=handback.claim.summary)
    # Where no file need change, the answer is the work, and the gate would pass its absence.
    only_answers = order.brief.wants_claim and (order.criteria.read_only or order.criteria.may_be_empty)
    if only_answers and ending.reply.crash and not (handback.files or handback.answer.strip()):
        return Result(outcome="gave_up", detail=f"It gave no answer. {storable(ending.reply.crash)}")
    return None


async def judge(gate: Gate, lane: str, criteria: Criteria, handback: Handback, emit: Emit) -> Judgement:
    def on_step(step: GateStep) -> None:
        emit(GateStepped(lane=lane, step=step))

    return await gate.judge(criteria, handback, on_step)


async def _judge(gate: Gate, order: Order, handback: Handback, emit: Emit) -> Judgement:
    judgement = await judge(gate, order.lane, order.criteria, handback, emit)
    if order.reviewers is None or judgement.verdict == "rejected" or not handback.files:
        return judgement
    from .opinion import second_opinion

    def relay(said: Line | Usage) -> None:
        emit(Spent(lane=order.lane, usage=said) if isinstance(said, Usage) else said)

    return await second_opinion(gate.site, order, handback, judgement, relay)
