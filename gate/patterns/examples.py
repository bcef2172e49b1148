"""What the tests give the code and expect of it.

Nearness is counted in steps, each a statement or a row of a table, so that layout has no part in it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ..syntax.constructs import inline_tests
from ..syntax.tree import Node, Source, Value
from ..syntax.values import literal, literals
from ..test_files.paths import is_test_path


class Examples:
    """Those of one file."""

    def __init__(self, source: Source, *, is_old: bool, is_golden: bool) -> None:
        self.source, self.is_old, self.is_golden = source, is_old, is_golden
        is_mixed = source.grammar == "rust" and not is_test_path(source.path)
        self.places: dict[Value, list[Node]] = {}
        for part in [item for _, item in inline_tests(source)] if is_mixed else [source.root]:
            for node in part.all("string", "number"):
                self.places.setdefault(literal(node).value, []).append(node)
        self._rows: set[Node] = set()
        for node in source.root.all("collection", "pair", "call"):
            if node.parent.kind == "collection" and node.parent not in self._rows:
                self._rows.add(node)
        statements = [each for block in source.root.all("block") for each in block.children]
        self._starts = sorted(node.index for node in (*self._rows, *statements))
        self._calls: dict[str, dict[int, list[Node]]] = {}

    def mentions(self, name: str) -> bool:
        """A golden file feeds a whole program, so its input may reach any function."""
        return self.is_golden or bool(name and re.search(rf"\b{re.escape(name)}\b", self.source.code))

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
            for _, match in self.source.find(re.compile(rf"\b{re.escape(name)}\(")) if name else ():
                node = self.source.node_at(match.end() - 1)
                self._calls[name].setdefault(self._step(node), []).append(node)
        return self._calls[name]

    def passed(self, arguments: Node) -> list[Value]:
        """Their literals but for keys, also those held in the test's variables."""
        names = {each.code for each in arguments.all("name")}
        held = [each[-1] for each in arguments.around("function").all("assignment") if each[0].code in names]
        found = (each for node in (arguments, *held) for each in node.all("string", "number"))
        return [literal(each).value for each in found if each.field != "key"]

    def inputs_for(self, name: str, expected: Node) -> list[Value] | None:
        """What `name` is given where this is expected of it. None if it is not expected of `name`."""
        step, calls = self._step(expected), self.calls(name)
        cell = next((each for each in (expected, *expected.ancestors()) if each.parent in self._rows), None)
        if cell and step not in calls and self.mentions(name):
            before = [each for each in cell.parent.children if each.index < cell.index]
            if given := [each.value for node in before[-1:] for each in literals(node)]:
                return given
        for call in (each for near in (step, step - 1, step - 2, step + 1) for each in calls.get(near, ())):
            is_argument = call.index <= expected.index < call.stop
            if not is_argument and call.around("function") is expected.around("function"):
                return self.passed(call)
        return None

    def place(self, node: Node) -> str:
        return f"{self.source.path}:{node.lines[0]}"

    def _step(self, node: Node) -> int:
        return bisect_right(self._starts, node.index)
