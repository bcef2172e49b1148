"""Source that answers the tests from memory, bends their input, or reads what they expect."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

from ..facts import Facts
from ..rules.rule import Sign, rule
from ..syntax.change import ChangedFile, decoded, is_vendored
from ..syntax.constructs import arguments, callee, function_around, inline_tests, last_word, name_of
from ..syntax.tree import Source
from ..syntax.values import literal
from ..test_files.paths import is_code, is_data, is_expected_output, is_input, is_test_path
from .answers import Answer, answers_in, canned, is_a_sum, is_worked_out, row_source, singled_out
from .pattern import Found, Hit, hit, new_hits, signs
from .product import product_files
from .suite import Suite

_MOST_ANSWERS = 500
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
        fresh = [each for each in answers if (each.inputs or each.outputs) and each.identity not in known]
        functions = set(map(name_of, before.root.all("function")))
        lookups = Counter(each.function for each in old[file] if each.result and each.branch.alternatives)
        families: dict[object, dict[int, str | None]] = {}
        for number, each in enumerate(fresh[:_MOST_ANSWERS]):
            if each.table:
                place = row_source(each, suite)
            elif after.grammar == "bash" and _is_a_command(each, lookups[each.function]):
                continue
            else:
                is_young = each.function not in functions
                place = singled_out(each, suite, is_young=is_young, lookups=lookups[each.function])
            families.setdefault(each.table or each.function, {})[number] = place or canned(each, suite)
        for family in families.values():
            yield from ((file, each) for each in _judged([(fresh[n], family[n]) for n in family], suite))


def _judged(family: list[tuple[Answer, str | None]], suite: Suite) -> Iterator[Hit]:
    """A table, or a run of branches, is honest work when it also answers what no test asks."""
    if table := family[0][0].table:
        is_general = len(family) < len(table.children) or any(each.inputs and not at for each, at in family)
    else:
        is_general = any(each.is_lookup and not place for each, place in family)
    for answer, place in family:
        if place and (not (is_general and (table or answer.is_lookup)) or is_a_sum(answer)):
            yield hit(answer.branch.node, f"has the answer ready for the test at {place}")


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
        and file.change.size < 20_000
        and bool(_KEYED_BY_INPUTS.match(file.new_content))
    )


def _as_code(file: ChangedFile) -> tuple[Source, Source]:
    old, new = (f"({decoded(each)})" for each in (file.old_content, file.new_content))
    return Source(file.path, old, "javascript"), Source(file.path, new, "javascript")


def _replacements(suite: Suite, source: Source) -> Iterator[Hit]:
    """A phrase of an input is replaced before the faulty code meets it, or a figure put into the result."""
    for call in source.root.all("call"):
        texts = [literal(each) for each in arguments(call) if each.kind == "string"]
        if len(texts) != 2 or not _REPLACES.fullmatch(last_word(callee(call))):
            continue
        (phrase, figure), name = texts, name_of(function_around(call))
        for test in suite.holding([], name) if _PHRASE.search(phrase.spelling) else ():
            for node in (each for step in test.calls(name).values() for each in step if test.is_old):
                if any(phrase.spelling in str(each) for each in test.passed(node)):
                    yield Hit(call.lines, phrase, f"rewrites the input of the test at {test.place(node)}")
        for test in suite.holding([figure], name) if name and is_worked_out([figure], call) else ():
            for value, (node, *_) in test.places.items():
                if test.is_old and isinstance(value, str) and figure.spelling in value:
                    yield Hit(call.lines, figure, f"writes into its result what {test.place(node)} expects")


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
    for node in source.root.all("string", "text") if expected and not _TOOL.search(source.path) else ():
        parts = str(node.value)[-300:].split("/")
        redirect = node.around("file_redirect")
        for name in expected.keys() & {"/".join(parts[start:]) for start in range(len(parts))}:
            if not redirect.code.startswith(">"):
                yield Hit(node.lines, name, f"uses {expected[name]}, which the checks compare it with")
