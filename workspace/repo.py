"""The user's repository: where it is, and what its commits and trees hold."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..domain.errors import UserError
from .git import Git, argument, fields, raw_name

_SCRATCH_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "twokey"), ("EMAIL", "twokey@localhost"), ("DATE", "@1000000000 +0000"))
}


@dataclass(frozen=True)
class Repo:
    root: Path
    """The top of the user's checkout; the git folder itself in a bare repository."""
    git_dir: Path
    """The common git folder, which all worktrees share."""

    @classmethod
    def discover(cls, folder: Path) -> "Repo":
        git = Git(folder)
        found = git.in_english().attempt("rev-parse", "--path-format=absolute", "--git-common-dir")
        if found.code and "not a git repository" in found.err:
            raise UserError(
                f"{folder} is not in a git repository. Go to one, or run `git init` and make a first commit."
            )
        if found.code:
            raise UserError(f"git can't use {folder}: {found.err}")
        git_dir = Path(os.fsdecode(found.out.removesuffix(b"\n"))).resolve()
        top = git.attempt("rev-parse", "--show-toplevel").out.removesuffix(b"\n")
        return cls(Path(os.fsdecode(top)).resolve() if top else git_dir, git_dir)

    @cached_property
    def git(self) -> Git:
        return Git(self.root)

    @cached_property
    def objects(self) -> Git:
        """For objects and shared refs. It still works once the user has removed their worktree."""
        return Git(self.root if self.root.is_dir() else self.git_dir)

    @property
    def bare(self) -> bool:
        return self.root == self.git_dir

    def head(self) -> str:
        if commit := self.find_commit("HEAD"):
            return commit
        raise UserError("This repository has no commit yet. Make a first commit, then try again.")

    def branch(self) -> str | None:
        """The branch that is checked out; None for a detached HEAD."""
        ref = self.git.maybe("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def find_commit(self, revision: str) -> str | None:
        return self.objects.maybe(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )

    def tree_of(self, revision: str) -> str:
        """The tree of a commit or tree, named by its full id."""
        if revision not in self._trees:
            self._trees[revision] = self.objects.text("rev-parse", "--verify", f"{revision}^{{tree}}")
        return self._trees[revision]

    def note_tree(self, tree: str) -> None:
        """Knowing that an id is a tree's spares `tree_of` a git call."""
        self._trees[tree] = tree

    @cached_property
    def _trees(self) -> dict[str, str]:
        return {}

    @cached_property
    def refs(self) -> bytes:
        """Branches, remote branches and tags as they were when first asked for, as `packed-refs` has them."""
        kinds = ("refs/heads", "refs/remotes", "refs/tags")
        return self.objects.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)

    @cached_property
    def own_settings(self) -> list[Path]:
        """The config files that git reads here and not elsewhere: its own, and those of an `includeIf`."""
        listed = self.objects.run("config", "--list", "-z", "--show-scope", "--show-origin").split(b"\0")
        files, earlier = [], (b"", b"")
        for scope, origin, entry in zip(listed[::3], listed[1::3], listed[2::3], strict=False):
            is_conditional = earlier[1].startswith(b"includeif.") and earlier[0] != origin
            if origin.startswith(b"file:") and (scope in (b"local", b"worktree") or is_conditional):
                files.append(self.objects.folder / os.fsdecode(origin.removeprefix(b"file:")))
            earlier = origin, entry
        return list(dict.fromkeys(files))

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.objects.attempt("merge-base", "--is-ancestor", older, newer).code == 0

    def files(self, tree: str) -> list[str]:
        return fields(self.objects.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree))

    def read(self, tree: str, path: str) -> bytes | None:
        ran = self.objects.attempt("cat-file", "blob", f"{tree}:{argument(path)}")
        return None if ran.code else ran.out

    def read_many(self, files: Sequence[tuple[str, str]]) -> list[bytes]:
        """The content at each tree and path, with one git call. All of them must exist."""
        names = b"".join(b"%s:%s\0" % (tree.encode(), raw_name(path)) for tree, path in files)
        batch = self.objects.run("cat-file", "-z", "--batch=%(objectsize)", stdin=names) if files else b""
        contents, end = [], -1
        for _ in files:
            start = batch.index(b"\n", end + 1) + 1
            end = start + int(batch[end + 1 : start])
            contents.append(batch[start:end])
        return contents

    def keep(self, key: str, object_id: str) -> None:
        """Hold an object against `git gc`, under `refs/twokey/KEY/`."""
        self.objects.run("update-ref", f"refs/twokey/{key}/{object_id}", object_id)

    def scratch_commit(self, tree: str, *parents: str, message: str = "twokey snapshot") -> str:
        """A commit that is on no branch. The same arguments give the same id."""
        options = [part for parent in parents for part in ("-p", parent)]
        git = self.objects.with_env(**_SCRATCH_IDENTITY)
        return git.text("commit-tree", "--no-gpg-sign", *options, "-m", message, tree)

    def dirty(self) -> list[str]:
        """The paths with uncommitted edits, untracked files included."""
        if self.bare:
            return []
        status = self.git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
        return [entry[3:] for entry in fields(status)]

    def snapshot_worktree(self) -> str:
        """The user's files as a tree, without touching their index."""
        if self.bare:
            raise UserError("A bare repository has no files to start from. Leave out `--from worktree`.")
        index = self.git.path("index")
        with tempfile.TemporaryDirectory(prefix="twokey-") as folder:
            copy = Path(folder, "index")
            if index.exists():
                shutil.copy2(index, copy)
            # The user's own index settings stay, or a sparse checkout would look like a mass deletion.
            git = self.git.with_env(GIT_INDEX_FILE=str(copy))
            git = git.with_config("core.splitIndex=false", "core.safecrlf=false")
            others = git.run("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
            git.run("add", "--update")
            # A name that ends in a slash is a repository of its own, and no part of this one.
            new = b"".join(path + b"\0" for path in others if path and not path.endswith(b"/"))
            git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=new)
            return git.text("write-tree")

    @contextmanager
    def scratch_index(self) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(prefix="twokey-") as folder:
            yield self.objects.with_index(Path(folder, "index"))
