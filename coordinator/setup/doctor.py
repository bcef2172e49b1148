"""What `twokey doctor` looks at. It changes no setting and spends nothing."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from ...agents.programs.catalog import env_of, on_subscription, program_of
from ...agents.programs.outside_lanes import PROGRAM_KINDS, bare_command, try_start, version_of
from ...agents.programs.program import Program
from ...agents.protocol import Job, ProviderFailure
from ...domain.activity import Fault
from ...domain.brief import Brief
from ...domain.errors import UserError
from ...domain.home import Home
from ...domain.route import Route
from ...domain.settings import Config, Provider
from ...workspace.sandbox import Jail, bubblewrap_problem, level_for
from ..client import Client
from .providers import Found, survey

Status = Literal["ok", "info", "warning", "problem"]
_OLDEST_GIT = "2.39"
_LITTLE_DISK = 1_000_000_000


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
    return [git, *place, setting, _data(client.home.data), _sandbox(config), *_agents(client.home, config)]


def _older(version: str, than: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, than.split("."))]


def _git() -> Sign:
    version = version_of(["git"])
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
    return Sign("sandbox", "warning", f"The git guard alone: an agent can write outside its lane. {why}{own}")


def _agents(home: Home, config: Config) -> Iterator[Sign]:
    found, added = survey(config)

    def sign_of(one: Found) -> Sign:
        return _configured(home, config, one) if one.name in added else _spare(one)

    with ThreadPoolExecutor() as pool:
        signs = list(pool.map(sign_of, found))
    yield from signs
    if not any(sign.topic in added and sign.status != "problem" for sign in signs):
        yield Sign("agents", "warning", "None is set up to run. Add one with `twokey agents add NAME`.")


def _configured(home: Home, config: Config, one: Found) -> Sign:
    provider, program = one.provider, program_of(one.provider)
    if not one.ready or provider.kind not in PROGRAM_KINDS:
        return Sign(one.name, "ok" if one.ready else "problem", one.detail)
    version = version_of(bare_command(provider), env_of(provider)) if program else None
    if program and version is None:
        fix = f"Install it again: {program.install}"
        return Sign(one.name, "problem", f"`{' '.join(bare_command(provider))} --version` fails. {fix}")
    if fault := _start_failure(home, config, one):
        return Sign(one.name, "warning" if fault.kind in ("auth", "connection") else "problem", fault.message)
    if program and version:
        return Sign(one.name, *_standing(provider, program, version))
    return Sign(one.name, "ok", f"{one.detail}. It starts and opens a session.")


def _start_failure(home: Home, config: Config, one: Found) -> Fault | None:
    """Starts the program as a lane would, in an empty folder, and gives it no prompt."""
    provider, level = one.provider, level_for("off" if config.sandbox == "off" else "auto")
    with tempfile.TemporaryDirectory(prefix="twokey-doctor-") as name:
        folder = Path(name).resolve()
        jail = Jail(folder, {**env_of(provider), "PWD": str(folder)}, level, (folder,), scratch=folder)
        jail = jail.with_writable(*config.writable, *provider.writable)
        route = Route(provider=one.name, model=provider.models[0])
        try:
            asyncio.run(try_start(Job(Brief(text=""), route, provider, home, "doctor", 1, jail, jail)))
        except ProviderFailure as failure:
            return failure.fault
    return None


def _standing(provider: Provider, program: Program, version: str) -> tuple[Status, str]:
    env, name = env_of(provider), f"{program.title} {version}"
    if not (provider.api_key_env or program.signed_in(env)):
        return "warning", f"{name}, but no sign-in found. Run: {program.sign_in}"
    if doubt := program.doubt(env):
        return "warning", f"{name}. {doubt}."
    versions = [package.rpartition("@")[2] for package in program.tested]
    same_major = [tested for tested in versions if tested.split(".")[0] == version.split(".")[0]]
    if versions and _older(version, tested := (same_major or versions)[0]):
        return (
            "warning",
            f"{name} is older than the tested {tested}. If it fails, update it: {program.install}",
        )
    paid = "on your subscription" if on_subscription(provider) else "billed by the token"
    return "ok", f"{name}, {paid}" if versions else f"{name}, {paid}. It starts, but is untried with twokey."


def _spare(one: Found) -> Sign:
    return Sign(one.name, "info", f"Ready. Run: twokey agents add {one.name}" if one.ready else one.detail)
