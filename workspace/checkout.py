"""A reusable folder that holds one tree: a lane, or a clean checkout for the gate.

twokey fills and snapshots it through the user's repository with an index of its own, so the user's
filters and ignore rules apply, and nothing that a child does to git can hide an edit. The child sees
a small stand-in repository that borrows the user's objects and shares none of their refs.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .git import Git
from .repo import Repo


def remove(path: Path) -> None:
    """Remove whatever is there, read-only folders too."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


class Checkout:
    def __init__(self, repo: Repo, slot: Path) -> None:
        self.repo = repo
        self.slot = slot
        self.folder = slot / "work"
        self.stand_in = slot / "git"
        self.scratch = slot / "tmp"
        """Writable for whatever runs here, and never part of the tree."""
        self._index = slot / "index"
        self._claim = slot / "claim.json"

    @property
    def git(self) -> Git:
        git = Git(self.folder, {"GIT_DIR": str(self.repo.git_dir), "GIT_WORK_TREE": str(self.folder)})
        return git.with_index(self._index)

    def fill(self, base: str, tree: str) -> None:
        """Make the folder hold exactly `tree`, with `base` as its HEAD."""
        for leftover in (self.stand_in, self.scratch, self.folder / ".git", self.slot / "index.lock"):
            remove(leftover)
        if not (self._index.exists() and self.folder.is_dir() and self._refill(tree)):
            remove(self.folder)
            remove(self._index)
            self.folder.mkdir(parents=True)
            self.git.run("read-tree", "--reset", "-u", tree)
        self.scratch.mkdir()
        self._make_stand_in(base)

    def _refill(self, tree: str) -> bool:
        steps = (("read-tree", "--reset", "-u", tree), ("clean", "-ffdxq"))
        return all(self.git.attempt(*step).code == 0 for step in steps)

    def _make_stand_in(self, base: str) -> None:
        source, target = self.repo.git_dir, self.stand_in
        for folder in ("objects/info", "refs", "info"):
            (target / folder).mkdir(parents=True)
        sha256 = "[extensions]\n\tobjectFormat = sha256\n" if len(base) == 64 else ""
        (target / "config").write_text(f"[core]\n\trepositoryFormatVersion = 1\n\tbare = false\n{sha256}")
        (target / "HEAD").write_text(f"{base}\n")
        (target / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")
        shutil.copy2(self._index, target / "index")
        for shared in ("shallow", "info/exclude", "info/attributes"):
            with suppress(FileNotFoundError):
                shutil.copyfile(source / shared, target / shared)
        (self.folder / ".git").write_bytes(b"gitdir: " + os.fsencode(target) + b"\n")

    def snapshot(self, leave_out: Iterable[str] = ()) -> str:
        """The folder as a tree: new files too, but nothing ignored and nothing in `leave_out`."""
        remove(self.slot / "index.lock")
        self.git.run("add", "--all", "--", ".", *(f":(exclude,literal){path}" for path in leave_out))
        return self.git.text("write-tree")

    def head_moved(self, base: str) -> bool:
        """Whether the child made a commit or switched branch in the stand-in repository."""
        try:
            return (self.stand_in / "HEAD").read_text().strip() != base or not (
                self.folder / ".git"
            ).is_file()
        except (OSError, UnicodeDecodeError):
            return True

    @property
    def claim(self) -> dict[str, str] | None:
        """Whose work this folder holds, for as long as that work has no stored snapshot."""
        try:
            return dict(json.loads(self._claim.read_text()))
        except FileNotFoundError:
            return None

    def claim_for(self, delegation: str, lane: str) -> None:
        draft = self._claim.with_suffix(".new")
        draft.write_text(json.dumps({"delegation": delegation, "lane": lane}))
        draft.replace(self._claim)

    def release_claim(self) -> None:
        self._claim.unlink(missing_ok=True)
