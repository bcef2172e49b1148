"""A change as rows to walk through. A file's patch is read only when the reader gets near it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from ...domain.change import FileChange
from ...domain.hunks import HUNK, FilePatch

HEADER = -1
_BATCH_FILES, _BATCH_LINES = 60, 1500


class Spot(NamedTuple):
    file: int
    row: int = HEADER


@dataclass(slots=True)
class Section:
    file: FileChange
    patch: FilePatch | None = None
    short: FilePatch | None = None
    """The patch as git gave it, while `patch` holds the whole file."""
    folded: bool = False

    @property
    def changed(self) -> int:
        return self.file.added + self.file.removed


class Document:
    def __init__(self, files: Sequence[FileChange] = ()) -> None:
        self.sections = [Section(file) for file in files]
        self.split = False

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each file, under both names of a rename."""
        files = list(enumerate(section.file for section in self.sections))
        return {f.old_path: n for n, f in files if f.old_path} | {f.path: n for n, f in files}

    def is_split(self, file: int) -> bool:
        """A file with only one side is no easier to read in two columns."""
        return self.split and self.sections[file].file.status not in ("added", "deleted")

    def rows(self, file: int) -> int:
        section = self.sections[file]
        if section.patch is None or section.folded:
            return 0
        return len(section.patch.sides[0] if self.is_split(file) else section.patch.lines)

    def lines_at(self, spot: Spot) -> tuple[int, ...]:
        """The patch's line in this row, or its left and right ones, with -1 for a blank side."""
        patch = self.sections[spot.file].patch
        if patch is None or spot.row == HEADER:
            return ()
        return tuple(side[spot.row] for side in patch.sides) if self.is_split(spot.file) else (spot.row,)

    def line_at(self, spot: Spot) -> int | None:
        return max(self.lines_at(spot), default=None)

    def shows_change(self, spot: Spot) -> bool:
        """Whether a row has a changed line, or is all that there is to see of its file."""
        patch = self.sections[spot.file].patch
        if patch is None:
            return False
        return not patch.body or any(n >= 0 and patch.kinds[n] in "+-" for n in self.lines_at(spot))

    def spot_of(self, file: int, line: int | None) -> Spot:
        """Where a line of a patch is. Its file is unfolded for it."""
        section = self.sections[file]
        if line is None or section.patch is None:
            return Spot(file)
        section.folded = False
        if not self.is_split(file):
            return Spot(file, line)
        left, right = section.patch.sides
        return Spot(file, (left if line in left else right).index(line))

    def moved(self, spot: Spot, rows: int) -> Spot:
        file, row = spot.file, spot.row + rows
        while row < HEADER and file > 0:
            file -= 1
            row += self.rows(file) + 1
        while row >= self.rows(file) and file < len(self.sections) - 1:
            row -= self.rows(file) + 1
            file += 1
        return Spot(file, max(HEADER, min(row, self.rows(file) - 1)))

    def walk(self, spot: Spot, step: int = 1) -> Iterator[Spot]:
        yield spot
        while (following := self.moved(spot, step)) != spot:
            yield (spot := following)

    @property
    def end(self) -> Spot:
        last = len(self.sections) - 1
        return Spot(last, self.rows(last) - 1)

    @cached_property
    def _starts(self) -> list[int]:
        """Each file's place on the scroll bar. It goes by counts, so that loading moves nothing."""
        return [0, *accumulate(section.changed + 8 for section in self.sections)]

    def share(self, spot: Spot) -> float:
        start, stop = self._starts[spot.file : spot.file + 2]
        return (start + (stop - start) * (spot.row + 1) / (self.rows(spot.file) + 1)) / self._starts[-1]

    def at_share(self, share: float) -> Spot:
        place = min(max(share, 0), 0.999999) * self._starts[-1]
        file = bisect_right(self._starts, place) - 1
        start, stop = self._starts[file : file + 2]
        return Spot(file, int((place - start) / (stop - start) * (self.rows(file) + 1)) - 1)

    def unread_near(self, file: int) -> list[FileChange]:
        """The next batch to read: the files from this one on, and a few before it."""
        batch: list[FileChange] = []
        lines = 0
        near = chain(self.sections[file : file + _BATCH_FILES], self.sections[max(0, file - 20) : file][::-1])
        for section in near:
            if section.patch is None and (not batch or lines + section.changed <= _BATCH_LINES):
                batch.append(section.file)
                lines += section.changed
        return batch

    def fill(self, patches: Mapping[str, FilePatch]) -> None:
        for path, patch in patches.items():
            if (number := self.numbers.get(path)) is not None and self.sections[number].patch is None:
                self.sections[number].patch = patch

    def next_hunk(self, spot: Spot, step: int) -> Spot | None:
        """The next hunk's header, or the header of a file that shows none."""
        line = self.line_at(spot)
        for file in range(spot.file, len(self.sections) if step > 0 else -1, step):
            patch, here = self.sections[file].patch, file == spot.file
            if patch is None or not self.rows(file):
                if not here:
                    return Spot(file)
                continue
            if step > 0:
                found = patch.kinds.find(HUNK, line + 1 if here and line is not None else 0)
            else:
                found = patch.kinds.rfind(HUNK, 0, (line or 0) if here else None)
            if found >= 0:
                return self.spot_of(file, found)
        return None

    def matches(self, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        """The file and line of every match, in order. A file's name counts as its header."""
        found: list[tuple[int, int]] = []
        for number, section in enumerate(self.sections):
            if pattern.search(section.file.path):
                found.append((number, HEADER))
            if section.patch and pattern.search(text := section.patch.body.decode("utf-8", "replace")):
                lines = enumerate(text.split("\n")[:-1])
                found += [(number, n) for n, line in lines if line[0] in "+- " and pattern.search(line, 1)]
        return found

    def next_among(self, places: Sequence[tuple[int, int]], spot: Spot, step: int) -> int:
        """Which of these ordered files and lines follows a row, or precedes it, going round at the ends."""
        line = self.line_at(spot)
        here = (spot.file, HEADER if line is None else line)
        if self.is_split(spot.file) and spot.row != HEADER:
            # Two columns put lines out of order, so this file's places go by their rows.
            own = range(bisect_left(places, (spot.file, 0)), bisect_left(places, (spot.file + 1, HEADER)))
            patch = self.sections[spot.file].patch
            rows = {line: row for side in (patch.sides if patch else ()) for row, line in enumerate(side)}
            ahead = [(gap, n) for n in own if (gap := (rows[places[n][1]] - spot.row) * step) > 0]
            return min(ahead)[1] if ahead else (own.stop if step > 0 else own.start - 1) % len(places)
        return (bisect_right(places, here) if step > 0 else bisect_left(places, here) - 1) % len(places)
