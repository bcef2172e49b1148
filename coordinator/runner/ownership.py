"""Who acts on a delegation: whoever holds its lock, which dies with their process."""

import asyncio
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ...domain.delegation import Delegation
from ...domain.settings import Config
from ...store.store import Store
from ...workspace.locks import try_lock

if TYPE_CHECKING:
    from .loop import Runner

DIED = "The runner stopped unexpectedly."
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def owning(store: Store, delegation: str) -> Iterator[bool]:
    """Whether the lock was free. If so, it is held for the block."""
    lock = try_lock(store.home.folder("locks", "delegations") / f"{delegation}.lock")
    try:
        yield lock is not None
    finally:
        if lock:
            lock.release()


def wants_runner(d: Delegation) -> bool:
    return not d.driven and (not d.started or bool(d.pending))


def recover_if_dead(store: Store, config: Config, delegation: str) -> Delegation:
    if store.load(delegation).driven:
        with owning(store, delegation) as free:
            if free and store.load(delegation).driven:
                interrupt(store, config, delegation, DIED)
    return store.load(delegation)


def interrupt(store: Store, config: Config, delegation: str, reason: str) -> None:
    """For the holder of the lock."""
    from .context import Run
    from .recovery import recover

    recover(Run(store, config, delegation), reason)


def serve(store: Store, config: Config, delegation: str) -> None:
    """Be the runner for as long as one is wanted, unless another is at work.

    The look after the lock is released catches a request whose sender still found it held.
    """
    from .context import Run
    from .loop import Runner

    while wants_runner(store.load(delegation)):
        with owning(store, delegation) as free:
            if free and wants_runner(store.load(delegation)):
                asyncio.run(_drive(Runner(Run(store, config, delegation))))
                continue
        # The lock may be held by someone who only looks.
        time.sleep(0.02)


async def _drive(runner: "Runner") -> None:
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                reason = f"The runner was stopped by {number.name}."
                asyncio.get_running_loop().add_signal_handler(number, setattr, runner, "interruption", reason)
    await runner.drive()
