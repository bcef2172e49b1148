"""The agent programs that twokey knows: how to get, find and start each, and where it keeps its state."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ...domain.settings import Provider, ProviderKind

Env = Mapping[str, str]
SignIn = Literal["subscription", "key"]


class StatePath(NamedTuple):
    """`name` inside a folder, which is in the home folder unless a variable moves it."""

    variable: str
    usual: str
    name: str = ""

    def path(self, env: Env) -> Path:
        return Path(env.get(self.variable) or Path(env.get("HOME") or Path.home(), self.usual), self.name)

    def holding(self, name: str) -> "StatePath":
        return self._replace(name=str(Path(self.name, name)))


class Clue(NamedTuple):
    """A sign of a sign-in: a variable that is set, or a file that mentions `word`."""

    means: SignIn
    where: str | StatePath
    word: str = ""

    def found(self, env: Env) -> bool:
        if isinstance(self.where, str):
            return bool(env.get(self.where))
        try:
            return self.word.encode() in self.where.path(env).read_bytes()
        except OSError:
            return False


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    title: str
    kind: ProviderKind
    command: tuple[str, ...]
    package: str
    tested: str
    """The version that `make test-agents` runs."""
    sign_in: str
    """The command that signs in."""
    state: tuple[StatePath, ...]
    """What it must be able to write under a sandbox."""
    clues: tuple[Clue, ...]
    """In the order in which the program prefers them."""
    settings: tuple[StatePath, ...] = ()
    """Files among its state that name commands for it to run, which a child must not plant."""
    choices: tuple[str, ...] = ()
    """Models worth giving to the router, cheapest first."""
    reasoning: tuple[str, ...] = ()
    key_variable: str = ""
    base_variable: str = ""
    """Where it expects what a provider's `api_key_env` and `api_base` name."""
    env: Env = field(default_factory=dict)
    """Defaults that suit a run with nobody at the keyboard."""

    def signed_in(self, env: Env) -> SignIn | None:
        return next((clue.means for clue in self.clues if clue.found(env)), None)

    @property
    def how_to_get(self) -> str:
        return f"npm install -g {self.package}"


CODEX_HOME = StatePath("CODEX_HOME", ".codex")
_CLAUDE_HOME = StatePath("CLAUDE_CONFIG_DIR", ".claude")
_CLAUDE_STATE = StatePath("CLAUDE_CONFIG_DIR", "", ".claude.json")
GEMINI_HOME = StatePath("GEMINI_CLI_HOME", "", ".gemini")
OPENCODE_DATA = StatePath("XDG_DATA_HOME", ".local/share", "opencode")
_OPENCODE_CONFIG = StatePath("XDG_CONFIG_HOME", ".config", "opencode")
_LEVELS = ("low", "medium", "high", "xhigh", "max")


def _keys(*names: str) -> tuple[Clue, ...]:
    return tuple(Clue("key", name) for name in names)


def _within(folder: StatePath, *names: str) -> tuple[StatePath, ...]:
    return tuple(map(folder.holding, names))


