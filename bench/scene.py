"""A throwaway home and repository for a benchmark, and how a ratio is printed."""

import os
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.repos import SHOP, make_repo
from twokey.domain.home import Home

TWOKEY = str(Path(sys.executable).with_name("twokey"))


@contextmanager
def scene(files=SHOP):
    """The repository, as the current folder, and twokey's home. No key of the user's is inherited."""
    with tempfile.TemporaryDirectory(prefix="twokey-bench-") as name:
        folder = Path(name).resolve()
        (folder / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        env = {"HOME": str(folder), "TWOKEY_HOME": str(folder / "twokey"), "PATH": path, "LANG": "C.UTF-8"}
        with patch.dict(os.environ, env, clear=True):
            root, home = make_repo(folder / "shop", files), Home.find()
            home.folder()
            with chdir(root):
                yield root, home


def ratio(work, ours, baseline, name, unit, target):
    print(
        f"{work}: {ours:.3g} {unit}; {name}: {baseline:.3g} {unit}; ratio {ours / baseline:.2f} ({target})",
        flush=True,
    )
