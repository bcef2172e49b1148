"""A delegation as a screen follows it: live from the log's tail, or replayed from its start."""

import threading
import time
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from ..domain.activity import Line
from ..domain.delegation import Delegation
from ..domain.events import Entry
from ..domain.fold import apply

if TYPE_CHECKING:
    from ..store.output import Batch
    from .client import Client

TAIL_LINES = 500
WHOLE_LINES = 200_000
_TAIL_BATCHES = 100
_RUNNER_CHECK_S = 2.0
_SHORTEST_STEP_S, _LONGEST_PAUSE_S = 0.15, 2.0


class _Log:
    """A lane's newest lines. A reader on another thread always sees a whole list."""

    def __init__(self, keep: int) -> None:
        self.keep, self.attempt, self.total = keep, 1, 0
        self.lines: list[Line] = []

    def add(self, batch: "Batch") -> None:
        heading = [Line("notice", f"attempt {batch.attempt}")] if batch.attempt > self.attempt else []
        self.attempt = max(self.attempt, batch.attempt)
        self.lines += (*heading, *batch.lines)
        self.total += len(heading) + len(batch.lines)
        if len(self.lines) > 2 * self.keep:
            self.lines = self.lines[-self.keep :]


class Feed:
    """Making one, `poll` and `load_whole` block. The rest only reads memory."""

    live = True

    def __init__(self, client: "Client", id: str) -> None:
        self.client, self.id = client, id
        self._polling = threading.Lock()
        self._head = client.store.head()
        self._logs: dict[str, _Log] = {}
        self._checked_at = time.monotonic()
        self.state: Delegation = self._open()

    def _open(self) -> Delegation:
        state = self.client.get(self.id)
        self._output_seq = self._head[1]
        for lane in state.lanes:
            self._logs[lane.name] = self._read(lane.name, TAIL_LINES, _TAIL_BATCHES)
        return state

    def _read(self, lane: str, keep: int, batches: int | None = None) -> _Log:
        log = _Log(keep)
        for batch in self.client.store.output(self.id, lane=lane, limit=batches):
            if batch.seq <= self._output_seq:
                log.add(batch)
        return log

    @property
    def now(self) -> float:
        return time.time()

    def lines(self, lane: str) -> Sequence[Line]:
        """The lane's newest lines, over all its attempts."""
        return log.lines if (log := self._logs.get(lane)) else ()

    def total(self, lane: str) -> int:
        """How many lines have come in, counting those no longer kept."""
        return log.total if (log := self._logs.get(lane)) else 0

    def load_whole(self, lane: str) -> None:
        """Keep all of this lane's stored output from now on, and not only its tail."""
        with self._polling:
            self._logs[lane] = self._read(lane, WHOLE_LINES)

    def poll(self) -> bool:
        """Catch up, and say whether anything changed."""
        with self._polling:
            head, before = self.client.store.head(), self.state.seq
            if self.state.busy and time.monotonic() - self._checked_at > _RUNNER_CHECK_S:
                # A runner that dies writes nothing, so the log alone would never tell.
                self._checked_at = time.monotonic()
                self.state = self.client.get(self.id)
            elif head[0] != self._head[0]:
                self.state = self.client.store.load(self.id)
            batches = self.client.store.output(self.id, self._output_seq) if head[1] != self._head[1] else []
            for batch in batches:
                self._logs.setdefault(batch.lane, _Log(TAIL_LINES)).add(batch)
                self._output_seq = batch.seq
            self._head = head
            return bool(batches) or self.state.seq != before


class Replay(Feed):
    """The same view at any moment of the past. It only reads history.

    `position` runs from 0 to `length` seconds, in which long waits are cut short.
    """

    live = False

    def _open(self) -> Delegation:
        store = self.client.store
        self.entries: list[Entry] = store.entries(self.id)
        self._states: list[Delegation] = []
        for entry in self.entries:
            self._states.append(apply(self._states[-1] if self._states else None, entry))
        streams: list[Sequence[Entry | Batch]] = [self.entries[1:], store.output(self.id)]
        later = merge(*streams, key=lambda moment: moment.at)
        self._lay_out([self.entries[0], *later])
        self.position, self.index = 0.0, 0
        self._shown_position = 0.0
        self._cut: dict[str, Sequence[Line]] = {}
        return self._states[0]

    def _lay_out(self, moments: "Sequence[Entry | Batch]") -> None:
        self._clock = [moment.at for moment in moments]
        self._offsets = list(accumulate(_gaps(moments), initial=0.0))
        self.length = self._offsets[-1]
        self.marks: list[float] = []
        """The position of each event."""
        self._growth: dict[str, list[tuple[float, int]]] = {}
        for offset, moment in zip(self._offsets, moments, strict=True):
            if isinstance(moment, Entry):
                self.marks.append(offset)
                continue
            log = self._logs.setdefault(moment.lane, _Log(WHOLE_LINES))
            log.add(moment)
            self._growth.setdefault(moment.lane, []).append((offset, log.total))

    @property
    def now(self) -> float:
        moment = bisect_right(self._offsets, self.position) - 1
        ahead = self._clock[min(moment + 1, len(self._clock) - 1)]
        return min(self._clock[moment] + self.position - self._offsets[moment], ahead)

    @property
    def at_end(self) -> bool:
        return self.position >= self.length

    def lines(self, lane: str) -> Sequence[Line]:
        if lane not in self._cut:
            whole = super().lines(lane)
            self._cut[lane] = whole[: max(0, len(whole) - super().total(lane) + self.total(lane))]
        return self._cut[lane]

    def total(self, lane: str) -> int:
        growth = self._growth.get(lane, [])
        reached = bisect_right(growth, self.position, key=lambda point: point[0])
        return growth[reached - 1][1] if reached else 0

    def load_whole(self, lane: str) -> None:
        """A replay holds everything already."""

    def poll(self) -> bool:
        moved, self._shown_position = self.position != self._shown_position, self.position
        return moved

    def seek(self, position: float) -> None:
        self.position = max(0.0, min(position, self.length))
        self.index = bisect_right(self.marks, self.position) - 1
        self.state, self._cut = self._states[self.index], {}


def _gaps(moments: "Sequence[Entry | Batch]") -> Iterable[float]:
    for before, moment in pairwise(moments):
        shortest = _SHORTEST_STEP_S if isinstance(moment, Entry) else 0.001
        yield min(max(moment.at - before.at, shortest), _LONGEST_PAUSE_S)
