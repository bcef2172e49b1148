"""Confinement: bubblewrap where it works, Landlock otherwise."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..domain.attempt import SandboxLevel
from ..domain.errors import UserError
from ..domain.settings import SandboxMode
from .writable_caches import writable_caches

GRACE_S = 1
"""From SIGTERM to SIGKILL. An agent program needs a moment to save the end of its conversation."""
_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_VIEW = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
# Root would otherwise keep the power to mount its read-only folders anew.
_BUBBLEWRAP = (*_VIEW, "--unshare-pid", "--die-with-parent", "--cap-drop", "CAP_SYS_ADMIN")
# --die-with-parent misses a runner that dies while bubblewrap starts, so the lifeline is watched from inside.
# Being process 2 shows that this is a namespace of its own, which is all that `kill -1` then reaches.
_WATCH = (
    "[ $$ = 2 ] && ( (exec </proc/self/fd/{lifeline} && "
    "{{ read -r _; kill -TERM -1; command -p sleep {grace}; kill -KILL -1; }}) >/dev/null 2>&1 & )"
    '; exec "$@"'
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
    git_dir: Path | None = None
    """The folder's own repository. It is open to `git add`, while HEAD and refs stay shut."""

    def with_env(self, env: Mapping[str, str]) -> "Jail":
        return replace(self, env={**self.env, **env})

    def with_writable(self, *paths: Path | str) -> "Jail":
        """A missing folder is created now, because inside a sandbox it couldn't be."""
        places = tuple(Path(path).expanduser().resolve() for path in paths)
        for folder in (place for place in places if self.level != "guard" and not place.suffix):
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return replace(self, writable=self.writable + places)

    def may_write(self, path: Path) -> bool:
        """What a sandbox would say, for a caller that has to decide without one."""
        modes, path = self._modes(), path.resolve()
        return next((modes[place] for place in map(str, (path, *path.parents)) if place in modes), False)

    def wrap(self, argv: Sequence[str], lifeline: int) -> list[str]:
        if self.level == "bubblewrap":
            sandbox = [shutil.which("bwrap") or "bwrap", *_BUBBLEWRAP, *_devices(), *self._mounts()]
            sandbox.append("--new-session")
            watch = _WATCH.format(lifeline=lifeline, grace=GRACE_S)
            return [*sandbox, "--", "/bin/sh", "-c", watch, "sh", *argv]
        writable = self._allowed() if self.level == "landlock" else []
        return [sys.executable, "-I", "-S", _SUPERVISOR, str(lifeline), str(GRACE_S), *writable, "--", *argv]

    def _modes(self) -> dict[str, bool]:
        """Whether each of these places is writable. The most specific one decides."""
        # A home in a temporary folder, as in a container, is still not the child's to write.
        home = {os.path.realpath(self.env["HOME"]): False} if self.env.get("HOME") else {}
        modes = home | dict.fromkeys(map(str, (*writable_caches(self.env), *self.writable)), True)
        return modes | dict.fromkeys(map(os.path.realpath, self.protected), False)

    def _mounts(self) -> list[str]:
        modes = self._modes()
        if self.git_dir:
            parts = {"": True, "/HEAD": False, "/refs": False, "/refs/remotes": True}
            modes |= {f"{self.git_dir}{part}": writable for part, writable in parts.items()}
        # A later mount covers an earlier one. The root is there already, with /dev and /proc above it.
        mounts: dict[str, bool] = {}
        for path, writable in sorted(item for item in modes.items() if item[0] != "/"):
            around = [mode for outer, mode in mounts.items() if path.startswith(f"{outer}/")]
            # Each mount takes time, so one that would change nothing is left out.
            if writable != (around[-1] if around else False):
                mounts[path] = writable
        flags = {True: "--bind-try", False: "--ro-bind-try"}
        return [part for path, writable in mounts.items() for part in (flags[writable], path, path)]

    def _allowed(self) -> list[str]:
        # Landlock can only grant, so a common folder that holds something protected is left out.
        shut = [Path(path) for path, writable in self._modes().items() if not writable]
        common = [
            place
            for place in writable_caches(self.env)
            if not any(path.is_relative_to(place) for path in shut)
        ]
        parts = ("staging", "objects", "refs/remotes", "FETCH_HEAD")
        staging = [self.git_dir / part for part in parts] if self.git_dir else []
        return [str(path) for path in (Path("/dev"), *common, *self.writable, *staging)]


@cache
def _devices() -> list[str]:
    """Devices that checks may need and bubblewrap leaves out of its /dev: GPUs and virtual machines."""
    found = (str(path) for name in ("kvm", "dri", "kfd", "nvidia*") for path in Path("/dev").glob(name))
    return [part for path in found for part in ("--dev-bind-try", path, path)]


@cache
def bubblewrap_problem() -> str | None:
    """Why bubblewrap can't be used here, with the fix."""
    if sys.platform != "linux":
        return "bubblewrap and Landlock need Linux."
    if (program := shutil.which("bwrap")) is None:
        return "bubblewrap is not installed. Install it with your package manager."
    try:
        trial = subprocess.run(
            [program, *_BUBBLEWRAP, "/bin/sh", "-c", ":"], capture_output=True, check=False
        )
    except OSError as error:
        return f"{program} can't be started: {error.strerror}. Install it again."
    said = trial.stderr.decode(errors="replace").strip()
    return f"bubblewrap fails here ({said}). Let it create user namespaces." if trial.returncode else None


def best_level() -> SandboxLevel:
    if bubblewrap_problem() is None:
        return "bubblewrap"
    from .supervisor import landlock_version

    # Version 1 forbids moving a file between folders, which ordinary builds do.
    return "landlock" if landlock_version() >= 2 else "guard"


def level_for(mode: SandboxMode) -> SandboxLevel:
    level = "guard" if mode == "off" else best_level()
    if mode == "required" and level == "guard":
        raise UserError(
            f'sandbox = "required", but no sandbox works here: {bubblewrap_problem()} '
            'Or set sandbox = "auto".'
        )
    return level
