"""Bringing a change into the user's files and index, and nothing else of theirs with it.

Each file is made aside and then renamed into place, so after a crash it is the old one or the new one,
and doing it all again finishes the job.
"""

import errno
import os
import shutil
import stat
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from .git import Git, name
from .repo import Repo
from .trees import Edit, edits, index_info
from .worktree import Worktree

Entries = Mapping[bytes, bytes | None]
_SUBMODULE = b"160000"


class Delivery:
    """The change from one tree to another, held against a checkout as it is now."""

    def __init__(self, repo: Repo, worktree: Worktree, old: str, new: str) -> None:
        self.worktree = worktree
        self.edits = edits(repo, old, new)
        self._repo, self._id_length = repo, len(new)
        self._files = [edit for edit in self.edits if not _is_submodule(edit.old)]

    @cached_property
    def _index(self) -> dict[bytes, tuple[bytes, bytes]]:
        """The user's index: for each path, its flag and its entry."""
        return _listed(self.worktree.git)

    @cached_property
    def _sparse(self) -> set[bytes]:
        """The paths that a sparse checkout leaves off the disk."""
        flagged = (e.path for e in self.edits if self._index.get(e.path, (b"",))[0] == b"S")
        return {path for path in flagged if not os.path.lexists(self._at(path))}

    @cached_property
    def on_disk(self) -> Entries:
        """What `git add` would make of each changed path."""
        present = [edit.path for edit in self._files if self._is_file(edit.path)]
        # The old entries tell git which line endings and modes to keep.
        seeds = {edit.path: edit.old for edit in self._files}
        with self._repo.scratch_index() as scratch:
            git = self.worktree.git.with_index(Path(scratch.env["GIT_INDEX_FILE"]))
            self._set(git, {path: seeds[path] for path in present})
            git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=_nul(present))
            found = {path: entry for path, (_, entry) in _listed(git).items()}
        return {e.path: e.old if e.path in self._sparse else found.get(e.path) for e in self._files}

    def clashes(self, *, staged: bool) -> list[str]:
        """The user's files that the change would overwrite; with `staged`, their staged edits too."""
        paths = [e.path for e in self._files if self.on_disk[e.path] not in (e.old, e.new)]
        if staged:
            paths += [e.path for e in self.edits if self._staged(e.path) not in (e.old, e.new)]
            paths += self._staged_in_the_way()
        leaving = {edit.path for edit in self.edits if edit.new is None}
        for edit in self._files:
            if edit.new and not _is_submodule(edit.new):
                paths += [path for path in self._in_the_way(edit.path) if path not in leaving]
        return sorted({name(path) for path in paths})

    def _staged(self, path: bytes) -> bytes | None:
        return self._index[path][1] if path in self._index else None

    def _staged_in_the_way(self) -> list[bytes]:
        added = {edit.path for edit in self.edits if edit.old is None}
        changed, folders = {edit.path for edit in self.edits}, {f for path in added for f in _folders(path)}
        others = (path for path in self._index if path not in changed) if added else ()
        return [path for path in others if path in folders or not added.isdisjoint(_folders(path))]

    def _in_the_way(self, path: bytes) -> list[bytes]:
        """Files where `path` needs a folder, or inside a folder where it needs a file."""
        for folder in _folders(path):
            if self._is_file(folder):
                return [folder]
        if self._is_file(path):
            return []
        root, inside = os.fsencode(self.worktree.root), []
        for parent, folders, files in os.walk(os.path.join(root, path)):
            links = [each for each in folders if os.path.islink(os.path.join(parent, each))]
            inside += [os.path.relpath(os.path.join(parent, each), root) for each in files + links]
        return inside

    def make_ready(self, *, index: bool) -> None:
        """Write the new files, and with `index` the new index, aside. The checkout must be locked."""
        session = self.worktree.session
        shutil.rmtree(session, ignore_errors=True)
        (session / "files").mkdir(parents=True)
        git = self.worktree.git.with_index(session / "new")
        self._set(git, {edit.path: edit.new for edit in self._due})
        git.run("checkout-index", "--all", f"--prefix={session}/files/")
        if index:
            with suppress(FileNotFoundError):
                shutil.copy2(self.worktree.git_dir / "index", session / "index")
            self._set(self._draft, {e.path: e.new for e in self.edits if self._staged(e.path) == e.old})
            if hidden := [edit.path for edit in self.edits if edit.new and edit.path in self._sparse]:
                self._draft.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=_nul(hidden))

    def put_in_place(self) -> list[str]:
        """Move in what `make_ready` wrote. Returns the files that could not be written."""
        session, failed = self.worktree.session, []
        for edit in sorted(self._due, key=lambda edit: edit.new is not None):
            try:
                self._put(edit)
            except OSError:
                failed.append(name(edit.path))
        if (session / "index").exists():
            self._draft.attempt("update-index", "-q", "--refresh")
            (session / "index").replace(self.worktree.git_dir / "index")
        return failed

    @cached_property
    def _due(self) -> list[Edit]:
        return [e for e in self._files if self.on_disk[e.path] == e.old and e.path not in self._sparse]

    @property
    def _draft(self) -> Git:
        return self.worktree.git.with_env(GIT_INDEX_FILE=str(self.worktree.session / "index"))

    def _put(self, edit: Edit) -> None:
        target = self._at(edit.path)
        if edit.new is None:
            target.unlink(missing_ok=True)
            self._prune(edit.path)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if not self._is_file(edit.path):
            for folder, _, _ in os.walk(target, topdown=False):
                os.rmdir(folder)
        _move(self.worktree.session / "files" / os.fsdecode(edit.path), target)

    def _prune(self, path: bytes) -> None:
        with suppress(OSError):
            for folder in map(self._at, reversed(_folders(path))):
                if folder == Path.cwd():
                    return
                folder.rmdir()

    def _set(self, git: Git, entries: Entries) -> None:
        git.run("update-index", "-z", "--index-info", stdin=index_info(entries, self._id_length))

    def _at(self, path: bytes) -> Path:
        return self.worktree.root / os.fsdecode(path)

    def _is_file(self, path: bytes) -> bool:
        """Whether anything but a folder is there, and not by way of a link."""
        try:
            is_folder = stat.S_ISDIR(self._at(path).lstat().st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False
        linked = any(self._at(folder).is_symlink() for folder in _folders(path))
        return not (is_folder or linked) and (path.lower() not in self._twins or self._is_spelt_so(path))

    @cached_property
    def _twins(self) -> set[bytes]:
        """Paths that differ only in case. On macOS, each of them finds the one file."""
        return {
            path for path, times in Counter(edit.path.lower() for edit in self.edits).items() if times > 1
        }

    def _is_spelt_so(self, path: bytes) -> bool:
        return all(at.name in os.listdir(at.parent) for at in map(self._at, (*_folders(path), path)))


def _listed(git: Git) -> dict[bytes, tuple[bytes, bytes]]:
    rows = (row.split(b"\t", 1) for row in git.run("ls-files", "-z", "--stage", "-t").split(b"\0")[:-1])
    # An unmerged entry keeps its stage number, so it equals no side of any edit.
    return {path: (head[:1], head[2:].removesuffix(b" 0")) for head, path in rows}


def _is_submodule(entry: bytes | None) -> bool:
    return entry is not None and entry.startswith(_SUBMODULE)


def _folders(path: bytes) -> Sequence[bytes]:
    parts = path.split(b"/")
    return [b"/".join(parts[:end]) for end in range(1, len(parts))]


def _nul(paths: Iterable[bytes]) -> bytes:
    return b"".join(path + b"\0" for path in paths)


def _move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = target.with_name(".twokey-landing")
        beside.unlink(missing_ok=True)
        shutil.copy2(source, beside, follow_symlinks=False)
        beside.replace(target)
