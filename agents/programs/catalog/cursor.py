"""Cursor's command-line agent."""

from ..program import Clue, Program, Quirks, StatePath

_HOME = StatePath("CURSOR_CONFIG_DIR", ".cursor")
_CONFIG = StatePath("XDG_CONFIG_HOME", ".config", "cursor")

PROGRAM = Program(
    name="cursor",
    title="Cursor",
    command=("cursor-agent", "acp"),
    install="curl -fsS https://cursor.com/install | bash",
    sign_in="cursor-agent login",
    state=(_HOME, _CONFIG),
    settings=_HOME.files("hooks.json", "mcp.json", "extensions"),
    clues=(
        Clue("subscription", "CURSOR_API_KEY"),
        Clue("subscription", _CONFIG.holding("auth.json")),
        Clue("subscription", _HOME.holding("cli-config.json"), '"authInfo"'),
    ),
    quirks=Quirks(auth_method="cursor_login"),
)
