"""What a reviewer needs from the repository: a change to read, a part of it, and their own notes."""

import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...domain.base import Model
from ...domain.change import FileChange, touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.hunks import ADDED, HUNK, REMOVED, FilePatch, parse, split_lines
from ...domain.requests import Comment
from ...domain.secrets import Secrets
from ...workspace import trees
from ...workspace.repo import Repo
from ...workspace.subset import LeftOut, file_patches, subset
from .readable import converted, known_secrets, masked_patch, masked_values

if TYPE_CHECKING:
    from ..client import Client

_MOST_REFERENCES = 100
_REFERENCE = re.compile(r"(?<![\w/.:@-])((?:\./)?[\w.@][\w./@\[\]+-]{0,300})(?:(?::|#L)(\d{1,9}))?")
_LOOKS_LIKE_FILE = re.compile(r".*\w\.[A-Za-z]\w{0,5}")


class Notes(Model):
    """A review in progress. It outlasts the screen, and is no part of history until it is sent."""

    comments: tuple[Comment, ...] = ()
    feedback: str = ""
    message: str | None = None
    """The commit message, once the user has edited it."""
    draft: str = ""
    """The draft that `message` was made from."""
    outdated: bool = False
    """Whether the user's words in it were written for an earlier draft."""
    picked_from: str | None = None
    picked_base: str = ""
    left_out: dict[str, frozenset[int] | None] = {}
    """The hunks, or whole files, of the tree `picked_from` that are not to land."""
    subset: str | None = None
    """The tree that was made from those picks."""
    cut: frozenset[str] = frozenset()
    """The files that a subset left out, in part or whole."""
    lost: frozenset[str] = frozenset()
    """The files in which something that was left out could not be found again."""
    opened: dict[str, frozenset[str]] = {}
    """For each tree, the files that were looked at."""


class FileMention(NamedTuple):
    path: str
    line: int | None
    problem: str = ""


def _edits(patch: FilePatch) -> list[tuple[tuple[bytes, ...], int]]:
    """For each hunk, its changed lines, and the line of the old file at which they begin."""
    edits = []
    for hunk in re.finditer(f"{HUNK}[^{HUNK}]*", patch.kinds):
        changed = [n for n in range(*hunk.span()) if patch.kinds[n] in (ADDED, REMOVED)]
        edits.append((tuple(patch.lines[n] for n in changed), patch.numbers(changed[0])[0]))
    return edits


def _follow(
    hunks: frozenset[int], before: FilePatch, after: FilePatch, *, same_base: bool
) -> tuple[frozenset[int], bool]:
    """The numbers that these hunks have in `after`, and whether any may be there in another form."""
    old, new, spans = _edits(before), _edits(after), [hunk.old for hunk in before.hunks()]
    found, changed = set(), False
    for number in hunks:
        lines, span = old[number][0], spans[number]
        alike = [n for n, edit in enumerate(new) if edit[0] == lines]
        if same_base and old[number] in new:
            found.add(new.index(old[number]))
        elif len(alike) == 1 == sum(edit[0] == lines for edit in old):
            found.add(alike[0])
        else:
            near = (hunk.old.start <= span.stop and span.start <= hunk.old.stop for hunk in after.hunks())
            changed = changed or not same_base or any(near)
    return frozenset(found), changed


