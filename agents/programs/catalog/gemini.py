"""Gemini CLI."""

import re
from typing import Any

from ..journals import JsonLinesJournal
from ..meter import Metered
from ..program import Clue, Program, Quirks, StatePath, keys

_HOME = StatePath("GEMINI_CLI_HOME", "", ".gemini")
_GOOGLE_ACCOUNT = Clue("subscription", _HOME.holding("settings.json"), "oauth-personal")
_ENDED = (
    "Google sign-in works only with a Code Assist Standard or Enterprise licence. "
    "Otherwise export GEMINI_API_KEY, and choose it with /auth in `gemini`"
)


class _Chat(JsonLinesJournal):
    def pattern(self) -> str:
        return f"tmp/*/chats/session-*{self.session[:8]}.jsonl"

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        tokens = record["tokens"]
        output = int(tokens["output"]) + int(tokens.get("thoughts", 0))
        spend = Metered(int(tokens["input"]), int(tokens["cached"]), 0, output, str(record["model"]))
        return str(record["id"]), spend


PROGRAM = Program(
    name="gemini",
    title="Gemini CLI",
    command=("gemini", "--acp"),
    install="npm install -g @google/gemini-cli",
    tested=("@google/gemini-cli@0.72.0",),
    sign_in="gemini",
    state=(_HOME,),
    settings=_HOME.files("settings.json", "policies", "GEMINI.md"),
    clues=(
        _GOOGLE_ACCOUNT,
        *keys("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
        Clue("key", _HOME.holding("settings.json"), "selectedType"),
    ),
    doubts=((_GOOGLE_ACCOUNT, _ENDED),),
    choices=("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"),
    key_variable="GEMINI_API_KEY",
    base_variable="GOOGLE_GEMINI_BASE_URL",
    env={"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"},
    journal=_Chat,
    resume={0: ("--skip-trust", "--resume", "{session}")},
    quirks=Quirks(
        arguments=("--skip-trust",),
        retry_text=re.compile(r"\[Retry \d+/\d+\] (.*)", re.DOTALL),
        asks_first=True,
        asking_mode="default",
    ),
)
