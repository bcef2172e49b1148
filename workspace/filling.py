"""Making a folder hold exactly one tree, at the cost of only what differs."""

import hashlib
import os
import shutil
import stat
from pathlib import Path

from .git import Git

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
    if (folder / ".gitmodules").exists():
        _fill_submodules(git, source)


def _refill(git: Git, tree: str) -> bool:
    steps = (("read-tree", "--reset", "-u", tree), ("clean", "-ffdxq"))
    if any(git.attempt(*step).code for step in steps):
        return False
    try:
        _sweep(str(git.folder))
    except OSError:
        return False
    return True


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


def _fill_submodules(git: Git, source: Path) -> None:
    """Each gets its files, if the user has fetched them, and no repository to commit in."""
    index = Path(git.env["GIT_INDEX_FILE"])
    for raw, commit in submodules(git).items():
        theirs, ours = source / os.fsdecode(raw), git.folder / os.fsdecode(raw)
        own_index = index.with_name(f"submodule-{hashlib.sha256(os.fsencode(ours)).hexdigest()[:16]}")
        if (theirs / ".git").exists() and Git(theirs).maybe("cat-file", "-e", commit) is not None:
            fill(git_for(Git(theirs).path("index").parent, ours, own_index), commit, theirs)
        else:
            remove(ours)
            ours.mkdir()
