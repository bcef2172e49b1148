"""Locks that die with their process. They stand in for a daemon."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from filelock import BaseFileLock

_POLL_S = 0.05
_held: WeakValueDictionary[Path, "BaseFileLock"] = WeakValueDictionary()
"""This process's own locks, which a search for a free one can pass without asking the system."""


def try_lock(path: Path) -> "BaseFileLock | None":
    """The held lock, or None if someone else has it. Any thread may release it."""
    from filelock import FileLock, Timeout  # Slow to import, and reading history takes no lock.

    if (ours := _held.get(path)) and ours.is_locked:
        return None
    lock = FileLock(path, thread_local=False, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    _held[path] = lock
    return lock


def is_held(path: Path) -> bool:
    if lock := try_lock(path):
        lock.release()
    return lock is None


def first_free(folder: Path) -> tuple[int, "BaseFileLock"]:
    """The lowest number that nobody holds."""
    return next((n, lock) for n in count() if (lock := try_lock(folder / f"{n}.lock")))


@asynccontextmanager
async def hold_one(paths: Sequence[Path]) -> AsyncIterator[None]:
    """Wait for any one of these locks, and hold it."""
    while not (lock := next(filter(None, map(try_lock, paths)), None)):
        await asyncio.sleep(_POLL_S)
    try:
        yield
    finally:
        lock.release()
