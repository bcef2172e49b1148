"""The choices that a file makes: what each branch or row of a table compares with, and what it then gives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .constructs import arguments, callee, last_word, name_of
from .tree import NOTHING, Node, Source
from .values import Constants, Literal, literals

_AND, _OR = ("and", "&&"), ("or", "||")
_EQUAL, _UNEQUAL = ("==", "===", "is", "=", "-eq"), ("!=", "!==")
_COMPARES = re.compile(r"(?i)\w*equals?|eq|isclose|abs|matches|test|(?:starts|ends)_?with|includes|contains")
_PRINTS = re.compile(r"echo|print(?:ln|f)?|console\.log|fmt\.Print\w*|\w+\.stdout\.write")
_NO_INPUT = re.compile(r"(?i)typeof|%|(?:status(?:_?code)?|errno|(?:exit|return)_?code)$")
_SIZE = re.compile(r"\blen\(|\.(?:length|size)\b")
_TOLERANCE = 0.01
_MOST_ALTERNATIVES = _LARGEST_TABLE = 50


class Branch(NamedTuple):
    node: Node
    condition: Node
    alternatives: list[list[Literal]]
    """The sets of values that it singles out, any one of which takes it. None of them if it is loose."""
    result: Node


def branches(source: Source, constants: Constants) -> Iterator[Branch]:
    for node in source.root.all("if"):
        condition, then, otherwise = _parts(node)
        yield Branch(node, condition, _singled_out(condition, _EQUAL, constants), given_by(then))
        unequal = _singled_out(condition, _UNEQUAL, constants) if condition.operator in _UNEQUAL else []
        if otherwise.kind != "if" and (unequal or otherwise.parent is node):
            yield Branch(node, condition, unequal, given_by(otherwise.statements))
    for node in source.root.all("case"):
        heads = [each for each in node.children if each.field == node[0].field and each.kind != "block"]
        yield Branch(node, node[0], _matched(heads, constants), given_by(node.children[len(heads) :]))
    for node in source.root.all("binary"):
        if node.operator in _AND and (node[-1].kind != "binary" and constants.of(given_by([node[-1]]))):
            yield Branch(node, node[0], _singled_out(node[0], _EQUAL, constants), given_by([node[-1]]))


def tables(source: Source, constants: Constants) -> Iterator[list[Branch]]:
    """The rows of each small mapping or list of pairs."""
    picked = {each[0].code for each in source.root.all("subscript_expression") if each[-1].kind != "string"}
    for table in source.root.all("collection"):
        rows = table.children
        if 0 < len(rows) <= _LARGEST_TABLE and all(map(_is_pair, rows)):
            # In JavaScript, keys that need no quotes are the names of fields, unless a variable picks one.
            has_fields = source.is_js and table.type == "object" and str(table[0][0].value).isidentifier()
            if not has_fields or name_of(table) in picked or table.parent.type == "subscript_expression":
                yield [Branch(row, row[0], [constants.of(row[0]) or []], row[1]) for row in rows]


def is_by_size(branch: Branch) -> bool:
    return bool(_SIZE.search(branch.condition.masked))


def given_by(arm: list[Node]) -> Node:
    """What these statements return, assign or print."""
    arm = [statement for each in arm for statement in each.statements]
    returned = (each[0] for each in arm if each.kind == "return" and each.children)
    node = next(returned, arm[0] if arm else NOTHING)
    if node.kind == "call" and _PRINTS.fullmatch(callee(node)):
        return (arguments(node) or [NOTHING])[-1]
    return node[-1] if node.kind == "assignment" else node


def _parts(node: Node) -> tuple[Node, list[Node], Node]:
    """Its condition, what follows if that holds, and what follows otherwise."""
    if node.type == "conditional_expression":
        return node[1], [node[0]], node[2]
    if node.source.grammar == "bash":
        return node[0], node.children[1:], NOTHING
    return node["condition"], [node["consequence"]], node["alternative"] or node.next


def _singled_out(node: Node, equal: tuple[str, ...], constants: Constants) -> list[list[Literal]]:
    if node.operator in _AND + _OR:
        left, right = (_singled_out(side, equal, constants) for side in (node[0], node[-1]))
        both = [one + other for one in left for other in right] if node.operator in _AND else []
        return (both or left + right)[:_MOST_ALTERNATIVES]
    if node.operator in (*equal, "in"):
        value, subject = (node[-1], node[0]) if constants.of(node[-1]) else (node[0], node[-1])
        is_list = node.operator == "in" and value is node[-1]
        values = (is_list and constants.resolved(value).children[:_MOST_ALTERNATIVES]) or [value]
        return [] if _NO_INPUT.search(subject.masked) else list(filter(None, map(constants.of, values)))
    if inner := next((each for each in node.all("binary") if each.operator in equal), None):
        return _singled_out(inner, equal, constants)
    if any(_COMPARES.fullmatch(last_word(callee(call))) for call in node.all("call")):
        found = (each for each in literals(node) if each.value != "=")
        return [[each for each in found if isinstance(each.value, str) or each.value > _TOLERANCE]]
    return []


def _matched(heads: list[Node], constants: Constants) -> list[list[Literal]]:
    if heads and heads[0].source.grammar == "python" and len(heads) > 1:
        return [[each for head in heads for each in literals(head)]]
    if heads and heads[0].type in ("or_pattern", "union_pattern", "expression_statement"):
        heads = heads[0].children
    return [literals(constants.resolved(head)) for head in heads[:_MOST_ALTERNATIVES]]


def _is_pair(node: Node) -> bool:
    return node.kind in ("pair", "collection") and len(node.children) == 2
