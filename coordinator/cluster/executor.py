"""The executor that hands attempts to Dask, which picks the worker."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from ...attempt import remote
from ...attempt.signals import Emit, Signals
from ...domain.activity import Fault
from ...domain.attempt import Order, Result
from ...domain.errors import UserError
from ...domain.settings import Config
from ...workspace.site import Site
from .link import Link, Worker
from .visit import Visit

_POLL_S = 0.05


class Cluster:
    def __init__(self, site: Site, address: str) -> None:
        self._site, self._address = site, address
        self._opening: asyncio.Task[Link] | None = None
        self._topic = f"twokey-{os.urandom(8).hex()}"
        self._placements: dict[str, asyncio.Future[str]] = {}
        self._dismissals: set[asyncio.Future[Any]] = set()
        self._deliveries: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._busy, self._turn = 0, asyncio.Lock()

    async def _link(self) -> Link:
        self._opening = self._opening or asyncio.ensure_future(self._open())
        return await asyncio.shield(self._opening)

    async def _open(self) -> Link:
        link = await Link.open(self._address, self._site.config)
        link.client.subscribe_topic(self._topic, lambda event: self._placed(link, **event[1]))
        return link

    def _placed(self, link: Link, ticket: str, address: str, **rest: object) -> None:
        placement = self._placements.pop(ticket, None)
        if placement and not placement.done():
            placement.set_result(address)
            return
        # Dask is running a lost task again. Its side effects must not be.
        dismissal = asyncio.gather(
            link.call(address, remote.tell, ticket, [("stop", "interrupted")]), return_exceptions=True
        )
        self._dismissals.add(dismissal)

    async def routing(self, config: Config) -> Config:
        return await (await self._link()).routing(self._site.config)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        link = await self._link()
        async with self._turn:
            while self._busy >= max(1, sum(worker.slots for worker in (await link.workers()).values())):
                await asyncio.sleep(_POLL_S)
            self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    async def attempt(self, order: Order, emit: Emit, signals: Signals) -> Result:
        link, ticket = await self._link(), f"twokey-{order.delegation}-{os.urandom(6).hex()}"
        able = [worker for worker in (await link.workers()).values() if worker.can_run(order.route)]
        if not able:
            return _no_worker(order)
        placement = self._placements[ticket] = asyncio.get_running_loop().create_future()
        addresses = [worker.address for worker in able]
        task = link.client.submit(remote.work, self._topic, ticket, key=ticket, workers=addresses, retries=0)
        try:
            worker = await signals.unless_stopped(_placed_on(link, able, placement))
            if worker is None:
                return Result(outcome=signals.stopped, acted=False) if signals.stopped else _no_worker(order)
            visit = Visit(self._site, link, worker, ticket, order, emit, signals)
            return await visit.run(self._deliveries[worker.address])
        finally:
            self._placements.pop(ticket, None)
            task.release()

    async def close(self) -> None:
        if self._opening:
            with suppress(UserError):
                await (await self._opening).close()


async def _placed_on(link: Link, able: list[Worker], placement: asyncio.Future[str]) -> Worker | None:
    """The worker that has taken the task up; None once all that could have are gone."""
    while not placement.done():
        await asyncio.wait([placement], timeout=1)
        if not placement.done() and not {worker.address for worker in able} & (await link.workers()).keys():
            return None
    return next(worker for worker in able if worker.address == placement.result())


def _no_worker(order: Order) -> Result:
    message = f"No worker has {order.route.provider} with {order.route.model}. Add it to a worker's config."
    return Result(outcome="provider_failed", acted=False, fault=Fault(kind="launch", message=message))
