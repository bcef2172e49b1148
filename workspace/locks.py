"""Locks that die with their process. They stand in for a daemon."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from pathlib import Path

_POLL_S = 0.05


class Lock:
    """Held from its making. Any thread may release it."""

    def __init__(self, path: Path, *, wait: bool) -> None:
        if not os.path.isdir(os.path.dirname(path)):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb", buffering=0)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BaseException:
            self._file.close()
            raise

    def release(self) -> None:
        # Closing is not enough while a program that is just starting has a copy of the descriptor.
        with self._file:
            fcntl.flock(self._file, fcntl.LOCK_UN)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for this lock, and hold it."""
    lock = Lock(path, wait=True)
    try:
        yield
    finally:
        lock.release()


def try_lock(path: Path) -> Lock | None:
    """The held lock, or None if someone else has it."""
    try:
        return Lock(path, wait=False)
    except BlockingIOError:
        return None


def is_held(path: Path) -> bool:
    if lock := try_lock(path):
        lock.release()
    return lock is None


def first_free(folder: Path) -> tuple[int, Lock]:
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
