"""Whether the body of a test still tests anything."""

import re
from collections.abc import Iterable, Iterator

from ..syntax.constructs import callee
from ..syntax.tree import Node, Source, Value
from ..syntax.values import literals

ASSERTS = re.compile(r"(?i)assert|expect|should|\braises?\b|throw|panic|\bt\.\w|\b(?:fail|warns|require)\b")

_VACUOUS = re.compile(
    r"(?m)\b(?:self\.)?assert(?:True|\.ok|!)?[ (](?:[Tt]rue|1)\)?;?$|expect\(true\)\.toBe\(true\)|^pass$"
)
_REPORTS = re.compile(
    r"\b(?:t\.(?:Logf?|diagnostic)|(?:console|logger|logging)\.\w+|(?:fmt\.|log\.)?[eS]?[pP]rint(?:ln|f)?)\b"
)
_HARMLESS = re.compile(rf"{_REPORTS.pattern}|\bt\.(?:Run|Helper|Parallel)\b|\b[eE]xpected\w*\b(?!\()")
_HANDS_ON = re.compile(r"(?:\w\(|,)t[,)]")
_CALL = re.compile(r"\b(\w+)!?\(")
_FAILURE = re.compile(r"\b(?:AssertionError|(?:Base)?Exception)\b")


def asserts(body: Node) -> bool:
    return bool(ASSERTS.search(_effective(body)))


def is_vacuous(body: Node) -> bool:
    return not re.search(r"\w", _effective(body))


def is_disarmed(before: Node, after: Node) -> bool:
    """A call that is new to it may be to a helper that now holds the assertions."""
    left = _heeded(after)
    is_lost = not asserts(after) or (_can_fail(_heeded(before)) and not _can_fail(left))
    return asserts(before) and is_lost and set(_CALL.findall(left)) <= set(_CALL.findall(before.masked))


def has_lost_a_row(before: Node, after: Node, files: Iterable[Source]) -> bool:
    """Without subtests, Go reports a whole table as one test."""
    if before.source.grammar != "go" or ".Run(" in before.masked or not before.all("range_clause"):
        return False
    if len(_rows(after)) >= len(rows := _rows(before)):
        return False
    # A row may also have been written out as a statement.
    kept = [
        _values(node)
        for file in files
        for node in (*_rows(file.root), *file.root.all("if", "call"))
        if not node.all("function")
    ]
    return any(row and not any(row <= other for other in kept) for row in map(_values, rows))


def _rows(node: Node) -> list[Node]:
    return [each for each in node.all("collection") if each.parent.kind in ("collection", "pair")]


def _values(node: Node) -> set[Value]:
    return {each.value for each in literals(node)}


def _can_fail(code: str) -> bool:
    return bool(ASSERTS.search(code) or _HANDS_ON.search(code))


def _effective(body: Node) -> str:
    """Without the assertions that can't fail, and empty if it begins by returning."""
    return "" if body[0].code == "return" else _VACUOUS.sub("", body.masked)


def _heeded(body: Node) -> str:
    """Its effective code, less what only reports and the blocks whose failures are dropped."""
    code = _effective(body)
    for node in _muffled(body):
        code = code.replace(_VACUOUS.sub("", node.masked).strip(), "", 1)
    return _HARMLESS.sub(" ", code)


def _muffled(body: Node) -> Iterator[Node]:
    yield from (
        each
        for each in body.all("with_statement")
        if "suppress(" in each[0].code and _FAILURE.search(each[0].code)
    )
    for node in body.all("try_statement"):
        handlers = (each for each in node.children if each.kind == "handler")
        reached = (each for each in handlers if not each["value"] or _FAILURE.search(each["value"].code))
        if (handler := next(reached, None)) and all(map(_is_idle, handler[-1].children)):
            yield node


def _is_idle(statement: Node) -> bool:
    is_report = statement.kind == "call" and bool(_REPORTS.fullmatch(callee(statement)))
    return is_report or statement.code in ("pass", "...", "continue", "return")
