"""Making a tree from all that a folder holds."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .filling import submodules
from .git import Git, name
from .trees import index_info

_ADD = ("add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
_SEED = b"/.twokey-seed"


def take_snapshot(git: Git, leave_out: Iterable[str]) -> str:
    """`git` comes from `filling.git_for`."""
    index = Path(git.env["GIT_INDEX_FILE"])
    tracked = index.read_bytes() if index.exists() else b""
    untouched = _untouched(git) if b".gitattributes" in tracked else ()
    wanted = b".\0" + b"".join(map(_excluding, (*map(os.fsencode, leave_out), *untouched)))
    if b"__pycache__/" not in tracked:
        wanted += b":(exclude,glob)**/__pycache__/**\0"
    ran = git.in_english().attempt(*_ADD, stdin=wanted)
    if ran.code or "embedded git repository" in ran.err:
        _add_nested_repositories(git, re.findall(r"adding embedded git repository: (.*)", ran.err), wanted)
    return git.text("write-tree")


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
