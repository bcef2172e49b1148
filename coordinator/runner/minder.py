"""Seeing to it that each delegation that wants a runner has one, from whichever process looks at it."""

import time
from collections.abc import Callable
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.settings import Config
from ...store.store import Store
from ...store.summaries import last_rest, oldest_under_way
from . import ownership
from .launch import Launch

_ORPHANED_S = 5
_BACKLOG_LOOK_S = 1


class Minder:
    def __init__(self, store: Store, folder: Path, launch: Callable[[str], None]) -> None:
        self._store, self._folder, self._launch = store, folder, launch
        self._launches: dict[str, Launch] = {}
        self._backlog_seen_at: dict[str, float] = {}

    def spawn(self, delegation: str) -> None:
        # Asking also reaps those that have ended, which a board or a server would otherwise collect.
        kept = {name: each for name, each in dict(self._launches).items() if each.alive or each.failure}
        launch = Launch(self._store.home, self._folder, delegation, self._store.head()[0])
        self._launches = {**kept, delegation: launch}

    def mind(self, delegation: str, config: Config) -> None:
        """Recover it from a dead runner, or start the one that it has been waiting for."""
        d = ownership.recover_if_dead(self._store, config, delegation)
        if d.proposal.in_backlog and not (d.started or d.pending):
            self._mind_backlog(d.proposal.git_dir, config)
        elif ownership.wants_runner(d):
            self._see_to_runner(d, config, d.updated_at)

    def start_next(self, git_dir: str, config: Config) -> None:
        """A backlog gets only as many runners as can work, since each is a process."""
        for d in self._next_in_backlog(git_dir, config):
            if not ((launch := self._launches.get(d.id)) and launch.alive):
                self._launch(d.id)

    def _next_in_backlog(self, git_dir: str, config: Config) -> list[Delegation]:
        ahead = map(self._store.load, self._store.read(oldest_under_way, git_dir, config.max_lanes))
        return [d for d in ahead if d.proposal.in_backlog and not d.started]

    def _mind_backlog(self, git_dir: str, config: Config) -> None:
        """Each runner starts the next one as it leaves. This is for when one was killed before it could."""
        now = time.time()
        if now - self._backlog_seen_at.get(git_dir, 0) < _BACKLOG_LOOK_S:
            return
        self._backlog_seen_at[git_dir] = now
        for ahead in self._store.read(oldest_under_way, git_dir, config.max_lanes):
            ownership.recover_if_dead(self._store, config, ahead)
        for d in self._next_in_backlog(git_dir, config):
            self._see_to_runner(d, config, self._store.read(last_rest, git_dir))

    def _see_to_runner(self, d: Delegation, config: Config, wanted_since: float) -> None:
        launch = self._launches.get(d.id)
        if launch and not launch.alive and self._has_started(d.id, launch):
            launch = None
        if launch and (failure := launch.failure):
            with ownership.owning(self._store, d.id) as free:
                if free and ownership.wants_runner(self._store.load(d.id)):
                    self._launches.pop(d.id, None)
                    ownership.interrupt(self._store, config, d.id, failure)
        elif not (launch and launch.alive) and time.time() - wanted_since > _ORPHANED_S:
            self._launch(d.id)

    def _has_started(self, delegation: str, launch: Launch) -> bool:
        """If it has, its end says nothing about a request that came later."""
        entries = self._store.entries(delegation, launch.after)
        return any(entry.event.type == "runner_started" for entry in entries)
