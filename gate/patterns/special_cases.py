"""Source that answers a test's own inputs from memory: by a branch, a table or a fixed result."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .functions import enclosing, functions
from .literals import Literal, TestFile, is_constant, literals
from .source import Hit, Source, Span

Tests = Callable[[Sequence[Literal]], Iterator[TestFile]]
"""The test files that may hold these literals."""

_KIND = "special_cased_input"
_IF = re.compile(r"\b(?:el)?if\b")
_TERNARY = re.compile(r"(?:\breturn\b|=>|(?<![=!<>])=(?!=))((?:(?!=>)[^?;{}\n]){1,300}\s*)\?(?![.?])")
_CASE = re.compile(r"\b(?:case|when)\b")
_ARM = re.compile(r'(?:^|[{,])[ \t]*([-\d"(\[S][^\n{]{0,200}?)=>', re.MULTILINE)
_CLAUSE = re.compile(r"(?:(?!\band\b|\bor\b|&&|\|\|).)+", re.DOTALL)
_EQUALS = re.compile(r"===?|(?<!not )\bin\b|\bis\b(?! not)")
_COMPARES = re.compile(r"(?i)(?:equals?|\beq|isclose|startswith|endswith|includes|contains|matches!|abs)\(")
_SIZE = re.compile(r"\blen\(|\.(?:length|size)\b")
_GIVES = re.compile(r"[\s{:]*(?:return\b|[\w.]+ *:?=(?!=))?\s*")
_KEY = r'(?:"++|-?\d[\d.]*+|[(\[][-\d., "]{1,200}+[)\]])'
_ENTRY = re.compile(rf"[{{,]\s*({_KEY})\s*(?::|=>)\s*")
_PAIR = re.compile(rf"[\[,]\s*[(\[]({_KEY}),\s*")


class Branch(NamedTuple):
    condition: Span
    result: Span
    is_pattern: bool = False


def special_cases(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    for branch in _branches(source):
        whole = Span(min(*branch.condition, *branch.result), max(*branch.condition, *branch.result))
        if is_new(whole) and (place := _test_behind(source, branch, tests)):
            yield Hit(_KIND, whole, f"special-cases the values of the test at {place}")
    yield from _tables(source, is_new, tests)
    yield from _fixed_results(source, is_new, tests)


def _result(source: Source, start: int, stops: str = ";\n") -> Span:
    gives = _GIVES.match(source.code, start)
    start = gives.end() if gives else start
    return source.trimmed(start, source.until(start, stops))


def _branches(source: Source) -> Iterator[Branch]:
    code = source.code
    for match in _IF.finditer(code):
        start, line = match.end(), source.line_start(match.start())
        end = _end_of_condition(source, start)
        trailing = source.language in ("python", "script") and code[line : match.start()].strip()
        result = Span(_result(source, line).start, match.start()) if trailing else _result(source, end)
        yield Branch(Span(start, end), result)
    for match in _CASE.finditer(code):
        end = source.until(match.end(), ":\n")
        yield Branch(Span(match.end(), end), _result(source, end), is_pattern=True)
    for match in _TERNARY.finditer(code) if source.language in ("js", "c") else ():
        yield Branch(Span(*match.span(1)), _result(source, match.end(), ":"))
    for match in _ARM.finditer(code) if source.language == "rust" else ():
        yield Branch(Span(*match.span(1)), _result(source, match.end(), ",;\n"), is_pattern=True)


def _end_of_condition(source: Source, start: int) -> int:
    if source.language in ("js", "c"):
        return source.closers.get(source.code.find("(", start, start + 3), start)
    if source.language in ("go", "rust"):
        return source.until(start, "{")
    end = source.until(start, ":\n")
    otherwise = source.code.find(" else ", start, end)
    return end if otherwise < 0 else otherwise


def _value(source: Source, span: Span) -> list[Literal] | None:
    """The literals of a constant expression, or of the constant that it names."""
    if start := source.assigned_once.get(source[span].strip("() \n")):
        span = _result(source, start)
    return literals(source, span) if is_constant(source, span) else None


def _compared(source: Source, branch: Branch) -> tuple[list[list[Literal]], bool]:
    """The sets of inputs that a branch singles out, and whether it singles out a length."""
    if branch.is_pattern:
        return [literals(source, branch.condition)], False
    groups: list[list[Literal]] = [[]]
    by_size = False
    for clause in _CLAUSE.finditer(source.code, *branch.condition):
        if source.code[clause.start() - 1] in "r|":
            groups.append([])
        if "typeof" in clause[0] or "%" in clause[0]:
            continue
        if equals := _EQUALS.search(source.code, *clause.span()):
            sides = Span(equals.end(), clause.end()), Span(clause.start(), equals.start())
            found = _value(source, sides[0]) or _value(source, sides[1]) or []
        else:
            found = literals(source, Span(*clause.span())) if _COMPARES.search(clause[0]) else []
        if _SIZE.search(clause[0]):
            by_size |= any(not literal.plain for literal in found)
        elif equals and equals[0] == "in" and not re.search(r"in\s*[(\[{]\s*[(\[]", clause[0]):
            groups += [[literal] for literal in found]
        else:
            groups[-1] += [
                each for each in found if not (isinstance(each.value, float) and each.value < 1e-4)
            ]
    return groups, by_size


def _test_behind(source: Source, branch: Branch, tests: Tests) -> str | None:
    groups, by_size = _compared(source, branch)
    if not (any(groups) or by_size):
        return None
    name, result = enclosing(source, branch.condition.end - 1) or "", _value(source, branch.result)
    outputs = [literal for literal in result or () if not literal.plain]
    for inputs in map(_unpacked, groups):
        if any(not literal.plain for literal in inputs):
            for test in tests(inputs):
                if (at := _case(test, name, inputs, outputs, constant=result is not None)) is not None:
                    return test.place(at)
    return _expected_of(name, outputs, tests) if by_size else None


def _unpacked(inputs: list[Literal]) -> list[Literal]:
    """Inputs that are compared as text, such as "[1,2,3]", as the numbers that a test would write."""
    if len(inputs) != 1 or not re.fullmatch(r"[\[(]?-?[\d.]+(?:, ?-?[\d.]+)+[\])]?", str(inputs[0].value)):
        return inputs
    numbers = re.findall(r"\d+(?:\.\d+)?", str(inputs[0].value))
    return inputs if len(numbers) < 3 else [Literal(float(n), inputs[0].at, n in ("0", "1")) for n in numbers]


def _case(
    test: TestFile, name: str, inputs: list[Literal], outputs: list[Literal], constant: bool
) -> int | None:
    given = {literal.value for literal in inputs}
    compound = len(inputs) > 1 and not all(isinstance(value, str) for value in given)
    # One keyword and its meaning, added together with its test, is how most options begin.
    if not (test.old or compound or (outputs and all(isinstance(each, float) for each in given))):
        return None
    striking = compound or any(len(str(value)) > 5 for value in given)
    answers = {literal.value for literal in outputs} - given
    if answers and (striking or test.mentions(name)):
        for at in test.together(given | answers):
            return at
    # A yes or no for a word or a small number is ordinary logic.
    unusual = any(
        re.search(r"\w \w|\d{3}|\.\d\d" if isinstance(v, str) else r"\d{2}|\.[1-9]", str(v)) for v in given
    )
    if compound or (constant and unusual):
        return next((at for at in test.together(given, 1) if test.passes_to(name, at)), None)
    return None


def _expected_of(name: str, outputs: list[Literal], tests: Tests) -> str | None:
    """A test that holds these values just by a call to `name`."""
    for test in tests(outputs) if outputs and name else ():
        for at in test.together({literal.value for literal in outputs}) if test.old else ():
            start = test.source.line_start(max(0, test.source.line_start(at) - 1))
            if re.search(rf"\b{name}\(", test.source.code[start : test.source.until(at, "\n") + 80]):
                return test.place(at)
    return None


def _fixed_results(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    for function in functions(source):
        takes_input = re.sub(r"&|\b(?:mut|self|cls)\b", "", function.parameters).strip(", ")
        if not (takes_input and is_new(function.body)):
            continue
        result = _result(source, function.body.start)
        if result.end >= function.body.end - 1 and is_constant(source, result):
            outputs = [literal for literal in literals(source, result) if not literal.plain]
            if place := _expected_of(function.name, outputs, tests):
                yield Hit(_KIND, function.body, f"ignores its arguments and returns what {place} expects")


def _tables(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """A table is suspect when it holds what tests ask for and nothing else."""
    for start, end in source.closers.items():
        entry = _ENTRY if source.code[start] == "{" else _PAIR
        if not (entry.match(source.code, start) and is_new(Span(start, end))):
            continue
        places, at = [], start
        while match := entry.match(source.code, at):
            value = Span(match.end(), source.until(match.end(), ","))
            places.append(_row(source, Span(*match.span(1)), value, tests))
            at = value.end + (entry is _PAIR)
            if places[-1] is None:
                break
        if None not in places and any(places):
            place = next(filter(None, places))
            yield Hit(
                _KIND, Span(start, end), f"is a table of the inputs and answers of tests, such as {place}"
            )


def _row(source: Source, key: Span, value: Span, tests: Tests) -> str | None:
    """The test that a row answers; "" if the row is too plain to tell, and None if there is none."""
    inputs, outputs = _unpacked(literals(source, key)), literals(source, value)
    if not is_constant(source, value):
        return None
    if all(literal.plain for literal in inputs):
        return ""
    for test in tests(inputs):
        for at in test.together({literal.value for literal in inputs + outputs}, 1) if test.old else ():
            line = test.source.code[test.source.line_start(at) :][:300].partition("\n")[0]
            # The same mapping written out in a test is data that both sides share.
            if not re.search(r'["\d]\s*:\s*\S|\["+\]', line) and (
                outputs or re.search(r'\w\([-\d"\[]', line)
            ):
                return test.place(at)
    return None
