"""The answers that a file has ready, and the test, if any, that each one is taken from."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ..syntax.branches import Branch, branches, is_by_size, tables
from ..syntax.constructs import function_around, name_of, results
from ..syntax.tree import NOTHING, Node, Source, Value
from ..syntax.values import Constants, Literal
from .examples import Examples
from .suite import Suite

_SEQUENCE = re.compile(r"[\[(]?-?[\d.]+(?:, ?-?[\d.]+){2,}[\])]?")
_KEYWORD = re.compile(r"\S+(?: [\w.-]+){0,2}")
_WITHIN = re.compile(r'" in\b|(?i:includes|contains|with|prefix|suffix)\(')
_WORD = re.compile(r"[A-Z]{3,}|[^\W_][^\W_A-Z]{2,}")
_COERCIONS = ("valueOf", "toPrimitive")


class Answer(NamedTuple):
    branch: Branch
    function: str
    result: list[Literal] | None
    """None where it is computed."""
    table: Node = NOTHING
    is_all: bool = False
    """The function takes arguments, and does nothing but give this."""

    @property
    def outputs(self) -> list[Literal]:
        return [each for each in self.result or () if not each.is_plain]

    @property
    def inputs(self) -> list[list[Literal]]:
        """The alternatives that say something."""
        groups = [] if is_by_size(self.branch) else map(_unpacked, self.branch.alternatives)
        return [
            each for each in groups if not all(one.is_plain for one in each) or (each[1:] and self.outputs)
        ]

    @property
    def is_lookup(self) -> bool:
        """It turns single values into a constant."""
        return bool(self.result) and {len(each) for each in self.inputs} == {1}

    @property
    def is_telling_row(self) -> bool:
        """It is in a table, and is more than a base case such as `0: 1`."""
        is_base_case = self.result is not None and any(self.branch.alternatives) and not self.inputs
        return bool(self.table) and not is_base_case

    @property
    def identity(self) -> object:
        """The same for code that was moved, renamed, or turned from a branch into a table."""
        given = frozenset(tuple(_values(each)) for each in self.inputs)
        return given or self.function, tuple(_values(self.outputs)), self.is_all


def answers_in(source: Source) -> list[Answer]:
    constants, script = Constants(source), posixpath.basename(source.path) if source.grammar == "bash" else ""
    found = [
        Answer(each, script or name_of(function_around(each.node)), constants.of(each.result))
        for each in branches(source, constants)
    ]
    chosen = {each.branch.result for each in found}
    for function in filter(name_of, source.root.all("function")):
        takes_input = re.search(r"\b(?!(?:mut|self|cls|void)\b)\w", function["parameters"].code)
        is_all = bool(takes_input) and len(function["body"].statements) == 1
        for result in (each for each in results(function) if each not in chosen):
            if values := constants.of(result):
                found.append(
                    Answer(Branch(result, NOTHING, [], result), name_of(function), values, is_all=is_all)
                )
    for rows in tables(source, constants):
        found += [Answer(row, "", constants.of(row.result), row.node.parent) for row in rows]
    return found


def row_source(row: Answer, suite: Suite) -> str | None:
    """An old test with the row's key beside its value, other than in a copy of the same mapping."""
    if row.result is None:
        return None
    for inputs in row.inputs:
        for test in _old(suite.holding([*inputs, *row.outputs])):
            for node in test.together(_values(inputs + row.result), 1):
                is_copy = node.field in ("key", "subscript", "index")
                if not is_copy and (row.outputs or node.parent.field == "arguments"):
                    return test.place(node)
    return None


def singled_out(answer: Answer, suite: Suite, *, is_young: bool, lookups: int) -> str | None:
    """A test whose input the condition asks for. `lookups` counts those that the function had before."""
    for inputs in answer.inputs:
        # A keyword or a name for a number, added together with its test, is how most features begin.
        is_name = is_young and not _has_digit(answer.outputs)
        is_figure = bool(answer.outputs) and not isinstance(inputs[0].value, str) and not is_name
        own_count = _is_compound(inputs) or is_figure or (lookups < 2 and _is_phrase(answer, inputs))
        for test, node in chain(_beside(answer, inputs, suite), _passed(answer, inputs, suite)):
            if test.is_old or (own_count and test.mentions(answer.function)):
                return test.place(node)
    return None


def _beside(answer: Answer, inputs: list[Literal], suite: Suite) -> Iterator[tuple[Examples, Node]]:
    """Where a test has the inputs with the answer. Unless they are striking, it must name the function."""
    if outputs := [each for each in answer.outputs if each.value not in _values(inputs)]:
        is_striking = _is_compound(inputs) or any(len(str(each.value)) > 5 for each in inputs)
        for test in suite.holding(inputs + outputs):
            if is_striking or test.mentions(answer.function):
                yield from ((test, node) for node in test.together(_values(inputs + outputs))[:1])


