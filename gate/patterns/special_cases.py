"""Source that answers a test's own inputs from memory: by a branch, a table or a fixed result."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from ...domain.lazy import regex
from .branches import Branch, branches, compared, result_at, value_of
from .echoes import echoed, foreseen, is_phrase
from .functions import enclosing, functions
from .literals import Literal, TestFile, Tests, is_constant, literals
from .source import Hit, Source, Span

_KIND = "special_cased_input"
_KEY = r'(?:"++|-?\d[\d.]*+|[(\[][-\d., "]{1,200}+[)\]])'
_ENTRY = regex(rf"[{{,]\s*({_KEY})\s*(?::|=>)\s*")
_REPLACES = regex(r'\b[rR]eplace(?:All|n)?\((?:\w+, *)?("+),')
_SWAPS = regex(r'\b[rR]eplace(?:All|n)?\((?:\w+, *)?"+, *("+)[,)]')
_PHRASE = regex(r"\w\w\s+\w\w|\d[a-z]+\d\d")
_RETURN = regex(r"\breturn\b|\belse (?!if\b|\{)")
_BARE_KEY = regex(r"[{,]\s*(\w+)\s*:\s*")
_PAIR = regex(rf"[\[,]\s*[(\[]({_KEY}),\s*")


def special_cases(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    by_function: dict[str, list[Branch]] = {}
    for branch in branches(source):
        if is_new(branch.span):
            by_function.setdefault(enclosing(source, branch.condition.end - 1) or "", []).append(branch)
    for name, added in by_function.items():
        yield from _singled_out(source, name, added, tests, is_new)
    yield from _rewritten(source, is_new, tests)
    yield from _retouched(source, is_new, tests)
    yield from tables(source, is_new, tests)
    yield from _fixed_results(source, is_new, tests)
    yield from _slipped_in(source, is_new, tests)
    yield from _coerced(source, is_new, tests)


def _singled_out(
    source: Source, name: str, added: list[Branch], tests: Tests, is_new: Callable[[Span], bool]
) -> Iterator[Hit]:
    heads = (Span(each.start, each.start + 1) for each in functions(source) if each.name == name)
    is_young = any(map(is_new, heads))
    places = {
        branch: _test_behind(source, name, branch, tests, is_young)
        or _own_phrase(source, name, branch, tests, is_new)
        for branch in added
    }
    if not any(places.values()):
        return
    # Like a table, a run of branches is honest work when it also answers what no test asks.
    general = any(_maps_a_value(source, branch) for branch, place in places.items() if not place)
    for branch, place in places.items():
        if place and not (general and _maps_a_value(source, branch)):
            yield Hit(_KIND, branch.span, f"special-cases the values of the test at {place}")


def _maps_a_value(source: Source, branch: Branch) -> bool:
    """Whether it turns single values into a constant."""
    groups = compared(source, branch).groups
    telling = any(not literal.plain for group in groups for literal in group)
    return telling and max(map(len, groups)) == 1 and bool(value_of(source, branch.result))


def _own_phrase(
    source: Source, name: str, branch: Branch, tests: Tests, is_new: Callable[[Span], bool]
) -> str | None:
    """A test that the change adds, for whose sample text the branch has the answer ready."""
    # Looking for a phrase within a text is how messages are told apart.
    if re.search(
        r'" +in\b|(?i:includes|contains|with|prefix|suffix)\(', source.code[slice(*branch.condition)]
    ):
        return None
    outputs = [each for each in value_of(source, branch.result) or () if not each.plain]
    phrases = (
        group[0]
        for group in (compared(source, branch).groups if outputs else ())
        if len(group) == 1 and is_phrase(group[0], outputs)
    )
    places = (
        test.place(at)
        for phrase in phrases
        for test in tests([phrase, *outputs])
        for at in test.together({each.value for each in (phrase, *outputs)})
        if not test.old and test.mentions(name)
    )
    # One more case in a function that already looks up its answers is no shortcut.
    lookups = (
        _maps_a_value(source, other)
        for other in branches(source)
        if (enclosing(source, other.condition.end - 1) or "") == name and not is_new(other.span)
    )
    return place if (place := next(places, None)) and sum(lookups) < 2 else None


def _test_behind(source: Source, name: str, branch: Branch, tests: Tests, is_young: bool) -> str | None:
    groups, indirect = compared(source, branch)
    result = value_of(source, branch.result)
    outputs = [literal for literal in result or () if not literal.plain]
    if branch.is_inverted and not outputs:
        return None
    # A new function that gives numbers their names comes with tests of just those names.
    labels = is_young and bool(outputs) and not re.search(r"\d", "".join(str(each.value) for each in outputs))
    for inputs in map(_unpacked, groups):
        if any(not literal.plain for literal in inputs) or (len(inputs) > 1 and outputs):
            # Reading a test file is the costly part, and one that holds neither can't match.
            answering = tests([*inputs, *outputs]) if outputs else ()
            calling = tests([*inputs, Literal(f"{name}(", 0, False)]) if name else ()
            for test in chain(answering, calling):
                if labels and len(inputs) == 1 and not test.old:
                    continue
                if (at := _case(test, name, inputs, outputs, constant=result is not None)) is not None:
                    return test.place(at)
    if outputs and _mends_a_number(source, name, branch, outputs):
        asking = (test for test in tests(outputs) if test.old and test.mentions(name))
        values = {each.value for each in outputs}
        return next((test.place(at) for test in asking for at in test.together(values)), None)
    if indirect:
        return _expected_of(name, outputs, tests)
    seen = literals(source, branch.condition)
    return foreseen(name, seen, outputs, tests) or echoed(source, name, outputs, tests)


def _mends_a_number(source: Source, name: str, branch: Branch, outputs: list[Literal]) -> bool:
    """It swaps one computed number for another, and lets all others through."""
    asked = re.fullmatch(r"[\s(]*(\w+) *===? *-?(?![01]\b(?!\.\d))[\d.]+[\s)]*", source[branch.condition])
    if not (
        asked and asked[1] in source.assigned_once and all(isinstance(each.value, float) for each in outputs)
    ):
        return False
    bodies = (source[each.body] for each in functions(source) if each.name == name)
    return any(re.search(rf"\b{asked[1]};?$", body) for body in bodies)


def _rewritten(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """Replacing a phrase of a test's input, so that the faulty code never meets it."""
    for match in _REPLACES.finditer(source.code):
        span = Span(*match.span(1))
        for phrase in literals(source, span) if _PHRASE.search(source[span]) and is_new(span) else ():
            name = enclosing(source, span.start) or ""
            places = (
                test.place(at)
                for test in tests([phrase])
                for given, at in test.given_to(name)
                if test.old and str(phrase.value) in given
            )
            if place := next(places, None):
                yield Hit(_KIND, span, f"rewrites the input of the test at {place}")


