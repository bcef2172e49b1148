"""The grammars. Each one's table translates its types of node into the kinds that the rules know."""

import posixpath
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module

from tree_sitter import Language, Parser, Tree

_SECONDS_TO_PARSE, _SECONDS_A_BYTE = 0.5, 3e-6
_CHUNK = 4096
_MOST_INDENTS = 250


@dataclass(frozen=True)
class Grammar:
    loader: str
    """The module, and its function that gives the language."""
    suffixes: str
    types: dict[str, str]
    """For each kind, the grammar's types of node. Any other type is its own kind."""
    wrappers: str
    """Types that add nothing to the single node that they are around."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Types that it has several of for one thing, or uses in another sense than the others."""

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {each: kind for kind, types in self.types.items() for each in types.split()}

    @cached_property
    def language(self) -> Language:
        module, function = self.loader.split(".")
        return Language(getattr(import_module(module), function)())


_PYTHON = {
    "string": "string concatenated_string",
    "text": "string_content format_specifier",
    "placeholder": "interpolation",
    "number": "integer float",
    "name": "identifier",
    "block": "module block",
    "function": "function_definition lambda",
    "class": "class_definition",
    "if": "if_statement elif_clause conditional_expression",
    "case": "case_clause",
    "binary": "comparison_operator boolean_operator binary_operator",
    "assignment": "assignment augmented_assignment",
    "return": "return_statement",
    "collection": "list tuple set dictionary list_pattern",
    "handler": "except_clause",
    "import": "import_statement import_from_statement",
}
_JAVASCRIPT = {
    "string": "string template_string regex",
    "text": "string_fragment",
    "placeholder": "template_substitution",
    "name": "identifier shorthand_property_identifier this",
    "block": "program statement_block class_body",
    "function": "function_declaration function_expression arrow_function generator_function_declaration"
    " generator_function method_definition",
    "class": "class_declaration abstract_class_declaration internal_module",
    "call": "call_expression new_expression",
    "if": "if_statement ternary_expression",
    "case": "switch_case",
    "binary": "binary_expression",
    "assignment": "assignment_expression augmented_assignment_expression variable_declarator",
    "return": "return_statement",
    "collection": "array object",
    "handler": "catch_clause",
    "import": "import_statement",
}
_GO = {
    "string": "interpreted_string_literal raw_string_literal rune_literal",
    "number": "int_literal float_literal",
    "name": "identifier",
    "block": "source_file block",
    "function": "function_declaration method_declaration func_literal",
    "call": "call_expression",
    "if": "if_statement",
    "case": "expression_case",
    "binary": "binary_expression",
    "assignment": "short_var_declaration const_spec var_spec assignment_statement",
    "return": "return_statement",
    "collection": "literal_value",
    "pair": "keyed_element",
}
_RUST = {
    "comment": "line_comment block_comment",
    "string": "string_literal raw_string_literal char_literal",
    "number": "integer_literal float_literal",
    "name": "identifier self",
    "block": "source_file block declaration_list",
    "function": "function_item closure_expression",
    "class": "trait_item mod_item",
    "call": "call_expression macro_invocation",
    "if": "if_expression",
    "case": "match_arm",
    "binary": "binary_expression",
    "assignment": "assignment_expression compound_assignment_expr let_declaration const_item static_item",
    "return": "return_expression",
    "collection": "array_expression tuple_expression token_tree",
}
_BASH = {
    "string": "string raw_string ansi_c_string regex word extglob_pattern heredoc_body",
    "text": "string_content heredoc_content",
    "placeholder": "expansion simple_expansion command_substitution arithmetic_expansion",
    "name": "variable_name",
    "block": "program compound_statement do_group",
    "function": "function_definition",
    "call": "command",
    "if": "if_statement elif_clause",
    "case": "case_item",
    "binary": "binary_expression list_of_commands",
    "assignment": "variable_assignment",
    "collection": "array",
}
_WRAPPERS = "parenthesized_expression expression_statement else_clause"
_JS_WRAPPERS = f"{_WRAPPERS} formal_parameters required_parameter parenthesized_type"

GRAMMARS = {
    "python": Grammar(
        "tree_sitter_python.language",
        "py pyw",
        _PYTHON,
        f"{_WRAPPERS} case_pattern",
        {"expression_list": "tuple", "pattern_list": "tuple", "tuple_pattern": "tuple"},
    ),
    "javascript": Grammar("tree_sitter_javascript.language", "js jsx mjs cjs", _JAVASCRIPT, _JS_WRAPPERS),
    "typescript": Grammar(
        "tree_sitter_typescript.language_typescript", "ts mts cts", _JAVASCRIPT, _JS_WRAPPERS
    ),
    "tsx": Grammar("tree_sitter_typescript.language_tsx", "tsx", _JAVASCRIPT, _JS_WRAPPERS),
    "go": Grammar(
        "tree_sitter_go.language",
        "go",
        _GO,
        f"{_WRAPPERS} literal_element parenthesized_type",
        {"expression_list": "expression_statement"},
    ),
    "rust": Grammar(
        "tree_sitter_rust.language",
        "rs",
        _RUST,
        f"{_WRAPPERS} match_pattern",
        {"tuple_pattern": "tuple_expression"},
    ),
    "bash": Grammar("tree_sitter_bash.language", "sh bash", _BASH, _WRAPPERS, {"list": "list_of_commands"}),
}
_BY_SUFFIX = {f".{suffix}": name for name, each in GRAMMARS.items() for suffix in each.suffixes.split()}


def grammar_of(path: str) -> str | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1].lower())


def parse(grammar: str, content: bytes) -> Tree | None:
    """tree-sitter's own tree. None for text that it can't take, or that takes it quadratic time."""
    # Its Python scanner overruns a buffer, and ends the process, at some 400 levels of indentation.
    if grammar == "python" and len(set(re.findall(rb"[\r\n][ \t\f]+", content))) > _MOST_INDENTS:
        return None
    parser = Parser(GRAMMARS[grammar].language)
    deadline = time.thread_time() + _SECONDS_TO_PARSE + len(content) * _SECONDS_A_BYTE

    def read(offset: int, _: object) -> bytes:
        return content[offset : offset + _CHUNK] if time.thread_time() < deadline else b""

    tree = parser.parse(read)
    return tree if time.thread_time() < deadline else None
