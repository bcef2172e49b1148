"""Claude Code, through `claude -p --output-format stream-json`."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...domain.activity import FaultKind, LineKind
from ...domain.settings import Provider
from ...workspace.sandbox import Jail
from ..protocol import Abilities, Emit, Job, Reply
from .catalog.claude import claude_spend
from .faults import kind_of
from .journals import Journal
from .launch import command_for, converse, jail_for, offer_for, writable_folders
from .link import Event, ProgramLink, start_without_prompt, started, tolerating
from .meter import Metered, listed
from .tools import change_counts, diff_counts, subject_of
from .turn import PROMPTS, CannotContinue, Turn

_READING = ("Read", "Grep", "Glob", "WebFetch", "WebSearch")
# These would move the work out of the lane, or have it go on after the attempt.
_LEAVING = ("EnterWorktree", "CronCreate", "ScheduleWakeup", "RemoteTrigger", "SendMessage")
_KINDS: dict[str, LineKind] = {
    "Bash": "run",
    **dict.fromkeys(("Read", "WebFetch"), "read"),
    **dict.fromkeys(("Grep", "Glob", "WebSearch"), "search"),
}
_EDITING = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_ALLOW_IN_LANE = Path(__file__).with_name("data") / "allow_in_lane.py"
_CLAIM_TOOL = "StructuredOutput"
# It stopped by itself, with its work in the files, which the gate can judge.
_STOPPED_SHORT = ("error_max_turns", "error_max_structured_output_retries")


def offer(provider: Provider, model: str) -> Abilities:
    known = listed(model)
    return offer_for(provider, model, fast=known is None or known.fast)


async def run(job: Job, emit: Emit) -> Reply:
    return await converse(job, emit, _take)


async def try_start(turn: Turn) -> None:
    argv = [*command_for(turn.job), *arguments(turn)]
    await start_without_prompt(argv, jail_for(turn.job), turn, "Input must be provided")


def interactive_command(turn: Turn, major_version: int) -> tuple[list[str], Jail]:
    """Its screen asks about the key and the folder, and in a sandbox it couldn't save the answers."""
    jail, settings = jail_for(turn.job), _settings(turn.job)
    env = dict(jail.env)
    if key := env.pop("ANTHROPIC_API_KEY", ""):
        env["LANE_ANTHROPIC_API_KEY"] = key
        settings["apiKeyHelper"] = "printenv LANE_ANTHROPIC_API_KEY"
    if jail.level != "guard":
        env["CLAUDE_CODE_SANDBOXED"] = "1"
    argv = [*command_for(turn.job), "--permission-mode", "default", *_options(turn, settings)]
    return argv, replace(jail, env=env)


def _options(turn: Turn, settings: dict[str, Any]) -> list[str]:
    job = turn.job
    argv = [*_tools(job), "--settings", json.dumps(settings)]
    argv += ["--model", turn.model] if turn.model else []
    argv += ["--effort", job.route.reasoning] if job.route.reasoning else []
    argv += ["--resume", turn.earlier.id] if turn.earlier else []
    return argv


