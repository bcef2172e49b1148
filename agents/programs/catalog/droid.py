"""Factory's Droid."""

from ..program import Clue, Program, StatePath

_HOME = StatePath("FACTORY_HOME_OVERRIDE", "", ".factory")

PROGRAM = Program(
    name="droid",
    title="Droid",
    command=("droid", "exec", "--output-format", "acp-daemon"),
    install="npm install -g droid",
    tested=("droid@0.215.0",),
    other_names=("@factory/cli",),
    sign_in="droid",
    state=(_HOME,),
    settings=_HOME.files("settings.json", "mcp.json", "hooks.json", "AGENTS.md"),
    clues=(Clue("subscription", "FACTORY_API_KEY"), Clue("subscription", _HOME.holding("auth.v2.file"))),
    env={"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
    resume={0: ("--resume", "{session}")},
)
