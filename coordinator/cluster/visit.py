"""One attempt on one worker: deliver the base, relay events and signals, and take the tree back."""

import asyncio
import hashlib
import socket
from pathlib import Path

from ...attempt import remote
from ...attempt.signals import Emit, Signals, end
from ...domain.activity import Line
from ...domain.attempt import Order, Result
from ...domain.errors import TwokeyError
from ...domain.events import AttemptPlaced, HandedBack, read_event
from ...domain.text import some
from ...workspace import bundles
from ...workspace.placing import expanded
from ...workspace.site import Site
from ...workspace.threads import in_thread
from ...workspace.trees import changes
from .link import Link, Worker

_WATCH_S = 0.5


class Visit:
    def __init__(
        self, site: Site, link: Link, worker: Worker, ticket: str, order: Order, emit: Emit, signals: Signals
    ) -> None:
        self._site, self._link, self._worker, self._ticket = site, link, worker, ticket
        self._order, self._emit, self._signals = order, emit, signals
        self._key = hashlib.sha256(f"{socket.gethostname()}:{site.key}".encode()).hexdigest()[:16]
        self._started = False
        self._bundle, self._tree = b"", ""

    async def run(self, delivery: asyncio.Lock) -> Result:
        listening = asyncio.ensure_future(self._listen())
        others = [asyncio.ensure_future(each) for each in (self._speak(delivery), self._watch())]
        try:
            done, _ = await asyncio.wait([listening, *others], return_when=asyncio.FIRST_COMPLETED)
            (listening if listening in done else done.pop()).result()
            return listening.result()
        except (OSError, KeyError) as error:
            if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
                raise
            detail = f"Worker {self._worker.name} was lost, with whatever it had not yet sent."
            return Result(outcome="interrupted", acted=self._started, detail=detail)
        finally:
            await end(listening, *others)

    async def _watch(self) -> None:
        while self._worker.address in await self._link.workers():
            await asyncio.sleep(_WATCH_S)
        raise ConnectionError

    async def _tell(self, *messages: remote.Message) -> None:
        await self._link.call(self._worker.address, remote.tell, self._ticket, list(messages))

    async def _speak(self, delivery: asyncio.Lock) -> None:
        signals = self._signals
        if go := await signals.unless_stopped(self._deliver(delivery)):
            self._started = True
            await self._tell(go)
        stopped = False
        while True:
            signals.changed.clear()
            said, signals.messages = [("steer", text) for text in signals.messages], []
            if signals.stopped and not stopped:
                said.append(("stop", signals.stopped))
                stopped = True
            await (self._tell(*said) if said else signals.changed.wait())

    async def _deliver(self, delivery: asyncio.Lock) -> remote.Message:
        order, repo, address = self._order, self._site.repo, self._worker.address
        base = order.criteria.base
        commits = [base, *([await in_thread(repo.scratch_commit, order.start, base)] if order.start else [])]
        async with delivery:
            missing, known = await self._link.call(address, remote.lacking, self._key, commits)
            if missing:
                bundle = await in_thread(bundles.pack, repo, order.delegation, missing, known)
                shallow = path.read_bytes() if (path := repo.git_dir / "shallow").exists() else b""
                await self._link.call(address, remote.receive, self._key, base, bundle, shallow)
                self._emit(Line("notice", f"Sent {len(bundle):,} bytes to worker {self._worker.name}."))
        preparation, copies = order.criteria.preparation, {}
        if self._site.config.cluster_send_copies:
            copies = await in_thread(_contents, repo.root, expanded(repo.root, preparation).copies)
        elif preparation.copies:
            self._emit(
                Line("notice", f"Not sent: {some(preparation.copies)}. cluster_send_copies allows it.")
            )
            order = order.but(criteria=order.criteria.but(preparation=preparation.but(copies=())))
        return "go", {"key": self._key, "order": order.model_dump_json(), "copies": copies}

    async def _listen(self) -> Result:
        while True:
            for kind, value in await self._link.call(self._worker.address, remote.collect, self._ticket):
                if kind == "line":
                    self._emit(Line(*value))
                elif kind == "tree":
                    self._bundle = value
                elif kind == "event":
                    await self._relay(*value)
                else:
                    return self._checked(Result.model_validate_json(value))

    async def _relay(self, name: str, body: str) -> None:
        event = read_event(name, body)
        if isinstance(event, AttemptPlaced):
            event = event.but(worker=self._worker.name)
        elif isinstance(event, HandedBack):
            self._signals.listening = False
            event = await in_thread(self._arrived, event)
        self._emit(event)

    def _arrived(self, event: HandedBack) -> HandedBack:
        repo, tree, base = self._site.repo, event.handback.tree, self._order.criteria.base
        bundles.unpack_tree(repo, self._bundle, tree, base)
        repo.keep(self._order.delegation, tree)
        self._tree = tree
        return event.but(handback=event.handback.but(files=changes(repo, base, tree)))

    def _checked(self, result: Result) -> Result:
        if result.judgement and result.judgement.tree != self._tree:
            raise TwokeyError(f"Worker {self._worker.name} judged another tree than the one that it sent.")
        return result


def _contents(root: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    paths = [path for name in names for path in (root / name, *(root / name).rglob("*")) if path.is_file()]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
