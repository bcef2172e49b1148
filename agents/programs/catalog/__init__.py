"""The agent programs that twokey knows. To add one, copy `goose.py` and put its name in `_FILES`."""

import os
import shutil
from importlib import import_module
from pathlib import Path

from ....domain.settings import Provider
from ..program import Env, Program

_FILES = ("codex", "claude", "gemini", "opencode", "copilot", "qwen", "cursor", "goose", "droid")

PROGRAMS: tuple[Program, ...] = tuple(import_module(f".{name}", __package__).PROGRAM for name in _FILES)


def program_of(provider: Provider) -> Program | None:
    """None for an ACP agent that isn't in the catalog, and for a provider that is no agent program."""
    candidates = [program for program in PROGRAMS if program.kind == provider.kind]
    if provider.kind != "acp":
        return next(iter(candidates), None)
    return next((one for one in candidates if launcher_of(provider.command, one)), None)


def launcher_of(command: tuple[str, ...], program: Program) -> tuple[str, ...]:
    """The command up to the program's name, which may be a package: `npx @google/gemini-cli@latest`."""
    for index, part in enumerate(command):
        unversioned = part[:1] + part[1:].partition("@")[0]
        # `--model qwen` starts no Qwen Code.
        is_value = index > 0 and command[index - 1].endswith(("-m", "model", "provider", "agent", "profile"))
        if not is_value and program.names & {unversioned, Path(part).name}:
            return command[: index + 1]
    return ()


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
    if program and command[0] == program.command[0]:
        return f"{program.title} is not installed. Install it: {program.install}"
    return f"{command[0]} was not found. Install it, or correct the provider's command."
