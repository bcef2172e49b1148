"""Goose."""

from ..program import Clue, Program, StatePath, keys

_CONFIG = StatePath("XDG_CONFIG_HOME", ".config", "goose")

PROGRAM = Program(
    name="goose",
    title="Goose",
    command=("goose", "acp"),
    install="curl -fsSL https://github.com/aaif-goose/goose/releases/download/stable/download_cli.sh | bash",
    sign_in="goose configure",
    state=(
        StatePath("XDG_DATA_HOME", ".local/share", "goose"),
        StatePath("XDG_STATE_HOME", ".local/state", "goose"),
        _CONFIG,
    ),
    settings=_CONFIG.files("config.yaml"),
    clues=(*keys("GOOSE_PROVIDER"), Clue("key", _CONFIG.holding("config.yaml"))),
    resume={0: ("session", "--resume", "--session-id", "{session}")},
)
