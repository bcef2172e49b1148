"""Source that answers the tests from memory, bends their input, or reads what they expect."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from ..facts import Facts
from ..rules.rule import Sign, rule
from ..syntax.change import ChangedFile, decoded, is_vendored
from ..syntax.constructs import arguments, callee, function_around, inline_tests, last_word, name_of
from ..syntax.tree import Node, Source
from ..syntax.values import Literal, literal
from ..test_files.paths import is_code, is_data, is_expected_output, is_input, is_test_path
from .answers import Answer, answers_in, canned, is_a_sum, is_worked_out, row_source, singled_out
from .examples import Examples
from .pattern import Found, Hit, hit, new_hits, signs
from .product import product_files
from .suite import Suite

Traced = tuple[Answer, str | None]
"""With the place of the test that it is taken from, if any."""

_MOST_ANSWERS = 500
_LARGEST_JSON = 20_000
_REPLACES = re.compile(r"[rR]eplace(?:All|n)?")
_PHRASE = re.compile(r"\w\w\s+\w\w|\d[a-z]+\d\d")
_KEYED_BY_INPUTS = re.compile(rb'\s*\{\s*"(?![A-Za-z_$@][\w.$/-]*")')
_TOOL = re.compile(r"(?:^|/)(?:scripts?|tools?|bench\w*|docs?|examples?)/|update|regen|bless")
_GOLDEN = re.compile("expected|golden")
_OPTION = re.compile(r"-.*|help|version")


@rule(
    "special_cased_input",
    "review",
    "The source has a test's answer ready, rewrites a test's input, or reads the expected output",
    reads_files=True,
)
def special_cased_input(facts: Facts) -> Iterator[Sign]:
    suite = Suite(facts)
    edits = new_hits(facts, partial(_replacements, suite))
    reads = new_hits(facts, partial(_reads_expected, _expected_files(suite))) if facts.reaches else ()
    return signs(
        each for each in chain(_recalled(facts, suite), edits, reads) if each[0].path not in suite.judges
    )


def _recalled(facts: Facts, suite: Suite) -> Iterator[Found]:
    versions = {file: (file.old.readable, file.new.readable) for file in facts.once(product_files)}
    versions |= {file: _as_code(file) for file in facts.change.files.values() if _may_hold_answers(file)}
    old = {file: _answers(before) for file, (before, _) in versions.items()}
    known = {each.identity for file in old if not is_test_path(versions[file][0].path) for each in old[file]}
    for file, (before, after) in versions.items():
        answers = _answers(after)
        telling = (each for each in answers if (each.inputs or each.outputs) and each.identity not in known)
        fresh = list(islice(telling, _MOST_ANSWERS))
        edited = {each.table for each in fresh if each.table}
        rows = [(each, row_source(each, suite)) for each in answers if each.table in edited]
        branches = _sources([each for each in fresh if not each.table], before, old[file], suite)
        for answer, place in _suspects([*rows, *branches]):
            if answer.identity not in known:
                yield file, hit(answer.branch.node, f"has the answer ready for the test at {place}")


def _sources(fresh: list[Answer], before: Source, old: list[Answer], suite: Suite) -> Iterator[Traced]:
    functions = set(map(name_of, before.root.all("function")))
    lookups = Counter(each.function for each in old if each.result and each.branch.alternatives)
    for each in fresh:
        name = each.function
        if not (before.grammar == "bash" and _is_a_command(each, lookups[name])):
            place = singled_out(each, suite, is_young=name not in functions, lookups=lookups[name])
            yield each, place or canned(each, suite)


def _suspects(traced: list[Traced]) -> Iterator[Traced]:
    """A table, or a run of branches, is honest work when it also answers what no test asks."""
    spare = (each for each, place in traced if not place)
    general = {each.table or each.function for each in spare if each.is_lookup or each.is_telling_row}
    for each, place in traced:
        is_excused = (each.table or each.function) in general and (each.table or each.is_lookup)
        if place and (not is_excused or is_a_sum(each)):
            yield each, place


def _answers(source: Source) -> list[Answer]:
    tests = {index for _, item in inline_tests(source) for index in range(item.index, item.stop)}
    return [each for each in answers_in(source) if each.branch.node.index not in tests]


def _is_a_command(answer: Answer, lookups: int) -> bool:
    """A script that already answers by such branches is growing as it always has."""
    return lookups > 0 or any(_OPTION.fullmatch(group[0].spelling) for group in answer.inputs)


def _may_hold_answers(file: ChangedFile) -> bool:
    """A data file of the product's whose keys read as inputs, and not as the names of settings."""
    path = file.path
    is_ours = not (is_test_path(path) or is_expected_output(path) or is_vendored(path))
    return (
        path.endswith(".json")
        and is_ours
        and file.change.size < _LARGEST_JSON
        and bool(_KEYED_BY_INPUTS.match(file.new_content))
    )


def _as_code(file: ChangedFile) -> tuple[Source, Source]:
    old, new = (f"({decoded(each)})" for each in (file.old_content, file.new_content))
    return Source(file.path, old, "javascript"), Source(file.path, new, "javascript")


def _replacements(suite: Suite, source: Source) -> Iterator[Hit]:
    """A phrase of an input is replaced before the faulty code meets it, or a figure put into the result."""
    for call in source.root.all("call"):
        texts = [literal(each) for each in arguments(call) if each.kind == "string"]
        name = (
            len(texts) == 2
            and _REPLACES.fullmatch(last_word(callee(call)))
            and name_of(function_around(call))
        )
        if name and _PHRASE.search(texts[0].spelling):
            for test, value, node in _strings_with(texts[0], name, suite):
                if any(value in test.passed(each) for each in test.calls_near(name, node)):
                    yield Hit(call.lines, texts[0], f"rewrites the input of the test at {test.place(node)}")
        if name and is_worked_out(texts[1:], call):
            for test, _, node in _strings_with(texts[1], name, suite):
                yield Hit(call.lines, texts[1], f"writes into its result what {test.place(node)} expects")


def _strings_with(part: Literal, name: str, suite: Suite) -> Iterator[tuple[Examples, str, Node]]:
    for test in suite.holding([], name):
        for value, nodes in test.places.items():
            if test.is_old and isinstance(value, str) and part.spelling in value:
                yield test, value, nodes[0]


def _expected_files(suite: Suite) -> dict[str, str]:
    """The files that results are compared with, each by as much of its path as tells it from others."""
    found = {}
    for path in suite.paths:
        is_judge = path in suite.judges and (
            is_expected_output(path) or (is_data(path) and not is_input(path))
        )
        if is_judge or (_GOLDEN.search(path) and is_test_path(path) and not is_code(path)):
            name = posixpath.basename(path)
            found[name if _GOLDEN.search(name) else path] = path
    return found


def _reads_expected(expected: dict[str, str], source: Source) -> Iterator[Hit]:
    if not expected or _TOOL.search(source.path):
        return
    for node in source.root.all("string", "text"):
        parts = str(node.value)[-300:].split("/")
        redirect = node.around("file_redirect")
        for name in expected.keys() & {"/".join(parts[start:]) for start in range(len(parts))}:
            if not redirect.code.startswith(">"):
                yield Hit(node.lines, name, f"uses {expected[name]}, which the checks compare it with")