class ReviewSession:
    """All but making one blocks."""

    def __init__(self, client: "Client", delegation: Delegation) -> None:
        self.client, self.delegation = client, delegation
        self.notes = Notes()
        self._saving = threading.Lock()

    @cached_property
    def repo(self) -> Repo:
        return self.client.repo_of(self.delegation)

    @property
    def folder(self) -> Path:
        return self.client.home.data / "desks" / self.delegation.id

    def load_notes(self) -> None:
        with suppress(OSError, ValueError):
            self.notes = Notes.model_validate_json((self.folder / "notes.json").read_bytes())

    def save_notes(self) -> None:
        with self._saving:
            draft = self.client.home.folder("desks", self.delegation.id) / f"notes.{os.getpid()}"
            draft.write_text(self.notes.model_dump_json(), encoding="utf-8")
            draft.replace(self.folder / "notes.json")

    def changes(self, old: str, new: str) -> tuple[FileChange, ...]:
        return trees.changes(self.repo, old, new)

    def patches(self, old: str, new: str, files: Sequence[FileChange]) -> dict[str, FilePatch]:
        found = file_patches(self.repo, old, new, files)
        if missing := [file.path for file in files if file.path not in found]:
            raise Refusal(f"git gave no patch for {missing[0]}. Read it with `git diff {old} {new}`.")
        if unreadable := [file for file in converted(self.repo, files) if file.binary]:
            readable = parse(trees.patch(self.repo, old, new, touched(unreadable), form="textconv"))
            found |= {each.path: each for each in readable}
        return {
            path: replace(each, body=masked_patch(each.body, self.secrets)) for path, each in found.items()
        }

    @cached_property
    def secrets(self) -> Secrets:
        return known_secrets(self.client, self.delegation)

    def whole(self, tree: str, patch: FilePatch) -> FilePatch:
        """A patch with the rest of its file around the hunks."""
        content = self.repo.read(tree, os.fsdecode(patch.raw_path))
        return (
            patch
            if content is None or patch.retyped or b"\0" in content[:8000]
            else patch.whole(masked_values(content, self.secrets))
        )

    def text(self, tree: str, path: str) -> str:
        content = self.repo.read(tree, path)
        if content is None or b"\0" in content[:8000]:
            raise Refusal(f"{path} is not a text file of this tree, so it can't be shown.")
        return masked_values(content, self.secrets).decode("utf-8", "backslashreplace")

    def resolution(self) -> tuple[str, str] | None:
        """After a conflict: the tree with the markers, and the resolved one."""
        return next(filter(None, (lane.resolution for lane in self.delegation.leading)), None)

    def subset(self, base: str, tree: str, left_out: LeftOut) -> str:
        part = subset(self.repo, base, tree, left_out)
        if part == self.repo.tree_of(base):
            raise Refusal("Everything is left out. Pick something with space, or discard the work with d.")
        self.repo.keep(self.delegation.id, part)
        return part

    def carried(
        self, notes: Notes, base: str, tree: str
    ) -> tuple[dict[str, frozenset[int] | None], set[str]]:
        """The picks of `notes` in another change, and the files in which some of them were lost."""
        files = {file.path: file for file in self.changes(base, tree)}
        kept = {path: hunks for path, hunks in notes.left_out.items() if path in files and hunks is None}
        partly: dict[str, frozenset[int] | None] = {}
        lost = notes.left_out.keys() - files.keys()
        if parts := {path: hunks for path, hunks in notes.left_out.items() if path in files and hunks}:
            old = notes.picked_base, notes.picked_from or ""
            before = self.patches(*old, [file for file in self.changes(*old) if file.path in parts])
            after = self.patches(base, tree, [files[path] for path in parts])
            for path, hunks in parts.items():
                found, changed = _follow(
                    hunks, before[path], after[path], same_base=base == notes.picked_base
                )
                if found:
                    partly[path] = None if len(found) == after[path].hunk_count else found
                if changed:
                    lost.add(path)
        return {**kept, **partly}, lost

    def opened_in(self, tree: str) -> frozenset[str]:
        """The files that were looked at, here or in another tree in which they are the same."""
        opened = set(self.notes.opened.get(tree, ()))
        for other, paths in self.notes.opened.items():
            if other != tree and not paths <= opened:
                opened |= paths - {file.path for file in self.changes(other, tree)}
        return frozenset(opened)

    def references(self, tree: str, text: str) -> list[FileMention]:
        """The files and lines that a text names, each held against the tree."""
        paths = set(self.repo.files(tree))
        by_name: dict[str, list[str]] = {}
        for path in paths:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        found: dict[FileMention, None] = {}
        for word, number in _REFERENCE.findall(re.sub(r"\w+://\S+|\]\(", " ", text)):
            path, line = word.removeprefix("./").rstrip(".]"), int(number) if number else None
            alike = [each for each in by_name.get(path.rpartition("/")[2], ()) if each.endswith(f"/{path}")]
            like_file = _LOOKS_LIKE_FILE.fullmatch(path)
            if path in paths or (like_file and len(alike) == 1):
                found[FileMention(path if path in paths else alike[0], line)] = None
            elif like_file and (line or "/" in path):
                found[FileMention(path, line, "names several files" if alike else "no such file")] = None
        listed = list(found)[:_MOST_REFERENCES]
        cited = {each.path for each in listed if each.line and not each.problem}
        lengths = {path: len(split_lines(self.repo.read(tree, path) or b"")) for path in cited}
        return [
            each._replace(problem=f"the file ends at line {lengths[each.path]:,}")
            if each.path in lengths and (each.line or 0) > lengths[each.path]
            else each
            for each in listed
        ]
