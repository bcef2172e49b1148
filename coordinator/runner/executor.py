"""Where attempts run: on this machine, within its ceiling, or on a cluster."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Protocol

from ...attempt.attempt import run_attempt
from ...attempt.signals import Emit, Signals
from ...domain.attempt import Order, Result
from ...domain.settings import Config
from ...domain.terms import Terms
from ...gate.gate import Gate
from ...workspace.locks import hold_one


class Executor(Protocol):
    async def routing(self, config: Config) -> Config:
        """The config to choose routes by: its providers are those that can run here."""

    def slot(self) -> AbstractAsyncContextManager[None]:
        """Wait for room to run one attempt."""

    async def attempt(self, order: Order, emit: Emit, signals: Signals) -> Result: ...

    async def close(self) -> None: ...


class Local:
    def __init__(self, gate: Gate, terms: Terms) -> None:
        self._gate, site = gate, gate.site
        ceilings = {"slots": site.config.max_lanes}
        if terms.max_lanes:
            ceilings = {f"slots-{site.key}": terms.max_lanes, **ceilings}
        self._locks = [
            [site.home.folder("locks", name) / f"{number}.lock" for number in range(ceiling)]
            for name, ceiling in ceilings.items()
        ]
        self._own = asyncio.Semaphore(min(ceilings.values()))
        self._turn = asyncio.Lock()

    async def routing(self, config: Config) -> Config:
        return config

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._own, AsyncExitStack() as held:
            # Only the first in line watches the locks that other runners share.
            async with self._turn:
                for locks in self._locks:
                    await held.enter_async_context(hold_one(locks))
            yield

    async def attempt(self, order: Order, emit: Emit, signals: Signals) -> Result:
        return await run_attempt(self._gate, order, emit, signals)

    async def close(self) -> None:
        """There is nothing to let go of."""
