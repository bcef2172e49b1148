"""One of the user's own checkouts: what it has checked out, and whether it is free to be changed."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..domain.errors import Refusal
from .git import Git, name
from .repo import Repo

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_PATIENCE_S = 1.0
"""Editors and prompts take the index lock for a moment, all day long."""


@dataclass(frozen=True)
class Worktree:
    root: Path

    @cached_property
    def git(self) -> Git:
        return Git(self.root)

    @cached_property
    def git_dir(self) -> Path:
        return self.git.path("index").parent

    @property
    def _lock(self) -> Path:
        return self.git_dir / "index.lock"

    def refuse_if_busy(self) -> None:
        # With reftable, some of these are refs that have no file.
        asked = "".join(f"{marker}\n" for marker in _UNDER_WAY).encode()
        kinds = self.git.text("cat-file", "--batch-check=%(objecttype)", stdin=asked).splitlines()
        for (marker, operation), kind in zip(_UNDER_WAY.items(), kinds, strict=True):
            if (marker.endswith("_HEAD") and kind == "commit") or (self.git_dir / marker).exists():
                raise Refusal(
                    f"A {operation} is under way in {self.root}. Finish or abort it, then try again."
                )

    @contextmanager
    def locked(self, owner: str) -> Iterator[None]:
        """Hold git's own index lock. It names `owner`, who alone may take it over after a crash."""
        self.drop_lock(owner)
        deadline = time.monotonic() + _PATIENCE_S
        while not self._try_lock(owner):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"{self._lock} exists, so another git command is at work. "
                    "Wait for it, or remove that file if it has crashed, then try again."
                )
            time.sleep(0.05)
        try:
            yield
        finally:
            self.drop_lock(owner)

    def _try_lock(self, owner: str) -> bool:
        draft = self.git_dir / f"twokey-{owner}.owner"
        draft.write_bytes(_mark(owner))
        try:
            # A link appears with its content, so a crash can't leave a lock that names nobody.
            os.link(draft, self._lock)
        except FileExistsError:
            return False
        except OSError:
            return self._try_plain_lock(owner)
        finally:
            draft.unlink()
        return True

    def _try_plain_lock(self, owner: str) -> bool:
        with suppress(FileExistsError), self._lock.open("xb") as file:
            file.write(_mark(owner))
            return True
        return False

    def drop_lock(self, owner: str) -> None:
        with suppress(FileNotFoundError), self._lock.open("rb") as file:
            if file.read(200) == _mark(owner):
                shutil.rmtree(self.session, ignore_errors=True)
                self._lock.unlink()

    @property
    def session(self) -> Path:
        """A folder for the holder of the lock. It goes with the lock."""
        return self.git_dir / "twokey-landing"


def _mark(owner: str) -> bytes:
    return f"twokey {owner}\n".encode()


def own_worktree(repo: Repo) -> Worktree | None:
    """The checkout that a delegation was started in, if it is still there."""
    return Worktree(repo.root) if not repo.bare and (repo.root / ".git").exists() else None


def holder_of(repo: Repo, branch: str | None) -> Worktree | None:
    """The checkout whose files follow this branch, or for None, the detached HEAD."""
    own = own_worktree(repo)
    if own and repo.branch() == branch:
        return own
    if branch is None:
        return None
    for record in repo.objects.run("worktree", "list", "--porcelain", "-z").split(b"\0\0"):
        first, *facts = record.split(b"\0")
        root = Path(os.fsdecode(first.removeprefix(b"worktree ")))
        if f"branch refs/heads/{branch}" in map(name, facts) and (root / ".git").exists():
            return Worktree(root)
    return None


def refuse_if_rebasing(repo: Repo, branch: str) -> None:
    """A branch that is being rebased is checked out nowhere, and moving it would break the rebase."""
    for git_dir in (repo.git_dir, *repo.git_dir.glob("worktrees/*")):
        for file in git_dir.glob("rebase-*/head-name"):
            if name(file.read_bytes()).strip() == f"refs/heads/{branch}":
                raise Refusal(f"A rebase of {branch} is under way. Finish or abort it, then try again.")
