"""Any agent that speaks the Agent Client Protocol, such as Gemini CLI and OpenCode."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from ... import __version__
from ...domain.base import nearest
from ...domain.settings import Provider
from ...domain.text import some
from ...workspace.process import LaunchError
from ..protocol import Abilities, Emit, Job, ProviderFailure, Reply
from .acp_watcher import AcpWatcher
from .launch import command_for, converse, jail_for, offer_for
from .link import Event, started, tolerating
from .meter import Metered
from .quirks import QUIRKS, Quirks
from .turn import CannotContinue, Turn

if TYPE_CHECKING:
    from .acp_peer import Peer

_PROTOCOL_VERSION = 1


def offer(provider: Provider, model: str) -> Abilities:
    return offer_for(provider, model, fast=False)


async def run(job: Job, emit: Emit) -> Reply:
    return await converse(job, emit, _take_patiently)


async def _take_patiently(turn: Turn) -> Reply:
    quirks = QUIRKS[turn.program.name] if turn.program else Quirks()
    for _ in range(quirks.starts - 1):
        try:
            return await _take(turn, quirks)
        except ProviderFailure as failure:
            if failure.fault.kind != "launch" or isinstance(failure.__cause__, LaunchError):
                raise
            turn.notice(f"{turn.title} crashed as it started. Starting it again.")
    return await _take(turn, quirks)


async def _take(turn: Turn, quirks: Quirks) -> Reply:
    job = turn.job
    if job.route.fast:
        raise turn.failure("it has no fast tier. Run it without fast", "unsupported")
    jail, confined = jail_for(job), job.jail.level != "guard"
    if job.brief.read_only:
        jail = jail.with_env(quirks.no_edits if confined else quirks.no_edits_or_shell)
        if not (confined or quirks.can_be_read_only):
            turn.notice(
                f"With no sandbox, {turn.title} is read-only only as far as it asks before it writes."
            )
    argv = command_for(job)
    argv += quirks.arguments if quirks.arguments and quirks.arguments[0] not in argv else ()
    async with started(argv, jail, turn) as link:
        # While the agent starts, and without holding up the other lanes.
        await asyncio.to_thread(import_module, ".acp_peer", __package__)
        from .acp_peer import Peer

        peer = Peer(link, turn, AcpWatcher(turn, quirks))
        async with peer.connection:
            await _Session(peer, turn, quirks).hold()
        await link.part()
    return turn.reply()


class _Session:
    def __init__(self, peer: "Peer", turn: Turn, quirks: Quirks) -> None:
        self.peer, self.turn, self.quirks = peer, turn, quirks
        self.id = turn.earlier.id if turn.earlier else ""
        self.state: Event = {}
        """The modes, models and options that the agent has."""

    async def hold(self) -> None:
        turn, job = self.turn, self.turn.job
        await self._open()
        command = " ".join(job.provider.command)
        if turn.model and "{model}" not in command:
            await self._choose_model(turn.model)
        if job.route.reasoning and "{reasoning}" not in command:
            await self._choose("thought_level", "reasoning level", job.route.reasoning)
        if self.quirks.asking_mode and (job.brief.read_only or job.jail.level == "guard"):
            await self._ask("session/set_mode", modeId=self.quirks.asking_mode)
        turn.opened(self.quirks.journal(job.jail.env, self.id))
        self.peer.listening = True
        result = await self._ask("session/prompt", prompt=[{"type": "text", "text": turn.prompt}])
        turn.end_message()
        turn.count_spending()
        with tolerating(turn, result):
            self._settle(result)
        if (reason := result.get("stopReason", "end_turn")) != "end_turn":
            turn.notice(f"{turn.title} stopped early: {reason}.")

    async def _ask(self, method: str, **params: object) -> Event:
        return await self.peer.ask(method, sessionId=self.id, **params)

    async def _open(self) -> None:
        client = {"name": "twokey", "version": __version__}
        agent = await self.peer.ask(
            "initialize", protocolVersion=_PROTOCOL_VERSION, clientCapabilities={}, clientInfo=client
        )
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
        except ProviderFailure:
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
