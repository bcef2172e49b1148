"""Reading git's patches. Nothing is done line by line until a line is asked for."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

HUNK, GAP, ADDED, REMOVED, SAME, NO_NEWLINE = "@", "=", "+", "-", " ", "\\"
"""The kinds of line. git writes all but GAP, which heads unchanged lines that `whole` put in."""

_RANGES = re.compile(rb".@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)", re.DOTALL)
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")
_RUN = re.compile(r"(-+\\?)(\++\\?)?|\++\\?")


class Hunk(NamedTuple):
    """The lines that a hunk covers on each side, counted from 0."""

    old: range
    new: range
    heading: bytes = b""


@dataclass(frozen=True)
class FilePatch:
    raw_path: bytes
    raw_old_path: bytes
    body: bytes = b""
    """The hunks with their headers."""
    retyped: bool = False
    """A file became a link or the reverse, which git writes as a removal and an addition."""

    @property
    def path(self) -> str:
        return self.raw_path.decode("utf-8", "backslashreplace")

    @cached_property
    def lines(self) -> list[bytes]:
        return self.body.split(b"\n")[:-1]

    @cached_property
    def kinds(self) -> str:
        """One character a line, so that counting and finding run at the speed of `str`."""
        return bytes(map(itemgetter(0), self.lines)).decode()

    @property
    def hunk_count(self) -> int:
        return self.kinds.count(HUNK)

    def hunks(self) -> Iterator[Hunk]:
        return (self.ranges(match.start()) for match in re.finditer(HUNK, self.kinds))

    def ranges(self, header: int) -> Hunk:
        match = _RANGES.match(self.lines[header])
        assert match, "git wrote this header"
        return Hunk(_range(match[1], match[2]), _range(match[3], match[4]), match[5])

    def header_of(self, index: int) -> int:
        hunk = self.kinds.rfind(HUNK, 0, index + 1)
        return max(hunk, self.kinds.rfind(GAP, max(hunk, 0), index + 1))

    def hunk_of(self, index: int) -> int | None:
        """The number of the hunk that a line is in; None between hunks."""
        if self.kinds[self.header_of(index)] == GAP:
            return None
        return self.kinds.count(HUNK, 0, index + 1) - 1

    def numbers(self, index: int) -> tuple[int, int]:
        """A line's number in the old and the new file; on a side that lacks it, the next line's."""
        header = self.header_of(index)
        old, new, _ = self.ranges(header)
        before = self.kinds[header + 1 : index]
        both = len(before) - before.count(NO_NEWLINE) + 1
        return old.start + both - before.count(ADDED), new.start + both - before.count(REMOVED)

    def index_of(self, number: int) -> int | None:
        """Where a line of the new file is, if the patch shows it."""
        after = bisect_left(range(len(self.kinds)), number + 1, key=lambda index: self.numbers(index)[1])
        index = max(self.kinds.rfind(ADDED, 0, after), self.kinds.rfind(SAME, 0, after))
        return index if index >= 0 and self.numbers(index)[1] == number else None

    def run_around(self, index: int) -> tuple[range, range]:
        """The removed lines, and the added lines that replace them, of which this line is one."""
        kinds = self.kinds
        start = max(kinds.rfind(SAME, 0, index), self.header_of(index)) + 1
        ends = (kinds.find(kind, index) for kind in (SAME, HUNK, GAP))
        end = min((end for end in ends if end >= 0), default=len(kinds))
        middle = kinds.find(ADDED, start, end)
        removed = range(start, max(start, kinds.rfind(REMOVED, start, end) + 1))
        return removed, range(middle, kinds.rfind(ADDED, start, end) + 1) if middle >= 0 else range(0)

    @cached_property
    def sides(self) -> tuple[list[int], list[int]]:
        """For each row of a split view, the line on its left and on its right; -1 for none."""
        left: list[int] = []
        right: list[int] = []
        done = 0
        for run in _RUN.finditer(self.kinds):
            middle = run.end(1) if run[1] else run.start()
            left += range(done, middle)
            right += (*range(done, run.start()), *range(middle, run.end()))
            left += [-1] * (len(right) - len(left))
            right += [-1] * (len(left) - len(right))
            done = run.end()
        rest = range(done, len(self.kinds))
        return [*left, *rest], [*right, *rest]

    @cached_property
    def all_crlf(self) -> bool:
        whole_lines = len(self.kinds) - sum(map(self.kinds.count, (HUNK, GAP, NO_NEWLINE, NO_NEWLINE)))
        return self.body.count(b"\r\n") >= whole_lines > 0

    @cached_property
    def ending_change(self) -> str | None:
        """How the changed lines' endings changed, if they did."""
        if b"\r\n" not in self.body or self.all_crlf:
            return None
        old, new = (re.findall(rb"\n%s(.*)" % sign, self.body) for sign in (b"-", rb"\+"))
        if not (old and new) or _endings(old) == _endings(new):
            return None
        only = [line.removesuffix(b"\r") for line in old] == [line.removesuffix(b"\r") for line in new]
        return f"{'only ' if only else ''}line endings changed: {_endings(old)} → {_endings(new)}"

    @cached_property
    def is_utf8(self) -> bool:
        content = re.sub(rb"(?m)^@@.*", b"", self.body) if not self.body.isascii() else b""
        try:
            content.decode()
        except UnicodeDecodeError:
            return False
        return True

    def whole(self, new_content: bytes) -> "FilePatch":
        """With the unchanged lines before, between and after the hunks."""
        content = [line.removesuffix(b"\n") for line in split_lines(new_content)]
        headers = [match.start() for match in re.finditer(HUNK, self.kinds)]
        lines: list[bytes] = []
        old_at = new_at = 0
        for start, end in zip(headers, [*headers[1:], len(self.lines)], strict=False):
            old, new, _ = self.ranges(start)
            lines += _gap(content[new_at : new.start], old_at, new_at) + self.lines[start:end]
            old_at, new_at = old.stop, new.stop
        lines += _gap(content[new_at:], old_at, new_at)
        return replace(self, body=b"\n".join([*lines, b""]))


