"""Answering requests. Those about lanes are taken at once, and those about the result one at a time."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from ...attempt.signals import end
from ...domain.delegation import Ask
from ...domain.errors import Refusal, TwokeyError, UserError
from ...domain.events import Settled
from ...domain.requests import Accept, Cancel, Request
from ...store.database import StoreError
from ...workspace.threads import in_thread
from . import following, lane_requests, rechecking, result_requests, resuming, updating
from .context import Run
from .recovery import has_landed, settle_landing

Handler = Callable[[Run, Any], Coroutine[Any, Any, str]]

_AT_ONCE: dict[str, Handler] = {
    "requeue": lane_requests.requeue,
    "reroute": lane_requests.reroute,
    "steer": lane_requests.steer,
    "cancel": lane_requests.cancel,
    "reject": lane_requests.reject,
    "take_over": lane_requests.take_over,
    "hand_in": resuming.hand_in,
    "resume": resuming.resume,
    "follow": following.follow,
}
_IN_TURN: dict[str, Handler] = {
    "accept": result_requests.accept,
    "undo": result_requests.undo,
    "select": result_requests.select,
    "amend": result_requests.amend,
    "allow": rechecking.allow,
    "mark_known": rechecking.mark_known,
    "recheck": rechecking.recheck,
    "update": updating.update,
}
_OF_PLANNING = ("answer", "weigh", "go_on")
_OF_EXISTING_WORK = ("cancel", "reject", "resume", "recheck")
_CHOOSE_ROUTES = ("requeue", "reroute", "resume", "follow")


class Inbox:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.result_task: asyncio.Task[None] | None = None
        """The one task that may work on the candidate."""
        self._result_ask: Ask | None = None

    async def take_requests(self) -> None:
        run = self._run
        for ask in run.state.pending:
            request = ask.request
            if run.state.planning or request.do in _OF_PLANNING:
                from ..planning.handlers import handle

                await self._answer(ask, handle)
            elif run.state.proposal.existing and request.do not in _OF_EXISTING_WORK:
                await self._answer(ask, _only_verifies)
            elif request.do in _AT_ONCE:
                await self._take_at_once(ask)
            elif self.result_task is None and ask in run.state.pending and not self._must_wait(ask):
                self._result_ask = ask
                self.result_task = asyncio.ensure_future(self._answer(ask, _IN_TURN[request.do]))

    async def _take_at_once(self, ask: Ask) -> None:
        request, handler = ask.request, _AT_ONCE[ask.request.do]
        if resuming.changes_result(self._run.state, request):
            if self._result_ask and not isinstance(request, Cancel):
                return
            if await self.stop_result_task() and not lane_requests.under_way(self._run.state):
                handler = _stopped_only_a_request
        if request.do in _CHOOSE_ROUTES:
            self._run.reread_providers()
        await self._answer(ask, handler)

    def _must_wait(self, ask: Ask) -> bool:
        request = ask.request
        return isinstance(request, Accept) and result_requests.awaits_verdict(self._run.state, request)

    async def _answer(self, ask: Ask, handler: Handler) -> None:
        run = self._run
        try:
            answer = Settled(request=ask.seq, ok=True, message=await handler(run, ask.request))
        except StoreError:
            raise
        except Exception as error:
            # Any other request's failure says nothing about a landing, which may be in mid-step.
            if ask == self._result_ask:
                await in_thread(settle_landing, run)
            message = str(error) if isinstance(error, TwokeyError) else f"That failed: {run.cause(error)}"
            answer = Settled(request=ask.seq, ok=False, message=message, misuse=isinstance(error, UserError))
        run.record(answer)

    def forget_result_task(self) -> None:
        self.result_task = self._result_ask = None

    async def stop_result_task(self) -> bool:
        """Stop the work on the candidate, and say whether that cancelled a request.

        What is left unjudged is taken up again if it is still due.
        """
        run, task, ask = self._run, self.result_task, self._result_ask
        if task is None:
            return False
        await end(task)
        self.forget_result_task()
        await in_thread(settle_landing, run)
        if ask is None or ask not in run.state.pending or run.interruption is not None:
            return False
        landed = has_landed(run, ask)
        ok, message = landed, "It had landed when it was cancelled." if landed else "It was cancelled."
        if landed and isinstance(ask.request, Accept) and (ask.request.push or ask.request.pr):
            ok, message = False, f"{message} It may not have been pushed."
        run.record(Settled(request=ask.seq, ok=ok, message=message))
        return not landed


async def _stopped_only_a_request(run: Run, request: Cancel) -> str:
    return "Stopped the request that was under way. The work is kept."


async def _only_verifies(run: Run, request: Request) -> str:
    raise Refusal(f"{run.id} only judges work that is yours already. Change it and commit it with git.")