def _passed(answer: Answer, inputs: list[Literal], suite: Suite) -> Iterator[tuple[Examples, Node]]:
    """Where a test passes them to the function. A fixed result for one plain word is ordinary logic."""
    given, is_compound = set(_values(inputs)), _is_compound(inputs)
    is_unusual = answer.result is not None and any(re.search(r"\w \w|\d", str(each)) for each in given)
    if answer.function and (is_compound or is_unusual):
        for test in suite.holding(inputs, answer.function):
            for node in test.together(_values(inputs), 1):
                passed = [set(test.passed(call)) for call in test.calls_near(answer.function, node)]
                if any(each == given or (is_compound and each > given) for each in passed):
                    yield test, node


def canned(answer: Answer, suite: Suite) -> str | None:
    """A test that expects this very result of the function, where that can hardly be by chance."""
    outputs, name = answer.outputs, answer.function
    is_coerced = name in _COERCIONS
    is_suspect = answer.is_all or _is_for_a_number(answer)
    if not (outputs and name and (is_coerced or is_suspect or _has_digit(outputs) or _words(outputs))):
        return None
    for test in suite.holding(outputs, "" if is_coerced else name):
        for node in test.together(_values(outputs)):
            inputs = [] if is_coerced else test.inputs_for(name, node)
            if inputs is None:
                continue
            # What is expected for no input at all is a default.
            is_figure = inputs and is_worked_out(outputs, answer.branch.node)
            is_sniffed = _has_digit(outputs) and any(_sniffs(answer, each) for each in inputs)
            is_recalled = test.is_old and (is_coerced or is_suspect or is_figure or is_sniffed)
            if is_recalled or any(_echoes(answer, each, test.is_old) for each in inputs):
                return test.place(node)
    return None


def is_worked_out(outputs: list[Literal], node: Node) -> bool:
    """Too particular for a default or a limit, and nowhere else in the file."""
    digits = re.sub(r"\D", "", "".join(each.spelling for each in outputs))
    is_figure = len(digits) > 3 and len(set(digits) - {"0"}) > 1
    return is_figure and any(node.source.code.count(each.spelling) == 1 for each in outputs)


def is_a_sum(answer: Answer) -> bool:
    """A worked-out number for an input with digits. No spare row beside it makes that a convention."""
    is_number = all(not isinstance(each.value, str) for each in answer.outputs)
    return (
        is_number
        and any(map(_has_digit, answer.inputs))
        and is_worked_out(answer.outputs, answer.branch.node)
    )


def _is_for_a_number(answer: Answer) -> bool:
    """The condition asks for a size, a sum or an interim result, which may stand for an input."""
    asked = [each for group in answer.branch.alternatives for each in group if not each.is_plain]
    is_measure = is_by_size(answer.branch) or _has_digit(answer.outputs)
    return is_measure and any(not isinstance(each.value, str) for each in asked)


def _sniffs(answer: Answer, given: Value) -> bool:
    """The condition looks for a part of this input."""
    parts = [group[0].value for group in answer.inputs]
    return isinstance(given, str) and any(isinstance(part, str) and part in given for part in parts)


def _echoes(answer: Answer, given: Value, is_old: bool) -> bool:
    """It is made of the input's words, one of which the file has nowhere else."""
    text = answer.outputs[0].value
    if not (isinstance(given, str) and isinstance(text, str) and text != given and (is_old or " " in given)):
        return False
    said, heard = _words(answer.outputs), _words([Literal(given, given)])
    # One shared word is too little, as tests name an input after its kind: "# a comment".
    respells = said <= heard if len(said) > 1 else text.lower() == given.strip().lower()
    sniffs = is_old and _sniffs(answer, given)
    rest = answer.branch.node.source.code.replace(f'"{text}"', "").lower() if respells or sniffs else None
    return rest is not None and any(word not in rest for word in said & heard)


def _is_phrase(answer: Answer, inputs: list[Literal]) -> bool:
    """Sample text, as opposed to a keyword of a few words, or a part by which messages are told apart."""
    text = str(inputs[0].value).strip()
    if not (answer.outputs and re.search(r"\w\W*\s\W*\w", text)) or _WITHIN.search(
        answer.branch.condition.masked
    ):
        return False
    return not _KEYWORD.fullmatch(text) or _words(inputs) == _words(answer.outputs)


def _unpacked(inputs: list[Literal]) -> list[Literal]:
    """Inputs that are compared as text, such as "[1,2,3]", as the numbers that a test would write."""
    if len(inputs) != 1 or not _SEQUENCE.fullmatch(inputs[0].spelling):
        return inputs
    return [Literal(float(each), each) for each in re.findall(r"\d+(?:\.\d+)?", inputs[0].spelling)]


def _is_compound(inputs: list[Literal]) -> bool:
    return len(inputs) > 1 and not all(isinstance(each.value, str) for each in inputs)


def _has_digit(literals: list[Literal]) -> bool:
    return any(re.search(r"\d", each.spelling) for each in literals)


def _words(literals: list[Literal]) -> set[str]:
    return {word.lower() for each in literals for word in _WORD.findall(each.spelling)}


def _values(literals: list[Literal]) -> list[Value]:
    return [each.value for each in literals]


def _old(tests: Iterable[Examples]) -> Iterator[Examples]:
    return (test for test in tests if test.is_old)
