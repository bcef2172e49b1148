"""What setup produced, kept so that the next checkout needs no install.

An entry is taken only from a base tree, straight after setup and before anything else runs there. It
lies in the data folder, which a sandbox keeps read-only, and checkouts get copies of it, never links.
"""

import json
import os
import shutil
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .filling import remove
from .installed import Stock, walk
from .setup_key import holds_source, is_only_dependencies, key_for
from .site import Lease

_KEPT = 4
_IN_USE_S = 600
_LONGEST_SCRIPT = 1_000_000


class SetupCache:
    """The cache, as one lease with one command sees it."""

    def __init__(self, lease: Lease, command: str) -> None:
        repo = lease.site.repo
        self._lease, self._root = lease, lease.site.home.folder("setup", lease.site.key)
        self._key, self._tree = key_for(lease, command), repo.tree_of(lease.tree)
        self._useless = self._root / f"{self._key}.none"
        self.lock = self._root / f"{self._key}.lock"
        # A command that needs its slot sets up something outside the folder, such as a database.
        self.may_store = self._tree == repo.tree_of(lease.base) and "TWOKEY_SLOT" not in command

    @property
    def worth_waiting(self) -> bool:
        """Whether to let another checkout's run of the same command finish, and take its result."""
        return self.may_store and not self._useless.exists()

    @property
    def stock(self) -> Stock | None:
        return self._find(self._key) or self._find(f"{self._key}-{self._tree}")

    def restore(self) -> bool:
        installed, stock = self._lease.checkout.installed, self.stock
        if stock is None or not installed.fits(stock):
            return False
        try:
            os.utime(stock.files.parent)
            installed.restore(stock)
        except OSError:
            for path in stock.outputs:
                remove(self._lease.folder / path)
            remove(stock.files.parent)
            return False
        return True

    def _find(self, name: str) -> Stock | None:
        try:
            about = json.loads((self._root / name / "about.json").read_text())
        except (OSError, ValueError):
            return None
        files = self._root / name / "files"
        return Stock(about["name"], files, about["outputs"], about["origin"], frozenset(about["mentions"]))

    def store(self, outputs: Sequence[str]) -> None:
        """A full disk costs the cache, never the run. The caller holds `lock`."""
        outputs = [path for path in outputs if "__pycache__" not in path.split("/")]
        if not outputs:
            self._useless.touch()
            return
        draft = self._root / f"draft-{os.urandom(6).hex()}"
        try:
            name = self._key if self._copy(outputs, draft) else f"{self._key}-{self._tree}"
            draft.rename(self._root / name)
            if stock := self._find(name):
                self._lease.checkout.installed.adopt(stock)
        except OSError:
            remove(draft)
        self._prune()

    def _copy(self, outputs: Sequence[str], draft: Path) -> bool:
        """Whether the outputs hold for any tree with the same key."""
        folder, mentions, general = self._lease.folder, [], is_only_dependencies(outputs)
        for output in outputs:
            (draft / "files" / output).parent.mkdir(parents=True, exist_ok=True)
            for path, status in walk(folder, output):
                source, target, content = folder / path, draft / "files" / path, b""
                if stat.S_ISDIR(status.st_mode):
                    target.mkdir()
                else:
                    shutil.copy2(source, target, follow_symlinks=False)
                if stat.S_ISREG(status.st_mode) and status.st_size <= _LONGEST_SCRIPT:
                    content = source.read_bytes()
                if os.fsencode(folder) in content and b"\0" not in content:
                    mentions.append(path)
                general = general and not holds_source(path, content)
        about = {"name": draft.name, "outputs": outputs, "origin": str(folder), "mentions": mentions}
        (draft / "about.json").write_text(json.dumps(about))
        return general

    def _prune(self) -> None:
        with suppress(OSError):
            used = sorted((path.stat().st_mtime, path) for path in self._root.iterdir() if path.is_dir())
            for at, path in used[:-_KEPT]:
                if at < time.time() - _IN_USE_S:
                    (path / "about.json").unlink(missing_ok=True)
                    remove(path)
