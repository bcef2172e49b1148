"""GitHub Copilot CLI."""

import re
from typing import Any

from ..journals import JsonLinesJournal
from ..meter import Metered
from ..program import Clue, Program, Quirks, StatePath, keys

_HOME = StatePath("COPILOT_HOME", ".copilot")


class _Events(JsonLinesJournal):
    def pattern(self) -> str:
        return f"session-state/{self.session}/events.jsonl"

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        if record["type"] != "session.usage_record":
            return None
        usage = record["data"]["usage"]
        names = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
        whole, cached, written, output = (int(usage.get(name) or 0) for name in names)
        return str(record["id"]), Metered(whole, cached, written, output, usage.get("model"))


PROGRAM = Program(
    name="copilot",
    title="Copilot CLI",
    command=("copilot", "--acp"),
    install="npm install -g @github/copilot",
    tested=("@github/copilot@1.0.102",),
    sign_in="copilot login",
    state=(_HOME,),
    settings=_HOME.files("settings.json", "mcp-config.json", "hooks", "copilot-instructions.md"),
    clues=(
        *keys("COPILOT_PROVIDER_BASE_URL"),
        # GH_TOKEN is no clue: it is usually there for `gh`, and says nothing of a Copilot plan.
        Clue("subscription", "COPILOT_GITHUB_TOKEN"),
        Clue("subscription", _HOME.holding("config.json"), '"login"'),
    ),
    key_variable="COPILOT_PROVIDER_API_KEY",
    base_variable="COPILOT_PROVIDER_BASE_URL",
    env={"COPILOT_AUTO_UPDATE": "false"},
    journal=_Events,
    resume={0: ("--resume={session}",)},
    quirks=Quirks(
        model_option="--model",
        reasoning_option="--reasoning-effort",
        # It names the cause of a failure only once its few retries are over.
        own_notice=re.compile(r"Info: (.* Retrying\.\.\.|Operation cancelled.*)", re.DOTALL),
        error_text=re.compile(r"Error: (.{20,})", re.DOTALL),
        asks_first=True,
        stops_when_refused=True,
    ),
)
