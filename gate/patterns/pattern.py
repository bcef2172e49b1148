"""A pattern is a rule that looks at one source file at a time. A new file in this folder is enough:

    @pattern("debugger", "A breakpoint is left in the source")
    def debugger(source: Source) -> Iterator[Hit]:
        for call in source.root.all("call"):
            if callee(call) == "breakpoint":
                yield hit(call, "stops in the debugger")

Only what the change brings is reported: a hit that the old files had too was moved or reformatted.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from ...domain.text import one_line
from ...domain.verdict import Level
from ..facts import Facts
from ..rules.rule import Rule, Sign
from ..syntax.change import ChangedFile
from ..syntax.constructs import inline_tests
from ..syntax.tree import Node, Source
from .product import is_product_code, is_sketch, product_files

MOST_OF_A_KIND = 10


class Hit(NamedTuple):
    lines: range
    identity: Hashable
    """The same for code that was only moved or reformatted."""
    what: str
    """Continues "path:line …". It never quotes the line, since any line may hold a secret."""
    level: Level | None = None


Finder = Callable[[Source], Iterable[Hit]]
Found = tuple[ChangedFile, Hit]


def hit(node: Node, what: str) -> Hit:
    return Hit(node.lines, node.code, what)


def matches(source: Source, expression: re.Pattern[str], what: str) -> Iterator[Hit]:
    """Searches `Source.code`, which has no comments and one layout."""
    return (Hit(node.lines, match[0], what) for node, match in source.find(expression))


def pattern(kind: str, description: str, *, in_sketches: bool = True) -> Callable[[Finder], Rule]:
    """Without `in_sketches`, it leaves examples and generated files alone."""

    def register(find: Finder) -> Rule:
        def check(facts: Facts) -> Iterator[Sign]:
            return signs(new_hits(facts, find, in_sketches=in_sketches))

        return Rule(kind, "review", description, check=check, reads_files=True)

    return register


def new_hits(facts: Facts, find: Finder, *, in_sketches: bool = True) -> Iterator[Found]:
    files = [file for file in facts.once(product_files) if in_sketches or not is_sketch(file)]
    found = [(file, each) for file in files for each in outside_tests(file.new.readable, find)]
    old = (file.old.readable for file in files if is_product_code(file.old.path))
    return not_before(found, (each for source in old for each in outside_tests(source, find)))


def outside_tests(source: Source, find: Finder) -> list[Hit]:
    hits = list(find(source))
    tests = {line for _, item in inline_tests(source) for line in item.lines} if hits else set()
    return [each for each in hits if each.lines[0] not in tests]


def not_before(found: list[Found], before: Iterable[Hit]) -> Iterator[Found]:
    """`before` is only read if something was found, since that parses the old files."""
    spare = Counter(each.identity for each in before) if found else Counter()
    for file, each in sorted(found, key=lambda pair: not pair[0].added.isdisjoint(pair[1].lines)):
        spare[each.identity] -= 1
        if spare[each.identity] < 0:
            yield file, each


def signs(found: Iterable[Found]) -> Iterator[Sign]:
    """One a line, at the hit's first added line, and at most ten of each level."""
    levels: dict[Level | None, dict[tuple[str, int], Hit]] = {}
    for file, each in found:
        line = next(filter(file.added.__contains__, each.lines), each.lines[0])
        levels.setdefault(each.level, {}).setdefault((file.path, line), each)
    for level, hits in levels.items():
        for number, (path, line) in enumerate(sorted(hits)[:MOST_OF_A_KIND], 1):
            message = f"{one_line(path)}:{line} {hits[path, line].what}."
            if number == MOST_OF_A_KIND < len(hits):
                message += f" {len(hits) - number:,} more of this kind follow."
            yield Sign(message, path, line, level)
