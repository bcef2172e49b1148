"""A part of a change, as a tree of its own."""

import os
from collections.abc import Collection, Mapping, Sequence

from ..domain.change import FileChange, touched
from ..domain.errors import Refusal
from ..domain.hunks import FilePatch, parse, without
from . import trees
from .git import name
from .repo import Repo

LeftOut = Mapping[str, Collection[int] | None]
"""For each path, the numbers of the hunks to leave out; None for the whole file."""

_MOST_PATHS = 200


def file_patches(repo: Repo, old: str, new: str, files: Sequence[FileChange]) -> dict[str, FilePatch]:
    """The patches of at least these files, as they are in the whole change."""
    paths = touched(files)
    # A backslash may stand for a byte that is not UTF-8, and then git wouldn't know the name.
    if len(paths) <= _MOST_PATHS and not any("\\" in path for path in paths):
        found = {each.path: each for each in parse(trees.patch(repo, old, new, paths))}
        if all(_is_of(found.get(file.path), file) for file in files):
            return {file.path: found[file.path] for file in files}
    return {each.path: each for each in parse(trees.patch(repo, old, new))}


def _is_of(patch: FilePatch | None, file: FileChange) -> bool:
    """With only some paths in view, git may pair renames differently."""
    return patch is not None and name(patch.raw_old_path) == (file.old_path or file.path)


def subset(repo: Repo, base: str, tree: str, left_out: LeftOut) -> str:
    """`tree` without these changes. A file that is taken in part keeps its new name and mode."""
    files = {file.path: file for file in trees.changes(repo, base, tree)}
    if unknown := [path for path in left_out if path not in files]:
        raise Refusal(f"{unknown[0]} is not part of this change. Pick among its files.")
    whole = [files[path] for path, hunks in left_out.items() if hunks is None]
    _refuse_clash(whole, [file for file in files.values() if left_out.get(file.path, ()) is not None])
    parts = {path: hunks for path, hunks in left_out.items() if hunks}
    rest = trees.take_paths(repo, tree, base, touched(whole)) if whole else tree
    if not parts:
        return rest
    patches = file_patches(repo, base, tree, [files[path] for path in parts])
    entries = [_entry(repo, base, tree, files[path], patches[path], hunks) for path, hunks in parts.items()]
    with repo.scratch_index() as git:
        git.run("read-tree", rest)
        git.run("update-index", "-z", "--index-info", stdin=b"".join(entries))
        return git.text("write-tree")


def _entry(
    repo: Repo, base: str, tree: str, file: FileChange, patch: FilePatch, left_out: Collection[int]
) -> bytes:
    hunks = list(patch.hunks())
    old, new = repo.read(base, os.fsdecode(patch.raw_old_path)), repo.read(tree, os.fsdecode(patch.raw_path))
    if old is None or new is None or patch.retyped or not set(left_out) <= set(range(len(hunks))):
        raise Refusal(f"{file.path} can't be taken in part. Take all of it or none.")
    content = without(hunks, left_out, old, new)
    blob = repo.objects.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
    return f"{file.new_mode} {blob}\t".encode() + patch.raw_path + b"\0"


def _refuse_clash(left_out: Sequence[FileChange], taken: Sequence[FileChange]) -> None:
    """One name can't be a file and a folder; git would silently drop one of them."""
    restored = {file.old_path or file.path for file in left_out if file.status != "added"}
    present = {file.path for file in taken if file.status != "deleted"}
    for inner, outer in ((restored, present), (present, restored)):
        for path in inner:
            folders = (path[:end] for end, char in enumerate(path) if char == "/")
            if clash := next((folder for folder in folders if folder in outer), None):
                raise Refusal(f"{clash} would be a file and the folder of {path}. Take both or neither.")
