"""Any program as a child: the brief on stdin, its output shown live, the last JSON object its reply."""

import asyncio
import shutil
from collections import deque

from ..domain.activity import FaultKind, Line, LineKind
from ..domain.settings import Provider
from ..workspace.process import LaunchError, lines, spawn
from .protocol import Abilities, Emit, Job, ProviderFailure, Reply

TEMPORARY_FAILURE = 75
_COULD_NOT_START = (126, 127)
_KEPT_CHARACTERS = 4_000_000


def offer(provider: Provider, model: str) -> Abilities:
    program = provider.command[0]
    # A relative path is looked up in the lane, which doesn't exist yet.
    in_lane = ("/" in program and not program.startswith("/")) or "{" in program
    found = in_lane or shutil.which(program, path=provider.env.get("PATH"))
    return Abilities(
        reasoning=provider.reasoning,
        fast=True,
        price=provider.price,
        subscription=bool(provider.subscription),
        missing=None if found else f"{program} was not found. Install it, or correct the provider's command.",
    )


async def run(job: Job, emit: Emit) -> Reply:
    jail = job.jail.with_env(_variables(job))
    values = {"{model}": job.route.model, "{reasoning}": job.route.reasoning or ""}
    argv = [_filled(part, values) for part in job.provider.command]
    try:
        async with spawn(argv, jail) as process:
            process.send(job.brief.text.encode())
            out, err = await asyncio.gather(
                _relay(process.stdout, "text", emit), _relay(process.stderr, "output", emit)
            )
            code = await process.wait()
    except LaunchError as error:
        raise ProviderFailure("launch", f"{error}. Correct the provider's command.") from error
    said = (err or out).strip().rpartition("\n")[2][:500]
    exited = f"{argv[0]} exited with {code}" + (f": {said}" if said else ".")
    if code == TEMPORARY_FAILURE or (code in _COULD_NOT_START and not out):
        kind: FaultKind = "error" if code == TEMPORARY_FAILURE else "launch"
        raise ProviderFailure(kind, exited)
    if code:
        emit(Line("notice", f"{argv[0]} exited with {code}."))
    # The samples in a brief that is echoed back are no reply.
    out = out.replace(job.brief.text.strip(), "")
    return Reply(out, crash=exited if code else "")


def _filled(part: str, values: dict[str, str]) -> str:
    for placeholder, value in values.items():
        part = part.replace(placeholder, value)
    return part


def _variables(job: Job) -> dict[str, str]:
    assert job.jail.scratch
    brief = job.jail.scratch / "brief.md"
    brief.write_text(job.brief.text, encoding="utf-8")
    return {
        "TWOKEY_BRIEF": str(brief),
        "TWOKEY_LANE": job.lane,
        "TWOKEY_ATTEMPT": str(job.attempt),
        "TWOKEY_MODEL": job.route.model,
        "TWOKEY_REASONING": job.route.reasoning or "",
        "TWOKEY_FAST": "1" if job.route.fast else "0",
        "TWOKEY_ROLE": job.brief.role,
    }


async def _relay(stream: asyncio.StreamReader, kind: LineKind, emit: Emit) -> str:
    """Show each line, and return the end of the stream."""
    kept: deque[str] = deque()
    size = 0
    async for line in lines(stream):
        emit(Line(kind, line))
        kept.append(line)
        size += len(line) + 1
        while size - len(kept[0]) > _KEPT_CHARACTERS:
            size -= len(kept.popleft()) + 1
    return "\n".join(kept)