def arguments(turn: Turn) -> list[str]:
    job = turn.job
    argv = ["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]
    if job.brief.read_only:
        argv += ["--permission-mode", "dontAsk", *_options(turn, _settings(job))]
    else:
        argv += ["--permission-mode", "default", *_options(turn, _settings(job) | _answering_hook(job))]
    if job.brief.role == "implement":
        schema = json.loads((PROMPTS / "claim.json").read_text("utf-8")) | {"required": ["decision"]}
        argv += ["--json-schema", json.dumps(schema)]
    return argv


def _tools(job: Job) -> list[str]:
    confined = job.jail.level != "guard"
    if job.brief.read_only:
        names = ",".join((*_READING, "Bash") if confined else _READING)
        return ["--tools", names, "--allowedTools", names, "--strict-mcp-config"]
    editing = _EDITING if confined else ("Edit(./**)",)
    return [
        "--allowedTools",
        ",".join((*_READING, "Bash", *editing)),
        "--disallowedTools",
        ",".join(_LEAVING),
    ]


def _settings(job: Job) -> dict[str, Any]:
    settings: dict[str, Any] = {"fastMode": job.route.fast, "autoMemoryEnabled": False}
    if sys.platform == "darwin":
        writable = [f"/{path}" for path in (*job.jail.writable, *writable_folders(job.jail))]
        settings["sandbox"] = {
            "enabled": True,
            "filesystem": {"allowWrite": list(dict.fromkeys(writable))},
            "network": {"allowLocalBinding": True, "allowAllUnixSockets": True},
        }
    return settings


def _answering_hook(job: Job) -> dict[str, Any]:
    """It asks before it writes files such as `.husky/*` or `.npmrc`, whatever tools are allowed."""
    command = shlex.join([sys.executable, "-I", "-S", str(_ALLOW_IN_LANE), str(job.folder)])
    hook = {"matcher": "|".join(_EDITING), "hooks": [{"type": "command", "command": command}]}
    return {"hooks": {"PermissionRequest": [hook]}}


async def _take(turn: Turn) -> Reply:
    argv = [*command_for(turn.job), *arguments(turn)]
    async with started(argv, jail_for(turn.job), turn) as link:
        link.process.send(turn.prompt.encode(errors="replace"))
        reply = await _Stream(turn).follow(link)
        await link.part()
    return reply


class _Stream:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.begun = False
        self.resets_at: float | None = None
        self.streaming: tuple[str, dict[str, Any]] = ("", {})
        """The id and the opening of the message that is arriving in pieces."""
        self.calls: dict[str, dict[str, Any]] = {}

    async def follow(self, link: ProgramLink) -> Reply:
        while (event := await link.receive()) is not None:
            if event.get("type") == "result":
                return self._result(event)
            with tolerating(self.turn, event):
                self._read(event)
        if self.turn.earlier and not self.begun:
            raise CannotContinue
        raise await link.died()

    def _read(self, event: Event) -> None:
        match event:
            case {"type": "system", "subtype": "init"}:
                self._begin(event)
            case {"type": "system", "subtype": "api_retry"}:
                self._retry(event)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": at}}:
                self.resets_at = float(at)
            case {"type": "stream_event", "event": piece} if not event.get("parent_tool_use_id"):
                self._piece(piece)
            case {"type": "assistant", "message": message} if message.get("model") != "<synthetic>":
                self._message(message, own=not event.get("parent_tool_use_id"))
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if call := self.calls.pop(block.get("tool_use_id"), None):
                        self._answered(call, block, event.get("tool_use_result"))

    def _begin(self, event: Event) -> None:
        turn, self.begun = self.turn, True
        turn.opened(Journal(turn.job.folder, event["session_id"]))
        turn.meter.fast = event.get("fast_mode_state") == "on"
        if turn.job.route.fast and not turn.meter.fast:
            reason = event.get("fast_mode_disabled_reason", "not offered for this model or account")
            turn.notice(f"Claude Code left fast mode off ({reason}), and runs at its usual speed.")

    def _retry(self, event: Event) -> None:
        status, error = event.get("error_status"), str(event.get("error"))
        message = f"HTTP {status}, {error.replace('_', ' ')}" if status else "can't connect to its API"
        self.turn.retrying(message, kind_of(f"{error} {message}", status), event["retry_delay_ms"] / 1000)

    def _piece(self, piece: Event) -> None:
        turn = self.turn
        match piece:
            case {"type": "message_start", "message": message}:
                self.streaming = (message["id"], message)
                turn.meter.count(message["id"], claude_spend(message["usage"], message["model"]))
            case {"type": "content_block_delta", "delta": {"text": str(text)}}:
                turn.say("text", text)
            case {"type": "content_block_delta", "delta": {"thinking": str(text)}}:
                turn.say("thinking", text)
            case {"type": "content_block_stop"}:
                turn.end_message()
            case {"type": "message_delta", "usage": usage}:
                key, opening = self.streaming
                known = {name: value for name, value in usage.items() if value}
                turn.meter.count(key, claude_spend(opening["usage"] | known, opening["model"]))

    def _message(self, message: Event, *, own: bool) -> None:
        whole = message["id"] != self.streaming[0]
        if whole:
            self.turn.meter.count(message["id"], claude_spend(message["usage"], message["model"]))
        for block in message["content"]:
            if block["type"] == "tool_use":
                self._call(block)
            elif block["type"] in ("text", "thinking") and whole and own:
                self.turn.say(block["type"], block[block["type"]])
                self.turn.end_message()

    def _call(self, call: Event) -> None:
        name, subject = call["name"], subject_of(call["input"])
        self.calls[call["id"]] = call
        if name == _CLAIM_TOOL:
            self.turn.say("text", json.dumps(call["input"]))
            self.turn.end_message()
        elif name in _KINDS:
            self.turn.tool(_KINDS[name], subject)
        elif name not in _EDITING:
            self.turn.tool("tool", f"{name} {subject}".strip())

    def _answered(self, call: Event, result: Event, details: Any) -> None:
        subject, said = subject_of(call["input"]), result.get("content")
        if call["name"] in _EDITING and result.get("is_error"):
            self.turn.tool("tool", f"failed to edit {subject}")
        elif call["name"] in _EDITING:
            self.turn.tool("edit", subject, *_counts(call["input"], details))
        if isinstance(said, str) and (call["name"] == "Bash" or result.get("is_error")):
            self.turn.output(said)

    def _result(self, result: Event) -> Reply:
        turn = self.turn
        if turn.earlier and not self.begun:
            raise CannotContinue
        with tolerating(turn, result):
            self._settle(result)
        # An API error ends with the subtype "success".
        if result.get("is_error") and result.get("subtype") not in _STOPPED_SHORT:
            message = str(result.get("result") or " ".join(result.get("errors", ())) or result.get("subtype"))
            status = result.get("api_error_status")
            kind: FaultKind = kind_of(f"{result.get('api_error', '')} {message}", status)
            raise turn.failure(message, kind, self.resets_at if kind.endswith("_limit") else None)
        structured = result.get("structured_output")
        return turn.reply(structured if isinstance(structured, dict) else None)

    def _settle(self, result: Event) -> None:
        # `modelUsage` and `total_cost_usd` include the earlier turns of a continued conversation.
        usage = result.get("model_usage_since_last_result") or (
            {} if self.turn.earlier else result["modelUsage"]
        )
        names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens", "costUSD")
        fresh, cached, written, output, cost = (sum(one[name] for one in usage.values()) for name in names)
        self.turn.meter.settle(Metered(fresh + cached + written, cached, written, output))
        if cost:
            self.turn.meter.settle_cost(cost)


def _counts(given: Event, details: Any) -> tuple[int, int]:
    if isinstance(details, dict) and details.get("structuredPatch"):
        return diff_counts(line for hunk in details["structuredPatch"] for line in hunk["lines"])
    return change_counts(given.get("old_string", ""), given.get("new_string") or given.get("content", ""))
