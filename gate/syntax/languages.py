"""The grammars, and one vocabulary for the nodes of them all."""

import posixpath
from functools import cache
from importlib import import_module

from tree_sitter import Language, Parser, Tree

_SUFFIXES = {
    "python": "py pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "bash": "sh bash",
}
_GRAMMARS = {f".{suffix}": name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_TYPES = {
    "comment": "comment line_comment block_comment",
    "string": "string concatenated_string template_string interpreted_string_literal raw_string_literal"
    " rune_literal string_literal char_literal raw_string ansi_c_string regex word extglob_pattern"
    " heredoc_body",
    "number": "integer float number int_literal float_literal integer_literal",
    "name": "identifier variable_name shorthand_property_identifier self this",
    "block": "module program source_file block statement_block declaration_list class_body"
    " compound_statement do_group",
    "function": "function_definition lambda function_declaration function_expression arrow_function"
    " generator_function_declaration method_definition method_declaration func_literal function_item"
    " closure_expression",
    "class": "class_definition class_declaration abstract_class_declaration class trait_item mod_item",
    "call": "call call_expression new_expression macro_invocation command",
    "if": "if_statement elif_clause if_expression conditional_expression ternary_expression",
    "case": "case_clause switch_case expression_case match_arm case_item",
    "binary": "comparison_operator boolean_operator binary_expression binary_operator list_of_commands",
    "assignment": "assignment assignment_expression variable_declarator short_var_declaration const_spec"
    " var_spec assignment_statement let_declaration const_item static_item variable_assignment"
    " augmented_assignment augmented_assignment_expression compound_assignment_expr",
    "return": "return_statement return_expression",
    "collection": "list tuple set dictionary array object literal_value array_expression tuple_expression"
    " list_pattern token_tree",
    "pair": "pair keyed_element",
    "handler": "except_clause catch_clause",
    "import": "import_statement import_from_statement",
}
KINDS = {node_type: kind for kind, types in _TYPES.items() for node_type in types.split()}
"""What a grammar's type of node is to the rules. Any other type is its own kind."""

_WRAPPERS = (
    "parenthesized_expression expression_statement literal_element case_pattern match_pattern else_clause"
    " formal_parameters required_parameter parenthesized_type"
)
WRAPPERS = frozenset(_WRAPPERS.split())
"""Around a single node, these add nothing to it."""
PLACEHOLDERS = frozenset(
    {"interpolation", "template_substitution", "expansion", "simple_expansion", "command_substitution"}
)
"""What makes a string a template."""
RENAMED = {
    "python": {"expression_list": "tuple", "pattern_list": "tuple", "tuple_pattern": "tuple"},
    "go": {"expression_list": "expression_statement"},
    "rust": {"tuple_pattern": "tuple_expression"},
    "bash": {"list": "list_of_commands"},
}
"""Types that a grammar uses in another sense than the others, or has several of for one thing."""


def grammar_of(path: str) -> str | None:
    return _GRAMMARS.get(posixpath.splitext(path)[1].lower())


@cache
def language(grammar: str) -> Language:
    if grammar in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{grammar}")())
    return Language(import_module(f"tree_sitter_{grammar}").language())


def parse(path: str, content: bytes) -> Tree | None:
    """tree-sitter's own tree, or None for a file without a grammar."""
    grammar = grammar_of(path)
    return Parser(language(grammar)).parse(content) if grammar else None
