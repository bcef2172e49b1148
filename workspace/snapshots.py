"""Making a tree from all that a folder holds."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .filling import submodules
from .git import Git, name
from .trees import index_info

_ADD = ("add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
_SEED = b"/.twokey-seed"


def take_snapshot(git: Git, leave_out: Sequence[str], childs_index: Path) -> str:
    """`git` comes from `filling.git_for`."""
    index = Path(git.env["GIT_INDEX_FILE"])
    tracked = index.read_bytes() if index.exists() else b""
    untouched = _untouched(git) if b".gitattributes" in tracked else ()
    wanted = b".\0" + b"".join(map(_excluding, (*map(os.fsencode, leave_out), *untouched)))
    if b"__pycache__/" not in tracked:
        wanted += b":(exclude,glob)**/__pycache__/**\0"
    ran = git.in_english().attempt(*_ADD, "--verbose", stdin=wanted)
    if ran.code or "embedded git repository" in ran.err:
        _add_nested_repositories(git, re.findall(r"adding embedded git repository: (.*)", ran.err), wanted)
    removed = re.findall(rb"^remove '(.*)'$", ran.out, re.MULTILINE)
    chosen = _moved_here(git, removed, tracked) if removed else set()
    if childs_index.is_file() and childs_index.read_bytes() != tracked:
        chosen |= _staged(git, childs_index)
    shut = tuple(os.fsencode(path).rstrip(b"/") + b"/" for path in leave_out)
    if chosen := {path for path in chosen if not (path + b"/").startswith(shut)}:
        git.attempt("update-index", "--add", "--remove", "-z", "--stdin", stdin=b"\0".join(chosen) + b"\0")
    return git.text("write-tree")


def _listed(git: Git, *options: str) -> set[bytes]:
    return set(git.attempt("ls-files", "-z", *options).out.split(b"\0")[:-1])


def _staged(git: Git, childs_index: Path) -> set[bytes]:
    """What the child has staged and `git add` passed over: ignored files, and names in another case."""
    ours, theirs = _listed(git), _listed(git.with_env(GIT_INDEX_FILE=str(childs_index)))
    added = {path for path in theirs - ours if os.path.isfile(git.folder / os.fsdecode(path))}
    respelt = {path.lower() for path in added}
    if old_names := [path + b"\0" for path in ours - theirs if path.lower() in respelt]:
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=b"".join(old_names))
    return added


def untracked_near(git: Git, removed: Sequence[bytes]) -> list[bytes]:
    """Files of the same kind as the removed ones, but not in the index. Build output is not looked at."""
    folder, suffixes = os.fsencode(git.folder), {os.path.splitext(path)[1] for path in removed}
    near = _listed(git, "--others", "--exclude-per-directory=.gitignore")
    for parent in {os.path.dirname(path) for path in removed}:
        with suppress(OSError):
            near |= {os.path.join(parent, each) for each in os.listdir(os.path.join(folder, parent))}
    return [
        path
        for path in sorted(near - _listed(git))
        if os.path.splitext(path)[1] in suffixes and b"\n" not in path
        if os.path.isfile(file := os.path.join(folder, path)) and os.path.getsize(file)
    ]


def _moved_here(git: Git, removed: Sequence[bytes], index_before: bytes) -> set[bytes]:
    """Ignored files that hold what a removed file held."""
    alike = untracked_near(git, removed)
    ids = git.attempt("hash-object", "--stdin-paths", stdin=b"\n".join(alike)).out.split() if alike else []
    return {path for path, id in zip(alike, ids, strict=False) if bytes.fromhex(id.decode()) in index_before}


def _excluding(path: bytes) -> bytes:
    # `git add` fails on a plain name that is ignored, even to exclude it; a pattern gets by.
    pattern = b"".join(b"/" if byte == ord("/") else b"\\%c" % byte for byte in path.rstrip(b"/"))
    return b":(exclude,glob)%s\0:(exclude,glob)%s/**\0" % (pattern, pattern)


def _untouched(git: Git) -> Iterator[bytes]:
    """Files that were committed against their own attributes, which git would convert unasked."""
    for row in git.run("ls-files", "-z", "--modified", "--stage").split(b"\0")[:-1]:
        head, path = row.split(b"\t", 1)
        mode, blob, _ = head.decode().split()
        file = git.folder / os.fsdecode(path)
        with suppress(OSError):
            if file.is_file() and mode == ("100755" if file.lstat().st_mode & 0o100 else "100644"):
                content = file.read_bytes()
                kind = "sha1" if len(blob) == 40 else "sha256"
                if hashlib.new(kind, b"blob %d\0" % len(content) + content).hexdigest() == blob:
                    yield path


def _add_nested_repositories(git: Git, embedded: list[str], wanted: bytes) -> None:
    """git takes a repository inside the folder for a submodule, which would lose its files.

    An index entry below it makes it a plain folder to git.
    """
    empty, seeds = git.text("hash-object", "-w", "--stdin"), set[bytes]()

    def set_seeds(entry: bytes | None) -> None:
        git.run(
            "update-index", "-z", "--index-info", stdin=index_info(dict.fromkeys(seeds, entry), len(empty))
        )

    seeds |= {path + _SEED for path in submodules(git) if name(path).split("\n")[0] in embedded}
    while True:
        set_seeds(f"100644 {empty}".encode())
        others = git.run("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
        found = {path[:-1] + _SEED for path in others if path.endswith(b"/")}
        if found <= seeds:
            break
        seeds |= found
    git.run(*_ADD, stdin=wanted)
    set_seeds(None)
