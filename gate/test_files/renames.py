"""Whether a test that is gone lives on: renamed, extended, split, merged or made a row of a table."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..runners.results import Case
from ..syntax.constructs import arguments, callee, name_of
from ..syntax.tree import NOTHING, Node, Source
from ..syntax.values import Constants, literals
from .bodies import Bodies, Body, tokens
from .hollow import ASSERTS, asserts

Statement = tuple[str, ...]

_MOST_CASES = 2000
_LEAVES = frozenset({"return", "skip"})


def living_on(gone: Sequence[Case], added: Sequence[Case], old: Bodies, new: Bodies) -> Iterator[str]:
    """The ids of those gone whose assertions pass among those added. Each new one stands for one at most."""
    lost = {case.id: body for case in gone[:_MOST_CASES] if (body := old.anywhere(case))}
    if not lost:
        return
    found = [(body, case) for case in added[:_MOST_CASES] if (body := new.anywhere(case))]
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
    idle = {body.function for body, case in found if case.status != "passed"}
    left = [body for alike in heirs.values() for body in alike if body.function not in idle]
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
    before, after = _defined(old.node.source), _defined(new.node.source)
    one_to_one = len(swaps) == len(dict(swaps)) == len({name for _, name in swaps})
    return one_to_one and all(was in before - after and now in after - before for was, now in swaps)


def _defined(source: Source) -> set[str]:
    return set(map(name_of, source.root.all("function", "class")))


def _is_moved(old: Body, new: Body) -> bool:
    """Under a name that only it had, and with all its values, it is as good as edited in place."""
    if not old.own_name or (old.own_name, old.variant) != (new.own_name, new.variant):
        return False
    before, after = ({each.value for each in literals(body.node)} for body in (old, new))
    return before <= after and asserts(new.node)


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
        if body.function not in seen:
            seen.add(body.function)
            for row in _rows(body.function):
                filled = [tuple(part for word in each for part in row.get(word, [word])) for each in written]
                runs.append(_Run("", filled, set()))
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
    """Those at its top level, so that one inside an `if` or a `try` is another."""
    return [tokens(each) for each in body.node.statements]


def _rows(function: Node) -> Iterator[dict[str, Statement]]:
    names, table = _table(function)
    if table.kind == "name":
        table = Constants(table.source).resolved(table)
    for row in table.children:
        if row.source.is_js and row.type == "object":
            yield {str(cell[0].value): tokens(cell[-1]) for cell in row.children}
            continue
        if callee(row) == "pytest.param":
            cells = arguments(row)
        else:
            cells = row.children if len(names) > 1 or (row.source.is_js and row.type == "array") else [row]
        yield dict(zip(names, map(tokens, cells), strict=False))


def _table(function: Node) -> tuple[list[str], Node]:
    """The names and the rows of pytest's `parametrize`, or of `each` in JavaScript."""
    decorators = [each[0] for each in function.parent.children if each.type == "decorator"]
    marks = [each[-1] for each in decorators if callee(each).endswith("parametrize")]
    if len(marks) == 1:
        names = ",".join(each.spelling for each in literals(marks[0][0]))
        return names.replace(",", " ").split(), marks[0][1]
    each = function.around("call")[0]
    if callee(each).endswith(".each"):
        parameters = (node for node in function.children if node.field == "parameters")
        return [name.code for node in parameters for name in node.all("name")], each[-1][0]
    return [], NOTHING
