"""A delegation's progress on stderr, while a command runs it or waits for it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ..coordinator.api import Client
from ..domain import events as e
from ..domain.activity import TOOL_KINDS
from ..domain.delegation import Delegation
from ..domain.errors import TwokeyError
from ..domain.text import count, one_line, some
from ..domain.verdict import GateStep
from ..domain.words import OUTCOME_WORDS, REPORT_WORDS, is_report, shown_name
from .common import note

_EVERY_S = 0.2
_MOST_LINES = 10


@contextmanager
def following(client: Client, delegation: str) -> Iterator[None]:
    """Report what happens from now until the block ends."""
    store, over = client.store, threading.Event()
    seen, heard = store.head()
    d = store.load(delegation)
    words = _of_planning if d.planning else partial(_of_work, d)

    def catch_up() -> None:
        nonlocal seen, heard
        news = []
        for entry in store.entries(delegation, seen):
            seen = entry.seq
            news.append((entry.at, words(entry.event)))
        for batch in store.output(delegation, heard):
            heard = batch.seq
            shown = [line for line in batch.lines if line.kind in TOOL_KINDS or line.kind == "notice"]
            for line in shown[:_MOST_LINES]:
                verb = "" if line.kind == "notice" else f"{line.kind} "
                news.append((batch.at, f"[{batch.lane}] {verb}{line.text}"))
        for _, text in sorted(news, key=lambda item: item[0]):
            if text:
                note(one_line(unlabelled(d, text), 200 if sys.stderr.isatty() else 1000))

    def follow() -> None:
        # A closed pipe or a failing store ends the commentary, never the work.
        with suppress(OSError, TwokeyError):
            while not over.wait(_EVERY_S):
                catch_up()
            catch_up()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def unlabelled(d: Delegation, text: str) -> str:
    """Without the label of a lane that has no name to show."""
    unnamed = [lane.name for lane in d.lanes if not shown_name(d, lane)]
    return text.removeprefix(f"[{unnamed[0]}] ") if unnamed else text


def _of_work(d: Delegation, event: e.Event) -> str:
    reports = {lane.name for lane in d.lanes if lane.spec.read_only}
    match event:
        case e.AttemptStarted() if d.proposal.existing:
            return ""
        case e.Settled(ok=True):
            return event.message
        case e.AttemptEnded() if is_report(event.result.outcome, read_only=event.lane in reports):
            return f"[{event.lane}] {REPORT_WORDS}"
    return describe(event)


def _of_planning(event: e.Event) -> str:
    """The gate has no say in a plan, so its verdict on a read-only lane would mislead."""
    match event:
        case e.Rejudged():
            return f"[{event.lane}] {event.judgement.gap}"
        case e.StepRecorded(step=step) if step.status in ("complete", "rejected"):
            return f"[{step.name}] {step.status}"
        case e.StageReopened(reopening=reopening):
            return f"Stage {reopening.by} reopens stage {reopening.stage}."
        case e.GateStepped() | e.LaneQueued():
            return ""
    return "" if isinstance(event, e.AttemptEnded) and event.result.judgement else describe(event)


def describe(event: e.Event) -> str:
    match event:
        case e.AttemptStarted(choice=choice):
            return f"[{event.lane}] {choice.route.label} ({choice.reason or choice.chosen_by})"
        case e.AttemptPlaced(worker=str(worker)):
            return f"[{event.lane}] on worker {worker}"
        case e.Stalled(stalled=True):
            return f"[{event.lane}] has gone quiet; `twokey cancel` stops it"
        case e.GateStepped(step=step) if step.status != "running":
            return f"[{event.lane or 'combined'}] {_step_words(step)}"
        case e.AttemptEnded(result=result):
            why = f": {result.fault.message}" if result.fault else ""
            return f"[{event.lane}] {OUTCOME_WORDS[result.outcome]}{why}"
        case e.LaneQueued(why="gap"):
            reason = event.message.partition("\n\n")[0]
            return f"[{event.lane}] goes back to the agent: {reason}"
        case e.LaneQueued(why="conflict"):
            return f"[{event.lane}] goes again, to resolve a conflict"
        case e.LaneCarried():
            return f"[{event.lane}] on its new base: {OUTCOME_WORDS[event.judgement.verdict]}"
        case e.LinesProbed(lines=lines) if lines.probes == "done":
            return f"lines: {lines.summary}"
        case e.LaneStopped():
            return f"[{event.lane}] {event.reason}"
        case e.BaseFailing(tests=tests):
            return (
                f"Already failing before the change, {count(len(tests), 'test')}: {some(tests, 3)}."
                " List any that this work should not fix under known_failures in twokey.toml."
            )
    return ""


def _step_words(step: GateStep) -> str:
    if step.name == "base":
        return "ran the checks without the change"
    return f"{'✔' if step.status == 'passed' else '✘'} {step.name}"
