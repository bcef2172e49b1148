"""Write down what a real agent program sent, for `replay_program.py`.

TWOKEY_TEST_RECORD=1 tests/tools/loopback_only.sh pytest -m agents tests/agents/programs/test_adapters.py
"""

import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from twokey.agents.programs.link import ProgramLink

# What the programs say about their own features, prompts and timing is not ours to keep.
_INIT = ("type", "subtype", "session_id", "model", "fast_mode_state", "fast_mode_disabled_reason")
_DROPPED = {"uuid", "written_at", "timestamp", "subagent_stats", "authMethods", "description", "rate_limits"}
_SKIPPED = ("available_commands_update", "<session_context>")
_CODEX_RECORDS = ('"turn_context"', '"token_count"', '"FileChange"')
_USAGE_RECORDS = (
    (".copilot/session-state/*/events.jsonl", '"session.usage_record"', ("type", "id", "data")),
    (".qwen/projects/*/chats/*.jsonl", '"usageMetadata"', ("uuid", "model", "usageMetadata")),
    (".qwen/projects/*/chats/*.jsonl", '"qwen-code.api_error"', ("systemPayload",)),
)
_SESSIONS = (
    "select id, parent_id, cost, tokens_input, tokens_output, tokens_reasoning, tokens_cache_read,"
    " tokens_cache_write from {table}"
)


def _lean(value):
    if isinstance(value, list):
        return [_lean(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("subtype") == "init":
        return {name: value[name] for name in _INIT if name in value}
    return {name: _lean(item) for name, item in value.items() if name not in _DROPPED}


class Recorder:
    def __init__(self, monkeypatch):
        self.entries = []
        send, next_line = ProgramLink.send, ProgramLink._next_line

        def sending(link, message):
            if "method" in message and "id" in message:
                self.entries.append({"wait": message["method"]})
            send(link, message)

        async def reading(link):
            complaint, line = await next_line(link)
            if line is None and link._open_streams == 1:
                self.entries.append({"exit": await link.process.wait()})
            elif line and complaint and re.search(r"stream error|^Error|^No conv", line):
                self.entries.append({"err": line})
            elif line and not complaint and not any(word in line for word in _SKIPPED):
                self.entries.append({"out": _lean(json.loads(line))})
            return complaint, line

        monkeypatch.setattr(ProgramLink, "send", sending)
        monkeypatch.setattr(ProgramLink, "_next_line", reading)

    def save(self, path, lane):
        entries, self.entries = self.entries, []
        if not any("wait" in entry for entry in entries):
            entries.insert(0, {"wait": None})
        prompted = max(number for number, entry in enumerate(entries) if "wait" in entry) + 1
        entries[prompted:prompted] = _journals(Path(os.environ["HOME"]))
        text = "".join(json.dumps(entry) + "\n" for entry in entries)
        text = (
            text.replace(re.sub(r"[^a-zA-Z0-9]", "-", str(lane)), "lane")
            .replace(str(lane), "{lane}")
            .replace(str(lane).lstrip("/"), "lane")
        )
        path.write_text(text.replace(os.environ["HOME"], "~"))


def _journals(home):
    for path in (*home.glob(".codex/sessions/*/*/*/*.jsonl"), *home.glob(".gemini/tmp/*/chats/*.jsonl")):
        lines = path.read_text().splitlines()
        if ".codex" in path.parts:
            records = [json.loads(line) for line in lines if any(word in line for word in _CODEX_RECORDS)]
        else:
            whole = [record for record in map(json.loads, lines) if record.get("tokens")]
            records = [{name: record[name] for name in ("id", "tokens", "model")} for record in whole]
        if records:
            yield {"journal": str(path.relative_to(home)), "records": _lean(records)}
    for pattern, word, names in _USAGE_RECORDS:
        for path in home.glob(pattern):
            whole = [json.loads(line) for line in path.read_text().splitlines() if word in line]
            records = [{name: record[name] for name in names} for record in whole]
            if records:
                yield {"journal": str(path.relative_to(home)), "records": records}
    for path in home.glob(".local/share/opencode/opencode.db"):
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            (table,) = db.execute(
                "select max(name) from sqlite_master where name in ('session', 'session_v2')"
            ).fetchone()
            rows = list(map(dict, db.execute(_SESSIONS.format(table=table))))
            yield {"journal": str(path.relative_to(home)), "table": table, "sessions": rows}
