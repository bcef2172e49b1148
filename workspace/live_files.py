"""Reading a checkout while a child works in it. Nothing is written there, or to an index that it uses."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .checkout import Checkout
from .filling import git_for
from .git import name


class LiveFiles:
    """It keeps an index of its own, so a second look costs only the search for what has changed."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._folder = tempfile.TemporaryDirectory(prefix="twokey-")
        self._index = Path(self._folder.name, "index")
        git = git_for(checkout.repo.git_dir, checkout.folder, self._index)
        self._git = git.with_config("index.skipHash=true")
        self._start_over()

    def _start_over(self) -> None:
        shutil.copy2(self._checkout.git.env["GIT_INDEX_FILE"], self._index)
        self._tree: str | None = None
        self._placed_then = self._placed()

    def look(self, largest: float) -> tuple[str, tuple[str, ...]]:
        """The files as a tree, and those that are left out of it for being over `largest` bytes."""
        changed = list(self._changed())
        new_rules = any(path.endswith(b".gitignore") for path in changed)
        if self._tree and (new_rules or self._placed() != self._placed_then):
            # An earlier look may have taken in files that are now ignored, or known to be setup's.
            self._start_over()
            changed = list(self._changed())
        large = {path for path in changed if self._size(path) > largest}
        taken = b"".join(path + b"\0" for path in changed if path not in large)
        if taken or self._tree is None:
            # Until the index is written again, git reads every file that is as new as it is.
            options = ("--force-write-index", "--add", "--remove", "--replace", "-z", "--stdin")
            # A file that vanishes as it is read fails the first try.
            if self._git.attempt("update-index", *options, stdin=taken).code:
                self._git.run("update-index", *options, stdin=taken)
            self._tree = self._git.text("write-tree")
        return self._tree, tuple(sorted(map(name, large)))

    def _changed(self) -> Iterator[bytes]:
        with ThreadPoolExecutor(1) as pool:
            new = pool.submit(self._git.run, "ls-files", "-z", "--others", "--exclude-standard")
            listed = self._git.run("diff-files", "-z", "--name-only", "--ignore-submodules") + new.result()
        placed = tuple(os.fsencode(path).rstrip(b"/") + b"/" for path in self._placed())
        for path in filter(None, listed.split(b"\0")):
            is_repository = path.endswith(b"/")
            if not (is_repository or (path + b"/").startswith(placed) or b"/__pycache__/" in b"/" + path):
                yield path

    def _placed(self) -> list[str]:
        with suppress(OSError, ValueError):
            return list(json.loads(self._checkout.placed.read_text()))
        return []

    def _size(self, path: bytes) -> int:
        with suppress(OSError):
            return (self._checkout.folder / os.fsdecode(path)).lstat().st_size
        return 0
