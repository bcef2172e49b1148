"""One server for each model, shared by every lane and runner that uses it.

Each user holds a shared lock on `users`. The server waits for an exclusive one and exits when it gets it, so
it ends with its last user, however that one ends. It holds `alive` while it runs, and reports in `news`.
"""

import asyncio
import fcntl
import hashlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO, NamedTuple

from ...domain.activity import Line
from ...domain.home import Home
from ...domain.text import one_line
from ..protocol import Emit, ProviderFailure

_POLL_S = 0.1


class Address(NamedTuple):
    url: str
    key: str
    model: str


@asynccontextmanager
async def served(
    home: Home, model: str, context: int, env: Mapping[str, str], emit: Emit
) -> AsyncIterator[Address]:
    folder = home.folder("local", hashlib.sha256(f"{model}\0{context}".encode()).hexdigest()[:12])
    async with _locked(folder / "users", fcntl.LOCK_SH):
        async with _locked(folder / "door", fcntl.LOCK_EX):
            _start_unless_alive(folder, [model, str(context)], env)
            news = (folder / "news").open("rb")
        with news:
            address = await _follow(folder, news, emit)
        yield address


@asynccontextmanager
async def _locked(path: Path, mode: int) -> AsyncIterator[None]:
    with path.open("ab") as file:
        while not take(file, mode):
            await asyncio.sleep(_POLL_S)
        yield


def take(file: IO[bytes], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start_unless_alive(folder: Path, arguments: list[str], env: Mapping[str, str]) -> None:
    with (folder / "alive").open("ab") as alive:
        if not take(alive, fcntl.LOCK_EX):
            return
        (folder / "news").unlink(missing_ok=True)
        (folder / "news").touch(0o600)
        with (folder / "log").open("wb") as log:
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.server", *arguments],
                cwd=folder,
                # Threads that spin while they wait crawl as soon as anything else wants a core.
                env={"OMP_WAIT_POLICY": "passive", **os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(alive.fileno(),),
                # Ctrl-C in one runner's terminal must not end it for the others.
                start_new_session=True,
            )
    threading.Thread(target=server.wait, name="reap the model server", daemon=True).start()


async def _follow(folder: Path, news: IO[bytes], emit: Emit) -> Address:
    pending = b""
    while True:
        async with _locked(folder / "door", fcntl.LOCK_EX):
            with (folder / "alive").open("ab") as alive:
                gone = take(alive, fcntl.LOCK_EX)
            replaced = os.fstat(news.fileno()).st_nlink == 0
        *lines, pending = (pending + news.read()).split(b"\n")
        items = [json.loads(line) for line in lines]
        for item in items:
            if "notice" in item or ("progress" in item and item is items[-1]):
                emit(Line("notice", item.get("notice") or item["progress"]))
            elif "error" in item:
                raise ProviderFailure("launch", item["error"])
            elif "url" in item:
                return Address(item["url"], item["key"], item["model"])
        if gone or replaced:
            raise ProviderFailure("launch", _last_words(folder / "log"))
        await asyncio.sleep(_POLL_S)


def _last_words(log: Path) -> str:
    said = one_line(log.read_text(errors="replace").strip().rpartition("\n")[2], 300)
    return (
        f"The embedded model's server stopped while starting ({said or 'perhaps out of memory'}). See {log}."
    )
