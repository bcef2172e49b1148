"""What moves without a word in history: the branch under a result, and its pull request."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, TypeVar

from ...domain.delegation import Delegation
from ...domain.errors import TwokeyError
from ...domain.forge import PullRequest
from ..upkeep import Outside

if TYPE_CHECKING:
    from ...coordinator.api import Client

T = TypeVar("T")
_BRANCH_S, _FORGE_S = 2.0, 10.0
"""How often each is looked at. The forge itself is asked far less often than that."""


class _Poller(Generic[T]):
    def __init__(
        self,
        ask: Callable[[Sequence[Delegation]], dict[str, T]],
        every_s: float,
        changed: Callable[[], object],
    ) -> None:
        self.found: dict[str, T] = {}
        self._ask, self._every_s, self._changed = ask, every_s, changed
        self._watched: Sequence[Delegation] = ()
        self._wake, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def watch(self, delegations: Sequence[Delegation]) -> None:
        before, self._watched = self._watched, delegations
        if [(d.id, d.seq) for d in before] != [(d.id, d.seq) for d in delegations]:
            self._wake.set()
        if delegations and self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _run(self) -> None:
        while not self._stopped:
            self._wake.clear()
            with suppress(TwokeyError, OSError):
                if (found := self._ask(self._watched)) != self.found:
                    self.found = found
                    self._changed()
            self._wake.wait(self._every_s)


class OutsideWatcher:
    """Each has a thread of its own, so that a slow forge holds up neither the branch nor the board."""

    def __init__(self, client: "Client", changed: Callable[[], object]) -> None:
        self.client = client
        self._branches = _Poller(client.drifts, _BRANCH_S, changed)
        self._forge = _Poller(self._pull_requests, _FORGE_S, changed)

    def _pull_requests(self, delegations: Sequence[Delegation]) -> dict[str, PullRequest | None]:
        # The forges are slow to load, and most boards have no pull request.
        from ...coordinator.api.forge import pull_request_state

        return {d.id: pull_request_state(self.client, d) for d in delegations}

    def watch(self, delegations: Sequence[Delegation]) -> dict[str, Outside]:
        """What is known so far. It doesn't block."""
        waiting = [d for d in delegations if d.candidate and not (d.ending or d.busy)]
        published = [d for d in delegations if d.ending and d.published and d.published.url]
        self._branches.watch(waiting)
        self._forge.watch(published)
        drifts, pull_requests = self._branches.found, self._forge.found
        return {
            **{d.id: Outside(drift=drifts[d.id]) for d in waiting if d.id in drifts},
            **{d.id: Outside(pull_request=pull_requests.get(d.id)) for d in published},
        }

    def stop(self) -> None:
        self._branches.stop()
        self._forge.stop()
