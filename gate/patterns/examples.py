"""What the tests give the code and expect of it.

Nearness is counted in steps, each a statement or a row of a table, so that layout has no part in it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import takewhile

from ..syntax.constructs import inline_tests
from ..syntax.tree import Node, Source, Value
from ..syntax.values import literal, literals
from ..test_files.paths import is_test_path

_MOST_HELD = 5
_NAME = re.compile(r"[\w-]{1,80}+\.(?:ba)?sh\b|\w+")


class Examples:
    """Those of one file."""

    def __init__(self, source: Source, *, is_old: bool, is_golden: bool) -> None:
        self.source, self.is_old, self.is_golden = source, is_old, is_golden
        is_mixed = source.grammar == "rust" and not is_test_path(source.path)
        self.places: dict[Value, list[Node]] = {}
        parts = [item for _, item in inline_tests(source)] if is_mixed else [source.root]
        for part in parts:
            for node in part.all("string", "number"):
                self.places.setdefault(literal(node).value, []).append(node)
        self._rows: set[Node] = set()
        for node in source.root.all("collection", "pair", "call"):
            if node.parent.kind == "collection" and node.parent not in self._rows:
                self._rows.add(node)
        statements = [each for block in source.root.all("block") for each in block.children]
        self._starts = sorted(node.index for node in (*self._rows, *statements))
        self._words = set(_NAME.findall(source.code))
        self._assigned: dict[tuple[Node, str], list[Node]] = {}
        for node in source.root.all("assignment"):
            self._assigned.setdefault((node.around("function"), node[0].code), []).append(node[-1])
        self._calls: dict[str, dict[int, list[Node]]] = {}

    def mentions(self, name: str) -> bool:
        """A golden file feeds a whole program, so its input may reach any function."""
        return self.is_golden or name in self._words

    def together(self, values: Sequence[Value], reach: int = 4) -> list[Node]:
        """The places of the first value that have all the others within so many steps."""

        def is_near(value: Value, step: int) -> bool:
            places = self.places.get(value, [])
            first = bisect_left(places, step - reach, key=self._step)
            return first < len(places) and self._step(places[first]) <= step + reach

        places = self.places.get(values[0], [])
        return [node for node in places if all(is_near(value, self._step(node)) for value in values[1:])]

    def calls(self, name: str) -> dict[int, list[Node]]:
        """The argument lists of the calls to `name`, by step. Within a Rust macro they are mere brackets."""
        if name not in self._calls:
            self._calls[name] = {}
            for _, match in self.source.find(re.compile(rf"\b{re.escape(name)}\(")):
                node = self.source.node_at(match.end() - 1)
                self._calls[name].setdefault(self._step(node), []).append(node)
        return self._calls[name]

    def calls_near(self, name: str, node: Node) -> list[Node]:
        step, calls = self._step(node), self.calls(name)
        return [call for near in (step, step - 1, step - 2, step + 1) for call in calls.get(near, ())]

    def passed(self, arguments: Node) -> list[Value]:
        """Their literals but for keys, also those held in the test's variables."""
        names = {each.code for each in arguments.all("name")}
        scope = arguments.around("function")
        held = [
            value for name in sorted(names) for value in self._assigned.get((scope, name), [])[:_MOST_HELD]
        ]
        found = (each for node in (arguments, *held) for each in node.all("string", "number"))
        return [literal(each).value for each in found if each.field != "key"]

    def inputs_for(self, name: str, expected: Node) -> list[Value] | None:
        """What `name` is given where this is expected of it. None if it is not expected of `name`."""
        cell = next((each for each in (expected, *expected.ancestors()) if each.parent in self._rows), None)
        if cell and self._step(expected) not in self.calls(name) and self.mentions(name):
            before = [each for each in cell.parent.children if each.index < cell.index]
            if given := [each.value for node in before[-1:] for each in literals(node)]:
                return given
        for call in self.calls_near(name, expected):
            if _is_compared(call, expected):
                return self.passed(call)
        return None

    def place(self, node: Node) -> str:
        return f"{self.source.path}:{node.lines[0]}"

    def _step(self, node: Node) -> int:
        return bisect_right(self._starts, node.index)


def _is_compared(arguments: Node, expected: Node) -> bool:
    """They are in one statement, or one of them is kept in a variable for the other's."""
    if arguments in expected.ancestors() or arguments.around("function") is not expected.around("function"):
        return False
    one, other = (_within_statement(node) for node in (arguments, expected))
    return one[-1:] == other[-1:] or any(each.kind == "assignment" for each in one + other)


def _within_statement(node: Node) -> list[Node]:
    return list(takewhile(lambda each: each.kind != "block", node.ancestors()))
