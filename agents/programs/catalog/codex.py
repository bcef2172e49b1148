"""Codex. `../codex.py` runs it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ..journals import JsonLinesJournal
from ..meter import Metered
from ..program import Clue, Program, StatePath, keys
from ..tools import diff_counts

CODEX_HOME = StatePath("CODEX_HOME", ".codex")


class CodexJournal(JsonLinesJournal):
    def __init__(self, folder: Path, session: str) -> None:
        super().__init__(folder, session)
        self._model: str | None = None
        self.edits: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        """The lines that each patch added to a path and removed from it, which the stream leaves out."""

    def pattern(self) -> str:
        return f"sessions/*/*/*/rollout-*{self.session}.jsonl"

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        match record["payload"]:
            case {"model": str(model)} if record["type"] == "turn_context":
                self._model = model
            case {"item": {"type": "FileChange", "changes": dict(changes), "status": "completed"}}:
                for path, change in changes.items():
                    self.edits[path].append(_counts(change))
            case {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}:
                # The same count is written again whenever the rate limits are.
                return str(total["total_tokens"]), codex_spend(last)._replace(model=self._model)
        return None


def codex_spend(usage: dict[str, Any]) -> Metered:
    names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    whole, cached, written, output = (int(usage.get(name) or 0) for name in names)
    return Metered(whole, cached, written, output)


def _counts(change: dict[str, Any]) -> tuple[int, int]:
    size = len(change.get("content", "").splitlines())
    whole_file = {"add": (size, 0), "delete": (0, size)}
    return whole_file.get(change["type"]) or diff_counts(change["unified_diff"].splitlines())


PROGRAM = Program(
    name="codex",
    title="Codex",
    kind="codex",
    command=("codex",),
    install="npm install -g @openai/codex",
    tested=("@openai/codex@0.177.3",),
    sign_in="codex login",
    state=(CODEX_HOME,),
    settings=CODEX_HOME.files("config.toml", "hooks.json", "rules", "AGENTS.md"),
    clues=(
        *keys("CODEX_API_KEY"),
        Clue("key", CODEX_HOME.holding("config.toml"), "env_key"),
        Clue("subscription", "CODEX_ACCESS_TOKEN"),
        Clue("subscription", CODEX_HOME.holding("auth.json"), '"refresh_token"'),
        Clue("key", CODEX_HOME.holding("auth.json")),
        Clue("subscription", CODEX_HOME.holding("config.toml"), '"keyring"'),
        Clue("key", CODEX_HOME.holding("config.toml"), "model_provider"),
    ),
    choices=("gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.2-astra"),
    reasoning=("low", "medium", "high", "xhigh", "max"),
    key_variable="CODEX_API_KEY",
    journal=CodexJournal,
)
