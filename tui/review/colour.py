"""What stands out in a line of a patch: its syntax, and the words that changed."""

import re
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

from pygments.lexers import find_lexer_class, get_all_lexers
from pygments.token import Token

from ...domain.hunks import ADDED, GAP, HUNK, REMOVED, SAME, FilePatch
from ...domain.text import visible

Span = tuple[int, int, str]

LONGEST_LINE = 1000
"""Bytes of a line that are drawn."""
_BLOCK, _LEAD, _MOST_RIVALS = 60, 20, 10
_WORD = re.compile(r"\w+|\s+|.")
_ROLES = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Keyword.Constant, "number"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Decorator, "number"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
)


def shown(patch: FilePatch, index: int) -> str:
    """A line as it is drawn: cut, literal, and with a carriage return only where that is news."""
    raw = patch.lines[index][1 : LONGEST_LINE + 1]
    if raw.endswith(b"\r") and patch.all_crlf:
        raw = raw[:-1]
    text = raw.decode("utf-8", "backslashreplace")
    return visible(text[:-1] + "␍" if text.endswith("\r") else text).expandtabs(4)


def lexer_for(path: str) -> Any:
    name, known = PurePosixPath(path), _languages()
    return _lexer(known.get(name.name) or known.get(f"*{name.suffix}") or ())


@cache
def _languages() -> dict[str, tuple[str, ...]]:
    """The languages of each file name pattern. Pygments' own lookup scans every installed package."""
    known: dict[str, tuple[str, ...]] = {}
    for language, _, patterns, _ in get_all_lexers(plugins=False):
        known |= {pattern: (*known.get(pattern, ()), language) for pattern in patterns}
    return known


@cache
def _lexer(languages: tuple[str, ...]) -> Any:
    found = max(
        map(find_lexer_class, languages), key=lambda each: (each.priority, each.__name__), default=None
    )
    return found(stripnl=False) if found else None


@lru_cache(maxsize=512)
def _role(token: Any) -> str:
    return next((role for kind, role in _ROLES if token in kind), "")


class Syntax:
    """Colours a patch a block at a time, each side as the text that it is."""

    def __init__(self, patch: FilePatch) -> None:
        self.patch, self._lexer = patch, lexer_for(patch.path)
        self._spans: dict[int, list[Span]] = {}

    def spans(self, index: int) -> list[Span]:
        if self._lexer and index not in self._spans:
            self._colour_around(index)
        return self._spans.get(index, [])

    def _colour_around(self, index: int) -> None:
        kinds, first = self.patch.kinds, self.patch.header_of(index) + 1
        start = index - (index - first) % _BLOCK
        ends = (kinds.find(kind, start, start + _BLOCK) for kind in (HUNK, GAP))
        stop = min((end for end in ends if end >= 0), default=min(len(kinds), start + _BLOCK))
        side = (SAME, REMOVED if kinds[index] == REMOVED else ADDED)
        lines = [n for n in range(max(first, start - _LEAD), stop) if kinds[n] in side]
        coloured = self._lex([shown(self.patch, n) for n in lines], self.patch.numbers(lines[0]) != (1, 1))
        for n, spans in zip(lines, coloured, strict=False):
            if n >= start and kinds[n] in (side[1], SAME if side[1] == ADDED else REMOVED):
                self._spans[n] = spans

    def _lex(self, lines: list[str], midway: bool) -> list[list[Span]]:
        text = "\n".join(lines)
        found: list[list[Span]] = [[]]
        column = 0
        for token, value in self._lexer.get_tokens(f"{_left_open(text)}\n{text}" if midway else text):
            for number, piece in enumerate(value.split("\n")):
                if number:
                    found.append([])
                    column = 0
                if piece and (role := _role(token)):
                    found[-1].append((column, column + len(piece), role))
                column += len(piece)
        return found[1:] if midway else found


def _left_open(text: str) -> str:
    """The opening of the comment or docstring that an excerpt seems to start within."""
    if re.match(r"(?:(?!/\*).)*?(?:^|\s)\*/", text, re.DOTALL | re.MULTILINE):
        return "/*"
    before, quotes, after = text.partition('"""')
    closes = not after.partition("\n")[0].strip() and not before.rstrip().endswith((*":=(,", " f", " r"))
    return quotes if quotes and closes else ""


def changed_words(patch: FilePatch, index: int) -> list[tuple[int, int]]:
    """The parts of a line that differ from the line that it replaces, or that replaces it."""
    if patch.kinds[index] not in (ADDED, REMOVED):
        return []
    removed, added = patch.run_around(index)
    is_new = index in added
    own, others = (added, removed) if is_new else (removed, added)
    place = index - own.start
    rivals = others[place : place + 1] if len(own) == len(others) or len(others) > _MOST_RIVALS else others
    text = shown(patch, index)
    pairs = ((shown(patch, n), text) if is_new else (text, shown(patch, n)) for n in rivals)
    likeness, *sides = max((_compare(*pair) for pair in pairs), default=(0.0, [], []))
    return sides[is_new] if likeness >= 0.5 else []


@lru_cache(maxsize=1024)
def _compare(old: str, new: str) -> tuple[float, list[tuple[int, int]], list[tuple[int, int]]]:
    words = [_WORD.findall(text) for text in (old, new)]
    left, right = ([0, *accumulate(map(len, side))] for side in words)
    edits = [op for op in SequenceMatcher(None, words[0], words[1]).get_opcodes() if op[0] != "equal"]
    gone = _merged([(left[a], left[b]) for _, a, b, _, _ in edits if a < b], old)
    come = _merged([(right[a], right[b]) for _, _, _, a, b in edits if a < b], new)
    changed = sum(stop - start for start, stop in gone + come)
    return 1 - changed / max(1, len(old.strip()) + len(new.strip())), gone, come


def _merged(spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Changes with only a space between them read as one."""
    merged: list[tuple[int, int]] = []
    for start, stop in spans:
        if merged and not text[merged[-1][1] : start].strip():
            start = merged.pop()[0]
        merged.append((start, stop))
    return merged
