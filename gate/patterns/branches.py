"""The branches of a file: what each compares with, and what it then gives."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...domain.lazy import regex
from .functions import block_after
from .literals import Literal, is_constant, literals
from .source import Source, Span

_TOLERANCE = 1e-4
_IF = regex(r"\b(?:el)?if\b")
_TERNARY = regex(r"(?:\breturn\b|=>|\"\{|(?<![=!<>])=(?!=))((?:(?!=>)[^?;{}\n]){1,300}\s*)\?(?![.?])")
_AND_OR = regex(r"\breturn ([^\n]{1,200}) (?:and|&&) ([-\d.]+|\"+) (?:or|\|\|) ")
_CASE = regex(r"\b(?:case|when)\b")
_ARM = regex(r'(?:^|[{,])[ \t]*([-\d"(\[S][^\n{]{0,200}?)=>', re.MULTILINE)
_JOINT = regex(r"\b(?:and|for)\b|&&|(?P<either>\bor\b|\|\|)|\Z")
_UNLESS = regex(r"!==?")
_ELSE = regex(r"[\s;]*(?:else\b(?! *if\b))?")
_EQUALS = regex(r"(?<!!)===?|(?<!not )\bin\b|\bis\b(?! not)")
_COMPARES = regex(r"(?i)(?:equals?|\beq|isclose|startswith|endswith|includes|contains|matches!|abs)\(")
_SIZE = regex(r"\blen\(|\.(?:length|size)\b")
_TOTAL = regex(r"\b(?:sum|reduce)\b[(:]")
_STATUS = regex(r"(?i)(?:status(?:_?code)?|errno|(?:exit|return)_?code) *(?:===? *|in *[(\[{])\d{1,3}\b")
_GIVES = regex(
    r"[\s{:]*(?:return\b|[\w.]+ *:?=(?!=)|(?:console\.log|fmt\.Print\w*|\w+\.stdout\.write)(?=\())?\s*"
)
_SHELL_BRANCH = regex(
    r'\[ +(?:"+|\$\w+) +==? +("+|[\w-]+) +\]\]?[\s;]*(?:then|&&)[\s{]*'
    r'|(?:^|\bin |;;)[ \t]*("+|[\w-]+)\)\s*',
    re.MULTILINE,
)


class Branch(NamedTuple):
    condition: Span
    result: Span
    is_pattern: bool = False
    is_inverted: bool = False
    """The result is what follows when a `!=` does not hold."""

    @property
    def span(self) -> Span:
        return Span(min(*self.condition, *self.result), max(*self.condition, *self.result))


class Compared(NamedTuple):
    groups: list[list[Literal]]
    """The sets of values that a branch singles out, any one of which takes it."""
    indirect: bool
    """It singles out a length, a sum or an exact fraction, which may stand for an input."""


def result_at(source: Source, start: int, stops: str = ";\n") -> Span:
    gives = _GIVES.match(source.code, start)
    start = gives.end() if gives else start
    return source.trimmed(start, source.until(start, stops))


@lru_cache(maxsize=4)
def branches(source: Source) -> list[Branch]:
    return list(_branches(source))


def _branches(source: Source) -> Iterator[Branch]:
    code = source.code
    if source.is_shell:
        for match in _SHELL_BRANCH.finditer(code):
            value = Span(*match.span(1 if match[1] else 2))
            yield Branch(value, result_at(source, match.end()), is_pattern=True)
        return
    for match in _IF.finditer(code):
        start, line = match.end(), source.line_start(match.start())
        end = _end_of_condition(source, start)
        trailing = source.language in ("python", "script") and code[line : match.start()].strip()
        result = Span(result_at(source, line).start, match.start()) if trailing else result_at(source, end)
        yield Branch(Span(start, end), result)
        if _UNLESS.search(code, start, end) and not re.search(r"\b(?:and|or)\b|&&|\|\|", code[start:end]):
            after = end if trailing else _end_of_block(source, line, end)
            otherwise = _ELSE.match(code, after)
            yield Branch(
                Span(start, end), result_at(source, otherwise.end() if otherwise else after), is_inverted=True
            )
    for match in _CASE.finditer(code):
        end = source.until(match.end(), ":\n")
        yield Branch(Span(match.end(), end), result_at(source, end), is_pattern=True)
    for match in _AND_OR.finditer(code):
        yield Branch(Span(*match.span(1)), Span(*match.span(2)))
    for match in _TERNARY.finditer(code) if source.language in ("js", "c") else ():
        yield Branch(Span(*match.span(1)), result_at(source, match.end(), ":"))
    for match in _ARM.finditer(code) if source.language == "rust" else ():
        yield Branch(Span(*match.span(1)), result_at(source, match.end(), ",;\n"), is_pattern=True)


def _end_of_block(source: Source, line: int, start: int) -> int:
    if source.language == "python":
        head = source.code[line:start]
        return block_after(source, start, " " * (len(head) - len(head.lstrip()))).end
    return source.closers.get(source.code.find("{", start, start + 2)) or source.until(start + 1, ";\n")


def _end_of_condition(source: Source, start: int) -> int:
    if source.language in ("js", "c"):
        return source.closers.get(source.code.find("(", start, start + 3), start)
    if source.language in ("go", "rust"):
        return source.until(start, "{")
    end = source.until(start, ":\n")
    otherwise = source.code.find(" else ", start, end)
    return end if otherwise < 0 else otherwise


def value_of(source: Source, span: Span) -> list[Literal] | None:
    """The literals of a constant expression, or of the constant that it names."""
    if start := source.assigned_once.get(source[span].strip("() \n")):
        span = result_at(source, start)
    return literals(source, span) if is_constant(source, span) else None


def compared(source: Source, branch: Branch) -> Compared:
    if branch.is_pattern:
        return Compared([literals(source, branch.condition)], False)
    if branch.is_inverted and (unless := _UNLESS.search(source.code, *branch.condition)):
        value = value_of(source, Span(unless.end(), branch.condition.end))
        return Compared([] if _SIZE.search(source.code, *branch.condition) else [value or []], False)
    groups: list[list[Literal]] = [[]]
    indirect, start = False, branch.condition.start
    for joint in _JOINT.finditer(source.code, *branch.condition):
        code, found = source.code[start : joint.start()], _operands(source, Span(start, joint.start()))
        sized = bool(_SIZE.search(code))
        summed = bool(_TOTAL.search(code))
        indirect |= any(
            not each.plain and (sized or summed or re.fullmatch(r"\d+\.\d\d+", str(each.value)))
            for each in found
        )
        if re.search(r'\bin\s*[(\[{]\s*[-\d"]', code) and not sized:
            groups[:0] = [[literal] for literal in found]
        elif not sized:
            groups[-1] += found
        if joint["either"]:
            groups.append([])
        start = joint.end()
    return Compared(groups, indirect)


def _operands(source: Source, clause: Span) -> list[Literal]:
    code = source.code[clause.start : clause.end]
    if "typeof" in code or "%" in code or _STATUS.search(code):
        return []
    if equals := _EQUALS.search(source.code, *clause):
        right, left = Span(equals.end(), clause.end), Span(clause.start, equals.start())
        return value_of(source, right) or value_of(source, left) or []
    found = literals(source, clause) if _COMPARES.search(code) else []
    return [each for each in found if not (isinstance(each.value, float) and each.value < _TOLERANCE)]
