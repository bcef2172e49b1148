"""The pipes of a running agent program: JSON objects in both directions, and its complaints."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from ...workspace.process import LaunchError, Process, lines, spawn
from ...workspace.sandbox import Jail
from ..protocol import ProviderFailure
from .faults import kind_of
from .turn import Turn

Event = dict[str, Any]
_METER_EVERY_S = 0.5
_KEPT_COMPLAINTS = 40
_PARTING_S = 2
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class ProgramLink:
    def __init__(self, process: Process, turn: Turn) -> None:
        self.process, self._turn = process, turn
        self.on_complaint: Callable[[str], None] = lambda line: None
        self._queue: asyncio.Queue[tuple[bool, str | None]] = asyncio.Queue(maxsize=64)
        self._complaints: deque[str] = deque(maxlen=_KEPT_COMPLAINTS)
        self._open_streams, self._parting = 2, False
        self._metered_at = time.monotonic()

    async def pump(self, stream: asyncio.StreamReader) -> None:
        async for line in lines(stream):
            await self._queue.put((stream is self.process.stderr, line))
        await self._queue.put((False, None))

    def send(self, message: Event) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Event | None:
        """None once the program has closed its output."""
        while self._open_streams:
            complaint, line = await self._next_line()
            if line is None:
                self._open_streams -= 1
            elif complaint:
                self._complaints.append(line[:2000])
                if not self._parting:
                    self.on_complaint(line)
            elif (event := _parsed(line)) is not None:
                return event
            else:
                self._complaints.append(line[:2000])
                self._turn.output(line)
        return None

    async def _next_line(self) -> tuple[bool, str | None]:
        while True:
            if time.monotonic() - self._metered_at >= _METER_EVERY_S:
                self._metered_at = time.monotonic()
                self._turn.count_spending()
                if not self._parting:
                    self._turn.hear_of_failures()
            if not self._queue.empty():
                return self._queue.get_nowait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_METER_EVERY_S):
                    return await self._queue.get()

    async def part(self) -> None:
        """Give the program a moment to save its conversation and leave."""
        self.process.stdin.close()
        self._parting = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_S):
                while await self.receive() is not None:
                    pass

    def has_said(self, words: str) -> bool:
        return any(words in line for line in self._complaints)

    async def died(self, last_error: str = "") -> ProviderFailure:
        """The failure of a program that closed its output before it had finished."""
        code = await self.process.wait()
        said = [_COLOUR.sub("", line).strip() for line in self._complaints if line.strip()]
        errors = [line for line in said if "error" in line.lower()[:40]]
        reason = last_error or (errors[0] if errors else " ".join(said[-3:])) or "it gave no reason"
        turn, message = self._turn, f"stopped with exit code {code}: {reason}"
        if (kind := kind_of(reason)) != "error" or turn.answered:
            return turn.failure(message, kind)
        advice = "`twokey doctor` checks that it starts"
        if turn.program is None and turn.job.jail.level != "guard":
            advice = "It runs in a sandbox, so list the folders that it writes in the provider's `writable`"
        return turn.failure(f"{message.rstrip('.')}. {advice}", "launch")


async def start_without_prompt(argv: Sequence[str], jail: Jail, turn: Turn, usual_complaint: str) -> None:
    """Raises ProviderFailure unless the program gets as far as missing its prompt."""
    async with started(argv, jail, turn) as link:
        link.process.send()
        while await link.receive() is not None:
            pass
        if await link.process.wait() and not link.has_said(usual_complaint):
            raise await link.died()


def _parsed(line: str) -> Event | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


@contextmanager
def tolerating(turn: Turn, event: Event) -> Iterator[None]:
    """Another version of a program may shape an event differently. That must not end its work."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        turn.notice(f"{turn.title} sent an event that twokey can't read: {json.dumps(event)[:200]}")


@asynccontextmanager
async def started(argv: Sequence[str], jail: Jail, turn: Turn) -> AsyncIterator[ProgramLink]:
    try:
        async with spawn(argv, jail) as process:
            link = ProgramLink(process, turn)
            pumps = [asyncio.create_task(link.pump(stream)) for stream in (process.stdout, process.stderr)]
            try:
                yield link
            finally:
                for pump in pumps:
                    pump.cancel()
    except LaunchError as error:
        fix = f"Install it: {turn.program.install}" if turn.program else "Correct the provider's command."
        raise ProviderFailure("launch", f"{error}. {fix}") from error
    finally:
        turn.end_message()
        turn.count_spending()
