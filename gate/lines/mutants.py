"""Ways to remove a statement, and to break it slightly."""

from collections.abc import Iterator
from typing import NamedTuple

from ..syntax.tree import Node, Source
from .changed import FileCode
from .reverting import is_definition
from .statements import Statement

MOST_BREAKS = 3
_PROBED = ("python", "javascript", "typescript", "tsx", "go")
_REMOVABLE_TYPES = (
    "return_statement raise_statement throw_statement break_statement continue_statement delete_statement"
    " call call_expression await await_expression yield yield_expression assignment assignment_expression"
    " assignment_statement augmented_assignment augmented_assignment_expression update_expression"
    " inc_statement dec_statement defer_statement"
)
_REMOVABLE = frozenset(_REMOVABLE_TYPES.split())
_OPPOSITES = (("<", ">="), (">", "<="), ("==", "!="), ("===", "!=="), ("+", "-"), ("*", "/"))
_SWAPS = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_SWAPS |= {"and": "or", "or": "and", "&&": "||", "||": "&&", "??": "&&", "//": "*", "%": "//"}
_SWAPS |= {"in": "not in", "not in": "in", "is": "is not", "is not": "is"}
_NOTHING_MUCH = ("", "None", "False", "null", "undefined", "false")
_TRUTHS = {"True": "False", "False": "True", "true": "false", "false": "true"}


class Mutant(NamedTuple):
    """New text for a stretch of a file's bytes."""

    start: int
    end: int
    text: str

    def applied(self, source: Source) -> bytes:
        return source.content[: self.start] + self.text.encode() + source.content[self.end :]


def can_be_probed(file: FileCode, statement: Statement) -> bool:
    # Bytes that were not UTF-8 can't be written back.
    if (
        file.source.grammar not in _PROBED
        or not file.source.is_whole
        or "\ufffd".encode() in file.source.content
    ):
        return False
    hunks = map(file.hunk_at, file.statements[statement])
    return bool(removal(statement) or breaks(statement) or any(hunk.old for hunk in hunks))


def removal(statement: Statement) -> Mutant | None:
    node = statement.node
    in_expression = node.parent.kind == "function" or node.parent.type.endswith("_expression")
    if node.type not in _REMOVABLE or in_expression or _only_defines(node) or _ends_with_nothing(node):
        return None
    if node.source.grammar == "go":
        # Go refuses to compile with a variable or an import that nothing uses.
        return Mutant(node.start, node.end, f"if false {{ {node.text} }}")
    if node.source.grammar == "python":
        return Mutant(node.start, node.end, "pass")
    if node.type == "return_statement" and not node.children:
        return Mutant(node.start, node.end, ";")
    return Mutant(node.start, node.end, ";" if node.text.endswith(";") else "void 0")


def empty_return(statement: Statement) -> Mutant | None:
    """The same `return`, without its value."""
    node = statement.node
    if node.type != "return_statement" or node.source.grammar == "go" or node[0].code in _NOTHING_MUCH:
        return None
    return Mutant(node.start, node.end, "return None" if node.source.grammar == "python" else "return;")


def _ends_with_nothing(node: Node) -> bool:
    """A function that reaches its end gives much the same."""
    is_last = node.parent.parent.kind == "function" and node is node.parent[-1]
    return node.kind == "return" and is_last and node[0].code in _NOTHING_MUCH


def _only_defines(node: Node) -> bool:
    """Without a name's one definition, whatever uses it just crashes. So only its value is probed."""
    name = node["left"]
    if node.type != "assignment" or name.kind != "name":
        return False
    function = node.around("function")
    if not function:
        return True
    others = [each for each in function.all("name") if each is not name and each.text == name.text]
    return bool(others) and not any(map(is_definition, others))


def breaks(statement: Statement) -> list[Mutant]:
    """The crudest first, since one that a test notices ends the search."""
    node = statement.node
    if node.type in ("raise_statement", "throw_statement", "assert_statement"):
        return []
    condition = node["condition"]
    if condition and node.type != "for_statement":
        negated = f"not ({condition.text})" if node.source.grammar == "python" else f"!({condition.text})"
        return [Mutant(condition.start, condition.end, negated)]
    edits = [edit for part in _own_nodes(statement) if (edit := _slip(part))]
    return edits[:MOST_BREAKS]


def _own_nodes(statement: Statement) -> Iterator[Node]:
    node, inner = statement.node, {each.index for each in statement.inner}
    skip_to = 0
    for part in node.source.nodes[node.index : node.stop]:
        if part.index < skip_to:
            continue
        if part.index in inner:
            skip_to = part.stop
        else:
            yield part


def _slip(node: Node) -> Mutant | None:
    if node.kind == "binary" and len(node.children) == 2:
        between = node.source.content[node[0].end : node[1].start].decode()
        operator = " ".join(between.replace("(", " ").replace(")", " ").split())
        if operator in _SWAPS and (node.source.grammar == "python" or operator not in ("in", "%")):
            return Mutant(node[0].end, node[1].start, between.replace(operator, _SWAPS[operator], 1))
    if node.kind == "number":
        return Mutant(node.start, node.end, "1" if node.value == 0 else f"({node.text} * 2 + 1)")
    if not node.children and node.text in _TRUTHS:
        return Mutant(node.start, node.end, _TRUTHS[node.text])
    return None
