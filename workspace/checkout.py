"""A reusable folder that holds one tree: a lane, or a clean checkout for the gate.

twokey fills and snapshots it through the user's repository with an index of its own, so the user's
filters and ignore rules apply, and nothing that a child does to git can hide an edit. The child sees
a small stand-in repository that borrows the user's objects and shares none of their refs.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from . import filling
from .filling import remove
from .git import Git, GitError
from .guard import NO_REMOTES
from .installed import Installed
from .repo import Repo
from .snapshots import take_snapshot

__all__ = ["Checkout", "claim_in", "remove"]

_CLAIM = "claim.json"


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

    @property
    def git(self) -> Git:
        return filling.git_for(self.repo.git_dir, self.folder, self._index)

    def fill(self, base: str, tree: str) -> None:
        """Make the folder hold exactly `tree`, with `base` as its HEAD."""
        self.installed.park()
        for leftover in (self.stand_in, self.scratch, self.placed):
            remove(leftover)
        try:
            filling.fill(self.git, tree, self.repo.root)
        except GitError as error:
            raise GitError(
                f"git could not check out this repository's files. {error}\n"
                "If they need a filter such as git-lfs, install it and fetch its files."
            ) from None
        self.scratch.mkdir()
        self._make_stand_in(base)

    def _make_stand_in(self, base: str) -> None:
        source, target = self.repo.git_dir, self.stand_in
        for folder in ("objects/info", "refs", "info", "staging"):
            (target / folder).mkdir(parents=True)
        sha256 = "[extensions]\n\tobjectFormat = sha256\n" if len(base) == 64 else ""
        core = "[core]\n\trepositoryFormatVersion = 1\n\tbare = false\n"
        (target / "config").write_text(core + sha256 + NO_REMOTES)
        (target / "HEAD").write_text(f"{base}\n")
        (target / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")
        # git replaces its index through a file beside it. Landlock can open this folder, and leave HEAD shut.
        shutil.copy2(self._index, target / "staging/index")
        (target / "index").symlink_to("staging/index")
        for shared in ("shallow", "info/exclude", "info/attributes"):
            with suppress(FileNotFoundError):
                shutil.copyfile(source / shared, target / shared)
        (self.folder / ".git").write_bytes(b"gitdir: " + os.fsencode(target) + b"\n")

    def snapshot(self, leave_out: Iterable[str] = ()) -> str:
        """The folder as a tree: new files too, but nothing ignored and nothing in `leave_out`."""
        remove(self.slot / "index.lock")
        return take_snapshot(self.git, leave_out)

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
