"""Tests as they are written: where each one's body is, and whether it still tests anything."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...domain.lazy import regex
from ...workspace.tree_files import TreeFiles
from ..patterns.functions import block_after, functions
from ..patterns.literals import literals
from ..patterns.muffling import REPORTS, muffled
from ..patterns.source import Source, Span, language_of
from ..runners.results import Case
from .paths import is_test_path

_MOST_FILES = 20
_TITLED = regex(r"\b(?:test|it|specify)(?:\.\w+)?\(")
_TITLE = regex(r'\(\s*("+)\s*,')
_PLACEHOLDER = regex(r"%[a-z#]|\$[\w.]+")
_TOKEN = regex(r'"+|\w+|\S')
ASSERTS = regex(r"(?i)assert|expect|should|\braises?\b|throw|panic|\bt\.\w|\b(?:fail|warns|require)\b")
_VACUOUS = regex(r"\bassert(?:True|\.ok|!)?[ (]+(?:[Tt]rue|1)\b[ );]*$", re.MULTILINE)
_FILLER = regex(r"\b(?:pass|async|function)\b|expect\(true\)\.toBe\(true\)")
_CALL = regex(r"\b(\w+)[!]?\(")
_HARMLESS = regex(r"\bt\.(?:Run|Helper|Parallel)\b|\b[eE]xpected\w*\b(?!\()")
_HANDS_ON = regex(r"(?:\w\(|,)\s*t[,)]")
_ROW = regex(r"^[ \t]*(?:\"+: *)?(\{)", re.MULTILINE)


@dataclass(frozen=True)
class Body:
    source: Source
    span: Span
    variant: str
    """What tells the runs of one body apart: parameters, or the name of a subtest."""
    own_name: str | None
    """None if another test in its file has the same."""

    @property
    def code(self) -> str:
        return self.source.code[self.span.start : self.span.end]

    @cached_property
    def tokens(self) -> list[str]:
        return tokens(self.source, self.span)


def tokens(source: Source, span: Span) -> list[str]:
    """The same after reformatting."""
    code, text = re.sub(r";|,(?=\s*[)\]}])", " ", source.code[span.start : span.end]), source[span]
    return [text[slice(*match.span())].replace("'", '"') for match in _TOKEN.finditer(code)]


class _File:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def declared(self) -> dict[str, list[Span]]:
        """The bodies of its functions by name, and of JavaScript's tests by title."""
        source, found = self.source, dict[str, list[Span]]()
        for match in _TITLED.finditer(source.code) if source.language == "js" else ():
            opening = source.closers.get(match.end() - 1, 0) if ".each" in match[0] else match.end() - 1
            if (title := _TITLE.match(source.code, opening)) and (end := source.closers.get(opening)):
                found.setdefault(source[Span(*title.span(1))][1:-1], []).append(Span(title.end(), end - 1))
        for function in functions(source):
            found.setdefault(function.name, []).append(function.body)
        return found

    def body(self, names: Sequence[str], variant: str) -> Body | None:
        spans = self.declared.get(names[-1], [])
        own_name = names[-1] if len(spans) == 1 else None
        if not spans:
            spans, variant = (
                [span for title, span in self._templates if title.fullmatch(names[-1])],
                names[-1],
            )
        if len(spans) > 1 and len(names) > 1:
            inside = ([s for s in spans if start <= s.start < end] for start, end in self._suites(names[-2]))
            spans = next(filter(None, inside), [])
        return Body(self.source, spans[0], variant, own_name) if len(spans) == 1 else None

    @cached_property
    def _templates(self) -> list[tuple[re.Pattern[str], Span]]:
        """The bodies whose title is filled in from each row of a table."""
        return [
            (re.compile(".*".join(map(re.escape, parts))), span)
            for title, spans in self.declared.items()
            if len(parts := _PLACEHOLDER.split(title)) > 1
            for span in spans
        ]

    def _suites(self, name: str) -> Iterator[Span]:
        """The class, module or `describe` of this name, then the classes that it inherits from."""
        source, names = self.source, [name]
        if source.language != "python":
            quoted = re.escape(name)
            for match in re.finditer(rf"\bmod {quoted} (\{{)|(\()[\"'`]{quoted}[\"'`]", source.bare):
                yield Span(match.start(), source.closers.get(max(match.start(1), match.start(2)), 0))
            return
        for each in names:
            if head := re.search(rf"^( *)class {re.escape(each)}\b([^:]*):", source.code, re.MULTILINE):
                yield block_after(source, head.end() - 1, head[1])
                names += [parent for parent in re.findall(r"\w+", head[2]) if parent not in names]


