"""A lane's files as a model may reach them: nothing outside the lane, and nothing in `.git`."""

import difflib
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from ...domain.activity import Line
from ...workspace.git import Git, fields
from .loose_edit import Replacement, loose_replacements

_LARGEST_FILE = 10_000_000
_MATCHES_A_FILE = 30
_MOST_COMPARED_LINES = 4000


class ToolError(Exception):
    """A call that can't be carried out. The model is told why, and goes on."""


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path.resolve())

    def name(self, path: str) -> str:
        """The path from the root, with every symbolic link followed."""
        try:
            place = Path(os.path.realpath(self.root / path))
        except ValueError as error:
            raise ToolError(f"{path!r} is not a valid path.") from error
        if not place.is_relative_to(self.root):
            raise ToolError(
                f"{path} is outside the repository, or links out of it. Use a path from its root."
            )
        inside = place.relative_to(self.root)
        if ".git" in (part.casefold() for part in inside.parts):
            raise ToolError(f"{path} belongs to git itself, and is off limits.")
        return inside.as_posix()

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / self.name(path))

    def read(self, path: str) -> str:
        """Bytes that are not UTF-8 survive a later `write`."""
        place = self.root / self.name(path)
        if not place.is_file():
            what = "is not a file" if place.exists() else "does not exist"
            raise ToolError(f"{path} {what}. List the files to see what is there.")
        if (size := place.stat().st_size) > _LARGEST_FILE:
            raise ToolError(f"{path} is too large to open ({size:,} bytes). Search it instead.")
        data = place.read_bytes()
        if b"\0" in data[:8000]:
            raise ToolError(f"{path} is a binary file of {size:,} bytes.")
        return data.decode(errors="surrogateescape")

    def text_or_none(self, path: str) -> str | None:
        try:
            return self.read(path)
        except (ToolError, OSError):
            return None

    def write(self, path: str, text: str) -> Line:
        """Keeps an existing file's mode, byte order mark and line ends."""
        name = self.name(path)
        place, before = self.root / name, self.text_or_none(name) or ""
        if place.exists() and not place.is_file():
            raise ToolError(f"{path} is not a file.")
        if 0 < before.count("\r\n") == before.count("\n"):
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        if before.startswith("\ufeff") and not text.startswith("\ufeff"):
            text = "\ufeff" + text
        try:
            data = text.encode(errors="surrogateescape")
        except UnicodeError as error:
            raise ToolError("The text is not valid Unicode.") from error
        _replace(place, data)
        return Line("edit", name, *_changed_lines(before, text))

    def edit(self, path: str, old: str, new: str, *, everywhere: bool = False) -> Line:
        text = self.read(path)
        if not old:
            raise ToolError("`old` is empty. Quote the text to replace, or use `write`.")
        if old not in text and "\r\n" in text:
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        places = [Replacement(*found.span(), new) for found in re.finditer(re.escape(old), text)]
        places = places or loose_replacements(text, old, new)
        if not places:
            raise ToolError(f"`old` is not in {path}. Quote it exactly.{_closest(old, text)}")
        if len(places) > 1 and not everywhere:
            raise ToolError(
                f"`old` is in {path} {len(places)} times. Quote more lines around it, or set `all`."
            )
        parts, done = [], 0
        for place in places:
            parts += [text[done : place.start], place.text]
            done = place.end
        return self.write(path, "".join([*parts, text[done:]]))

    def files(self, under: str = ".") -> list[str]:
        """Tracked and new files, without the ignored ones."""
        options = ("-z", "--cached", "--others", "--exclude-standard")
        names = fields(Git(self.root).run("ls-files", *options, "--", f":(literal){self.name(under)}"))
        return sorted({name for name in names if os.path.lexists(self.root / name)})

    def search(self, pattern: str, under: str = ".", *, ignore_case: bool = False) -> list[str]:
        """`path:line:text` for each match."""
        if "\0" in pattern:
            raise ToolError("The pattern holds a NUL character.")
        git = Git(self.root).with_config("core.quotePath=false")
        options = ["-nI", "--untracked", "--no-color", "--no-column", "--no-recurse-submodules"]
        options += [f"--max-count={_MATCHES_A_FILE}", "-e", pattern]
        if ignore_case:
            options.append("-i")
        name = self.name(under)
        where = name if "*" in name else f":(literal){name}"
        ran = git.attempt("grep", "-P", *options, "--", where)
        if "USE_LIBPCRE" in ran.err:
            ran = git.attempt("grep", "-E", *options, "--", where)
        if ran.code > 1:
            raise ToolError(f"The search failed: {ran.err}")
        return ran.out.decode(errors="replace").split("\n")[:-1]


def _replace(place: Path, data: bytes) -> None:
    """A new file takes the old one's place, since that may be a hard link to one outside the lane."""
    place.parent.mkdir(parents=True, exist_ok=True)
    draft = place.with_name(f".twokey-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(data)
        if place.exists():
            draft.chmod(stat.S_IMODE(place.stat().st_mode))
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)


def _changed_lines(before: str, after: str) -> tuple[int, int]:
    old, new = before.splitlines(), after.splitlines()
    for _ in ("start", "end"):
        same = next((i for i, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
        same = min(len(old), len(new)) if same is None else same
        old, new = old[same:][::-1], new[same:][::-1]
    kept = 0
    if max(len(old), len(new)) <= _MOST_COMPARED_LINES:
        kept = sum(block.size for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks())
    return len(new) - kept, len(old) - kept


def _closest(old: str, text: str) -> str:
    lines = text.split("\n", 20_000)[:20_000]
    bare = [line.strip()[:200] for line in lines]
    close = difflib.get_close_matches(old.strip().partition("\n")[0][:200], bare, n=1)
    if not close or not close[0]:
        return ""
    start = bare.index(close[0])
    excerpt = "\n".join(line[:500] for line in lines[start : start + min(old.count("\n") + 2, 20)])
    return f" The closest text starts at line {start + 1}:\n{excerpt}"
