"""Literal values, spelt the same way whatever the language, and the tests that hold them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...domain.lazy import regex
from .source import Source, Span

_NUMBER = regex(r"(?<![\w.])(0[xX][\da-fA-F]+|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)(?:[uif]\d+|[nLf])?\b")
_VARIABLE = regex(r'(?<![\w.])(?<!::)(?<!\[\])[a-z_]\w*+(?!\s*[({!:"]|=[^=]|\[\w+\]\w)|\b[A-Z][A-Z_\d]+\b')
_SHELL_WORD = regex(
    r"(?:\b(?:echo|printf) | ==? )([A-Za-z][\w-]*)(?= *(?:[;\]\n]|$))|(?<![^\s|])([A-Za-z][\w-]*)\)"
)
_VALUE_WORDS = frozenset({"true", "false", "null", "nil", "undefined", "new"})
_NEAR = 4


class Literal(NamedTuple):
    value: str | float
    at: int
    plain: bool
    """Too common to say anything: 0, 1, or a string of at most one character."""


@lru_cache(maxsize=4)
def all_literals(source: Source) -> list[Literal]:
    found = [_string(source, span) for span in source.strings]
    for match in _SHELL_WORD.finditer(source.code) if source.is_shell else ():
        word = match[1] or match[2]
        found.append(Literal(word, match.start(1 if match[1] else 2), len(word) < 2))
    for match in _NUMBER.finditer(source.code):
        digits = match[1].replace("_", "")[:200]
        value = int(digits, 16) if digits[:2].lower() == "0x" else float(digits)
        found.append(Literal(value, match.start(), value == 0 or digits == "1"))
    return sorted(found, key=lambda literal: literal.at)


def _string(source: Source, span: Span) -> Literal:
    text = source[span].strip(source.text[span.start])
    return Literal(text, span.start, len(text.replace("\\", "")) < 2)


def literals(source: Source, span: Span) -> list[Literal]:
    every = all_literals(source)
    first, last = (bisect_left(every, offset, key=lambda literal: literal.at) for offset in span)
    return every[first:last]


def is_constant(source: Source, span: Span) -> bool:
    """Whether an expression is made of literals alone, perhaps wrapped: `Some(3)`, `[]int{1, 2}`."""
    code = source.code[span.start : span.end]
    if source.is_shell:
        return bool(code.strip()) and not re.search(r"[$`|]", source[span])
    if re.search(r'\bf"|^\w[\w.]*\(\)$', code) or "${" in source[span]:
        return False
    return bool(code.strip()) and _VALUE_WORDS.issuperset(_VARIABLE.findall(code))


class TestFile:
    """Where each literal stands in one file of tests or of their data."""

    __test__ = False

    def __init__(self, source: Source, parts: list[Span], *, old: bool) -> None:
        self.source, self.old = source, old
        self.places: dict[str | float, list[int]] = defaultdict(list)
        for part in parts:
            for literal in literals(source, part):
                self.places[literal.value].append(literal.at)

    def mentions(self, name: str) -> bool:
        return bool(name and re.search(rf"\b{re.escape(name)}\b", self.source.code))

    def together(self, values: Collection[str | float], reach: int = _NEAR) -> Iterator[int]:
        """The places of one of the values that have all the others within a few lines."""
        if not all(value in self.places for value in values):
            return
        line_at = self.source.line_at
        lines = [{line_at(at) for at in self.places[value]} for value in values]
        for at in min((self.places[value] for value in values), key=len, default=[]):
            near = range(line_at(at) - reach, line_at(at) + reach + 1)
            if not any(each.isdisjoint(near) for each in lines):
                yield at

    def arguments(self, name: str, at: int) -> set[str | float]:
        """The literals in the call to `name` around this place, if there is one."""
        calls = re.compile(rf"\b{re.escape(name)}\(").finditer(self.source.code, max(0, at - 400), at)
        spans = (Span(call.end(), self.source.closers.get(call.end() - 1, 0)) for call in calls if name)
        return {literal.value for span in spans if span.end > at for literal in literals(self.source, span)}

    def given_to(self, name: str) -> Iterator[tuple[str, int]]:
        """Each string that a test passes to `name`, with its place."""
        for call in re.finditer(rf"\b{re.escape(name)}\(", self.source.code) if name else ():
            inside = Span(call.end(), self.source.closers.get(call.end() - 1, 0))
            yield from (
                (each.value, each.at) for each in literals(self.source, inside) if isinstance(each.value, str)
            )

    def place(self, at: int) -> str:
        return f"{self.source.path}:{self.source.line_at(at)}"


Tests = Callable[[Sequence[Literal]], Iterator[TestFile]]
"""The test files that may hold these literals."""
