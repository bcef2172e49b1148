"""Codex, through `codex exec --json`."""

import asyncio
import json
import re
import shlex
import tomllib
from typing import Any

from ...domain.home import CHILD_MARK
from ...domain.settings import Provider
from ...workspace.sandbox import Jail
from ..protocol import Abilities, Emit, Job, Reply
from .catalog import env_of
from .catalog.codex import CODEX_HOME, CodexJournal, codex_spend
from .faults import kind_of
from .launch import command_for, converse, jail_for, offer_for, writable_folders
from .link import Event, ProgramLink, start_without_prompt, started, tolerating
from .program import Env
from .turn import PROMPTS, CannotContinue, Turn

_RETRY = re.compile(r"Reconnecting\.\.\.[ \d/]*\(?(.*?)\)?", re.DOTALL)
_WEBSOCKET = re.compile(r"wss?://|websocket", re.IGNORECASE)
_TRUSTED = '{trust_level="trusted"}'
_JOURNAL_LAG_S = (0, 0.01, 0.03, 0.1)


def offer(provider: Provider, model: str) -> Abilities:
    if model == "default":
        model = _usual_model(env_of(provider)) or model
    return offer_for(provider, model, fast=True)


async def run(job: Job, emit: Emit) -> Reply:
    return await converse(job, emit, _take)


async def try_start(turn: Turn) -> None:
    argv = [*command_for(turn.job), *arguments(turn), "--skip-git-repo-check"]
    await start_without_prompt(argv, jail_for(turn.job), turn, "No prompt provided")


def interactive_command(turn: Turn, major_version: int) -> tuple[list[str], Jail]:
    assert turn.earlier
    # Its shared background server would run the commands, outside the sandbox.
    options = [
        "--no-daemon",
        *_options(turn),
        "-c",
        f"projects={{{json.dumps(str(turn.job.folder))}={_TRUSTED}}}",
    ]
    return [*command_for(turn.job), "resume", *options, turn.earlier.id], jail_for(turn.job)


def _usual_model(env: Env) -> str | None:
    try:
        model = tomllib.loads((CODEX_HOME.path(env) / "config.toml").read_text("utf-8")).get("model")
    except (OSError, ValueError):
        return None
    return model if isinstance(model, str) else None


def arguments(turn: Turn) -> list[str]:
    job, model = turn.job, turn.meter.model
    argv = ["exec", "--json", *_options(turn)]
    # Other servers hold every message to the schema, which leaves a model unable to call tools.
    if job.brief.role == "implement" and (model is None or re.match(r"gpt-\d", model)):
        argv += ["--output-schema", str(PROMPTS / "claim.json")]
    return [*argv, *(("resume", turn.earlier.id) if turn.earlier else ()), "-"]


def _options(turn: Turn) -> list[str]:
    job = turn.job
    argv = _sandbox_options(job)
    for name, value in _settings(job, jail_for(job)).items():
        argv += ["-c", f"{name}={json.dumps(value, ensure_ascii=False)}"]
    return [*argv, "-m", turn.model] if turn.model else argv


def _sandbox_options(job: Job) -> list[str]:
    if job.jail.level != "guard":
        # Its own sandbox fails silently inside ours.
        return ["-s", "danger-full-access"]
    if job.brief.read_only:
        return ["-s", "read-only"]
    # Without the network, a test can't even listen on loopback.
    options = ["-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"]
    for folder in writable_folders(job.jail):
        options += ["--add-dir", str(folder)]
    return options


def _settings(job: Job, jail: Jail) -> dict[str, str | bool]:
    settings: dict[str, str | bool] = {
        "approval_policy": "never",
        "features.unbounded_connection_retries": False,
        # It leaves what its sub-agents spend out of its usage, so the budget would miss that.
        "agents.enabled": False,
    }
    # The user's settings may keep variables from its shell, and the git guard must get there.
    for name in sorted(jail.env.keys() & {"GIT_CONFIG_PARAMETERS", CHILD_MARK}):
        settings[f"shell_environment_policy.set.{name}"] = jail.env[name]
    if job.route.reasoning:
        settings["model_reasoning_effort"] = job.route.reasoning
    if job.route.fast:
        settings["service_tier"] = "fast"
    if job.provider.api_base:
        table = {"name": "twokey", "base_url": job.provider.api_base, "wire_api": "responses"}
        table |= {"env_key": job.provider.api_key_env} if job.provider.api_key_env else {}
        settings |= {f"model_providers.twokey.{name}": value for name, value in table.items()}
        settings["model_provider"] = "twokey"
    return settings