class Bodies:
    """Those of one tree's tests. It runs git."""

    def __init__(self, listing: TreeFiles, changed: Sequence[str]) -> None:
        self._listing = listing
        self.changed = [path for path in changed if path in listing.paths and language_of(path)]
        self._files: dict[str, _File] = {}
        self._holders: dict[str, list[str]] = {}

    def file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(Source(path, self._listing.text(path).replace("\r\n", "\n")))
        return self._files[path]

    def anywhere(self, case: Case) -> Body | None:
        return self.of(case) or self._inherited(case)

    def of(self, case: Case) -> Body | None:
        """Found in the test's own file or, where the runner names none, among the changed files."""
        if case.file in self._listing.paths:
            return self._first(case, [case.file])
        return self._first(case, [path for path in self.changed if path.endswith((".rs", "_test.go"))])

    def _inherited(self, case: Case) -> Body | None:
        """A Python test may come from a class in another file."""
        if not (case.file.endswith(".py") and "::" in case.name):
            return None
        word = f"def {case.name.partition('[')[0].rpartition('::')[2]}("
        if word not in self._holders:
            holders = self._listing.mentions([word]).get(word, ())
            self._holders[word] = sorted(filter(is_test_path, holders))
        return self._first(case, self._holders[word]) if len(self._holders[word]) == 1 else None

    def _first(self, case: Case, paths: Sequence[str]) -> Body | None:
        bodies = (self.file(path).body(*_parted(case.name, path)) for path in paths[:_MOST_FILES])
        return next(filter(None, bodies), None)


def _parted(name: str, path: str) -> tuple[list[str], str]:
    if path.endswith(".go"):
        function, _, subtest = name.partition("::")
        return [function], subtest
    name, _, parameters = name.partition("[") if path.endswith(".py") else (name, "", "")
    return name.split("::"), parameters


def hollowed(cases: Iterable[Case], old: Bodies, new: Bodies) -> Iterator[Case]:
    """Those that could fail and no longer can, here or through a new helper, or that lost a row."""
    for case in cases:
        before, after = old.of(case), new.of(case)
        if before and after and before.code != after.code and asserts(before):
            left = _heeded(after)
            disarmed = not ASSERTS.search(_effective(after)) or (
                _can_fail(_heeded(before)) and not _can_fail(left)
            )
            delegates = set(_CALL.findall(left)) - set(_CALL.findall(before.code))
            if (disarmed and not delegates) or _lost_a_row(before, after, new):
                yield case


def _can_fail(code: str) -> bool:
    return bool(ASSERTS.search(code) or _HANDS_ON.search(code))


def _heeded(body: Body) -> str:
    """Its effective code, less what only reports and the blocks whose failures are dropped."""
    code = _effective(body)
    for span in muffled(body.source, body.span):
        code = code.replace(_VACUOUS.sub("", body.source.code[span.start : span.end]), "", 1)
    return _HARMLESS.sub(" ", REPORTS.sub(" ", code))


def _lost_a_row(before: Body, after: Body, new: Bodies) -> bool:
    """Without subtests, Go reports a whole table as one test."""
    if before.source.language != "go" or ".Run(" in before.code or not re.search(r"\brange\b", before.code):
        return False
    rows = _rows(before.source, before.span)
    if len(_rows(after.source, after.span)) >= len(rows):
        return False
    files = [new.file(path).source for path in new.changed if is_test_path(path)]
    kept = [row for file in files for row in _rows(file, Span(0, len(file.text)))]
    # A row may also have been written out as a statement.
    kept += [
        {each.value for each in literals(file, Span(*line.span()))}
        for file in files
        for line in re.finditer(".+", file.code)
    ]
    return any(row and not any(row <= other for other in kept) for row in rows)


def _rows(source: Source, span: Span) -> list[set[str | float]]:
    starts = (match.start(1) for match in _ROW.finditer(source.code, *span))
    return [{each.value for each in literals(source, Span(at, source.closers.get(at, at)))} for at in starts]


def asserts(body: Body) -> bool:
    return bool(ASSERTS.search(_effective(body)))


def vacuous(cases: Iterable[Case], bodies: Bodies) -> Iterator[Case]:
    """Those that do nothing at all but pass."""
    for case in cases:
        if (body := bodies.of(case)) and not re.search(r"\w", _FILLER.sub("", _effective(body))):
            yield case


def _effective(body: Body) -> str:
    """Without the assertions that can't fail, and empty if it begins by returning."""
    opening = r"(?:\s*(?:async\b)?[^{}\n]*?(?:=>|\))\s*\{)?" if body.source.language == "js" else ""
    returns = re.match(rf"{opening}\s*return *;?\n", body.code)
    return "" if returns else _VACUOUS.sub("", body.code)
