"""Coverage files in the LCOV and Cobertura formats."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from .changed import ChangedCode
from .coverage import ANY_TEST, Tally, line_id

LARGEST_FILE = 50_000_000
"""A larger one is not read, so what only it covers is not measured."""

_LCOV = re.compile(r"^[ \t]*(?:SF:(.+?)\s*$|DA:(\d{1,9}), *-?(0*[1-9])?)", re.MULTILINE)
_Entry = tuple[Sequence[str], int, bool]
"""The paths that a file may have, one of its lines, and whether that ran."""


def named(root: Path, pattern: str | None) -> list[Path]:
    """The files within the checkout that a check's `coverage` names. It may be a glob."""
    if not pattern:
        return []
    names = {pattern, *glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)}
    paths = {(root / name).resolve() for name in names}
    return sorted(path for path in paths if path.is_file() and path.is_relative_to(root.resolve()))


def text_of(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", "replace") if path.stat().st_size <= LARGEST_FILE else ""


def read(paths: Sequence[Path], root: Path, code: ChangedCode, tally: Tally) -> None:
    lines: dict[str | None, dict[int, bool]] = defaultdict(dict)
    for path in paths:
        text, places = text_of(path), _Places(root, path, code.tracked)
        for names, line, ran in _cobertura(text) if text.lstrip().startswith("<") else _lcov(text):
            known = lines[places.find(tuple(names))]
            known[line] = ran or known.get(line, False)
    for file in code.files:
        ids = {each.id: sorted(each.lines) for each in file.statements}
        ids |= {line_id(file.path, line): [line] for line in file.unparsed}
        for id, numbers in ids.items():
            if runs := [lines[file.path][line] for line in numbers if line in lines[file.path]]:
                tally.add(id, [ANY_TEST] if runs[0] else [])


def _lcov(text: str) -> Iterator[_Entry]:
    name = ""
    for match in _LCOV.finditer(text):
        name = match[1] or name
        if match[2]:
            yield [name], int(match[2]), bool(match[3])


def _cobertura(text: str) -> Iterator[_Entry]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError):
        return
    folders = [(source.text or "").strip() for source in root.iter("source")]
    for element in root.iter("class"):
        name = element.get("filename", "")
        names = [*(posixpath.join(folder, name) for folder in folders), name]
        for line in element.iter("line"):
            number, hits = line.get("number", ""), line.get("hits", "")
            if number.isdecimal() and len(number) < 10 and hits:
                yield names, int(number), bool(hits.strip("0."))


class _Places:
    """A report names a file from the root, from its own package's folder, or from another machine's root."""

    def __init__(self, root: Path, report: Path, tracked: frozenset[str]) -> None:
        self.root, self.tracked = root.resolve(), tracked
        inside = report.is_relative_to(self.root)
        self.folders = list(report.relative_to(self.root).parents) if inside else [Path()]
        self.found: dict[tuple[str, ...], str | None] = {}
        self.namesakes: dict[str, list[str]] = defaultdict(list)
        for path in tracked:
            self.namesakes[posixpath.basename(path)].append(path)

    def find(self, names: tuple[str, ...]) -> str | None:
        if names not in self.found:
            plain = [name.replace("\\", "/").removeprefix("file://") for name in names]
            self.found[names] = next(self._candidates(plain), None)
        return self.found[names]

    def _candidates(self, names: list[str]) -> Iterator[str]:
        for name in names:
            for folder in self.folders:
                path = posixpath.normpath(self.root / folder / name).removeprefix(f"{self.root}/")
                if path in self.tracked:
                    yield path
        name = posixpath.normpath(names[-1])
        namesakes = self.namesakes[posixpath.basename(name)]
        if name.startswith("/") and not name.startswith(f"{self.root}/"):
            yield from sorted(
                (path for path in namesakes if name.endswith(f"/{path}")), key=len, reverse=True
            )
        if len(below := [path for path in namesakes if path.endswith(f"/{name}")]) == 1:
            yield below[0]