async def _take(turn: Turn) -> Reply:
    jail = jail_for(turn.job)
    turn.meter.model = turn.model or _usual_model(jail.env)
    stream = _Stream(turn, jail.env)
    async with started([*command_for(turn.job), *arguments(turn)], jail, turn) as link:
        link.process.send(turn.prompt.encode(errors="replace"))
        await stream.follow(link)
        await link.part()
    return turn.reply()


class _Stream:
    def __init__(self, turn: Turn, env: Env) -> None:
        self.turn = turn
        self.journal = CodexJournal(CODEX_HOME.path(env), turn.earlier.id if turn.earlier else "")
        self.begun = False
        self.last_error = ""
        if turn.earlier:
            turn.opened(self.journal)
            self.journal.edits.clear()

    async def follow(self, link: ProgramLink) -> None:
        while (event := await link.receive()) is not None:
            with tolerating(self.turn, event):
                await self._read(event)
            if event.get("type") == "turn.completed":
                return
        if self.turn.earlier and not self.begun:
            raise CannotContinue
        raise await link.died(self.last_error)

    async def _read(self, event: Event) -> None:
        turn = self.turn
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.begun = True
                if turn.earlier and thread != turn.earlier.id:
                    raise CannotContinue
                if not turn.earlier:
                    self.journal.session = thread
                    turn.opened(self.journal)
            case {"type": "item.started", "item": item}:
                self._started(item)
            case {"type": "item.completed", "item": item}:
                await self._completed(item)
            case {"type": "error", "message": str(message)}:
                self._error(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                raise turn.failure(message)
            case {"type": "turn.completed", "usage": dict(usage)} if not turn.earlier:
                # Of a continued conversation, this total includes the earlier turns.
                turn.count_spending()
                turn.meter.settle(codex_spend(usage))

    def _error(self, message: str) -> None:
        retry = _RETRY.fullmatch(message)
        if retry is None:
            self.last_error = message
        elif _WEBSOCKET.search(message) and kind_of(retry[1]) in ("connection", "unsupported", "error"):
            # Behind many proxies it goes through all these retries, and then works over HTTPS.
            self.turn.notice(message)
        else:
            self.turn.retrying(retry[1])

    def _started(self, item: dict[str, Any]) -> None:
        match item["type"]:
            case "command_execution":
                self.turn.tool("run", _without_shell(item["command"]))
            case "mcp_tool_call":
                self.turn.tool("tool", f"{item['server']}.{item['tool']}")
            case "collab_tool_call":
                self.turn.tool("tool", item["tool"])

    async def _completed(self, item: dict[str, Any]) -> None:
        turn = self.turn
        match item["type"]:
            case "agent_message" | "reasoning":
                turn.say("thinking" if item["type"] == "reasoning" else "text", item["text"])
                turn.end_message()
            case "command_execution":
                turn.output(item.get("aggregated_output") or "")
            case "file_change":
                for path in (change["path"] for change in item["changes"]):
                    if item["status"] == "completed":
                        turn.tool("edit", path, *await self._counts(path))
                    else:
                        turn.tool("tool", f"failed to edit {path}")
            case "web_search":
                turn.tool("search", item["query"])
            case "error":
                turn.notice(item["message"])

    async def _counts(self, path: str) -> tuple[int, int]:
        for lag in _JOURNAL_LAG_S:
            await asyncio.sleep(lag)
            self.turn.count_spending()
            if self.journal.edits[path]:
                return self.journal.edits[path].pop(0)
        return 0, 0


def _without_shell(command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command
