"""Finding a file's functions, by indentation or by braces."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...domain.lazy import regex
from .source import Source, Span

_DEF = regex(r"^([ \t]*)(?:async +)?def +(\w+)(?:\[.*?\])? *\(", re.MULTILINE)
_HEAD = regex(r"\b(\w+)\]?(?: *[=:] *(?:async *)?(?:function\b *\w*)?)? *(?:<[^(){};\n]{0,80}>)? *\(")
_SHORT_ARROW = regex(r"\b(\w++) *[=:] *(?:async +)?(\w+) *=>\s*(\{)?")
_OPENS = regex(r"(?:[^;{}()=\n]|\([^(){}\n]*\)){0,160}?(?:\n[ \t]*)?(?:(?:=>\s*)?\{|(?P<arrow>=>))")
_KEYWORDS = frozenset(
    {"if", "for", "while", "switch", "catch", "with", "match", "return", "Some", "Ok", "Err"}
)


class Function(NamedTuple):
    name: str
    start: int
    parameters: str
    body: Span


@lru_cache(maxsize=4)
def functions(source: Source) -> list[Function]:
    if source.language == "python":
        return list(_indented(source))
    return sorted((*_braced(source), *_short_arrows(source)), key=lambda function: function.start)


def enclosing(source: Source, offset: int) -> str | None:
    """The name of the innermost function around an offset."""
    every = functions(source)
    before = bisect_right(every, offset, key=lambda each: each.start)
    around = (every[index] for index in reversed(range(before)))
    return next((each.name for each in around if each.body.start <= offset < each.body.end), None)


def block_after(source: Source, colon: int, indent: str) -> Span:
    """The Python block that a colon opens, in a statement with this indentation."""
    dedent = re.compile(rf'\n(?!{indent}[ \t]|[ \t]*(?:\n|["\)\]}}]))').search(source.code, colon)
    return source.trimmed(colon + 1, dedent.start() if dedent else len(source.code))


def _indented(source: Source) -> Iterator[Function]:
    for match in _DEF.finditer(source.code):
        if close := source.closers.get(match.end() - 1):
            body = block_after(source, source.until(close, ":"), match[1])
            yield Function(match[2], match.end(1), source.code[match.end() : close - 1], body)


def _braced(source: Source) -> Iterator[Function]:
    code, seen = source.code, set()
    for match in _HEAD.finditer(code):
        close = source.closers.get(match.end() - 1)
        opens = _OPENS.match(code, close) if close and match[1] not in _KEYWORDS else None
        if not (close and opens) or _is_condition(source, match.start()):
            continue
        # In Go the receiver looks like the parameters of a function called `func`.
        if match[1] == "func" and re.match(r" *\w+\(", code[close : close + 80]):
            continue
        end = (
            source.until(opens.end(), ";,\n")
            if opens["arrow"]
            else source.closers.get(opens.end() - 1, 0) - 1
        )
        if end >= opens.end() and end not in seen:
            seen.add(end)
            yield Function(
                match[1], match.start(), code[match.end() : close - 1], source.trimmed(opens.end(), end)
            )


def _short_arrows(source: Source) -> Iterator[Function]:
    for match in _SHORT_ARROW.finditer(source.code) if source.language == "js" else ():
        end = source.until(match.end(), "" if match[3] else ";,\n")
        yield Function(match[1], match.start(), match[2], source.trimmed(match.end(), end))


def _is_condition(source: Source, offset: int) -> bool:
    before = source.code[max(source.line_start(offset), offset - 200) : offset]
    return bool(re.search(r"\b(?:if|for|while|match|switch)\b[^{]*$", before))
