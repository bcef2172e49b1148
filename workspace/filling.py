"""Making a folder hold exactly one tree, at the cost of only what differs."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from .git import Git, name

_FAITHFUL = ("core.fileMode=true", "core.symlinks=true")
"""The user's repository may sit on a file system without modes or links. Our folders don't."""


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


def git_for(git_dir: Path, folder: Path, index: Path) -> Git:
    git = Git(folder, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder)})
    return git.with_index(index).with_config(*_FAITHFUL)


def fill(git: Git, tree: str, source: Path) -> None:
    """`git` comes from `git_for`. Submodules are taken from `source`, the user's own checkout."""
    folder, index = git.folder, Path(git.env["GIT_INDEX_FILE"])
    remove(index.with_name(f"{index.name}.lock"))
    if not (index.exists() and folder.is_dir() and not folder.is_symlink() and _refill(git, tree)):
        _start_over(git, tree)
    # A submodule gets its files, and no repository to commit in.
    for path, commit, inner in _submodule_folders(git, source):
        if inner:
            fill(inner, commit, source / path)
        else:
            remove(folder / path)
            (folder / path).mkdir()


def _refill(git: Git, tree: str) -> bool:
    steps = (("read-tree", "--reset", "-u", tree), ("clean", "-ffdxq"))
    try:
        before = _attributes(git.folder)
        # Files that were written under other attributes may have other line endings.
        if any(git.attempt(*step).code for step in steps) or _attributes(git.folder) != before:
            return False
        _sweep(str(git.folder))
    except OSError:
        return False
    return True


def _attributes(folder: Path) -> bytes:
    path = folder / ".gitattributes"
    return path.read_bytes() if path.is_file() else b""


def _sweep(folder: str) -> None:
    """What git doesn't see: a `.git` in a tracked folder, and a folder made read-only."""
    if not os.access(folder, os.W_OK):
        raise PermissionError(folder)
    if os.path.lexists(f"{folder}/.git"):
        remove(Path(folder, ".git"))
    with os.scandir(folder) as entries:
        inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    for each in inner:
        _sweep(each)


def _start_over(git: Git, tree: str) -> None:
    index = Path(git.env["GIT_INDEX_FILE"])
    for leftover in (git.folder, index):
        remove(leftover)
    git.folder.mkdir(parents=True)
    try:
        git.run("read-tree", "--reset", "-u", tree)
    except BaseException:
        remove(git.folder)
        raise


def submodules(git: Git) -> dict[bytes, str]:
    """The commit of each submodule in an index."""
    rows = git.run("ls-files", "-z", "--stage").split(b"\0")
    pairs = (row.split(b"\t", 1) for row in rows if row.startswith(b"160000 "))
    return {path: head.split()[1].decode() for head, path in pairs}


def _submodule_folders(git: Git, source: Path) -> Iterator[tuple[str, str, Git | None]]:
    """Each submodule's path and commit, and a git for its folder if the user has fetched that commit."""
    index = Path(git.env["GIT_INDEX_FILE"])
    for raw, commit in submodules(git).items() if (git.folder / ".gitmodules").exists() else ():
        path = os.fsdecode(raw)
        theirs, ours = source / path, git.folder / path
        own_index = index.with_name(f"submodule-{hashlib.sha256(os.fsencode(ours)).hexdigest()[:16]}")
        fetched = (theirs / ".git").exists() and Git(theirs).maybe("cat-file", "-e", commit) is not None
        yield path, commit, git_for(Git(theirs).path("index").parent, ours, own_index) if fetched else None


def edited_submodules(git: Git, source: Path) -> Iterator[str]:
    for path, _, inner in _submodule_folders(git, source):
        if inner is None:
            edited = any((git.folder / path).glob("*"))
        else:
            edited = bool(
                inner.attempt(
                    "ls-files", "--modified", "--others", "--exclude-standard", "-x", "__pycache__"
                ).out
            )
        if edited:
            yield name(os.fsencode(path))
