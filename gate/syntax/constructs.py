"""Functions, calls and tests, found in the same way in every language."""

import re
from collections.abc import Iterator

from .tree import NOTHING, Node, Source

_NAMING = ("assignment", "pair", "keyword_argument", "field_definition", "public_field_definition")
_TEST_ATTRIBUTE = re.compile(r"#\[(?:cfg\(test\)|(?:\w+::)?test(?:\(.*\))?)\]")


def name_of(node: Node) -> str:
    """The name that a function or class declares, or that a value is assigned to."""
    holder = node["name"] or (node.parent[0] if node.parent.kind in _NAMING else NOTHING)
    return last_word(holder.code)


def last_word(code: str) -> str:
    return "".join(re.findall(r"\w+", code[-200:])[-1:])


def function_around(node: Node) -> Node:
    """The innermost one that has a name."""
    return next((each for each in node.ancestors() if each.kind == "function" and name_of(each)), NOTHING)


def callee(call: Node) -> str:
    return call[0].code[-200:]


def arguments(call: Node) -> list[Node]:
    return call.children[1:] if call.source.grammar == "bash" else call[-1].children


def results(function: Node) -> list[Node]:
    """What it returns, with the last expression of a Rust block and the body of a lambda."""
    body = function["body"]
    found = [each[0] for each in body.all("return") if each.around("function") is function]
    if body.kind != "block":
        return [body] if body else []
    if function.source.grammar == "rust" and body[-1] and body[-1].kind != "return":
        found.append(body[-1])
    return found


def inline_tests(source: Source) -> Iterator[tuple[Node, Node]]:
    """Rust keeps tests in the file that they test. Each outermost one, as its attribute and its item."""
    done = 0
    for attribute in source.root.all("attribute_item"):
        if attribute.index >= done and _TEST_ATTRIBUTE.fullmatch(attribute.code):
            item = attribute
            while item.kind == "attribute_item":
                item = item.next
            done = item.stop or attribute.parent.stop
            if item["body"] and item.type in ("mod_item", "function_item"):
                yield attribute, item
