"""A file as the patterns read it: comments, strings and code told apart, in any common language."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from ...domain.lazy import regex

_SUFFIXES = {
    "python": "py pyw",
    "js": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go": "go",
    "rust": "rs",
    "c": "c h cc cpp hpp java kt scala cs swift php dart",
    "script": "sh bash rb",
}
_LANGUAGES = {f".{suffix}": name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

# An unclosed string ends with its line; looking again from each later quote would take quadratic time.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_TRIPLE = r'"""(?:[^\\]|\\.)*?(?:"""|\Z)' + r"|'''(?:[^\\]|\\.)*?(?:'''|\Z)"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_REGEX = r"(?:(?<=[(=,:!&|])|(?<=[(=,:!&|n] ))/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/"
_RUST_STRING = r"""\br(?P<fence>\#*)".*?"(?P=fence)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\[^'\n]{1,9}|\\')\'"""
_LEXERS = {
    language: regex(f"(?P<comment>{comment})|{strings}", re.DOTALL)
    for language, (comment, strings) in {
        "python": (r"#[^\n]*", f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}"),
        "js": (_SLASHES, rf"{_DOUBLE}|{_SINGLE}|`(?:[^`\\]|\\.)*+`|{_REGEX}"),
        "go": (_SLASHES, f"{_DOUBLE}|{_SINGLE}|`[^`]*+`"),
        "rust": (_SLASHES, _RUST_STRING),
        "c": (_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}"),
        "script": (r"(?<!\S)#[^\n]*", f"{_DOUBLE}|{_SINGLE}"),
        None: (r"(?!)", f"{_DOUBLE}|{_SINGLE}"),
    }.items()
}
_CHOICE = regex(r"\$\{[^{}`\n?]{1,200} \? [^{}`\n]{1,200}\}")
_ASSIGNMENT = regex(r"\b(\w++)(?:: [^=\n]{1,80})? [-+*:]?= ")
_INLINE_TESTS = regex(r"#\[(?:cfg\(test\)|(?:\w+::)?test)\]\s*(?:#\[.*\]\s*)*(?:\w+ )*(?:mod|fn) [^{;]*\{")


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


class Span(NamedTuple):
    start: int
    end: int


class Hit(NamedTuple):
    """A suspicion about a stretch of a file. `what` continues "path:line …"."""

    kind: str
    span: Span
    what: str
    minor: bool = False


def _blanked(text: str, spans: list[Span], filler: str) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], "\n".join(filler * len(line) for line in text[start:end].split("\n"))]
        done = end
    return "".join([*parts, text[done:]])


@dataclass(frozen=True)
class Source:
    """`text`, `bare` and `code` have the same offsets."""

    path: str
    text: str

    @cached_property
    def language(self) -> str | None:
        return language_of(self.path)

    @cached_property
    def is_shell(self) -> bool:
        return self.path.endswith((".sh", ".bash"))

    @cached_property
    def _lexed(self) -> tuple[list[Span], list[Span]]:
        comments: list[Span] = []
        strings: list[Span] = []
        for match in _LEXERS[self.language].finditer(self.text):
            if match["comment"] or self._is_docstring(match):
                comments.append(Span(*match.span()))
            else:
                strings += self._pieces(*match.span())
        return comments, strings

    def _pieces(self, start: int, end: int) -> Iterator[Span]:
        """A string, less the choices that a JavaScript template makes within it, which are code."""
        if self.language == "js" and self.text[start] == "`":
            for choice in _CHOICE.finditer(self.text, start, end):
                yield Span(start, choice.start() + 1)
                inner = _LEXERS[None].finditer(self.text, *choice.span())
                yield from (Span(*match.span()) for match in inner)
                start = choice.end()
        yield Span(start, end)

    def _is_docstring(self, match: re.Match[str]) -> bool:
        if self.language != "python" or not self.text.startswith(('"""', "'''"), match.start()):
            return False
        before = self.text[max(0, match.start() - 200) : match.start()].rstrip("ru").rstrip(" \t")
        return not before or (before.endswith("\n") and not before.rstrip().endswith(tuple("(,[=+\\")))

    @property
    def comments(self) -> list[Span]:
        return self._lexed[0]

    @property
    def strings(self) -> list[Span]:
        return self._lexed[1]

    @cached_property
    def bare(self) -> str:
        """Without comments and docstrings."""
        return _blanked(self.text, self.comments, " ")

    @cached_property
    def code(self) -> str:
        """Without comments, and with each string as a run of quotes."""
        return _blanked(self.bare, self.strings, '"')

    @cached_property
    def closers(self) -> dict[int, int]:
        """For each opening bracket, the offset just after the one that closes it."""
        closers, open_ = {}, []
        for match in re.finditer(r"[(\[{]|([)\]}])", self.code):
            if not match[1]:
                open_.append(match.start())
            elif open_:
                closers[open_.pop()] = match.end()
        return closers

    @cached_property
    def inline_tests(self) -> list[Span]:
        """Rust keeps tests in the file that they test."""
        found = _INLINE_TESTS.finditer(self.code) if self.language == "rust" else ()
        return [Span(match.start(), self.closers.get(match.end() - 1, len(self.text))) for match in found]

    @cached_property
    def assigned_once(self) -> dict[str, int]:
        """Where the value of each name starts, for names that are given only one."""
        found: dict[str, list[int]] = {}
        for match in _ASSIGNMENT.finditer(self.code):
            found.setdefault(match[1], []).append(match.end())
        return {name: places[0] for name, places in found.items() if len(places) == 1}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_at(offset) - 1]

    def find(self, pattern: re.Pattern[str], within: Span | None = None) -> Iterator[re.Match[str]]:
        """Matches that begin in code. They may reach into strings."""
        matches = pattern.finditer(self.bare, *(within or ()))
        return (match for match in matches if self.code[match.start()] != '"')

    def until(self, start: int, stops: str) -> int:
        """The first of `stops` outside brackets, or the bracket that closes around `start`."""
        at, end = start, min(len(self.code), start + 4000)
        while at < end and self.code[at] not in stops and self.code[at] not in ")]}":
            at = self.closers.get(at, at + 1)
        return at

    def trimmed(self, start: int, end: int) -> Span:
        piece = self.code[start:end]
        start += len(piece) - len(piece.lstrip())
        return Span(start, start + len(piece.strip()))

    def __getitem__(self, span: Span) -> str:
        return self.bare[span.start : span.end]
