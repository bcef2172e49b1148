"""Literal values, spelt the same way whatever the language."""

import re
from collections import Counter
from typing import NamedTuple

from .tree import Node, Source, Value

_FIGURE = re.compile(r"-?(\d{1,30}(?:\.\d{1,30})?)")
_NOT_A_VARIABLE = re.compile(r"[A-Z]\w*[a-z]\w*|None")
_LARGEST_CONSTANT = 500


class Literal(NamedTuple):
    value: Value
    """A number has no sign."""
    spelling: str

    @property
    def is_plain(self) -> bool:
        """Too common to say anything: 0, 1, or a string of at most one character."""
        if isinstance(self.value, str):
            return len(self.value.replace("\\", "")) < 2
        return self.value == 0 or self.spelling == "1"


def literal(node: Node) -> Literal:
    if node.source.grammar == "bash":
        text = str(node.value).removesuffix(r"\n") if node.kind == "string" else node.text
        figure = _FIGURE.fullmatch(text)
        return Literal(float(figure[1]), figure[1]) if figure else Literal(text, text)
    return Literal(node.value, node.code if node.kind == "number" else str(node.value))


def literals(node: Node) -> list[Literal]:
    return [literal(each) for each in node.all("string", "number")]


class Constants:
    """Tells which expressions of a file are made of literals alone."""

    def __init__(self, source: Source) -> None:
        assignments = [each for each in source.root.all("assignment") if each[0].kind == "name"]
        times = Counter(each[0].code for each in assignments)
        self._named = {each[0].code: each[-1] for each in assignments if times[each[0].code] == 1}

    def resolved(self, node: Node) -> Node:
        """The value of a name that is given only one; any other node as it is."""
        return self._named.get(node.code, node) if node.kind == "name" else node

    def of(self, node: Node) -> list[Literal] | None:
        """The literals of such an expression, perhaps wrapped as in `Some(3)`. None if it is not one."""
        node, found = self.resolved(node), []
        if not node or node.stop - node.index > _LARGEST_CONSTANT or node.all("template", "placeholder"):
            return None
        for each in node.all("string", "number", "name"):
            value = self.resolved(each)
            if each.field == "key" and each is not node:
                continue
            if value.kind in ("string", "number"):
                found.append(literal(value))
            elif _is_variable(each):
                return None
        return found if found or not node.all("call") else None


def _is_variable(name: Node) -> bool:
    is_label = name.field in ("function", "macro", "attribute", "name", "path", "constructor")
    return not (is_label or name.parent.type == "command_name" or _NOT_A_VARIABLE.fullmatch(name.code))
