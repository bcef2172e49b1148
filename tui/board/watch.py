"""Following history for the board, on a thread of its own, so that the interface never waits."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...coordinator.api import Query
from ...coordinator.api.feeds import Feed
from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ..base import describe
from ..upkeep import Outside
from .outside import OutsideWatcher

if TYPE_CHECKING:
    from ...coordinator.api import Client

EVERY_LANE = "*"
"""Stands where a delegation's id would, for all that are running."""

_OPEN = ("queued", "running", "awaiting_consent", "needs_attention", "interrupted")
_MOST_OPEN, _MOST_RECENT, _FIRST_LISTED, _FEW_LANES = 200, 20, 12, 8
_BUSY_S, _CROWDED_S, _IDLE_S, _RECHECK_S, _FIRST_S = 0.1, 0.3, 0.5, 3.0, 0.5


@dataclass(frozen=True)
class View:
    repository: str = ""
    branch: str = ""
    problem: str = ""
    """Why there is nothing to show: the repository has gone, or history can't be read."""
    delegations: tuple[Delegation, ...] = ()
    """Those still open, then the most recent, each newest first."""
    feeds: dict[str, Feed] = field(default_factory=dict)
    stamp: object = ()
    """Stays the same while only the lanes' output moves."""
    outside: dict[str, Outside] = field(default_factory=dict)
    partial: bool = False
    """Only enough for the first frame has been read."""


def _pause(view: View) -> float:
    """Nobody can read many lanes at once, and fewer frames keep the keys quick."""
    if not any(d.busy for d in view.delegations):
        return _IDLE_S
    lanes = sum(len(feed.state.lanes) for feed in view.feeds.values())
    return _BUSY_S if lanes <= _FEW_LANES else _CROWDED_S


class Watcher:
    def __init__(self, client: "Client", changed: Callable[[View], object]) -> None:
        self.client, self._changed = client, changed
        self.selected: str | None = None
        self._view, self._told = View(), threading.Event()
        self._seq, self._listed_at = -1, 0.0
        self._wake, self._stopped = threading.Event(), False
        self.drawn = threading.Event()
        """Set once the first frame is out. Whatever that doesn't need waits for it."""
        self._outside = OutsideWatcher(client, self._wake.set)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Waits a moment for the first view, which spares drawing an empty board before it."""
        self._thread.start()
        self._told.wait(_FIRST_S)

    def stop(self) -> None:
        self._stopped = True
        self._outside.stop()
        self.drawn.set()
        self._wake.set()

    def select(self, id: str | None) -> None:
        if id != self.selected:
            self.selected = id
            self._wake.set()

    def refresh(self) -> None:
        """Look again now, at the repository too."""
        self._seq = -1
        self._wake.set()

    def _run(self) -> None:
        while not self._stopped:
            self._wake.clear()
            early = not self._told.is_set()
            try:
                view, changed = self._look(early)
            except Exception as error:
                again = self._view.stamp == repr(error)
                view = self._view if again else View(problem=describe(error), stamp=repr(error))
                changed = view != self._view
                if isinstance(error, UserError):
                    self._wake.wait(_RECHECK_S if self._told.is_set() else 0)
            self._view = view
            if changed or not self._told.is_set():
                self._changed(view)
                self._told.set()
            if early:
                self.drawn.wait()
                continue
            self._wake.wait(_pause(view))

    def _look(self, early: bool) -> tuple[View, bool]:
        old, repo = self._view, self.client.repo
        fresh = self._seq < 0 or bool(old.problem) or old.partial
        branch = (repo.branch() or "detached HEAD") if fresh else old.branch
        seq, now = self.client.head()[0], time.monotonic()
        busy = any(d.busy for d in old.delegations)
        delegations = old.delegations
        # A runner that dies writes nothing; listing is what finds it.
        if fresh or seq != self._seq or (busy and now - self._listed_at > _RECHECK_S):
            self._seq, self._listed_at = seq, now
            delegations = tuple(self._list(str(repo.git_dir), _FIRST_LISTED if early else _MOST_OPEN))
        feeds = {id: old.feeds.get(id) or Feed(self.client, id) for id in self._shown(delegations)}
        polled = [feed.poll() for feed in feeds.values()]
        tick = int(time.time() if busy else time.time() // 60)
        states = [[(d.id, d.seq) for d in each] for each in (delegations, [x.state for x in feeds.values()])]
        outside = {} if early else self._outside.watch(delegations)
        partial = early and len(delegations) >= _FIRST_LISTED
        stamp = (branch, tick, states, outside, partial)
        view = View(repo.root.name, branch, "", delegations, feeds, stamp, outside, partial)
        return view, fresh or view.stamp != old.stamp or any(polled)

    def _list(self, git_dir: str, most: int) -> Iterator[Delegation]:
        known = {d.id: d for d in self._view.delegations}
        still_open = self.client.search(Query(git_dir=git_dir, state=_OPEN, limit=most))
        recent = self.client.store.search(Query(git_dir=git_dir, limit=min(most, _MOST_RECENT)))
        for summary in {summary.id: summary for summary in (*still_open, *recent)}.values():
            state = known.get(summary.id)
            # One that a newer twokey wrote must not hide the rest.
            with suppress(UserError):
                yield state if state and state.seq >= summary.seq else self.client.load(summary.id)

    def _shown(self, delegations: tuple[Delegation, ...]) -> list[str]:
        if self.selected == EVERY_LANE:
            return [d.id for d in delegations if d.busy]
        return [d.id for d in delegations if d.id == self.selected] or [d.id for d in delegations[:1]]
