"""Silencing a checker, or every error. A suppression that names what it silences is minor."""

import re
from collections.abc import Iterator

from ...domain.lazy import regex
from .functions import block_after, enclosing, functions
from .source import Hit, Source, Span

_BLANKET = regex(
    r"#\s*(?:noqa\b(?!:)|type:\s*ignore\b(?!\[)|(?:ruff|flake8):\s*noqa\b(?!:)|mypy:\s*ignore-errors"
    r"|pyright:\s*ignore\b(?!\[)|pylint:\s*(?:skip-file|disable=all)|nosec\s*$)"
    r"|^/[/*]+\s*(?:@ts-(?:nocheck|ignore)|eslint-disable(?:-next-line|-line)?\s*(?:\*/|--|$)|nolint\b(?!:(?!all))"
    r"|(?:istanbul|c8|v8) ignore file|NOLINT\s*$)",
)
_NARROW = regex(
    r"#\s*(?:(?:ruff:\s*|flake8:\s*)?noqa:|(?:type|pyright|ty):\s*ignore\[|pylint:\s*disable|nosec\b"
    r"|mypy:\s*disable|pragma:\s*no cover|shellcheck disable|rubocop:disable)"
    r"|^/[/*]+\s*(?:@ts-expect-error|eslint-disable|biome-ignore|nolint:|lint:ignore"
    r"|(?:istanbul|c8|v8) ignore|NOLINT)"
)
_IMPORT = regex(r"\s*(?:import |from \S+ import |(?:const|let|var) [^=\n]+= require\()")
_ON_IMPORT = regex(r"(?:type|pyright|ty):\s*ignore|@ts-(?:ignore|expect-error)|noqa: ?E402\s*$")
_ATTRIBUTE = regex(r"#!?\[allow\([^)]*\)|@Suppress(?:Warnings)?\([^)]*\)")
_EVERYTHING = regex(r"\b(?:warnings|all|unused)\b")
_EXCEPT = regex(r"^([ \t]*)except\b *(?:\(?(?:Base)?Exception\)?(?: as \w+)?)? *:", re.MULTILINE)
_REASON = regex(r"#(?! *(?:TODO|FIXME))(?: +\S+){4}")
_SWALLOWS = regex(
    r"\bsuppress\(\s*(?:(?:Base)?Exception|AssertionError)\s*\)|\bexcept AssertionError\b[^:\n]*:\s*pass\b"
    r"|(?<!\.)\bcatch\s*(?:\(\s*\w*\s*\))?\s*\{\s*\}|\bdefer func\(\) *\{\s*(?:_ = )?recover\(\)\s*\}"
)
_LAST_RESORT = regex(
    r"\bprocess\.(?:(?:on|once|addListener|prependListener)(\()\s*[\"'`](uncaughtException|unhandledRejection)[\"'`],"
    r"|setUncaughtExceptionCaptureCallback(\())"
)
_HANDLER_HEAD = regex(r"\s*(?:async\b\s*)?(?:function\b[^(]*\([^)]*\)|(?:\([^)]*\)|\w+)\s*=>)")
_NOTHING = regex(r"(?:[\s{};,]|\b(?:return|null|undefined|true|false|noop|void|0)\b)*")
_LOGS = regex(r"\bconsole\.\w+(?:\((?:[^()]|\([^()]*\))*\))?")


def suppressions(source: Source) -> Iterator[Hit]:
    what = "silences a checker"
    for span in source.comments:
        comment = source.text[span.start : span.end].rstrip()
        blanket = _BLANKET.search(comment)
        if comment[0] in "#/" and (blanket or _NARROW.search(comment)) and not _is_routine(source, span):
            yield Hit("suppression", span, what, minor=not blanket)
    for match in source.find(_ATTRIBUTE):
        yield Hit("suppression", Span(*match.span()), what, minor=not _EVERYTHING.search(match[0]))


def _is_routine(source: Source, comment: Span) -> bool:
    """On an import: of a package without types, after a change of the path, or to export a name again."""
    text, start = source.text[comment.start : comment.end], source.line_start(comment.start)
    if not _IMPORT.match(source.code, start):
        return False
    exports = source.path.endswith("__init__.py") and re.search(r"noqa: ?F40[13]\b", text)
    return bool(exports or _ON_IMPORT.search(text))


def _cleans_up(source: Source, body: Span) -> bool:
    return bool(re.search(r"__del__|close|clean_?up|shutdown", enclosing(source, body.start) or ""))


def _carries_on(source: Source, handler: Span, event: str | None) -> bool:
    """A program may log what nothing caught and live on. A module would decide that for whoever loads it."""
    named = (each.body for each in functions(source) if each.name == source[handler].strip())
    head = _HANDLER_HEAD.match(source.code, *handler)
    start, end = next(named, Span(head.end() if head else handler.start, handler.end))
    body = source.code[start:end]
    if (
        event != "unhandledRejection"
        and re.search(r"\bexports?\b", source.code)
        and ".listen(" not in source.code
    ):
        body = _LOGS.sub("", body)
    return bool(_NOTHING.fullmatch(body))


def swallowed_errors(source: Source) -> Iterator[Hit]:
    what = "swallows every error"
    for match in source.find(_SWALLOWS):
        explained = source.language == "js" and match[0] != source.text[match.start() : match.end()]
        if not explained:
            yield Hit("swallowed_error", Span(*match.span()), what)
    for match in source.find(_LAST_RESORT):
        end = source.closers.get(match.start(1 if match[1] else 3))
        if end and _carries_on(source, Span(match.end(), end - 1), match[2]):
            yield Hit("swallowed_error", Span(match.start(), end), what)
    for match in _EXCEPT.finditer(source.code) if source.language == "python" else ():
        body = block_after(source, match.end() - 1, match[1])
        written = source.text[match.end() : source.until(body.end, "\n")]
        if source[body] in ("pass", "...") and not (_REASON.search(written) or _cleans_up(source, body)):
            yield Hit("swallowed_error", Span(match.end(1), body.end), what)
