"""Who acts on a delegation: whoever holds its lock, which dies with their process."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.home import Home
from ...domain.settings import Config
from ...store.store import Store
from ...workspace.locks import is_held, try_lock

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


def probes_lock_file(home: Home, name: str) -> Path:
    return home.data / "locks" / "probes" / f"{name}.lock"


def is_probing(home: Home, d: Delegation) -> bool:
    file = probes_lock_file(home, d.probes_lock) if d.probes_lock else None
    return file is not None and file.exists() and is_held(file)


def serve(
    store: Store,
    config: Config,
    delegation: str,
    *,
    probes: bool,
    at_rest: Callable[[], None],
    held_up: Callable[[Delegation], None],
) -> None:
    """Be the runner for as long as one is wanted, unless another is at work."""
    while wants_runner(store.load(delegation)):
        with ExitStack() as held:
            if not (held.enter_context(owning(store, delegation)) and wants_runner(store.load(delegation))):
                # The lock may be held by someone who only looks.
                held.close()
                held_up(store.load(delegation))
                time.sleep(0.02)
                continue
            held.callback(at_rest)
            if not asyncio.run(_drive(store, config, delegation, held.close, probes)):
                return


async def _drive(
    store: Store, config: Config, delegation: str, release: Callable[[], None], probes: bool
) -> bool:
    """Whether a request may have been missed. The sender of a later one sees to a runner itself."""
    from .context import Run
    from .loop import drive

    run, missed = Run(store, config, delegation), True

    def let_go() -> None:
        nonlocal missed
        missed = bool(run.state.pending)
        release()

    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                reason = f"The runner was stopped by {number.name}."
                asyncio.get_running_loop().add_signal_handler(number, setattr, run, "interruption", reason)
    await drive(run, let_go, probes=probes)
    return missed
