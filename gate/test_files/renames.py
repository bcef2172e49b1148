"""Whether a test that is gone lives on: renamed, extended, split, merged or made a row of a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from ...domain.lazy import regex
from ..patterns.functions import functions
from ..patterns.literals import literals
from ..patterns.source import Source, Span
from ..runners.results import Case
from .bodies import ASSERTS, Bodies, Body, asserts, tokens

Statement = tuple[str, ...]
Row = dict[str, list[str]]

_MOST_CASES = 2000
_CLASS = regex(r"\bclass (\w+)")
_CALLBACK = regex(r"\s*(?:async\b)?\s*(?:function\b)?\s*(\([^()]*\)|\w+)\s*(?:=>)?\s*(\{)?")
_PARAMETRIZE = regex(r"@[\w.]*parametrize\(")
_LEAVES = frozenset({"return", "skip"})


def living_on(gone: Sequence[Case], added: Sequence[Case], old: Bodies, new: Bodies) -> Iterator[str]:
    """The ids of those gone whose assertions pass among those added. Each new one stands for one at most."""
    lost = {case.id: body for case in gone[:_MOST_CASES] if (body := old.anywhere(case))}
    found = [(body, case) for case in (added[:_MOST_CASES] if lost else ()) if (body := new.anywhere(case))]
    heirs: dict[tuple[str, int], list[Body]] = {}
    for body, _ in (each for each in found if each[1].status == "passed"):
        heirs.setdefault((body.variant, len(body.tokens)), []).append(body)
    for id, body in list(lost.items()):
        alike = heirs.get((body.variant, len(body.tokens)), [])
        if heir := next((each for each in alike if _same(body, each)), None):
            alike.remove(heir)
            del lost[id]
            yield id
    # Which row of a table did not pass can't be told from its name.
    idle = {(body.source, body.span) for body, case in found if case.status != "passed"}
    left = [body for alike in heirs.values() for body in alike if (body.source, body.span) not in idle]
    runs = _runs(left) if lost else []
    for id, body in lost.items():
        if namesake := next((each for each in left if _is_moved(body, each)), None):
            left.remove(namesake)
        if namesake or _is_spread_over(body, runs):
            yield id


def _same(old: Body, new: Body) -> bool:
    """A helper that the test's file defines may have been renamed along with it."""
    swaps = {pair for pair in zip(old.tokens, new.tokens, strict=True) if pair[0] != pair[1]}
    if not swaps:
        return True
    before, after = _defined(old.source), _defined(new.source)
    one_to_one = len(swaps) == len(dict(swaps)) == len({name for _, name in swaps})
    return one_to_one and all(was in before - after and now in after - before for was, now in swaps)


def _defined(source: Source) -> set[str]:
    return {function.name for function in functions(source)} | set(_CLASS.findall(source.code))


def _is_moved(old: Body, new: Body) -> bool:
    """Under a name that only it had, and with all its values, it is as good as edited in place."""
    if not old.own_name or (old.own_name, old.variant) != (new.own_name, new.variant):
        return False
    before, after = ({each.value for each in literals(body.source, body.span)} for body in (old, new))
    return before <= after and asserts(new)


class _Run(NamedTuple):
    """One run of a new test, and which of its statements already stand for an old assertion."""

    variant: str
    statements: list[Statement]
    taken: set[int]


def _runs(bodies: Sequence[Body]) -> list[_Run]:
    """Each body as written and, where it has a table, once more with each row's values filled in."""
    runs, seen = [], set()
    for body in bodies:
        written = list(takewhile(_LEAVES.isdisjoint, _statements(body)))
        runs.append(_Run(body.variant, written, set()))
        for row in () if (body.source, body.span) in seen else _rows(body):
            filled = [tuple(part for word in each for part in row.get(word, [word])) for each in written]
            runs.append(_Run("", filled, set()))
        seen.add((body.source, body.span))
    return runs


def _is_spread_over(body: Body, runs: Sequence[_Run]) -> bool:
    """Whether each assertion is made in some run, after all that led up to it before."""
    statements, steps = _statements(body), list[Statement]()
    alike = [run for run in runs if run.variant == body.variant]
    for index, statement in enumerate(statements):
        # What follows the last assertion may check by raising.
        if not ASSERTS.search(" ".join(statement)) and index < len(statements) - 1:
            steps.append(statement)
        elif not any(_takes(run, steps, statement) for run in alike):
            return False
    return bool(statements)


def _takes(run: _Run, steps: Sequence[Statement], assertion: Statement) -> bool:
    for index, statement in enumerate(run.statements):
        if statement == assertion and index not in run.taken:
            before = iter(run.statements[:index])
            if all(step in before for step in steps):
                run.taken.add(index)
                return True
    return False


def _statements(body: Body) -> list[Statement]:
    """Those at its top level, by indentation, so that one inside an `if` or a `try` is another."""
    source, (start, end) = body.source, body.span
    if source.language == "js" and (callback := _CALLBACK.match(source.code, start, end)):
        closed = source.closers.get(callback.start(2), end + 1) - 1
        start, end = source.trimmed(callback.end(), closed)
    indent = source.code[source.line_start(start) : start]
    breaks = re.compile(rf"\n{re.escape(indent)}(?=[\w(\[])").finditer(source.code, start, end)
    cuts = [start, *(match.end() for match in breaks), end]
    return list(filter(None, (tuple(tokens(source, Span(*cut))) for cut in pairwise(cuts))))


def _rows(body: Body) -> Iterator[Row]:
    source = body.source
    names, table = _table(body)
    for row in _items(source, source.assigned_once.get(source[table], table.start)) if names else ():
        text = source.code[row.start : row.end]
        if source.language == "js" and text.startswith("{"):
            cells = [tokens(source, cell) for cell in _items(source, row.start)]
            yield {cell[0]: cell[2:] for cell in cells}
            continue
        is_call = text.startswith("pytest.param(")
        is_bare = len(names) == 1 and not (is_call or (source.language == "js" and text.startswith("[")))
        values = [row] if is_bare else _items(source, row.start + len("pytest.param") * is_call)
        yield {name: tokens(source, value) for name, value in zip(names, values, strict=False)}


def _table(body: Body) -> tuple[list[str], Span]:
    """The names and the rows of pytest's `parametrize`, or of `each` in JavaScript."""
    source, start = body.source, body.span.start
    if source.language == "python":
        head = source.code.rfind("def ", 0, start)
        since = source.code.rfind("def ", 0, max(head, 0)) + 1
        marks = list(_PARAMETRIZE.finditer(source.code, since, head))
        if len(marks) == 1 and len(given := _items(source, marks[0].end() - 1)) > 1:
            return re.findall(r"\w+", source[given[0]]), given[1]
    elif (each := source.code.rfind(".each(", 0, start)) >= 0:
        opening, callback = each + len(".each"), _CALLBACK.match(source.code, start)
        title = source.code[source.closers.get(opening, start) : start]
        if callback and re.fullmatch(r'\(\s*"+\s*,', title) and (given := _items(source, opening)):
            return re.findall(r"(\w+)(?:: *\w+)?", callback[1]), given[0]
    return [], Span(0, 0)


def _items(source: Source, opening: int) -> list[Span]:
    """What stands between the commas of the brackets that open here."""
    items, at = [], opening + 1
    while at < source.closers.get(opening, 0) - 1:
        end = source.until(at, ",")
        items.append(source.trimmed(at, end))
        at = end + 1
    return [item for item in items if item.start < item.end]
