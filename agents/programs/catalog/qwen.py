"""Qwen Code."""

from pathlib import Path
from typing import Any

from ..journals import JsonLinesJournal
from ..meter import Metered
from ..program import Clue, Program, Quirks, StatePath, keys

_HOME = StatePath("QWEN_HOME", ".qwen")
_DEFAULTS = Path(__file__).parents[1] / "data" / "qwen-defaults.json"
"""Turns off memory and suggestions, which cost requests after each turn, and silent retries."""


class _Chat(JsonLinesJournal):
    def pattern(self) -> str:
        return f"projects/*/chats/{self.session}.jsonl"

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        match record.get("systemPayload"):
            case {"uiEvent": {"event.name": "qwen-code.api_error", "error_message": str(message)} as event}:
                self.failures.append(
                    f"HTTP {event['status_code']}: {message}" if "status_code" in event else message
                )
                return None
        usage = record["usageMetadata"]
        whole, cached = int(usage["promptTokenCount"]), int(usage.get("cachedContentTokenCount") or 0)
        output = int(usage["totalTokenCount"]) - whole
        return str(record["uuid"]), Metered(whole, cached, 0, output, record["model"])


PROGRAM = Program(
    name="qwen",
    title="Qwen Code",
    command=("qwen", "--acp"),
    install="npm install -g @qwen-code/qwen-code",
    tested=("@qwen-code/qwen-code@0.24.4",),
    sign_in="qwen",
    state=(_HOME,),
    settings=_HOME.files("settings.json", "QWEN.md"),
    clues=(Clue("key", _HOME.holding("settings.json"), "selectedType"), *keys("OPENAI_MODEL")),
    key_variable="OPENAI_API_KEY",
    base_variable="OPENAI_BASE_URL",
    env={"QWEN_CODE_NO_RELAUNCH": "true", "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(_DEFAULTS)},
    journal=_Chat,
    resume={0: ("--resume", "{session}")},
    quirks=Quirks(
        # Its usual mode pays a model to approve each command.
        arguments=("--approval-mode=default", "--exclude-tools=ask_user_question,enter_plan_mode"),
        model_option="--model",
        asks_first=True,
        stops_when_refused=True,
    ),
)
