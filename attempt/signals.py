"""How the parent reaches an attempt that is under way."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from ..domain.activity import Line
from ..domain.attempt import Stopped
from ..domain.events import Event

T = TypeVar("T")

Emit = Callable[[Event | Line], None]
"""Where an attempt's events and output go. An event is stored by the time that it returns."""


class Signals:
    def __init__(self) -> None:
        self.stopped: Stopped | None = None
        self.messages: list[str] = []
        self.listening = True
        """False once the child has ended, when only the gate remains."""
        self.changed = asyncio.Event()

    def steer(self, text: str) -> bool:
        """Whether the child will get the message."""
        if not self.listening or self.stopped:
            return False
        self.messages.append(text)
        self.changed.set()
        return True

    def stop(self, why: Stopped) -> None:
        # The gate costs nothing, so a spent budget doesn't stop it.
        if self.listening or why != "over_budget":
            self.stopped = self.stopped or why
            self.changed.set()

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T | None:
        """The work's result; None if a stop came first, and the work has been ended."""
        task = asyncio.ensure_future(work)
        try:
            while not (task.done() or self.stopped):
                await self.wait(task)
            return task.result() if task.done() else None
        finally:
            await end(task)

    async def wait(self, task: asyncio.Future[Any], timeout: float | None = None) -> None:
        """Until the task ends, a signal comes or the time is up."""
        self.changed.clear()
        signalled = asyncio.ensure_future(self.changed.wait())
        try:
            await asyncio.wait((task, signalled), timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            signalled.cancel()


async def end(*tasks: asyncio.Future[Any]) -> None:
    """Cancel tasks, and wait until they have cleaned up."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
