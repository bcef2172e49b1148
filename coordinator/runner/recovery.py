"""Putting a delegation in order after its runner has died, or one of its lanes has failed."""

from contextlib import suppress

from ...domain.attempt import Result
from ...domain.delegation import Ask
from ...domain.errors import TwokeyError
from ...domain.events import AttemptEnded, Event, HandedBack, Interrupted, Rested, Settled
from ...domain.lane import LaneState
from ...domain.requests import Accept, Undo
from ..lanes.by_hand import held_folder, put_away, work_of
from .context import Run


def rescue(run: Run, name: str, reason: str, outcome: Result | None = None) -> None:
    """End a lane's open attempt, with whatever its folder holds."""
    lane = run.state.lane(name)
    events: list[Event] = []
    if lane.attempts[-1].handback is None:
        try:
            events.append(HandedBack(lane=name, handback=work_of(run, lane)))
        except (TwokeyError, OSError) as error:
            if folder := lane.attempts[-1].checkout:
                reason += f" Its files could not be stored ({run.cause(error)}) and stay in {folder}."
    run.record(
        *events, AttemptEnded(lane=name, result=outcome or Result(outcome="interrupted", detail=reason))
    )


def rescue_again(run: Run) -> None:
    """Store the files that could not be stored then, so that the next attempt goes on from them."""
    for lane in run.state.lanes:
        unstored = lane.outcome == "interrupted" and lane.last and lane.last.handback is None
        if unstored and lane.status == "stopped" and held_folder(run, lane):
            rescue(run, lane.name, "It was cut short.")


def recover(run: Run, reason: str) -> None:
    for lane in run.state.lanes:
        outrun = not lane.open and lane.last and lane.last.result is None and not lane.last.by_hand
        if lane.status in ("working", "judging") or outrun:
            rescue(run, lane.name, reason)
    settle_landing(run)
    d = run.state
    answers = [
        Settled(request=ask.seq, ok=True, message="It was done just before the runner stopped.")
        if has_landed(run, ask)
        else Settled(request=ask.seq, ok=False, message=f"{reason} Nothing is lost; ask again.")
        for ask in d.pending
    ]
    judged = d.combine_failure or (d.candidate and d.candidate.judgement)
    cut_short = any(lane.active or lane.outcome == "interrupted" for lane in d.lanes if lane.open)
    whole = d.ending or (judged and not cut_short)
    run.record(*answers, Rested() if whole else Interrupted(reason=reason))
    free_folders(run)


def settle_landing(run: Run) -> None:
    if run.state.landing:
        from ..landing.consent import recover_landing

        recover_landing(run)


def has_landed(run: Run, ask: Ask) -> bool:
    """Whether a request that was cut short had already changed the user's repository."""
    lands = isinstance(ask.request, Accept | Undo)
    return lands and any(entry.event.type == "landed" for entry in run.store.entries(run.id, ask.seq))


def free_folders(run: Run) -> None:
    """Give back the folders that no longer hold the only copy of anything, unless the user is in one."""
    for lane in run.state.lanes:
        _unreserve(run, lane)
        last = lane.last
        if last is None or last.handback is None or not (held := held_folder(run, lane)):
            continue
        in_use = last.by_hand and lane.open and not run.state.ending
        if not in_use:
            with suppress(TwokeyError, OSError):
                put_away(run, held, last.base)


def _unreserve(run: Run, lane: LaneState) -> None:
    """Only a conversation that waits for the user keeps its folder from other lanes."""
    waiting = lane.conversation if lane.needs_user and not run.state.ending else None
    for folder in {
        each.checkout for each in lane.attempts if each.checkout and each.session and not each.worker
    }:
        if not (waiting and folder == waiting.checkout):
            with suppress(OSError):
                run.site.checkout_at(folder).unreserve()
