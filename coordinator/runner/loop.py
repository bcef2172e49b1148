"""The life of a delegation. Its runner drives it until only a person can move it on.

1. It answers the requests that clients have stored (`inbox.py`).
2. It starts each queued lane (`lanes/life.py`). Which lanes still wait follows from `domain/lane_order.py`.
3. Once the lanes have stopped, it merges them and judges the whole (`lanes/combine.py`).
4. It rests, and probes the changed lines until someone asks for something (`probing.py`).

Consent is a request like any other, and starts a new runner (`landing/consent.py`).
"""

import asyncio
import os
from collections.abc import Callable

from ...attempt.signals import end
from ...domain.events import RunnerStarted
from ...store.database import StoreError
from ...workspace.threads import in_thread
from ..lanes.combine import form_candidate, is_due
from ..lanes.life import run_lane
from .context import Run
from .inbox import Inbox
from .notify import Notifier
from .probing import probe, resting
from .recovery import free_folders, recover

_TICK_S = 0.05


async def drive(run: Run, let_go: Callable[[], None], *, probes: bool) -> None:
    """`let_go` frees the delegation for the next runner."""
    inbox, notifier = Inbox(run), Notifier(run)
    run.record(RunnerStarted(pid=os.getpid()))
    try:
        while run.interruption is None and await _step(run, inbox):
            notifier.lanes_moved()
        if run.interruption is not None:
            await inbox.stop_result_task()
            await run.halt(list(run.tasks.keys() & {lane.name for lane in run.state.lanes}), "interrupted")
    finally:
        await end(*run.tasks.values(), *filter(None, [inbox.result_task]))
        await run.executor.close()
    if run.interruption is not None:
        await in_thread(recover, run, run.interruption)
        notifier.rested()
        return
    await in_thread(free_folders, run)
    with resting(run, probes=probes):
        notifier.rested()
        let_go()
        await probe(run)


async def _step(run: Run, inbox: Inbox) -> bool:
    """Start whatever can start, and wait a moment. False once there is nothing to wait for."""
    run.refresh()
    await inbox.take_requests()
    await _stop_needless_lanes(run)
    _start_lanes(run)
    if inbox.result_task is None and is_due(run.state):
        inbox.result_task = asyncio.ensure_future(_combine(run))
    tasks = [*run.tasks.values(), *filter(None, [inbox.result_task])]
    if not tasks:
        return bool(run.state.pending)
    done, _ = await asyncio.wait(tasks, timeout=_TICK_S, return_when=asyncio.FIRST_COMPLETED)
    run.flush()
    run.tasks = {name: task for name, task in run.tasks.items() if task not in done}
    if inbox.result_task in done:
        inbox.forget_result_task()
    for task in done:
        if not task.cancelled():
            task.result()
    return True


async def _stop_needless_lanes(run: Run) -> None:
    """After a landing: the winner's rivals, and optional lanes that nothing is left to join."""
    d = run.state
    if d.landings:
        lanes = [x for x in d.lanes if not x.open or (d.ending and not x.spec.read_only)]
        await run.halt(lane.name for lane in lanes if lane.active or lane.name in run.tasks)


def _start_lanes(run: Run) -> None:
    if run.state.planning:
        from ..planning.conductor import advance

        advance(run)
        return
    for lane in run.state.lanes:
        if lane.status == "queued" and lane.name not in run.tasks and not run.state.ending:
            run.tasks[lane.name] = asyncio.ensure_future(run_lane(run, lane.name))


async def _combine(run: Run) -> None:
    try:
        await form_candidate(run)
    except StoreError:
        raise
    except Exception as error:
        run.interruption = f"The lanes could not be combined: {run.cause(error)}"
