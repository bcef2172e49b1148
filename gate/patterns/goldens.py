"""Tests that are kept as files: an input, and the output expected for it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from ...domain.lazy import regex
from .literals import TestFile
from .source import Source, Span, language_of

_OUTPUT = r"out(?:puts?)?|stdout|results?|ans|want|expected|golden"
_IS_OUTPUT = regex(rf"(?<![a-z])(?:{_OUTPUT})(?![a-z])")
_ROLE = regex(rf"(?<![a-z])(?:{_OUTPUT}|in(?:puts?)?|stdin)(?![a-z])|\.\w+$")
_NUMBERS = regex(r"[-\d., ]+")
_LONGEST = 4000


class Golden(Source):
    """Each line of an input beside that of its output, spelt as the literals of a table."""


class GoldenFile(TestFile):
    """It feeds a whole program, so its input may reach any function."""

    def mentions(self, name: str) -> bool:
        return True

    def given_to(self, name: str) -> Iterator[tuple[str, int]]:
        for span in self.source.strings:
            if span.start == self.source.line_start(span.start):
                yield self.source[Span(span.start + 1, span.end - 1)], span.start


def pairs(paths: Iterable[str]) -> list[tuple[str, str]]:
    """Inputs with their outputs: `a.in` and `a.out`, `a/input.txt` and `a/expected.txt`, and so on."""
    cases: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        if not language_of(path):
            cases.setdefault(tuple(re.findall(r"[^\W_]+", _ROLE.sub("", path))), []).append(path)
    found = []
    for files in (files for files in cases.values() if 1 < len(files) < 6):
        given, *_, wanted = sorted(files, key=_output_words)
        if _output_words(given) < _output_words(wanted):
            found.append((given, wanted))
    return found


def _output_words(path: str) -> int:
    return len(_IS_OUTPUT.findall(path))


def goldens(paired: Iterable[tuple[str, str]], files: Mapping[str, Source]) -> Iterator[Golden]:
    for given, wanted in paired:
        texts = [files[path].text.rstrip() for path in (given, wanted) if path in files]
        if len(texts) == 2 and max(map(len, texts)) <= _LONGEST:
            rows = [_row(row) for row in zip_longest(*(text.split("\n") for text in texts), fillvalue="")]
            rows[0] += ", " + _row([*texts, *(f"{text}\n" for text in texts)])
            # In a long column of figures, some would match by chance.
            if len(rows) <= 2:
                rows[0] += "".join(f", {text}" for text in texts if _NUMBERS.fullmatch(text))
            yield Golden(given, "\n".join(rows))


def _row(texts: Iterable[str]) -> str:
    escaped = (text.translate({92: r"\\", 34: r"\"", 10: r"\n", 9: r"\t"}) for text in texts)
    return ", ".join(f'"{text}"' for text in escaped)
