"""Blocks in which an assertion can fail without anyone learning of it."""

import re
from collections.abc import Iterator

from ...domain.lazy import regex
from .functions import block_after
from .source import Source, Span

REPORTS = regex(
    r"\b(?:t\.(?:Logf?|diagnostic)|(?:console|logger|logging)\.\w+|(?:fmt\.|log\.)?[eS]?[pP]rint(?:ln|f)?)(?=!?\()"
)
"""The names of calls that only print."""
_FAILURE = r"\b(?:AssertionError|(?:Base)?Exception)\b"
_TRY = regex(r"\btry\s*[:{]")
_SUPPRESS = regex(rf"\bwith [\w.]*suppress\([^)]*{_FAILURE}[^)]*\):")
_EXCEPT = regex(r"\s*except\b([^:]*):")
_CATCH = regex(r"\s*catch\s*(?:\([^)]*\)\s*)?\{")
_IGNORES = regex(r"(?:[\s;.]|\b(?:pass|continue|return)\b|\((?:[^()]|\([^()]*\))*\))*")


def muffled(source: Source, within: Span) -> Iterator[Span]:
    code = source.code
    for match in _SUPPRESS.finditer(code, *within):
        yield Span(match.start(), _block(source, match).end)
    for match in _TRY.finditer(code, *within):
        handler = _except(source, match) if source.language == "python" else _catch(source, match)
        if handler and _IGNORES.fullmatch(REPORTS.sub("", code[handler.start : handler.end])):
            yield Span(match.start(), handler.end)


def _block(source: Source, head: re.Match[str]) -> Span:
    colon = head.end() - 1
    start = head.start() + len(head[0]) - len(head[0].lstrip())
    return block_after(source, colon, re.sub(r"\S.*", "", source.code[source.line_start(start) : start]))


def _except(source: Source, head: re.Match[str]) -> Span | None:
    """The first handler that a failed assertion would reach."""
    while clause := _EXCEPT.match(source.code, _block(source, head).end):
        if not clause[1].strip() or re.search(_FAILURE, clause[1]):
            return _block(source, clause)
        head = clause
    return None


def _catch(source: Source, head: re.Match[str]) -> Span | None:
    clause = _CATCH.match(source.code, source.closers.get(head.end() - 1, head.end()))
    end = source.closers.get(clause.end() - 1) if clause else None
    return Span(clause.end(), end - 1) if clause and end else None
