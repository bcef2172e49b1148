"""Confinement: bubblewrap where it works, Landlock otherwise."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..domain.attempt import SandboxLevel
from ..domain.errors import UserError
from ..domain.settings import SandboxMode

_KEEPER = str(Path(__file__).with_name("keeper.py"))
_BUBBLEWRAP = (
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--unshare-pid",
    "--die-with-parent",
)
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_CACHES = (
    ".cache",
    ".npm",
    ".yarn",
    ".bun/install/cache",
    ".local/share/pnpm",
    ".cargo/registry",
    ".cargo/git",
    "go/pkg",
    ".m2/repository",
    ".gradle",
    ".nuget/packages",
)


@dataclass(frozen=True)
class Jail:
    """Where a program starts, with which environment, and what it may write."""

    folder: Path
    env: Mapping[str, str]
    level: SandboxLevel = "guard"
    writable: tuple[Path, ...] = ()
    """Writable even inside a protected folder."""
    protected: tuple[Path, ...] = ()
    """Read-only even inside a temporary, cache or writable folder."""
    scratch: Path | None = None
    """A private writable folder outside the tree."""

    def with_env(self, env: Mapping[str, str]) -> "Jail":
        return replace(self, env={**self.env, **env})

    def with_writable(self, *paths: Path | str) -> "Jail":
        return replace(self, writable=self.writable + tuple(Path(p).expanduser().resolve() for p in paths))

    def wrap(self, argv: Sequence[str], lifeline: int) -> list[str]:
        if self.level == "bubblewrap":
            return [_bubblewrap() or "bwrap", *_BUBBLEWRAP, "--new-session", *self._mounts(), "--", *argv]
        writable = self._allowed() if self.level == "landlock" else []
        return [sys.executable, "-I", "-S", _KEEPER, str(lifeline), *writable, "--", *argv]

    def _commons(self) -> list[Path]:
        home = Path(self.env.get("HOME", "/nonexistent"))
        named = [Path(self.env[name]) for name in ("TMPDIR", "XDG_CACHE_HOME") if self.env.get(name)]
        places = [*map(Path, _TEMPORARY), *named, *(home / name for name in _CACHES)]
        return [place.resolve() for place in places if place.exists()]

    def _mounts(self) -> list[str]:
        modes = dict.fromkeys((*self._commons(), *self.writable), "--bind-try")
        modes |= dict.fromkeys(self.protected, "--ro-bind-try")
        # A later mount covers an earlier one, so the most specific path decides.
        ordered = sorted(modes, key=lambda path: len(path.parts))
        return [part for path in ordered for part in (modes[path], str(path), str(path))]

    def _allowed(self) -> list[str]:
        # Landlock can only grant, so a common folder that holds something protected is left out.
        commons = [p for p in self._commons() if not any(kept.is_relative_to(p) for kept in self.protected)]
        return [str(path) for path in (Path("/dev"), *commons, *self.writable)]


@cache
def _bubblewrap() -> str | None:
    program = shutil.which("bwrap")
    if program is None:
        return None
    trial = subprocess.run([program, *_BUBBLEWRAP, "/bin/sh", "-c", ":"], capture_output=True, check=False)
    return program if trial.returncode == 0 else None


def best_level() -> SandboxLevel:
    if _bubblewrap():
        return "bubblewrap"
    from .keeper import landlock_version

    # Version 1 forbids moving a file between folders, which ordinary builds do.
    return "landlock" if landlock_version() >= 2 else "guard"


def level_for(mode: SandboxMode) -> SandboxLevel:
    level = "guard" if mode == "off" else best_level()
    if mode == "required" and level == "guard":
        fix = "Install bubblewrap" if os.uname().sysname == "Linux" else "Run twokey on Linux"
        raise UserError(f'sandbox = "required", but no sandbox works here. {fix}, or set sandbox = "auto".')
    return level