CODEX = Program(
    name="codex",
    title="Codex",
    kind="codex",
    command=("codex",),
    package="@openai/codex",
    tested="0.177.3",
    sign_in="codex login",
    state=(CODEX_HOME,),
    settings=_within(CODEX_HOME, "config.toml", "hooks.json", "rules", "AGENTS.md"),
    clues=(
        *_keys("CODEX_API_KEY"),
        Clue("key", CODEX_HOME.holding("config.toml"), "env_key"),
        Clue("subscription", "CODEX_ACCESS_TOKEN"),
        Clue("subscription", CODEX_HOME.holding("auth.json"), '"refresh_token"'),
        Clue("key", CODEX_HOME.holding("auth.json")),
        Clue("subscription", CODEX_HOME.holding("config.toml"), '"keyring"'),
        Clue("key", CODEX_HOME.holding("config.toml"), "model_provider"),
    ),
    choices=("gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.2-astra"),
    key_variable="CODEX_API_KEY",
    reasoning=_LEVELS,
)
CLAUDE = Program(
    name="claude",
    title="Claude Code",
    kind="claude",
    command=("claude",),
    package="@anthropic-ai/claude-code",
    tested="2.1.358",
    sign_in="claude auth login",
    # It does without writing .claude.json, which it could only overwrite in place and without its lock.
    state=(_CLAUDE_HOME,),
    settings=_within(_CLAUDE_HOME, "settings.json", "hooks", "CLAUDE.md"),
    clues=(
        *_keys("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
        *_keys("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"),
        Clue("key", _CLAUDE_HOME.holding("settings.json"), "apiKeyHelper"),
        Clue("key", _CLAUDE_HOME.holding("settings.json"), "ANTHROPIC_AUTH_TOKEN"),
        Clue("key", _CLAUDE_HOME.holding("settings.json"), "CLAUDE_CODE_USE_"),
        Clue("subscription", "CLAUDE_CODE_OAUTH_TOKEN"),
        Clue("key", _CLAUDE_STATE, '"primaryApiKey"'),
        Clue("subscription", _CLAUDE_HOME.holding(".credentials.json"), "claudeAiOauth"),
        Clue("subscription", _CLAUDE_STATE, '"oauthAccount"'),
    ),
    choices=("haiku", "sonnet", "opus"),
    key_variable="ANTHROPIC_API_KEY",
    base_variable="ANTHROPIC_BASE_URL",
    # With work in the background, it would end its turn before that work is done.
    env={"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
    reasoning=_LEVELS,
)
GEMINI = Program(
    name="gemini",
    title="Gemini CLI",
    kind="acp",
    command=("gemini", "--acp"),
    package="@google/gemini-cli",
    tested="0.72.0",
    sign_in="gemini",
    state=(GEMINI_HOME,),
    settings=_within(GEMINI_HOME, "settings.json", "policies", "GEMINI.md"),
    clues=(
        Clue("subscription", GEMINI_HOME.holding("settings.json"), "oauth-personal"),
        *_keys("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
        Clue("key", GEMINI_HOME.holding("settings.json"), "selectedType"),
        Clue("subscription", GEMINI_HOME.holding("oauth_creds.json")),
    ),
    choices=("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"),
    key_variable="GEMINI_API_KEY",
    base_variable="GOOGLE_GEMINI_BASE_URL",
    env={"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"},
)
OPENCODE = Program(
    name="opencode",
    title="OpenCode",
    kind="acp",
    command=("opencode", "acp"),
    package="opencode-ai",
    tested="1.19.5",
    sign_in="opencode auth login",
    state=(
        OPENCODE_DATA,
        _OPENCODE_CONFIG,
        StatePath("XDG_STATE_HOME", ".local/state", "opencode"),
        StatePath("XDG_CACHE_HOME", ".cache", "opencode"),
    ),
    settings=_within(_OPENCODE_CONFIG, "opencode.json", "opencode.jsonc", "plugins", "AGENTS.md"),
    clues=(
        Clue("key", OPENCODE_DATA.holding("auth.json"), '"api"'),
        Clue("subscription", OPENCODE_DATA.holding("auth.json"), '"oauth"'),
        *_keys("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
        *_keys("OPENCODE_CONFIG_CONTENT"),
        Clue("key", _OPENCODE_CONFIG.holding("opencode.json"), '"provider"'),
        Clue("key", _OPENCODE_CONFIG.holding("opencode.jsonc"), '"provider"'),
    ),
    env={"OPENCODE_DISABLE_AUTOUPDATE": "1"},
)
PROGRAMS = (CODEX, CLAUDE, GEMINI, OPENCODE)


def program_of(provider: Provider) -> Program | None:
    """None for an ACP agent that isn't in the catalog, and for a provider that is no agent program."""
    candidates = [program for program in PROGRAMS if program.kind == provider.kind]
    if provider.kind != "acp":
        return next(iter(candidates), None)
    # The program may come after a launcher, and as a package: `npx @google/gemini-cli@latest --acp`.
    names = {Path(part).name.partition("@")[0] for part in provider.command}
    return next((p for p in candidates if names & {p.name, Path(p.package).name}), None)


def command_of(provider: Provider) -> tuple[str, ...]:
    program = program_of(provider)
    return provider.command or (program.command if program else ())


def env_of(provider: Provider) -> Env:
    return {**os.environ, **provider.env}


def on_subscription(provider: Provider) -> bool:
    if provider.subscription is not None:
        return provider.subscription
    if provider.api_key_env:
        return False
    program = program_of(provider)
    return program is not None and program.signed_in(env_of(provider)) == "subscription"


def why_missing(provider: Provider) -> str | None:
    """A sign-in that we can't see may be in a keychain, so only a missing program rules a route out."""
    command, program = command_of(provider), program_of(provider)
    if not command:
        return 'An acp provider needs its program. Add one, such as command = ["gemini", "--acp"].'
    if shutil.which(command[0], path=provider.env.get("PATH")):
        return None
    if program and command[0] == program.name:
        return f"{program.title} is not installed. Install it: {program.how_to_get}"
    return f"{command[0]} was not found. Install it, or correct the provider's command."
