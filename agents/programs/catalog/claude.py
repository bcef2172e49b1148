"""Claude Code. `../claude.py` runs it."""

from typing import Any

from ..journals import JsonLinesJournal
from ..meter import Metered
from ..program import Clue, Program, StatePath, keys

_HOME = StatePath("CLAUDE_CONFIG_DIR", ".claude")
_STATE = StatePath("CLAUDE_CONFIG_DIR", "", ".claude.json")


class _Transcript(JsonLinesJournal):
    """Only an attached session needs it. Otherwise the stream tells each request's usage."""

    def pattern(self) -> str:
        return f"projects/*/{self.session}.jsonl"

    def read(self, record: dict[str, Any]) -> tuple[str, Metered] | None:
        message = record["message"]
        return str(message["id"]), claude_spend(message["usage"], message["model"])


def claude_spend(usage: dict[str, Any], model: str) -> Metered:
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    fresh, cached, written, output = (int(usage.get(name) or 0) for name in names)
    return Metered(fresh + cached + written, cached, written, output, model)


PROGRAM = Program(
    name="claude",
    title="Claude Code",
    kind="claude",
    command=("claude",),
    install="npm install -g @anthropic-ai/claude-code",
    tested=("@anthropic-ai/claude-code@2.1.358",),
    sign_in="claude auth login",
    # It does without writing .claude.json, which it could only overwrite in place and without its lock.
    state=(_HOME,),
    settings=_HOME.files("settings.json", "hooks", "CLAUDE.md"),
    clues=(
        *keys("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
        *keys("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"),
        Clue("key", _HOME.holding("settings.json"), "apiKeyHelper"),
        Clue("key", _HOME.holding("settings.json"), "ANTHROPIC_AUTH_TOKEN"),
        Clue("key", _HOME.holding("settings.json"), "CLAUDE_CODE_USE_"),
        Clue("subscription", "CLAUDE_CODE_OAUTH_TOKEN"),
        Clue("key", _STATE, '"primaryApiKey"'),
        Clue("subscription", _HOME.holding(".credentials.json"), "claudeAiOauth"),
        Clue("subscription", _STATE, '"oauthAccount"'),
    ),
    choices=("haiku", "sonnet", "opus"),
    reasoning=("low", "medium", "high", "xhigh", "max"),
    key_variable="ANTHROPIC_API_KEY",
    base_variable="ANTHROPIC_BASE_URL",
    # With work in the background, it would end its turn before that work is done.
    env={"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
    journal=_Transcript,
)
