"""Time limits that stand still while twokey is suspended, or the machine sleeps."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

TICK_S = 0.25
_LONGEST_GAP_S = 1.0


class Stopwatch:
    """Read it at least every `TICK_S`. A much longer gap between two readings is taken for a pause."""

    def __init__(self) -> None:
        self._seconds, self._read_at = 0.0, time.monotonic()

    @property
    def seconds(self) -> float:
        gap = (now := time.monotonic()) - self._read_at
        self._seconds += gap if gap < _LONGEST_GAP_S else 0
        self._read_at = now
        return self._seconds


@asynccontextmanager
async def time_limit(limit_s: float) -> AsyncIterator[Stopwatch]:
    """Like `asyncio.timeout`, it raises TimeoutError."""
    watch, loop = Stopwatch(), asyncio.get_running_loop()
    timer: asyncio.TimerHandle
    async with asyncio.timeout(None) as timeout:

        def tick() -> None:
            nonlocal timer
            if (left := limit_s - watch.seconds) > 0:
                timer = loop.call_later(min(left, TICK_S), tick)
            else:
                timeout.reschedule(loop.time())

        timer = loop.call_later(min(limit_s, TICK_S), tick)
        try:
            yield watch
        finally:
            timer.cancel()