def parse(patch: bytes) -> list[FilePatch]:
    files: list[FilePatch] = []
    for section in (b"\n" + patch.removesuffix(b"\n")).split(b"\ndiff --git ")[1:]:
        header, mark, rest = section.partition(b"\n@@")
        old_path, path = _names(header)
        body = b"@@" + rest + b"\n" if mark else b""
        if files and files[-1].raw_path == path:
            files[-1] = replace(files[-1], body=files[-1].body + body, retyped=True)
        else:
            files.append(FilePatch(path, old_path, body))
    return files


def split_lines(content: bytes) -> list[bytes]:
    """Lines with their endings, as git counts them: only a line feed ends one."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def without(hunks: Sequence[Hunk], left_out: Collection[int], old: bytes, new: bytes) -> bytes:
    """The new content, with these hunks as they were in the old."""
    old_lines, lines = split_lines(old), split_lines(new)
    for number in sorted(left_out, reverse=True):
        before, after, _ = hunks[number]
        lines[after.start : after.stop] = old_lines[before.start : before.stop]
    return b"".join(lines)


def _range(first: bytes, count: bytes | None) -> range:
    length = 1 if count is None else int(count)
    start = int(first) - 1 if length else int(first)
    return range(start, start + length)


def _gap(lines: list[bytes], old_at: int, new_at: int) -> list[bytes]:
    header = b"=@ -%d,%d +%d,%d @@" % (old_at + 1, len(lines), new_at + 1, len(lines))
    return [header, *(b" " + line for line in lines)] if lines else []


def _endings(lines: list[bytes]) -> str:
    crlf = sum(line.endswith(b"\r") for line in lines)
    return "CRLF" if crlf == len(lines) else "mixed" if crlf else "LF"


def _names(header: bytes) -> tuple[bytes, bytes]:
    if renamed := _RENAME.search(header):
        return _unquoted(renamed[1]), _unquoted(renamed[2])
    # Names may hold spaces, but without a rename the two are equally long.
    both = header.partition(b"\n")[0]
    path = _unquoted(both[: len(both) // 2]).removeprefix(b"a/")
    return path, path


def _unquoted(name: bytes) -> bytes:
    if not name.startswith(b'"'):
        return name
    return codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
