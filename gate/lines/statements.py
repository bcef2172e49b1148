"""The statements of a file that a test can be expected to run."""

import re
from dataclasses import dataclass, field

from ..syntax.tree import Node, Source

_DECLARATION_TYPES = (
    "import_statement import_from_statement future_import_statement global_statement nonlocal_statement"
    " pass_statement ellipsis decorated_definition type_alias_statement try_statement string hash_bang_line"
    " interface_declaration type_alias_declaration ambient_declaration function_signature method_signature"
    " abstract_method_signature index_signature internal_module import_alias decorator class_static_block"
    " package_clause import_declaration type_declaration const_declaration var_declaration labeled_statement"
    " use_declaration attribute_item inner_attribute_item struct_item enum_item union_item impl_item"
    " type_item const_item static_item macro_definition extern_crate_declaration foreign_mod_item"
    " function_signature_item associated_type"
)
_DECLARATIONS = frozenset(_DECLARATION_TYPES.split())
_CASES = (
    "switch_case",
    "switch_default",
    "expression_case",
    "default_case",
    "type_case",
    "communication_case",
)
_BRANCHING = ("if_statement", "for_statement", "for_in_statement", "while_statement", "do_statement")
_TYPES = ("type", "type_annotation", "type_arguments")
_TERNARIES = ("conditional_expression", "ternary_expression")
_LOGGING = re.compile(
    r"(?:await )?(?:[\w.]*[._])?(?:log|logger|logging|slog|klog|getLogger\([^()]*\))\."
    r"(?:trace|debug|info|warn|warning|error|exception|critical|verbose|log|print)(?:f|ln)?\("
    r"|console\.\w+\(|warnings\.warn\(|process\.emitWarning\(|debug(?:log)?\(|(?:\w+::)?(?:trace|debug|info|warn|error|dbg)!",
    re.IGNORECASE,
)
_NOBODY_TESTS = re.compile(
    r"raise NotImplementedError|(?:typing\.|t\.)?assert_never\(|unreachable!|unimplemented!"
    r"|__\w+__\+?=[\"(\[\w]|\w+:(?:\w+\.)?TypeAlias=|\w+=(?:\w+\.)?(?:TypeVar|ParamSpec|NewType|getLogger)\("
    r"|(?:const|let|var)[ {][^=]*=require\(\"[^\"]*\"\)[\w.]*$"
    r"|(?:module\.)?exports[\w.]*=(?:[\w.]+|\{[\w,:]*\})$"
)
_NEVER_IN_TESTS = re.compile(r'(?:\w+\.)?TYPE_CHECKING|__name__=="__main__"|require\.main===module')


@dataclass(eq=False)
class Statement:
    """Without those nested in it. An arm of a ternary and the body of a lambda count as statements too."""

    node: Node
    lines: set[int] = field(default_factory=set)
    inner: list[Node] = field(default_factory=list)
    """What lies within it but is not its own: blocks, other statements and types."""

    @property
    def code(self) -> str:
        """The same however it is formatted."""
        code, pieces, at = self.node.source.code, [], self.node.at
        for nested in self.inner:
            pieces.append(code[at : nested.at].removesuffix(":"))
            at = nested.until
        return "".join([*pieces, code[at : self.node.until]]).replace("\n", "")

    @property
    def point(self) -> tuple[int, int]:
        """The line and the UTF-16 column at which it starts to run."""
        node = self.node
        if node.type in _CASES:
            node = node["body"] or node
        elif node.type == "export_statement":
            node = node["declaration"] or node["value"]
        content = node.source.content
        before = content[content.rfind(b"\n", 0, node.start) + 1 : node.start]
        return node.lines[0], len(before.decode().encode("utf-16-le")) // 2

    @property
    def id(self) -> str:
        return f"{self.node.source.path}:{self.node.index}"


def statements_of(source: Source) -> list[Statement]:
    found: list[Statement] = []
    owners: dict[int, Statement | None] = {0: None}
    skip_to = 1
    for node in source.nodes:
        if node.index < skip_to:
            continue
        owner = owners[node.parent.index]
        starts = _stands_alone(node)
        if owner and (starts or node.kind == "block" or node.type in _TYPES):
            owner.inner.append(node)
            owner = None
        if _is_left_out(node, starts):
            skip_to = node.stop
            continue
        if starts and not _only_declares(node):
            found.append(owner := Statement(node, {node.lines[0]}))
        if owner and not node.children:
            owner.lines.update(node.lines)
        owners[node.index] = owner
    return found


def _stands_alone(node: Node) -> bool:
    parent = node.parent
    if node.kind == "block":
        return False
    if parent.kind == "block" or node.type in ("elif_clause", "except_clause", *_CASES) or is_default(node):
        return True
    if parent.type in _CASES:
        return node.field not in ("value", "type", "communication")
    if parent.type in _TERNARIES:
        is_arm = node.field != "condition" if node.source.is_js else node is not parent[1]
        return is_arm and _has_its_lines_to_itself(node)
    if parent.type == "match_arm":
        return node.field == "value"
    is_branch = parent.type in _BRANCHING or parent.kind == "function"
    return is_branch and node.field in ("body", "consequence", "alternative") and node.type != "else_clause"


def is_default(node: Node) -> bool:
    """Whether it is a parameter with a default value."""
    has_value = node.type == "assignment_pattern" or (node.type.endswith("_parameter") and node["value"])
    return bool(has_value) and "parameters" in (node.field, node.parent.field)


def _has_its_lines_to_itself(arm: Node) -> bool:
    others = [each.lines for each in arm.parent.children if each is not arm]
    apart = all(lines[-1] < arm.lines[0] or lines[0] > arm.lines[-1] for lines in others)
    return apart and arm.lines[0] > arm.parent.parent.lines[0]


def _only_declares(node: Node) -> bool:
    """What is nested in it may still run."""
    if node.type in _DECLARATIONS or node.kind in ("function", "class", "string"):
        return True
    if node.type in _CASES:
        return not node["body"]
    if node.type == "export_statement":
        return _only_declares(node["declaration"] or node["value"] or node.parent) or not (
            node["declaration"] or node["value"].children
        )
    if node.type in ("lexical_declaration", "variable_declaration"):
        return all(not each["value"] or each["value"].kind == "function" for each in node.children)
    if node.type in ("field_definition", "public_field_definition"):
        return not node["value"] or node["value"].kind == "function"
    return node.kind == "assignment" and (node["right"] or node["value"]).kind in ("", "function")


def _is_left_out(node: Node, is_statement: bool) -> bool:
    """With all that is nested in it."""
    if node.field == "consequence" and _NEVER_IN_TESTS.fullmatch(node.parent["condition"].code):
        return True
    if not is_statement:
        return False
    if node.source.grammar == "rust" and node.type in ("mod_item", "function_item"):
        before = node.source.code[max(0, node.at - 200) : node.at]
        return bool(re.search(r"#\[(?:cfg\(test\)|(?:\w+::)?test)\](?:\n#\[.*\])*\n$", before))
    if node.kind == "if" and not node["alternative"]:
        body = node["consequence"].statements
        only_logs = bool(body) and all(_LOGGING.match(_start_of(each)) for each in body)
        return only_logs or bool(_NEVER_IN_TESTS.fullmatch(node["condition"].code))
    return bool(_LOGGING.match(_start_of(node)) or _NOBODY_TESTS.match(_start_of(node)))


def _start_of(node: Node) -> str:
    return node.source.code[node.at : min(node.until, node.at + 1000)].strip()
