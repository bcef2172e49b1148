"""A change as the gate reads it: each file's two versions, their syntax trees, and the lines that differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...domain.change import FileChange
from ...domain.hunks import Hunk, parse, split_lines
from ...workspace.git import fields, name
from ...workspace.repo import Repo
from ...workspace.trees import patch
from .languages import grammar_of
from .tree import Source, same_code

LARGEST_FILE = 1_000_000
MOST_BYTES = 30_000_000
MOST_FILES = 2000
MOST_PARSED = 3_000_000
"""Bytes of source for any one purpose. The trees of a million take some two seconds and 80 MB."""

_SUBMODULE = "160000"
_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|_vendor|third_party)/|\.min\.js$|\.d\.ts$")
_DOCS = re.compile(
    r"\.(?:md|mdx|rst|adoc)$|(?:^|/)(?:README|CHANGELOG|CHANGES|NEWS|LICEN[CS]E|NOTICE|AUTHORS)(?:\.txt)?$"
    r"|^docs?/.*\.(?:png|jpe?g|gif|svg)$"
)


def is_vendored(path: str) -> bool:
    return bool(_VENDORED.search(path))


def is_docs(path: str) -> bool:
    return bool(_DOCS.search(path))


def decoded(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


@dataclass(eq=False)
class ChangedFile:
    """A side on which the file is missing is empty. Each side is parsed when it is first asked for."""

    change: FileChange
    old_content: bytes
    new_content: bytes
    hunks: tuple[Hunk, ...]
    """Without context. Their ranges count from 0, as `domain.hunks.without` takes them."""

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def old(self) -> Source:
        return Source(self.change.old_path or self.path, decoded(self.old_content))

    @cached_property
    def new(self) -> Source:
        return Source(self.path, decoded(self.new_content))

    @cached_property
    def added(self) -> frozenset[int]:
        """Lines of the new version, counted from 1."""
        return frozenset(index + 1 for hunk in self.hunks for index in hunk.new)

    @cached_property
    def removed(self) -> frozenset[int]:
        """Lines of the old version, counted from 1."""
        return frozenset(index + 1 for hunk in self.hunks for index in hunk.old)

    @cached_property
    def same_behaviour(self) -> bool:
        """Whether only comments, docstrings, formatting or docs changed. False where it can't tell."""
        change = self.change
        if _is_only_docs(change):
            return True
        in_place = change.status == "modified" and change.old_mode == change.new_mode
        return in_place and same_code(self.old, self.new)


@dataclass(eq=False)
class Change:
    files: dict[str, ChangedFile]
    """By their new paths."""
    unread: tuple[FileChange, ...]
    """Binary files, submodules, and what lies past the limits of size and number."""

    @cached_property
    def same_behaviour(self) -> bool:
        """Whether it touches only comments, docstrings, formatting and docs."""
        read = self.files.values()
        if sum(file.change.size for file in read if grammar_of(file.path)) > MOST_PARSED:
            return False
        return all(map(_is_only_docs, self.unread)) and all(file.same_behaviour for file in read)


def read_change(repo: Repo, base: str, tree: str, files: Sequence[FileChange]) -> Change:
    """Runs git twice. `files` are `workspace.trees.changes(repo, base, tree)`."""
    wanted = _within_limits(files)
    old = {file.path: (base, file.old_path or file.path) for file in wanted if file.status != "added"}
    new = {file.path: (tree, file.path) for file in wanted if file.status != "deleted"}
    places = [*old.values(), *new.values()]
    contents = dict(zip(places, repo.read_many(places), strict=True))
    edited = list(dict.fromkeys(side[path][1] for path in old.keys() & new.keys() for side in (old, new)))
    patches = parse(patch(repo, base, tree, edited, context=0)) if edited else []
    hunks = {name(each.raw_path): tuple(each.hunks()) for each in patches}
    read = {}
    for file in wanted:
        before, after = (contents[side[file.path]] if file.path in side else b"" for side in (old, new))
        differences = hunks[file.path] if file.path in hunks else _rewritten(before, after)
        read[file.path] = ChangedFile(file, before, after, differences)
    return Change(read, tuple(file for file in files if file.path not in read))


def read_texts(repo: Repo, tree: str, paths: Sequence[str]) -> dict[str, str]:
    """Those of `paths` that are in the tree and within the same limits, earlier ones first."""
    entries = (
        each.partition("\t") for each in fields(repo.objects.run("ls-tree", "-rzl", "--full-tree", tree))
    )
    sizes = {path: int(size) for header, _, path in entries if (size := header.split()[3]).isdigit()}
    wanted, total = list[str](), 0
    for path in dict.fromkeys(paths):
        if (
            path in sizes
            and sizes[path] <= min(LARGEST_FILE, MOST_BYTES - total)
            and len(wanted) < MOST_FILES
        ):
            wanted.append(path)
            total += sizes[path]
    return dict(zip(wanted, map(decoded, repo.read_many([(tree, path) for path in wanted])), strict=True))


def _within_limits(files: Sequence[FileChange]) -> list[FileChange]:
    """The project's own source comes first."""
    wanted, total = [], 0
    for file in sorted(files, key=lambda file: (is_vendored(file.path), not grammar_of(file.path))):
        is_text = not file.binary and _SUBMODULE not in (file.old_mode, file.new_mode)
        if is_text and file.size <= min(LARGEST_FILE, MOST_BYTES - total):
            wanted.append(file)
            total += file.size
    return wanted[:MOST_FILES]


def _rewritten(old: bytes, new: bytes) -> tuple[Hunk]:
    return (Hunk(range(len(split_lines(old))), range(len(split_lines(new)))),)


def _is_only_docs(file: FileChange) -> bool:
    return is_docs(file.path) and is_docs(file.old_path or file.path)