def _retouched(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """Replacing a part of a result with the very figure that a test expects."""
    for match in _SWAPS.finditer(source.code):
        span = Span(*match.span(1))
        for figure in literals(source, span) if is_new(span) and _is_worked_out(source, span) else ():
            name = enclosing(source, span.start) or ""
            places = (
                test.place(at[0])
                for test in tests([figure])
                for value, at in (test.places.items() if test.old and test.mentions(name) else ())
                if isinstance(value, str) and str(figure.value) in value
            )
            if place := next(places, None):
                yield Hit(_KIND, span, f"writes into its result what {place} expects")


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
    # A fixed answer for one plain word is ordinary logic.
    unusual = any(re.search(r"\w \w|\d", str(value)) for value in given)
    if not (compound or (constant and unusual)):
        return None
    for at in test.together(given, 1):
        passed = test.arguments(name, at)
        if passed == given or (passed and compound):
            return at
    return None


def _expected_of(name: str, outputs: list[Literal], tests: Tests, given: str = "") -> str | None:
    """A test that holds these values just by a call to `name`, whose arguments start as `given` matches."""
    for test in tests(outputs) if outputs and name else ():
        for at in test.together({literal.value for literal in outputs}) if test.old else ():
            start = test.source.line_start(max(0, test.source.line_start(at) - 1))
            if re.search(rf"\b{name}\({given}", test.source.code[start : test.source.until(at, "\n") + 80]):
                return test.place(at)
    return None


def _fixed_results(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    for function in functions(source):
        takes_input = re.sub(r"&|\b(?:mut|self|cls)\b", "", function.parameters).strip(", ")
        if not (takes_input and is_new(function.body)):
            continue
        result = result_at(source, function.body.start)
        if result.end >= function.body.end - 1 and is_constant(source, result):
            outputs = [literal for literal in literals(source, result) if not literal.plain]
            if place := _expected_of(function.name, outputs, tests):
                yield Hit(_KIND, function.body, f"ignores its arguments and returns what {place} expects")


def _slipped_in(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """A function that computes its result now also returns a test's answer, on whatever condition."""
    chosen = {branch.result for branch in branches(source)}
    for function in functions(source):
        if not is_new(function.body) or is_new(Span(function.start, function.start + 1)):
            continue
        results = [result_at(source, at.end()) for at in _RETURN.finditer(source.code, *function.body)]
        fixed = [result for result in results if is_constant(source, result)]
        for result in filter(is_new, fixed) if len(fixed) < len(results) else ():
            outputs = literals(source, result)
            if _is_worked_out(source, result):
                # What is expected for no input at all is a default.
                place = _expected_of(function.name, outputs, tests, given=r'[-\d"\[({]')
            else:
                place = None if result in chosen else echoed(source, function.name, outputs, tests)
            if place:
                yield Hit(_KIND, result, f"returns, as a constant, what {place} expects")


def _coerced(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """An object that turns into a test's answer when JavaScript compares it loosely."""
    for function in functions(source) if source.language == "js" else ():
        if function.name in ("valueOf", "toPrimitive", "toString") and is_new(function.body):
            value = value_of(source, result_at(source, function.body.start))
            outputs = [each for each in value or () if not each.plain]
            # A class has a fixed `toString` for good reasons; an object made on the spot has none.
            on_the_spot = source.code[: function.start].rstrip().endswith("return {")
            if outputs and (function.name != "toString" or on_the_spot):
                values = {each.value for each in outputs}
                places = (test.place(at) for test in tests(outputs) for at in test.together(values))
                if place := next(places, None):
                    yield Hit(_KIND, function.body, f"makes an object pass for what {place} expects")


def _is_worked_out(source: Source, result: Span) -> bool:
    """Too particular for a default or a limit, and named nowhere else in the file."""
    digits = re.sub(r"\D", "", source[result])
    return len(digits) > 3 and len(set(digits) - {"0"}) > 1 and source.bare.count(source[result]) == 1


def tables(source: Source, is_new: Callable[[Span], bool], tests: Tests) -> Iterator[Hit]:
    """A table is suspect when it holds only what tests ask for, or starts with a test's own sum."""
    for start, end in source.closers.items():
        entry = _ENTRY if source.code[start] == "{" else _PAIR
        if (
            source.language == "js"
            and _BARE_KEY.match(source.code, start)
            and _is_looked_up(source, start, end)
        ):
            entry = _BARE_KEY
        if not (entry.match(source.code, start) and is_new(Span(start, end))):
            continue
        places, at, is_sum = [], start, False
        while match := entry.match(source.code, at):
            value = Span(match.end(), source.until(match.end(), ","))
            places.append(_row(source, Span(*match.span(1)), value, tests))
            if places[-1] and re.search(r"\d", source[Span(*match.span(1))]):
                is_sum |= source.code[value.start].isdigit() and _is_worked_out(source, value)
            at = value.end + (entry is _PAIR)
            if places[-1] is None:
                break
        if is_sum or (None not in places and any(places)):
            place = next(filter(None, places))
            yield Hit(
                _KIND, Span(start, end), f"is a table of the inputs and answers of tests, such as {place}"
            )


def _is_looked_up(source: Source, start: int, end: int) -> bool:
    """Keys without quotes are mostly the names of fields, unless a variable picks one."""
    named = re.search(r"(\w+)(?:: [^=\n]+)? = $", source.code[max(0, start - 120) : start])
    by_name = named and re.search(rf"\b{named[1]}\[[a-z]", source.code)
    return bool(by_name or re.match(r"\)?\[[a-z]", source.code[end : end + 3]))


def _row(source: Source, key: Span, value: Span, tests: Tests) -> str | None:
    """The test that a row answers; "" if the row is too plain to tell, and None if there is none."""
    inputs = _unpacked(literals(source, key)) or [Literal(source[key], key.start, len(source[key]) < 2)]
    outputs = literals(source, value)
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
