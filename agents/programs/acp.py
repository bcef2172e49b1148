"""Any agent that speaks the Agent Client Protocol, such as Gemini CLI and OpenCode."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from ... import __version__
from ...domain.base import nearest
from ...domain.settings import Provider
from ...domain.text import some
from ...workspace.process import LaunchError
from ...workspace.sandbox import Jail
from ..protocol import Abilities, Emit, Job, ProviderFailure, Reply
from .acp_watcher import AcpWatcher
from .catalog import launcher_of
from .journals import Journal
from .launch import command_for, converse, jail_for, offer_for
from .link import Event, started, tolerating
from .meter import Metered
from .program import Access, Quirks
from .turn import PROMPTS, CannotContinue, Turn

if TYPE_CHECKING:
    from .acp_peer import Peer

_PROTOCOL_VERSION = 1
_SIGN_IN_S = 30
_MOST_REFUSALS = 10


def offer(provider: Provider, model: str) -> Abilities:
    return offer_for(provider, model, fast=False)


async def run(job: Job, emit: Emit) -> Reply:
    return await converse(job, emit, _take_patiently)


async def try_start(turn: Turn) -> None:
    async with _connected(turn) as session:
        await session.open()


def interactive_command(turn: Turn, major_version: int) -> tuple[list[str], Jail]:
    assert turn.program and turn.earlier
    program = turn.program
    arguments = program.resume[max(since for since in program.resume if since <= major_version)]
    launcher = launcher_of(tuple(command_for(turn.job)), program)
    argv = [*launcher, *(part.format(session=turn.earlier.id) for part in arguments), *_route_options(turn)]
    return argv, jail_for(turn.job)


def _quirks_of(turn: Turn) -> Quirks:
    return turn.program.quirks if turn.program else Quirks()


async def _take_patiently(turn: Turn) -> Reply:
    quirks = _quirks_of(turn)
    for _ in range(quirks.starts - 1):
        try:
            return await _take(turn)
        except ProviderFailure as failure:
            if failure.fault.kind != "launch" or isinstance(failure.__cause__, LaunchError):
                raise
            turn.notice(f"{turn.title} crashed as it started. Starting it again.")
    return await _take(turn)


async def _take(turn: Turn) -> Reply:
    if turn.job.route.fast:
        raise turn.failure("it has no fast tier. Run it without fast", "unsupported")
    async with _connected(turn) as session:
        await session.open()
        await session.prompt()
    return turn.reply()


@asynccontextmanager
async def _connected(turn: Turn) -> AsyncIterator["_Session"]:
    quirks, argv = _quirks_of(turn), command_for(turn.job)
    given = {part.partition("=")[0] for part in argv}
    argv += [part for part in quirks.arguments if part.partition("=")[0] not in given]
    async with started([*argv, *_route_options(turn)], _restricted(turn, quirks), turn) as link:
        # While the agent starts, and without holding up the other lanes.
        await asyncio.to_thread(import_module, ".acp_peer", __package__)
        from .acp_peer import Peer

        peer = Peer(link, turn, AcpWatcher(turn, quirks))
        async with peer.connection:
            yield _Session(peer, turn, quirks)
        await link.part()


def _route_options(turn: Turn) -> list[str]:
    quirks, job = _quirks_of(turn), turn.job
    options = []
    for option, value in ((quirks.model_option, turn.model), (quirks.reasoning_option, job.route.reasoning)):
        if option and value and option not in job.provider.command:
            options += [option, value]
    return options


def _restricted(turn: Turn, quirks: Quirks) -> Jail:
    jail = jail_for(turn.job)
    access: Access = "edit"
    if turn.job.brief.read_only:
        access = "no edits or shell" if jail.level == "guard" else "no edits"
    if quirks.permissions:
        return jail.with_env(quirks.permissions(jail.env, access))
    if access == "no edits or shell" and not quirks.asks_first:
        turn.notice(f"With no sandbox, {turn.title} is read-only only as far as it asks before it writes.")
    return jail


class _Session:
    def __init__(self, peer: "Peer", turn: Turn, quirks: Quirks) -> None:
        self.peer, self.turn, self.quirks = peer, turn, quirks
        self.id = turn.earlier.id if turn.earlier else ""
        self.state: Event = {}
        """The modes, models and options that the agent has."""

    async def open(self) -> None:
        """All that comes before the prompt, and costs nothing."""
        turn, job, quirks = self.turn, self.turn.job, self.quirks
        client = {"name": "twokey", "version": __version__}
        agent = await self.peer.ask(
            "initialize", protocolVersion=_PROTOCOL_VERSION, clientCapabilities={}, clientInfo=client
        )
        try:
            await self._enter(agent)
        except ProviderFailure as failure:
            if failure.fault.kind != "auth" or not await self._authenticate(agent):
                raise
            await self._enter(agent)
        command = " ".join(job.provider.command)
        if turn.model and not (quirks.model_option or "{model}" in command):
            await self._choose_model(turn.model)
        if job.route.reasoning and not (quirks.reasoning_option or "{reasoning}" in command):
            await self._choose("thought_level", "reasoning level", job.route.reasoning)
        if quirks.asking_mode and (job.brief.read_only or job.jail.level == "guard"):
            await self._ask("session/set_mode", modeId=quirks.asking_mode)

    async def prompt(self) -> None:
        turn, job = self.turn, self.turn.job
        if turn.program:
            turn.opened(turn.program.journal_of(self.id, job.jail.env))
        else:
            turn.opened(Journal(job.folder, self.id))
        self.peer.listening = True
        result = await self._prompt_past_refusals(turn.prompt)
        self.peer.watcher.end_turn()
        turn.count_spending()
        with tolerating(turn, result):
            self._settle(result)
        if (reason := result.get("stopReason", "end_turn")) != "end_turn":
            turn.notice(f"{turn.title} stopped early: {reason}.")

    async def _prompt_past_refusals(self, text: str) -> Event:
        watcher = self.peer.watcher
        while True:
            before = watcher.refusals
            result = await self._ask("session/prompt", prompt=[{"type": "text", "text": text}])
            if not (self.quirks.stops_when_refused and before < watcher.refusals <= _MOST_REFUSALS):
                return result
            text = (PROMPTS / "refused.md").read_text(encoding="utf-8")

    async def _ask(self, method: str, **params: object) -> Event:
        return await self.peer.ask(method, sessionId=self.id, **params)

    async def _authenticate(self, agent: Event) -> bool:
        """Some agents want to be told to use the sign-in that they have. Whether this one was."""
        method = self.quirks.auth_method if self.turn.program else _unattended_method(agent)
        if not method:
            return False
        try:
            async with asyncio.timeout(_SIGN_IN_S):
                await self.peer.ask("authenticate", methodId=method)
        except TimeoutError:
            return False
        return True

    async def _enter(self, agent: Event) -> None:
        place = {"cwd": str(self.turn.job.folder), "mcpServers": []}
        if not self.id:
            self.state = await self.peer.ask("session/new", **place)
            self.id = str(self.state.get("sessionId"))
            return
        able = agent.get("agentCapabilities") or {}
        resumes = (able.get("sessionCapabilities") or {}).get("resume") is not None
        if not (resumes or able.get("loadSession")):
            raise CannotContinue
        try:
            self.state = await self._ask("session/resume" if resumes else "session/load", **place)
        except ProviderFailure as failure:
            if failure.fault.kind == "auth":
                raise
            raise CannotContinue from None

    def _option(self, category: str) -> Event | None:
        options = self.state.get("configOptions") or ()
        return next((one for one in options if category in (one.get("category"), one.get("id"))), None)

    async def _choose_model(self, model: str) -> None:
        if self._option("model") or not self.state.get("models"):
            await self._choose("model", "model", model)
        else:
            await self._ask("session/set_model", modelId=model)

    async def _choose(self, category: str, noun: str, value: str) -> None:
        option = self._option(category)
        if option is None:
            raise self.turn.failure(f"it offers no choice of {noun} here. Run it without one", "unsupported")
        values = [one["value"] for group in option["options"] for one in group.get("options", [group])]
        if value not in values:
            close = nearest(value, values)
            fix = close if close.startswith("Did") else f"It has {some(values, 8)}"
            raise self.turn.failure(f"it has no {noun} {value!r}. {fix}", "unsupported")
        self.state |= await self._ask("session/set_config_option", configId=option["id"], value=value)

    def _settle(self, result: Event) -> None:
        usage, turn = result.get("usage"), self.turn
        # The protocol says that this covers the whole conversation. The known agents cover less.
        if not usage or (turn.earlier and not turn.program):
            return
        output = usage["outputTokens"] + (usage.get("thoughtTokens") or 0)
        cached, written = usage.get("cachedReadTokens") or 0, usage.get("cachedWriteTokens") or 0
        # Agents differ on whether `inputTokens` includes the cached ones.
        whole = max(
            usage["inputTokens"], min(usage["inputTokens"] + cached + written, usage["totalTokens"] - output)
        )
        turn.meter.settle(Metered(whole, cached, written, output))


def _unattended_method(agent: Event) -> str:
    """A way to sign in that needs no terminal, and if possible one that takes a key."""
    offered = [one for one in agent.get("authMethods") or () if isinstance(one, dict)]
    ids = [str(one.get("id")) for one in offered if one.get("type") != "terminal"]
    return min(ids, key=lambda name: "key" not in name.lower(), default="")
