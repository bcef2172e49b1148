"""Starting an agent program other than as a child: for its version, as a trial, or for a person to use."""

import asyncio
import re
import subprocess
from collections.abc import Mapping, Sequence
from typing import Protocol, cast

from ...domain.activity import Line, Session, Usage
from ...domain.settings import Provider
from ...workspace.sandbox import Jail
from ..protocol import Job, ProviderFailure
from ..registry import agent_for
from .catalog import command_of, env_of, launcher_of, program_of
from .launch import refuse_if_misconfigured
from .turn import ProgramConversation, Turn

PROGRAM_KINDS = ("codex", "claude", "acp")

_START_S = 60


class _ProgramAgent(Protocol):
    async def try_start(self, turn: Turn) -> None:
        """Start as for a lane, and stop short of any request to a model. Raises ProviderFailure."""

    def interactive_command(self, turn: Turn, major_version: int) -> tuple[list[str], Jail]:
        """What opens the turn's earlier conversation in the program's own screen."""


def version_of(command: Sequence[str], env: Mapping[str, str] | None = None) -> str | None:
    try:
        done = subprocess.run(
            [*command, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            timeout=_START_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"\d+(\.\d+)+", done.stdout.decode(errors="replace"))
    return found[0] if found else None


def bare_command(provider: Provider) -> tuple[str, ...]:
    """A known program's command, without the arguments that make it a server."""
    command, program = command_of(provider), program_of(provider)
    return launcher_of(command, program) if program and program.kind == "acp" else command


async def try_start(job: Job) -> None:
    """Raises ProviderFailure."""
    refuse_if_misconfigured(job.provider)
    turn = Turn(job, lambda _: None, None)
    try:
        async with asyncio.timeout(_START_S):
            await cast(_ProgramAgent, agent_for(job.provider)).try_start(turn)
    except TimeoutError:
        raise ProviderFailure("launch", f"{turn.title} did not start within {_START_S} s.") from None


def why_not_interactive(provider: Provider) -> str | None:
    """Why a person can't be put into this provider's conversations."""
    if provider.kind == "command":
        return "A `command` agent keeps no conversation to open."
    if provider.kind not in PROGRAM_KINDS:
        return "twokey's built-in agent has no interactive program."
    program = program_of(provider)
    if program is None:
        return f"twokey doesn't know how {command_of(provider)[0]} opens a conversation for a person."
    if program.kind == "acp" and not program.resume:
        return f"{program.title} has no known way to open an ACP conversation for a person."
    return None


class Interactive:
    """The program's own screen on a job's conversation, and what is spent there."""

    def __init__(self, job: Job, conversation: ProgramConversation) -> None:
        refuse_if_misconfigured(job.provider)
        self._usage = Usage()
        self._turn = turn = Turn(job, self._hear, conversation)
        assert turn.program
        agent = cast(_ProgramAgent, agent_for(job.provider))
        self.argv, self.jail = agent.interactive_command(turn, self._major_version())
        turn.opened(turn.program.journal_of(conversation.id, self.jail.env))

    def spent(self) -> Usage:
        self._turn.count_spending()
        return self._usage

    def _major_version(self) -> int:
        provider, program = self._turn.job.provider, self._turn.program
        if program is None or len(program.resume) < 2:
            return 0
        version = version_of(bare_command(provider), env_of(provider))
        return int(version.partition(".")[0]) if version else max(program.resume)

    def _hear(self, said: Line | Usage | Session) -> None:
        if isinstance(said, Usage):
            self._usage += said
