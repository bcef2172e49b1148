"""The one environment of all that runs in a checkout: child, setup, checks, probes, hooks and shells."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .git import LOCATING_VARIABLES

if TYPE_CHECKING:
    from .site import Lease

PYTHON_HOOK = str(Path(__file__).with_name("data") / "python")
"""On PYTHONPATH, it makes the project's modules come from the checkout, whatever copy is installed."""

_NOT_INHERITED = frozenset(
    {
        *LOCATING_VARIABLES,
        *("OLDPWD", "INIT_CWD", "_"),
        # Our own settings for litellm would change a project that uses it.
        *("LITELLM_MODE", "LITELLM_OFFLINE_MODE"),
        # Without these, a tool keeps its state in the checkout, where it can't outlive the occupant.
        *("PYTHONPYCACHEPREFIX", "UV_PROJECT_ENVIRONMENT"),
    }
)
_BUILD_OUTPUT = (
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "DUNE_BUILD_DIR", "GOBIN"),
    *("MIX_BUILD_PATH", "MIX_BUILD_ROOT", "NX_CACHE_DIRECTORY", "TOX_WORK_DIR", "TURBO_CACHE_DIR"),
    *("ZIG_LOCAL_CACHE_DIR", "MYPY_CACHE_DIR", "RUFF_CACHE_DIR", "COVERAGE_FILE"),
)
"""Where the user has moved one of these out of the tree, each checkout gets a place of its own."""
_WRITTEN_BY_READERS = ("CARGO_TARGET_DIR", "MYPY_CACHE_DIR", "RUFF_CACHE_DIR", "COVERAGE_FILE")
_CARGO_SETTINGS = {"target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"}
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
_LONGEST_LIST = 30_000


def environment(lease: "Lease", *, keys: bool = False, read_only: bool = False) -> dict[str, str]:
    """Provider `keys` are for agent programs and the user's own hooks."""
    dropped = _NOT_INHERITED if keys else _NOT_INHERITED | lease.site.config.key_names()
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    env |= {"PWD": str(lease.folder), "TWOKEY_SLOT": str(lease.slot)}
    # mise trusts a project's settings by their path, and a checkout's path is new to it.
    trusted = [*env.get("MISE_TRUSTED_CONFIG_PATHS", "").split(os.pathsep), str(lease.folder)]
    env["MISE_TRUSTED_CONFIG_PATHS"] = os.pathsep.join(filter(None, trusted))
    env |= _own_output(lease.checkout.scratch, env, read_only)
    env |= _own_code(lease, env)
    linked = (lease.folder / link / "bin" for link in lease.preparation.links)
    env["PATH"] = os.pathsep.join([*map(str, filter(Path.is_dir, linked)), env.get("PATH", os.defpath)])
    if (lease.folder / ".venv").is_symlink():
        # `uv run` would point the user's own environment at this checkout.
        env["UV_NO_SYNC"] = "1"
    return env


def path_within(root: Path, entry: str) -> Path | None:
    """Where an entry of a search path leads in the repository, also by way of a link to it."""
    if not os.path.isabs(entry):
        return None
    spellings = (Path(entry), Path(os.path.realpath(entry)))
    return next((path.relative_to(root) for path in spellings if path.is_relative_to(root)), None)


def _own_output(scratch: Path, env: dict[str, str], read_only: bool) -> dict[str, str]:
    moved = [name for name in _BUILD_OUTPUT if os.path.isabs(env.get(name, ""))]
    cargo = Path(env.get("CARGO_HOME") or os.path.expanduser("~/.cargo"), "config.toml")
    if cargo.is_file():
        settings = re.findall(r"\b(?:target|build)-dir\b", cargo.read_text(errors="replace"))
        moved += [_CARGO_SETTINGS[setting] for setting in settings]
    if not read_only:
        return {name: str(scratch / name.lower()) for name in moved}
    own = {name: str(scratch / name.lower()) for name in (*moved, *_WRITTEN_BY_READERS)}
    # pytest keeps its cache there. An option would be an error once its cache plugin is turned off.
    return own | {"TOX_ENV_DIR": str(scratch)}


def _own_code(lease: "Lease", env: dict[str, str]) -> dict[str, str]:
    """What leads into the user's own copy of the code now leads into this one."""
    repo, base = lease.site.repo, lease.site.files(lease.base)

    def moved(entry: str) -> str:
        inside = path_within(repo.root, entry)
        if inside is None:
            return entry
        return str(lease.folder / inside) if not inside.parts or inside.parts[0] in base.tops else entry

    paths = {name: list(map(moved, env[name].split(os.pathsep))) for name in _SEARCH_PATHS if env.get(name)}
    if ".py" in base.suffixes:
        paths["PYTHONPATH"] = [PYTHON_HOOK, *paths.get("PYTHONPATH", ())]
    main = [repo.git_dir.parent] if repo.git_dir.name == ".git" else []
    # A setup that installs into a shared environment leaves it pointing at one of our other checkouts.
    copies = [*sorted(lease.site.pool.glob("*/work")), repo.root, *main]
    lists = {
        "FOLDER": [str(lease.folder)],
        "COPIES": list(map(str, copies)),
        "PACKAGES": list(base.packages),
        "TRACKED": sorted(base.tops),
    }
    ours = {f"TWOKEY_PROBE_{name}": "\n".join(items)[:_LONGEST_LIST] for name, items in lists.items()}
    return ours | {name: os.pathsep.join(entries) for name, entries in paths.items()}
