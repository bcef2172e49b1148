"""One checkout at a time runs an install. Those that wait for its result show what it prints."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..domain.activity import Line, Tell
from ..domain.text import mask
from .locks import Lock, try_lock

_POLL_S = 0.05


@asynccontextmanager
async def turn(lock: Path, command: str, tell: Tell, secrets: Collection[str]) -> AsyncIterator[Tell]:
    """Waits for the lock, and gives a `tell` that also reaches those who wait in their turn."""
    log = lock.with_suffix(".log")

    def share(line: Line) -> None:
        tell(line)
        if line.kind == "output":
            with suppress(OSError), log.open("a", encoding="utf-8") as file:
                print(mask(line.text, secrets), file=file)

    if not (held := try_lock(lock)):
        tell(Line("notice", f"Waiting for setup: {command}"))
        held = await _follow(lock, log, tell)
    try:
        log.unlink(missing_ok=True)
        yield share
    finally:
        with suppress(OSError):
            log.unlink()
        held.release()


async def _follow(lock: Path, log: Path, tell: Tell) -> Lock:
    shown = 0
    while not (held := try_lock(lock)):
        with suppress(FileNotFoundError), log.open("rb") as file:
            file.seek(shown)
            for line in file.read().split(b"\n")[:-1]:
                shown += len(line) + 1
                tell(Line("output", line.decode(errors="replace")))
        await asyncio.sleep(_POLL_S)
    return held
