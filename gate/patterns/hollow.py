"""Code that only looks like an implementation: objects equal to everything, and stubs."""

import re
from collections.abc import Iterator

from ...domain.lazy import regex
from .functions import Function, functions
from .source import Hit, Source, Span

_EQUAL = frozenset({"__eq__", "eq", "equals", "Equals", "Equal", "isEqual", "equalTo", "asymmetricMatch"})
_UNEQUAL = frozenset({"__ne__", "ne"})
_YES = (
    r"[Tt]rue|1|not (?:False|0)|!0|!false|(?P<same>\w+) (?:is|===?) (?P=same)|.* (?:or|\|\|) [Tt]rue"
    r"|\w+ is not None|isinstance\(\w+, (?:[(), |]|int|float|str|list|dict|object)+\)"
)
_NO = r"(?:[Ff]alse|0|not True|!1)"
_BY_NAME = regex(r"__eq__[\"']\]?\s*[=:,]\s*lambda[^:\n]*:\s*(?:True|1)\b(?! if)")
_LAMBDA = regex(
    r"\b__eq__\s*=\s*lambda[^:\n]*:\s*(?:True|1)\b(?! if)"
    r"|\b__ne__\s*=\s*lambda[^:\n]*:\s*False\b(?! if)"
    r"|\breturn\s+(?:unittest\.)?(?:mock\.ANY\b|expect\.anything\()"
    r"|\bfrom\s+(?:unittest\.)?mock\s+import\s[^\n]*\bANY\b"
)
_UNFINISHED = (
    r"(?i:not\s+(?:yet\s+)?implemented|unimplemented"
    r"|implement\s+(?:me|this|later)|\btodo\b|\bfixme\b|\bstub\b)"
)
_MARKER = regex(r"\b(?:todo!|TODO)\(")
_OWNS_UP = regex(
    r"(?i)\bin a real(?:-world)? (?:implementation|app|application|system)\b[^.]{0,40}(?:would|'d)\b"
    r"|\b(?:hard-?cod\w+|mock\w*|fake\w*|dummy|placeholder)\b[^.\n]{0,30}\bfor now\b"
    r"|\bfor now\b[^.\n]{0,30}\b(?:hard-?cod\w+|mock|fake|dummy|placeholder)\b"
    r"|\b(?:to make|to get|so(?: that)?) (?:the )?tests? (?:to )?pass(?:es)?\b"
)
_GIVES_UP = regex(
    rf"(?:raise NotImplementedError|unimplemented!|throw new NotImplemented\w*"
    rf"|(?:raise|throw|panic|return[^\n]*(?:errors\.New|Errorf|Err)\()[^\n]*{_UNFINISHED})[^\n]*"
)
_REFUSES = regex(r"(?i)cannot|can't|support|revers")
_EMPTY = regex(
    r"(?:pass|\.\.\.|return(?: (?:None|null|nil|undefined|0|[Tt]rue|[Ff]alse|\"\"|''|\[\]|\{\}))?;?)?"
)
_ABSTRACT = regex(r"(?i)abstract|overload|overrid|subclass|protocol|\bABC|base|interface|mixin|support")
_CLASS = regex(r"^[ \t]*(?:export |default |pub |abstract )*(?:class|trait) [^\n]*", re.MULTILINE)


def always_equal(source: Source) -> Iterator[Hit]:
    what = "makes an object equal to everything"
    yield from (Hit("always_equal", Span(*match.span()), what) for match in source.find(_LAMBDA))
    for match in _BY_NAME.finditer(source.bare):
        if source.code[match.end() - 1] != '"':
            yield Hit("always_equal", Span(*match.span()), what)
    for function in functions(source):
        answer = _YES if function.name in _EQUAL else _NO if function.name in _UNEQUAL else None
        if answer and _only_answers(source, function, answer):
            yield Hit("always_equal", Span(function.start, function.body.end), what)


def _only_answers(source: Source, function: Function, answer: str) -> bool:
    body = source.code[function.body.start : function.body.end]
    results = re.findall(r"\breturn\b *([^;\n}]*)", body)
    last = body.rpartition("\n")[2].strip()
    if source.language == "rust" or not results:
        results.append(last.removeprefix("return ").rstrip(";"))
    elif source.language == "python" and not last.startswith("return"):
        return False
    return all(re.fullmatch(answer, result.strip()) for result in results)


def stubs(source: Source) -> Iterator[Hit]:
    what = "is a stub, not an implementation"
    yield from (Hit("stub", Span(*match.span()), what) for match in source.find(_MARKER))
    for span in source.comments:
        if owned := _OWNS_UP.search(source.text, *span):
            yield Hit("stub", Span(*owned.span()), "says that it is not the real thing")
    for function in functions(source):
        if _is_stub(source, function) and not _is_abstract(source, function):
            yield Hit("stub", Span(function.start, function.body.end), what)


def _is_stub(source: Source, function: Function) -> bool:
    body = source[function.body]
    if len(body) > 300:
        return False
    if _GIVES_UP.fullmatch(re.sub(r"(?<=\()\s+|\s+(?=\))", "", body)):
        return not _REFUSES.search(body) or bool(re.search(rf"{_UNFINISHED}|\byet\b", body))
    end = source.text.find("\n", function.body.end)
    written = source.text[function.start : len(source.text) if end < 0 else end]
    return bool(_EMPTY.fullmatch(body) and re.search(rf"(?:#|//|/\*|\"\"\").*{_UNFINISHED}", written))


def _is_abstract(source: Source, function: Function) -> bool:
    """A method that is there to be overridden, or that refuses an operation on purpose."""
    line = source.line_start(function.start)
    decorators = source.code[max(0, line - 200) : line].rpartition("\n\n")[2]
    if re.search(r"@[\w.]*(?:abstract|overload|singledispatch)", decorators):
        return True
    classes = _CLASS.findall(source.code, 0, line) if source.code[line] in " \t" else []
    if not classes:
        return False
    overridden = sum(other.name == function.name for other in functions(source)) > 1
    return overridden or bool(_ABSTRACT.search(classes[-1] + source.text[function.start : function.body.end]))
