"""The temporary and cache folders that stay writable under a sandbox, so that ordinary builds work."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_NAMED = (
    "TMPDIR",
    "XDG_RUNTIME_DIR",
    "CCACHE_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "NPM_CONFIG_CACHE",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
)


class _Cache(NamedTuple):
    tool: str
    variable: str
    """Moves the folder that is otherwise `usual`, in the home folder."""
    usual: str
    parts: tuple[str, ...] = ("",)
    """Only these, where the folder also holds programs or settings."""


_CACHES = (
    _Cache("sh", "XDG_CACHE_HOME", ".cache"),
    _Cache("npm", "npm_config_cache", ".npm"),
    _Cache(
        "pnpm", "XDG_DATA_HOME", ".local/share", ("pnpm/store", "pnpm/.tools", "pnpm/package-manager-store")
    ),
    _Cache("uv", "XDG_DATA_HOME", ".local/share", ("uv",)),
    _Cache("mise", "XDG_DATA_HOME", ".local/share", ("mise",)),
    _Cache("hatch", "XDG_DATA_HOME", ".local/share", ("hatch",)),
    _Cache("hatch", "XDG_CONFIG_HOME", ".config", ("hatch",)),
    _Cache("pdm", "XDG_DATA_HOME", ".local/share", ("pdm",)),
    _Cache("pipenv", "XDG_DATA_HOME", ".local/share", ("virtualenvs",)),
    _Cache("poetry", "XDG_DATA_HOME", ".local/share", ("virtualenv",)),
    *(_Cache(tool, "XDG_STATE_HOME", ".local/state", (tool,)) for tool in ("mise", "pdm", "pnpm")),
    _Cache("yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry"),
    _Cache("bun", "BUN_INSTALL", ".bun", ("install/cache",)),
    _Cache("cargo", "CARGO_HOME", ".cargo", ("registry", "git")),
    _Cache("go", "GOPATH", "go", ("pkg",)),
    _Cache("java", "MAVEN_USER_HOME", ".m2", ("repository", "wrapper")),
    _Cache("java", "GRADLE_USER_HOME", ".gradle"),
    _Cache("dotnet", "NUGET_PACKAGES", ".nuget/packages"),
    _Cache("mix", "HEX_HOME", ".hex", ("packages",)),
    _Cache("dart", "PUB_CACHE", ".pub-cache", ("hosted", "hosted-hashes", "git")),
)
# cargo takes turns through these, and would go on without its locks if it couldn't write them.
_CARGO_LOCKS = (".package-cache", ".package-cache-mutate")
_DECIDING = ("HOME", "PATH", *_NAMED, *(cache.variable for cache in _CACHES))


def writable_caches(env: Mapping[str, str]) -> list[Path]:
    places = _places(tuple((name, env[name]) for name in _DECIDING if name in env))
    return [place for place in places if os.path.exists(place)]


@lru_cache(maxsize=32)
def _places(variables: tuple[tuple[str, str], ...]) -> list[Path]:
    """An installed tool's cache is created here if it is missing: inside the sandbox that would fail."""
    env = dict(variables)
    home = Path(env.get("HOME") or "/nonexistent")
    places = [Path(name) for name in (*_TEMPORARY, *filter(None, map(env.get, _NAMED)))]
    for cache in _CACHES:
        folder = Path(env.get(cache.variable) or home / cache.usual)
        for place in (folder / part for part in cache.parts if folder.is_absolute()):
            places.append(place)
            if not os.path.exists(place) and home.is_dir() and shutil.which(cache.tool, path=env.get("PATH")):
                with suppress(OSError):
                    place.mkdir(parents=True, exist_ok=True)
    places += [Path(env.get("CARGO_HOME") or home / ".cargo", name) for name in _CARGO_LOCKS]
    return [place.resolve() for place in places if place.is_absolute()]
