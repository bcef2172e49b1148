"""Running a program in a jail, such that none of its processes outlives the call or the runner."""

import asyncio
import hashlib
import os
import shutil
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from .clock import time_limit
from .sandbox import GRACE_S, Jail

TIMED_OUT = 124
LONGEST_LINE = 32_000_000
KEPT_OUTPUT = 8_000_000
_CHUNK = 1 << 16
_LAST_WORDS_S = 1.5


class LaunchError(OSError):
    """The program could not be started."""


@dataclass(frozen=True)
class Process:
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    """Read it too, unless it is merged: a full pipe blocks the program."""
    _process: asyncio.subprocess.Process

    def send(self, data: bytes = b"") -> None:
        """Write all of the program's input and close it, without waiting for it to be read."""
        self.stdin.write(data)
        self.stdin.close()

    async def wait(self) -> int:
        code = await self._process.wait()
        return code if code >= 0 else 128 - code


@asynccontextmanager
async def spawn(argv: Sequence[str], jail: Jail, *, merge_stderr: bool = False) -> AsyncIterator[Process]:
    """Leaving the block, by any road, ends the program and all that it started."""
    program = str(jail.folder / argv[0]) if "/" in argv[0] else argv[0]
    if shutil.which(program, path=jail.env.get("PATH")) is None:
        raise LaunchError(f"{argv[0]} was not found, or is not executable")
    watched, lifeline = os.pipe()
    starting = asyncio.ensure_future(_start(argv, jail, watched, merge_stderr=merge_stderr))
    try:
        # Cancelled halfway, asyncio would kill only the outer process and then wait for ever on the rest.
        process = await asyncio.shield(starting)
        assert process.stdin and process.stdout
        yield Process(process.stdin, process.stdout, process.stderr or _ended_stream(), process)
    finally:
        os.close(lifeline)
        with suppress(LaunchError):
            await _end(await asyncio.shield(starting), kill=jail.level == "bubblewrap")


async def _start(
    argv: Sequence[str], jail: Jail, watched: int, *, merge_stderr: bool
) -> asyncio.subprocess.Process:
    try:
        return await asyncio.create_subprocess_exec(
            *jail.wrap(argv, watched),
            cwd=jail.folder,
            env=jail.env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT if merge_stderr else asyncio.subprocess.PIPE,
            pass_fds=(watched,),
            start_new_session=True,
            limit=LONGEST_LINE,
        )
    except (OSError, ValueError) as error:
        raise LaunchError(f"{argv[0]} could not be started: {error}") from error
    finally:
        os.close(watched)


def _ended_stream() -> asyncio.StreamReader:
    stream = asyncio.StreamReader()
    stream.feed_eof()
    return stream


async def _end(process: asyncio.subprocess.Process, *, kill: bool) -> None:
    # The pipes close when the last of the program's processes has gone.
    draining = [asyncio.create_task(_drain(stream)) for stream in (process.stdout, process.stderr) if stream]
    ending = [*draining, asyncio.create_task(process.wait())]
    try:
        try:
            await asyncio.wait(ending, timeout=GRACE_S)
        finally:
            # The program may have ended the lifeline's watcher. The whole group, because while bubblewrap
            # is still setting up, its inner half doesn't yet die with it.
            if kill and process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        await asyncio.wait(ending, timeout=_LAST_WORDS_S)
    finally:
        # asyncio has no public way to close a process's pipes and leave the process running.
        transport = process._transport  # type: ignore[attr-defined]
        # Closing the transport would kill a supervisor that still has processes to end.
        for number in (0, 1, 2):
            if pipe := transport.get_pipe_transport(number):
                pipe.close()
        if process.returncode is not None:
            transport.close()


async def _drain(stream: asyncio.StreamReader) -> None:
    """A stream that nobody reads never sees its end. One that the caller still reads is left to it."""
    with suppress(RuntimeError, OSError):
        while await stream.read(_CHUNK):
            pass


async def lines(stream: asyncio.StreamReader, longest: int = LONGEST_LINE) -> AsyncIterator[str]:
    """Lines of any length and any bytes. One over `longest` arrives in pieces."""
    pending = bytearray()
    while chunk := await stream.read(_CHUNK):
        pending += chunk
        if b"\n" in chunk:
            *whole, pending = pending.split(b"\n")
            for line in whole:
                yield line.decode(errors="replace").removesuffix("\r")
        if len(pending) >= longest:
            yield pending.decode(errors="replace")
            pending.clear()
        # A full buffer makes `read` return at once, and a chatty program would starve every other task.
        await asyncio.sleep(0)
    if pending:
        yield pending.decode(errors="replace")


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    """stdout and stderr together. Of a huge one, head and tail."""
    seconds: float
    timed_out: bool
    size: int
    sha256: str


class _Capture:
    def __init__(self) -> None:
        self.head, self.tail, self.size, self.hash = bytearray(), bytearray(), 0, hashlib.sha256()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.hash.update(chunk)
        (self.head if len(self.head) < KEPT_OUTPUT // 2 else self.tail).extend(chunk)
        del self.tail[: -KEPT_OUTPUT // 2]

    def text(self) -> str:
        missing = self.size - len(self.head) - len(self.tail)
        note = f"\n… {missing:,} bytes left out …\n".encode() if missing else b""
        return (self.head + note + self.tail).decode(errors="replace")


async def run_shell(
    command: str, jail: Jail, timeout_s: float, on_output: Callable[[bytes], None] | None = None
) -> Finished:
    """Run a shell command with no input. A timeout gives exit code 124."""
    capture, code = _Capture(), None
    async with spawn(["/bin/sh", "-c", command], jail, merge_stderr=True) as process:
        process.send()
        with suppress(TimeoutError):
            async with time_limit(timeout_s) as watch:
                while chunk := await process.stdout.read(_CHUNK):
                    capture.add(chunk)
                    if on_output:
                        on_output(chunk)
                    await asyncio.sleep(0)
                code = await process.wait()
        seconds = watch.seconds
    digest = capture.hash.hexdigest()
    return Finished(
        TIMED_OUT if code is None else code, capture.text(), seconds, code is None, capture.size, digest
    )
