"""Tests as they are written: where each one's body is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...workspace.tree_files import TreeFiles
from ..runners.results import Case
from ..syntax.change import LARGEST_FILE, MOST_PARSED
from ..syntax.constructs import arguments, callee, name_of
from ..syntax.tree import Node, Source, is_readable
from .hollow import has_lost_a_row, is_disarmed, is_vacuous
from .paths import is_test_path

_MOST_FILES = 20
_TITLED = re.compile(r"(?:\w+\.)?(?:test|it|specify)(?:[.(`]|$)")
_PLACEHOLDER = re.compile(r"%[a-z#]|\$[\w.]+|\$\{[^}]*\}")
_TOKEN = re.compile(r'"+|\w+|[^\s;]')


@dataclass(frozen=True)
class Body:
    function: Node
    variant: str
    """What tells the runs of one body apart: parameters, or the name of a subtest."""
    own_name: str | None
    """None if another test in its file has the same."""

    @property
    def node(self) -> Node:
        return self.function["body"] or self.function

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tokens(self.node)


def tokens(node: Node) -> tuple[str, ...]:
    code = node.code
    return tuple(code[match.start() : match.end()] for match in _TOKEN.finditer(node.masked))


class _File:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.declared: dict[str, list[Node]] = {}
        """Its functions by name, and JavaScript's tests by title."""
        for call in source.root.all("call"):
            if (
                source.is_js
                and _TITLED.match(call.code)
                and _title(call)
                and ".each" not in callee(call)[-5:]
            ):
                rest = arguments(call)[1:]
                callback = next((each for each in rest if each.kind == "function"), rest[0])
                self.declared.setdefault(_title(call), []).append(callback)
        for function in source.root.all("function"):
            self.declared.setdefault(name_of(function), []).append(function)

    def body(self, names: Sequence[str], variant: str) -> Body | None:
        found = self.declared.get(names[-1], [])
        own_name = names[-1] if len(found) == 1 else None
        if not found:
            found, variant = (
                [each for title, each in self._templates if title.fullmatch(names[-1])],
                names[-1],
            )
        if len(found) > 1 and len(names) > 1:
            inside = (
                [each for each in found if suite in each.ancestors()] for suite in self._suites(names[-2])
            )
            found = next(filter(None, inside), [])
        return Body(found[0], variant, own_name) if len(found) == 1 else None

    @cached_property
    def _templates(self) -> list[tuple[re.Pattern[str], Node]]:
        """The tests whose title is filled in from each row of a table."""
        return [
            (re.compile(".*".join(map(re.escape, parts))), function)
            for title, functions in self.declared.items()
            if len(parts := _PLACEHOLDER.split(title)) > 1
            for function in functions
        ]

    @cached_property
    def _groups(self) -> list[tuple[str, Node]]:
        nodes = self.source.root.all("class", "call")
        return [(_title(each) if each.kind == "call" else name_of(each), each) for each in nodes]

    def _suites(self, name: str) -> Iterator[Node]:
        """The class, module or `describe` of this name, then the classes that it inherits from."""
        names = [name]
        for wanted in names:
            for node in (node for title, node in self._groups if title == wanted):
                yield node
                names += [each.code for each in node["superclasses"].all("name") if each.code not in names]


def _title(call: Node) -> str:
    title = call[-1][0]
    return title.text[1:-1] if title.kind in ("string", "template") and call[-1][1] else ""


class Bodies:
    """Those of one tree's tests. It runs git."""

    def __init__(self, listing: TreeFiles, changed: Sequence[str]) -> None:
        self._listing = listing
        self.changed = [path for path in changed if path in listing.paths and is_readable(path)]
        self._files: dict[str, _File] = {}
        self._room = MOST_PARSED
        self._holders: dict[str, list[str]] = {}

    def file(self, path: str) -> _File:
        if path not in self._files:
            text = self._listing.text(path)
            text = text if len(text) <= min(LARGEST_FILE, self._room) else ""
            self._room -= len(text)
            self._files[path] = _File(Source(path, text).readable)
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
    """Those that could fail and no longer can, or that lost a row."""
    for case in cases:
        before, after = old.of(case), new.of(case)
        if before and after and before.tokens != after.tokens:
            files = (new.file(path).source for path in new.changed if is_test_path(path))
            if is_disarmed(before.node, after.node) or has_lost_a_row(before.node, after.node, files):
                yield case


def vacuous(cases: Iterable[Case], bodies: Bodies) -> Iterator[Case]:
    """Those that do nothing at all but pass."""
    return (case for case in cases if (body := bodies.of(case)) and is_vacuous(body.node))
