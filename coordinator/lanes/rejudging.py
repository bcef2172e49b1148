"""Judging a lane's work again, on other terms or on a new base. That takes no child and no attempt."""

from ...attempt.attempt import judge
from ...domain.activity import Line
from ...domain.attempt import Handback
from ...domain.counterexample import COUNTEREXAMPLE
from ...domain.events import Event, LaneCarried, LaneQueued
from ...domain.verdict import SECOND_OPINION, Criteria, Judgement
from ...workspace.threads import in_thread
from ...workspace.trees import changes, merge_with_markers
from ..routing.needs import HAND_WISH
from ..runner.context import Run
from .criteria import lane_criteria
from .merging import footing
from .retry import retry


async def judge_again(
    run: Run, lane: str, criteria: Criteria, handback: Handback, earlier: Judgement | None
) -> Judgement:
    """What a reviewer said about the work still stands, since asking again would run an agent."""

    def emit(said: Event | Line) -> None:
        if isinstance(said, Event):
            run.record(said)

    judgement = await judge(run.gate, lane, criteria, handback, emit)
    if earlier is None:
        return judgement
    doubts = [found for found in earlier.findings if found.kind in (SECOND_OPINION, COUNTEREXAMPLE)]
    return judgement.with_findings(doubts).but(
        second_opinion=earlier.second_opinion,
        counterexamples=earlier.counterexamples,
        opinion_limits=earlier.opinion_limits,
        uncertain=(*judgement.uncertain, *earlier.opinion_limits),
    )


async def carry(run: Run, name: str) -> None:
    """Merge the lane's work onto what it would start from today. A conflict is for its child."""
    d, repo = run.state, run.repo
    lane = d.lane(name)
    last, amended = lane.attempts[-1], lane.ticket.amended
    assert last.handback
    base, built_on = await in_thread(footing, repo, d, lane)
    old_base, work = (amended.base, amended.tree) if amended else (last.base, last.handback.tree)
    tree, conflicts = await in_thread(merge_with_markers, repo, old_base, base, work)
    if conflicts:
        wish = HAND_WISH if last.by_hand else last.ticket.wish
        run.record(LaneQueued(lane=name, why="conflict", wish=wish, amended=amended))
        return
    await in_thread(repo.keep, d.id, tree)
    handback = last.handback.but(tree=tree, files=await in_thread(changes, repo, base, tree))
    if amended:
        handback = handback.but(accounted_for=(*handback.accounted_for, *amended.patched))
    judgement = await judge_again(run, name, lane_criteria(d, lane.spec, base), handback, last.judgement)
    carried = LaneCarried(lane=name, base=base, built_on=built_on, handback=handback, judgement=judgement)
    run.record(*filter(None, (carried, retry(run, carried))))
