"""A reusable folder that holds one tree: a lane, or a clean checkout for the gate.

twokey fills and snapshots it through the user's repository with an index of its own, so the user's
filters and ignore rules apply, and nothing that a child does to git can hide an edit. The child sees
a stand-in repository.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from . import filling
from .filling import remove
from .git import Git, GitError, argument, fields, ignore_rules
from .installed import Installed
from .repo import Repo
from .snapshots import take_snapshot, untracked_near
from .stand_in import make_stand_in

__all__ = ["Checkout", "claim_in", "remove"]

_CLAIM = "claim.json"
_MOST_EDITED = 200
_RESERVED_S = 12 * 3600
_CURES = (
    ("No space left|quota exceeded", "The disk is full. `twokey clean` frees what twokey holds."),
    ("Read-only file system", "The disk is read-only. Set TWOKEY_HOME to a folder that can be written."),
    (
        "promisor|lazy fetch|unable to read|invalid object",
        "This partial clone lacks some of them. With the remote in reach, try again or run"
        " `git fetch --refetch --no-filter`.",
    ),
    ("", "If they need a filter such as git-lfs, install it and fetch its files."),
)


def claim_in(slot: Path) -> dict[str, str] | None:
    """Whose work a slot holds, for as long as that work has no stored snapshot."""
    try:
        claim = json.loads((slot / _CLAIM).read_text())
        return {"delegation": str(claim["delegation"]), "lane": str(claim["lane"])}
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        return {"delegation": "an unknown delegation", "lane": ""}


class Checkout:
    def __init__(self, repo: Repo, slot: Path) -> None:
        self.repo = repo
        self.slot = slot
        self.folder = slot / "work"
        self.stand_in = slot / "git"
        self.scratch = slot / "tmp"
        """Writable for whatever runs here, and never part of the tree."""
        self.installed = Installed(slot, self.folder)
        self.placed = slot / "placed.json"
        """Lists what was put here beside the tree, which no snapshot may hold."""
        self._index = slot / "index"
        self._claim = slot / _CLAIM
        self._reserved = slot / "reserved"

    @property
    def git(self) -> Git:
        return filling.git_for(self.repo.git_dir, self.folder, self._index)

    def fill(self, head: str, tree: str) -> None:
        """Make the folder hold exactly `tree`, with the commit `head` as its HEAD."""
        self.installed.park()
        neighbours = [path for path in self.slot.glob("*") if path.is_symlink()]
        for leftover in (self.stand_in, self.scratch, self.placed, self._reserved, *neighbours):
            remove(leftover)
        try:
            filling.fill(self.git, tree, self.repo.root)
        except GitError as error:
            cure = next(cure for sign, cure in _CURES if re.search(sign, str(error)))
            raise GitError(f"git could not check out this repository's files. {error}\n{cure}") from None
        self.scratch.mkdir()
        make_stand_in(self.repo, self.stand_in, self._index, head)
        (self.folder / ".git").write_bytes(b"gitdir: " + os.fsencode(self.stand_in) + b"\n")

    def snapshot(self, leave_out: Iterable[str] = ()) -> str:
        """The folder as a tree, without `leave_out`. An ignored file is in it only if staged or moved."""
        remove(self.slot / "index.lock")
        tree = take_snapshot(self.git, list(leave_out), self.stand_in / "index")
        self.repo.note_tree(tree)
        return tree

    def edited(self) -> dict[str, str]:
        """The tracked files that no longer are as they were filled in, each with a hash of its content."""
        paths = fields(self.git.run("ls-files", "-z", "--modified"))[:_MOST_EDITED]
        files = {path: self.folder / argument(path) for path in paths}
        return {
            path: hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
            for path, file in files.items()
        }

    def untracked(self) -> set[str]:
        """The files that are neither in the tree nor ignored."""
        return set(fields(self.git.run("ls-files", "-z", "--others", "--exclude-standard")))

    def ignore_rules(self, paths: Iterable[str]) -> dict[str, str]:
        """For those of the paths that are here but ignored: the rule, and where it stands."""
        present = [path for path in paths if os.path.isfile(self.folder / path)]
        return ignore_rules(self.git, present)

    def placed_paths(self) -> list[str]:
        return json.loads(self.placed.read_text()) if self.placed.exists() else []

    def ignored_near(self, removed: Iterable[str]) -> list[str]:
        """After a snapshot: the files left out of it that could be these under another name."""
        placed = self.placed_paths()
        found = map(os.fsdecode, untracked_near(self.git, [os.fsencode(argument(path)) for path in removed]))
        return [path for path in found if path not in placed]

    def edited_submodules(self) -> list[str]:
        """Those with edits inside them, which a snapshot can't hold."""
        return list(filling.edited_submodules(self.git, self.repo.root))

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
        return claim_in(self.slot)

    def claim_for(self, delegation: str, lane: str) -> None:
        draft = self._claim.with_suffix(".new")
        draft.write_text(json.dumps({"delegation": delegation, "lane": lane}))
        draft.replace(self._claim)

    def release_claim(self) -> None:
        self._claim.unlink(missing_ok=True)

    def reserve(self) -> None:
        """Keep this path for a conversation that is tied to it. Only a lease that prefers it gets it."""
        self._reserved.touch()

    def unreserve(self) -> None:
        self._reserved.unlink(missing_ok=True)

    @property
    def is_reserved(self) -> bool:
        try:
            return time.time() - self._reserved.stat().st_mtime < _RESERVED_S
        except FileNotFoundError:
            return False
