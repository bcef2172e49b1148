"""The process that fetches and serves one model. `sharing.py` starts it, and explains its files.

Usage: python -m twokey.agents.local.server MODEL CONTEXT_TOKENS
"""

import fcntl
import json
import os
import secrets
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from .names import ModelError
from .sharing import take
from .weights import gguf_for

_MEMORY_FOR_TWO = 12e9
_GRACE_S = 0.5


def tell(**item: str) -> None:
    with open("news", "a", encoding="ascii") as news:
        news.write(json.dumps(item) + "\n")


def end_with_last_user() -> None:
    with open("users", "ab") as users:
        while True:
            fcntl.flock(users, fcntl.LOCK_EX)
            # A steered lane leaves and comes straight back.
            fcntl.flock(users, fcntl.LOCK_UN)
            time.sleep(_GRACE_S)
            if take(users, fcntl.LOCK_EX):
                break
        _remove_unfinished()
        Path("news").unlink(missing_ok=True)
        # Exiting frees the locks in no set order, and the next user must not take this server for alive.
        Path("alive").unlink(missing_ok=True)
        os._exit(0)


def _remove_unfinished() -> None:
    """A download or a conversion can't be taken up again, and would leave gigabytes behind."""
    with suppress(psutil.Error, OSError):
        for file in psutil.Process().open_files():
            if file.path.endswith((".incomplete", ".part")):
                os.unlink(file.path)


def serve(weights: Path, context: int) -> Any:
    import xllamacpp

    params, key = xllamacpp.CommonParams(), secrets.token_hex(16)
    params.model.path = str(weights)
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [key], False
    # Each answer under way takes memory for a whole context. Further requests queue.
    params.n_parallel = 2 if psutil.virtual_memory().total > _MEMORY_FOR_TWO else 1
    params.n_ctx = context * params.n_parallel
    params.cache_ram_mib = 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _cores()
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        log = Path("log").resolve()
        raise ModelError(f"{weights} could not be loaded. Is it a whole GGUF file? See {log}.") from error
    tell(url=f"{server.listening_address}/v1", key=key, model=weights.stem)
    return server


def _cores() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cores


def main(model: str, context: str) -> None:
    watch = threading.Thread(target=end_with_last_user, daemon=True)
    watch.start()
    try:
        weights = gguf_for(model, tell)
        tell(notice=f"Loading {weights.name}.")
        _server = serve(weights, int(context))
    except (ModelError, OSError) as error:
        tell(error=str(error))
    else:
        watch.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
