"""Making a check use the checkout's code, where the environment points at the user's own copy."""

import os
from pathlib import Path

from ...workspace.site import Lease
from ..tree_files import TreeFiles

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
_LONGEST_LIST = 30_000


def own_code_env(lease: Lease, base: TreeFiles, env: dict[str, str]) -> dict[str, str]:
    """The variables to set. The Python probe acts on those that are ours."""
    repo, pool = lease.site.repo, lease.site.pool
    main = [repo.git_dir.parent] if repo.git_dir.name == ".git" else []
    # A setup that installs into a shared environment leaves it pointing at one of our other checkouts.
    copies = [*sorted(pool.glob("*/work")), repo.root, *main]

    def moved(entry: str) -> str:
        if not Path(entry).is_relative_to(repo.root):
            return entry
        inside = Path(entry).relative_to(repo.root)
        return str(lease.folder / inside) if not inside.parts or inside.parts[0] in base.tops else entry

    lists = {"COPIES": map(str, copies), "PACKAGES": base.packages, "TRACKED": sorted(base.tops)}
    ours = {f"TWOKEY_PROBE_{name}": "\n".join(items)[:_LONGEST_LIST] for name, items in lists.items()}
    paths = {name: env[name].split(os.pathsep) for name in _SEARCH_PATHS if env.get(name)}
    return ours | {name: os.pathsep.join(map(moved, entries)) for name, entries in paths.items()}
