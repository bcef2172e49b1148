"""The files that hold examples: tests, their data, golden files, and the checks' own scripts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ..facts import Facts
from ..syntax.change import MOST_PARSED, decoded, is_vendored, read_texts
from ..syntax.shell import commands
from ..syntax.tree import Source, is_readable
from ..syntax.values import Literal
from ..test_files.paths import golden_pairs, is_data, is_test_path
from .examples import Examples

_WORD = re.compile(r"0x[\da-f]+|\d+|[^\W\d]+")
_QUOTES = re.compile(r"\\.|[\"'`]")
_CELL = re.compile(r'"([^"]*)"|\'([^\']*)\'|([^\s,:=\[\]][^,:=\[\]]*)')
_FIGURES = re.compile(r"-?\d+(?:\.\d+)?(?:,? -?\d+(?:\.\d+)?|,-?\d+)*")
_LINE_DATA = (".yaml", ".yml", ".toml", ".csv")
_INLINE = {"python": "python", "node": "javascript", "sh": "bash"}
_LONGEST_GOLDEN = 4000


class _File(NamedTuple):
    path: str
    text: str
    is_old: bool
    grammar: str | None = None
    is_golden: bool = False


class Suite:
    """The base's, then those that the change touches. A file is parsed only if it has the words asked for."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._parsed, self._bytes = facts, dict[int, Examples](), 0
        self.judges = {path for reach in facts.reaches for path in reach.judges}

    @cached_property
    def paths(self) -> list[str]:
        """All of the base."""
        base = self._facts.site.files(self._facts.criteria.base)
        return sorted(path for path in base.paths if not is_vendored(path))

    def holding(self, literals: Sequence[Literal], name: str = "") -> Iterator[Examples]:
        """Those that may hold these literals, and that mention `name` if one is given."""
        texts = [each.spelling.partition(".")[0] for each in literals if not each.is_plain]
        needed = [self._index.get(word, set()) for word in _words(" ".join(texts))]
        if name:
            named = [self._index.get(word, set()) for word in _words(name)] or [set()]
            needed.append(set.intersection(*named) | self._index.get("", set()))
        phrases = [
            part for each in literals if isinstance(each.value, str) for part in _QUOTES.split(each.value)
        ]
        for number in sorted(set.intersection(*needed or [set()])):
            file = self._files[number]
            if not all(phrase in file.text for phrase in phrases):
                continue
            if number not in self._parsed and self._bytes + len(file.text) <= MOST_PARSED:
                self._bytes += len(file.text)
                source = Source(file.path, file.text, file.grammar).readable
                self._parsed[number] = Examples(source, is_old=file.is_old, is_golden=file.is_golden)
            if number in self._parsed and (not name or self._parsed[number].mentions(name)):
                yield self._parsed[number]

    @cached_property
    def _index(self) -> dict[str, set[int]]:
        """For each word, the files that have it. Golden files are also under `""`."""
        index = {"": {number for number, file in enumerate(self._files) if file.is_golden}}
        for number, file in enumerate(self._files):
            for word in _words(file.text):
                index.setdefault(word, set()).add(number)
        return index

    @cached_property
    def _files(self) -> list[_File]:
        facts, paired = self._facts, [path for pair in golden_pairs(self.paths) for path in pair]
        scripts = sorted(path for path in self.judges if not (is_data(path) or _holds_tests(path)))
        old = read_texts(
            facts.repo, facts.criteria.base, [*scripts, *filter(_holds_tests, self.paths), *paired]
        )
        new = {path: decoded(file.new_content) for path, file in facts.change.files.items()}
        files = [
            _File(path, old[path], True, None if is_readable(path) else "bash")
            for path in scripts
            if path in old and (path.endswith(("sh", "file")) or re.search(r"\b(?:assert|expect)", old[path]))
        ]
        for check in facts.criteria.checks:
            files += _inline_programs(check.run)
        return [*files, *_tests_among(old, is_old=True), *_tests_among(new, is_old=False)]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower().replace("_", "")))


def _holds_tests(path: str) -> bool:
    is_known = is_readable(path) or path.endswith((".json", ".jsonl", *_LINE_DATA))
    return path.endswith(".rs") or (is_known and is_test_path(path))


def _inline_programs(check: str) -> Iterator[_File]:
    for words, *_ in commands(check):
        grammar = next((_INLINE[name] for word in words[:3] for name in _INLINE if name in word), "bash")
        for flag, program in pairwise(words):
            if flag in ("-c", "-e", "--eval"):
                yield _File(f"the check's `{flag}` program", program, True, grammar)


def _tests_among(texts: Mapping[str, str], *, is_old: bool) -> Iterator[_File]:
    """Data is respelt as JavaScript, with a row on each of its lines."""
    for path in filter(_holds_tests, texts):
        if is_readable(path):
            yield _File(path, texts[path], is_old)
        elif path.endswith(_LINE_DATA):
            cells = (map("".join, _CELL.findall(line)) for line in texts[path].splitlines())
            yield _File(path, "\n".join(map(_row, cells)), is_old, "javascript")
        else:
            rows = texts[path].replace("\n", ",\n") if path.endswith(".jsonl") else texts[path]
            yield _File(path, f"[{rows}]", is_old, "javascript")
    for pair in golden_pairs(texts):
        given, wanted = whole = [texts[path].replace("\r\n", "\n").rstrip() for path in pair]
        if max(map(len, whole)) <= _LONGEST_GOLDEN:
            lines = list(zip_longest(given.split("\n"), wanted.split("\n"), fillvalue=""))
            # In a long column of figures, some would match by chance.
            head = _row(whole, figures=len(lines) <= 2) + _row([f"{given}\n", f"{wanted}\n"], figures=False)
            table = "\n".join(_row(line, figures=False) for line in lines)
            yield _File(pair[0], head + table, is_old, "javascript", is_golden=True)


def _row(cells: Iterable[str], *, figures: bool = True) -> str:
    spelt = [
        f"[{re.sub('[, ]+', ',', cell)}]"
        if figures and _FIGURES.fullmatch(cell)
        else json.dumps(cell, ensure_ascii=False)
        for cell in cells
    ]
    return f"[[{','.join(spelt)}]];"
