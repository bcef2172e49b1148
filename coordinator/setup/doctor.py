"""What `twokey doctor` looks at. It changes no setting and spends nothing."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from ...agents.programs.catalog import command_of, env_of, on_subscription, program_of
from ...domain.errors import UserError
from ...domain.settings import Config
from ...workspace.sandbox import bubblewrap_problem, level_for
from ..client import Client
from .providers import Found, survey

Status = Literal["ok", "info", "warning", "problem"]
_OLDEST_GIT = "2.39"
_LITTLE_DISK = 1_000_000_000
_VERSION_PATIENCE_S = 20


class Sign(NamedTuple):
    topic: str
    status: Status
    message: str
    """With the fix, where there is something to fix."""


def examine(client: Client) -> list[Sign]:
    try:
        config, path = client.config, client.home.config_file
        setting = (
            Sign("config", "ok", str(path)) if path.exists() else Sign("config", "info", f"None yet: {path}")
        )
    except UserError as error:
        config, setting = Config(), Sign("config", "problem", str(error))
    git = _git()
    place = [_repository(client)] if git.status == "ok" else []
    return [git, *place, setting, _data(client.home.data), _sandbox(config), *_agents(config)]


def _version(*command: str, env: dict[str, str] | None = None) -> str | None:
    try:
        done = subprocess.run(
            [*command, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            timeout=_VERSION_PATIENCE_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"\d+(\.\d+)+", done.stdout.decode(errors="replace"))
    return found[0] if found else None


def _older(version: str, than: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, than.split("."))]


def _git() -> Sign:
    version = _version("git")
    if version is None:
        return Sign("git", "problem", f"Not found. Install git {_OLDEST_GIT} or newer.")
    if _older(version, _OLDEST_GIT):
        return Sign("git", "problem", f"{version} is too old. Install git {_OLDEST_GIT} or newer.")
    return Sign("git", "ok", version)


def _repository(client: Client) -> Sign:
    try:
        client.repo.head()
    except UserError as error:
        return Sign("repository", "info", str(error))
    return Sign("repository", "ok", str(client.repo.root))


def _data(folder: Path) -> Sign:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Sign("data", "problem", f"{folder} can't be written. Correct that, or set TWOKEY_HOME.")
    free = shutil.disk_usage(nearest).free
    said = f"{folder}, {free / 1e9:.1f} GB free"
    return (
        Sign("data", "warning", f"{said}. Run `twokey clean`.")
        if free < _LITTLE_DISK
        else Sign("data", "ok", said)
    )


def _sandbox(config: Config) -> Sign:
    try:
        level = level_for(config.sandbox)
    except UserError as error:
        return Sign("sandbox", "problem", str(error))
    if level == "bubblewrap":
        return Sign("sandbox", "ok", "bubblewrap, with the git guard")
    if level == "landlock":
        return Sign(
            "sandbox", "ok", f"Landlock, with the git guard. For a tighter one: {bubblewrap_problem()}"
        )
    why = 'The config says sandbox = "off".' if config.sandbox == "off" else bubblewrap_problem()
    own = " Codex and Claude Code use their own sandboxes." if sys.platform == "darwin" else ""
    return Sign("sandbox", "warning", f"The git guard alone: a child can write outside its lane. {why}{own}")


def _agents(config: Config) -> Iterator[Sign]:
    found, added = survey(config)
    with ThreadPoolExecutor() as pool:
        signs = list(pool.map(lambda one: _configured(one) if one.name in added else _spare(one), found))
    yield from signs
    if not any(sign.topic in added and sign.status != "problem" for sign in signs):
        yield Sign("agents", "warning", "None is set up to run. Add one with `twokey agents add NAME`.")


def _configured(one: Found) -> Sign:
    provider, program = one.provider, program_of(one.provider)
    if not one.ready or program is None:
        return Sign(one.name, "ok" if one.ready else "problem", one.detail)
    env = dict(env_of(provider))
    command = [part for part in command_of(provider) if part not in program.command[1:]]
    if (version := _version(*command, env=env)) is None:
        fix = f"Install it again: {program.how_to_get}"
        return Sign(one.name, "problem", f"`{' '.join(command)} --version` fails. {fix}")
    if not (provider.api_key_env or program.signed_in(env)):
        return Sign(
            one.name, "warning", f"{program.title} {version}, but no sign-in found. Run: {program.sign_in}"
        )
    if _older(version, program.tested):
        said = f"{program.title} {version} is older than the tested {program.tested}."
        return Sign(one.name, "warning", f"{said} If it fails, update it: {program.how_to_get}")
    paid = "on your subscription" if on_subscription(provider) else "billed by the token"
    return Sign(one.name, "ok", f"{program.title} {version}, {paid}")


def _spare(one: Found) -> Sign:
    return Sign(one.name, "info", f"Ready. Run: twokey agents add {one.name}" if one.ready else one.detail)
