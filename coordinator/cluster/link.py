"""The connection to a Dask scheduler, and what its workers can run."""

import asyncio
import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ...agents.protocol import Abilities
from ...agents.registry import Elsewhere
from ...attempt import remote
from ...domain.errors import UserError
from ...domain.route import Route
from ...domain.settings import Config, Provider
from .address import checked_address

_CONNECT_S = 5
_ANSWER_S = 60
_FRESH_S = 0.5


@dataclass(frozen=True)
class Worker:
    address: str
    name: str
    slots: int
    providers: dict[str, Elsewhere]

    def can_run(self, route: Route) -> bool:
        provider = self.providers.get(route.provider)
        offer = provider.offers.get(route.model) if provider else None
        return offer is not None and not offer.missing


class Link:
    def __init__(self, address: str, client: Any) -> None:
        self.address, self.client = address, client
        self._workers: dict[str, Worker] = {}
        self._surveyed_at = -_FRESH_S
        self._surveying = asyncio.Lock()

    @classmethod
    async def open(cls, address: str, config: Config) -> "Link":
        address = checked_address(address, config.cluster_insecure)
        if find_spec("distributed") is None:
            raise UserError("A cluster needs the `cluster` extra. Install it: pip install 'twokey[cluster]'")
        from distributed import Client

        # Dask would print what twokey reports as one message.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        try:
            client = await Client(address, asynchronous=True, timeout=_CONNECT_S, set_as_default=False)
        except Exception as error:
            raise UserError(
                f"Can't reach a Dask scheduler at {address}: {error.__cause__ or error}. Start one with"
                " `dask scheduler`, and check the address, Dask's TLS settings and its version."
            ) from None
        return cls(address, client)

    async def close(self) -> None:
        await self.client.close()

    async def call(self, address: str, function: Callable[..., Any], *args: object) -> Any:
        return (await self.client.run(function, *args, workers=[address]))[address]

    async def workers(self) -> dict[str, Worker]:
        """Those that are connected now."""
        async with self._surveying:
            if time.monotonic() - self._surveyed_at >= _FRESH_S:
                present = await self._present()
                new = [
                    self._meet(address, info)
                    for address, info in present.items()
                    if address not in self._workers
                ]
                met = {worker.address: worker for worker in await asyncio.gather(*new) if worker}
                self._workers = {a: w for a, w in (self._workers | met).items() if a in present}
                self._surveyed_at = time.monotonic()
        return self._workers

    async def _present(self) -> dict[str, Any]:
        try:
            identity = await asyncio.wait_for(self.client.scheduler.identity(n_workers=-1), _CONNECT_S * 3)
        except Exception:
            raise UserError(
                f"The Dask scheduler at {self.address} is gone. Start it again, then resume."
            ) from None
        return dict(identity["workers"])

    async def _meet(self, address: str, info: dict[str, Any]) -> Worker | None:
        name = str(info["name"])
        try:
            said = await asyncio.wait_for(self.call(address, remote.describe), _ANSWER_S)
        except Exception as error:
            if address not in await self._present():
                return None
            raise UserError(
                f"Worker {name} can't run twokey: {error or 'it gave no answer'}."
                f" It needs {remote.version()}, and a valid config of its own."
            ) from None
        if said["version"] != remote.version():
            raise UserError(
                f"Worker {name} has {said['version']}, but this machine has {remote.version()}."
                " Install the same versions on both."
            )
        providers = {key: _provider(each) for key, each in said["providers"].items()}
        return Worker(address, name, info["nthreads"], providers)

    async def routing(self, config: Config) -> Config:
        """The user's config, with the workers' providers in place of their own."""
        workers = await self.workers()
        if not workers:
            raise UserError(
                f"The scheduler at {self.address} has no worker. Start one: dask worker {self.address}"
            )
        providers: dict[str, Elsewhere] = {}
        for name, provider in (item for worker in workers.values() for item in worker.providers.items()):
            known = providers.get(name, provider).offers
            offers = provider.offers | {model: offer for model, offer in known.items() if not offer.missing}
            providers[name] = provider.but(offers=offers, models=tuple(offers))
        if not providers:
            raise UserError(f"No worker at {self.address} has a provider. Run `twokey agents` on a worker.")
        absent = {name: _absent(own) for name, own in config.providers.items() if name not in providers}
        return config.but(providers={**providers, **absent})


def _provider(said: dict[str, Any]) -> Elsewhere:
    offers = {model: Abilities(**fields) for model, fields in said["offers"].items()}
    return Elsewhere.model_construct(kind=said["kind"], models=tuple(offers), offers=offers)


def _absent(provider: Provider) -> Elsewhere:
    offer = Abilities(
        provider.reasoning, True, missing="No worker has this provider. Add it to a worker's config."
    )
    return Elsewhere.model_construct(
        kind=provider.kind, models=provider.models, offers=dict.fromkeys(provider.models, offer)
    )


def routing_on(address: str, config: Config) -> Config:
    """For a proposal: one look at the cluster."""

    async def look() -> Config:
        link = await Link.open(address, config)
        try:
            return await link.routing(config)
        finally:
            await link.close()

    return asyncio.run(look())
