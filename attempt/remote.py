"""An attempt on a Dask worker, with the worker's own config, agents and keys.

The task does nothing until its runner speaks to it, and stops when the runner falls silent. So a task
that Dask runs again after losing a worker repeats nothing, and no child outlives its runner for long.
"""

import asyncio
import sys
import threading
import time
from collections import deque
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import __version__
from ..agents.registry import offer_of
from ..domain.activity import Line
from ..domain.attempt import Order, Result
from ..domain.bugs import cause
from ..domain.events import Event, HandedBack
from ..domain.home import Home
from ..domain.scrubbing import scrubbed
from ..domain.settings import load_config
from ..domain.text import mask, storable
from ..gate.gate import Gate
from ..workspace import bundles
from ..workspace.repo import Repo
from ..workspace.site import Site
from .attempt import run_attempt
from .signals import Signals

SILENCE_S = 10
Message = tuple[str, Any]
"""Out: `line`, `event`, `tree` and lastly `result`. In: `go`, `steer` and `stop`."""

_TICK_S = 0.02
_LONGEST_POLL_S = 1
_LONGEST_LINE = 8000
_MOST_WAITING = 20_000


class _Mailbox:
    def __init__(self) -> None:
        self.inbox: deque[Message] = deque()
        self.outbox: deque[Message] = deque()
        self.heard_at = time.monotonic()


_mailboxes: dict[str, _Mailbox] = {}
_repositories = threading.Lock()


def version() -> str:
    from distributed import __version__ as dask_version

    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"twokey {__version__}, distributed {dask_version}, Python {python}"


async def describe() -> dict[str, Any]:
    """What this worker can run. It names no key, endpoint or command."""

    def offers() -> dict[str, Any]:
        providers = load_config(Home.find().config_file).providers
        return {
            name: {
                "kind": provider.kind,
                "offers": {model: asdict(offer_of(provider, model)) for model in provider.models},
            }
            for name, provider in providers.items()
        }

    return {"version": version(), "providers": await asyncio.to_thread(offers)}


def _repo(key: str, like: str) -> Repo:
    with _repositories:
        return bundles.mirror(Home.find().folder("mirrors", key), like)


async def lacking(key: str, commits: list[str]) -> tuple[list[str], list[str]]:
    """The commits that this worker lacks, and those that a bundle may build on."""

    def look() -> tuple[list[str], list[str]]:
        repo = _repo(key, commits[0])
        present = bundles.held(repo, commits)
        return [commit for commit in commits if commit not in present], bundles.tips(repo)

    return await asyncio.to_thread(look)


async def receive(key: str, like: str, bundle: bytes, shallow: bytes) -> None:
    await asyncio.to_thread(lambda: bundles.receive(_repo(key, like), bundle, shallow))


async def collect(ticket: str) -> list[Message]:
    """The task's messages, after waiting a moment for some. Asking shows that the runner is alive."""
    box = _mailboxes[ticket]
    box.heard_at = time.monotonic()
    while not box.outbox and time.monotonic() - box.heard_at < _LONGEST_POLL_S:
        await asyncio.sleep(_TICK_S)
    taken = [box.outbox.popleft() for _ in range(len(box.outbox))]
    if any(kind == "result" for kind, _ in taken):
        del _mailboxes[ticket]
    return taken


async def tell(ticket: str, said: list[Message]) -> None:
    if box := _mailboxes.get(ticket):
        box.inbox.extend(said)


def work(topic: str, ticket: str) -> None:
    """The Dask task."""
    from distributed import get_worker

    box = _mailboxes[ticket] = _Mailbox()
    worker = get_worker()
    worker.log_event(topic, {"ticket": ticket, "address": worker.address})
    result = asyncio.run(_attend(box))
    box.outbox.append(("result", result))
    if time.monotonic() - box.heard_at > SILENCE_S:
        _mailboxes.pop(ticket, None)


async def _attend(box: _Mailbox) -> str:
    signals = Signals()
    attempt: asyncio.Task[str] | None = None
    while not (attempt.done() if attempt else signals.stopped):
        while box.inbox:
            kind, value = box.inbox.popleft()
            if kind == "go":
                attempt = asyncio.ensure_future(_attempt(box, signals, **value))
            elif kind == "stop":
                signals.stop(value)
            elif not signals.steer(value):
                box.outbox.append(
                    ("line", ("notice", "Your message came after the agent had finished.", 0, 0))
                )
        if time.monotonic() - box.heard_at > SILENCE_S:
            signals.stop("interrupted")
        await asyncio.sleep(_TICK_S)
    return (
        attempt.result()
        if attempt
        else Result(outcome=signals.stopped or "interrupted", acted=False).model_dump_json()
    )


async def _attempt(box: _Mailbox, signals: Signals, key: str, order: str, copies: dict[str, bytes]) -> str:
    secrets: dict[str, str] = {}

    def emit(said: Event | Line) -> None:
        if isinstance(said, Line):
            if len(box.outbox) < _MOST_WAITING:
                box.outbox.append(
                    ("line", tuple(said._replace(text=storable(mask(said.text, secrets)[:_LONGEST_LINE]))))
                )
            return
        if isinstance(said, HandedBack):
            box.outbox.append(("tree", bundles.pack_tree(repo, given.delegation, said.handback.tree, base)))
        box.outbox.append(("event", (said.type, scrubbed(said, secrets)[1])))

    try:
        given, home = Order.model_validate_json(order), Home.find()
        config, base = load_config(home.config_file), given.criteria.base
        repo, secrets = _repo(key, base), config.secrets()
        _place(repo.root, copies)
        secrets = config.secrets_in(repo.root, given.criteria.preparation)
        result = await run_attempt(Gate(Site(repo, home, config)), given, emit, signals)
    except Exception as error:
        result = Result(outcome="interrupted", detail=f"The worker failed: {cause(error)}")
    return scrubbed(result, secrets)[1]


def _place(root: Path, copies: dict[str, bytes]) -> None:
    with _repositories:
        for name, content in copies.items():
            path = root / name
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
