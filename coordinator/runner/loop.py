"""The runner: drives one delegation until only a person can move it on."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from typing import Any

from ...attempt.signals import end
from ...domain.delegation import Ask
from ...domain.errors import TwokeyError, UserError
from ...domain.events import Rested, RunnerStarted, Settled
from ...domain.requests import Accept, Cancel
from ...store.database import StoreError
from ...workspace.threads import in_thread
from ..lanes.combine import form_candidate, is_due
from ..lanes.life import run_lane
from . import lane_requests, result_requests
from .context import Run
from .notify import Notifier
from .recovery import cause, free_folders, has_landed, recover, settle_landing

Handler = Callable[[Run, Any], Coroutine[Any, Any, str]]

_AT_ONCE: dict[str, Handler] = {
    "requeue": lane_requests.requeue,
    "reroute": lane_requests.reroute,
    "steer": lane_requests.steer,
    "take_over": lane_requests.take_over,
    "cancel": lane_requests.cancel,
    "reject": lane_requests.reject,
    "resume": lane_requests.resume,
}
_IN_TURN: dict[str, Handler] = {
    "accept": result_requests.accept,
    "undo": result_requests.undo,
    "select": result_requests.select,
    "amend": result_requests.amend,
    "allow": result_requests.allow,
    "mark_known": result_requests.mark_known,
}
_OF_PLANNING = ("answer", "weigh", "go_on")
_CHOOSE_ROUTES = ("requeue", "reroute", "resume")
_TICK_S = 0.05


class Runner:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.interruption: str | None = None
        """Set it to make the runner store all work and leave."""
        self._result_task: asyncio.Task[None] | None = None
        """The one task that may work on the candidate."""
        self._result_ask: Ask | None = None

    async def drive(self) -> None:
        run, notifier = self.run, Notifier(self.run)
        run.record(RunnerStarted(pid=os.getpid()))
        try:
            while self.interruption is None and await self._step():
                notifier.lanes_moved()
            if self.interruption is not None:
                await self._stop_result_task()
                await run.halt((x.name for x in run.state.lanes if x.name in run.tasks), "interrupted")
        finally:
            await end(*run.tasks.values(), *filter(None, [self._result_task]))
            await run.executor.close()
        if self.interruption is not None:
            await in_thread(recover, run, self.interruption)
        else:
            await in_thread(free_folders, run)
            run.record(Rested())
        notifier.rested()

    async def _step(self) -> bool:
        """Start whatever can start, and wait a moment. False once there is nothing to wait for."""
        run = self.run
        run.refresh()
        await self._take_requests()
        await self._stop_needless_lanes()
        self._start_lanes()
        if self._result_task is None and is_due(run.state):
            self._result_task = asyncio.ensure_future(self._combine())
        tasks = [*run.tasks.values(), *filter(None, [self._result_task])]
        if not tasks:
            return bool(run.state.pending)
        done, _ = await asyncio.wait(tasks, timeout=_TICK_S, return_when=asyncio.FIRST_COMPLETED)
        run.flush()
        run.tasks = {name: task for name, task in run.tasks.items() if task not in done}
        if self._result_task in done:
            self._result_task = self._result_ask = None
        for task in done:
            if not task.cancelled():
                task.result()
        return True

    async def _stop_needless_lanes(self) -> None:
        """After a landing: the winner's rivals, and optional lanes that nothing is left to join."""
        d = self.run.state
        if d.landings:
            lanes = [x for x in d.lanes if not x.open or (d.ending and not x.spec.read_only)]
            await self.run.halt(lane.name for lane in lanes if lane.active or lane.name in self.run.tasks)

    def _start_lanes(self) -> None:
        run = self.run
        if run.state.planning:
            from ..planning.conductor import advance

            advance(run)
            return
        for lane in run.state.lanes:
            if lane.status == "queued" and lane.name not in run.tasks and not run.state.ending:
                run.tasks[lane.name] = asyncio.ensure_future(run_lane(run, lane.name))

    async def _take_requests(self) -> None:
        for ask in self.run.state.pending:
            request = ask.request
            if self.run.state.planning or request.do in _OF_PLANNING:
                from ..planning.handlers import handle

                await self._answer(ask, handle)
            elif request.do in _AT_ONCE:
                await self._take_at_once(ask)
            elif self._result_task is None and ask in self.run.state.pending and not self._must_wait(ask):
                self._result_ask = ask
                self._result_task = asyncio.ensure_future(self._answer(ask, _IN_TURN[request.do]))

    async def _take_at_once(self, ask: Ask) -> None:
        request, handler = ask.request, _AT_ONCE[ask.request.do]
        if lane_requests.changes_result(self.run.state, request):
            if self._result_ask and not isinstance(request, Cancel):
                return
            if await self._stop_result_task() and not lane_requests.under_way(self.run.state):
                handler = _stopped_only_a_request
        if request.do in _CHOOSE_ROUTES:
            self.run.reread_providers()
        await self._answer(ask, handler)

    def _must_wait(self, ask: Ask) -> bool:
        return isinstance(ask.request, Accept) and result_requests.awaits_verdict(self.run.state, ask.request)

    async def _answer(self, ask: Ask, handler: Handler) -> None:
        try:
            answer = Settled(request=ask.seq, ok=True, message=await handler(self.run, ask.request))
        except StoreError:
            raise
        except Exception as error:
            # Any other request's failure says nothing about a landing, which may be in mid-step.
            if ask == self._result_ask:
                await in_thread(settle_landing, self.run)
            message = cause(error) if isinstance(error, TwokeyError) else f"That failed: {cause(error)}"
            answer = Settled(request=ask.seq, ok=False, message=message, misuse=isinstance(error, UserError))
        self.run.record(answer)

    async def _stop_result_task(self) -> bool:
        """Stop the work on the candidate, and say whether that cancelled a request.

        What is left unjudged is taken up again if it is still due.
        """
        task, ask = self._result_task, self._result_ask
        if task is None:
            return False
        await end(task)
        self._result_task = self._result_ask = None
        await in_thread(settle_landing, self.run)
        if ask is None or ask not in self.run.state.pending or self.interruption is not None:
            return False
        landed = has_landed(self.run, ask)
        unpushed = isinstance(ask.request, Accept) and (ask.request.push or ask.request.pr)
        message = "It had landed when it was cancelled." + " It may not have been pushed." * unpushed
        self.run.record(
            Settled(
                request=ask.seq,
                ok=landed and not unpushed,
                message=message if landed else "It was cancelled.",
            )
        )
        return not landed

    async def _combine(self) -> None:
        try:
            await form_candidate(self.run)
        except StoreError:
            raise
        except Exception as error:
            self.interruption = f"The lanes could not be combined: {cause(error)}"


async def _stopped_only_a_request(run: Run, request: Cancel) -> str:
    return "Stopped the request that was under way. The work is kept."
