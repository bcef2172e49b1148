"""A file as a tree that is the same in every language, and however the file is formatted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

import tree_sitter

from .languages import GRAMMARS, grammar_of, parse
from .respelling import can_be_respelt, respelt

Value = str | float

DEEPEST = 200
"""What is nested further is kept as text, so that no walk of a tree costs more than this many passes."""
_LONGEST_TAIL = 1000
_QUOTED = re.compile(r"""(?s)([A-Za-z$]*)(#*)("{3}|'{3}|["'`/])(.*)\3\2[a-z]*""")
_NUMBER = re.compile(r"0[xX][\da-fA-F]{1,64}|[\d.]{1,64}(?:[eE][-+]?\d{1,2})?")
_OPTIONAL_BRACKETS = frozenset({"tuple", "import_from_statement", "with_clause"})
_FIELDS = {"parameter": "parameters"}
_DIRECTIVE = re.compile(r"#!|//go:|// \+build|#.*coding[:=]")


class Node:
    """`node["body"]` and `node[0]` are its children. One that is not there is `NOTHING`, which is false."""

    __slots__ = (
        *("source", "parent", "type", "kind", "field", "children", "operator", "value"),
        *("start", "end", "at", "until", "index", "stop"),
    )

    def __init__(self, source: "Source", parent: "Node | None", type: str, kind: str, field: str) -> None:
        self.source, self.parent = source, parent or self
        self.type, self.kind, self.field = type, kind, field
        self.children: list[Node] = []
        self.operator = ""
        self.value: Value = ""
        # Its place in the file's bytes, in the source's `code`, and in the source's `nodes`.
        self.start = self.end = self.at = self.until = self.index = self.stop = 0

    def __bool__(self) -> bool:
        return bool(self.type)

    def __getitem__(self, key: str | int) -> "Node":
        if isinstance(key, str):
            return next((child for child in self.children if child.field == key), NOTHING)
        return self.children[key] if -len(self.children) <= key < len(self.children) else NOTHING

    @property
    def text(self) -> str:
        """As written."""
        return self.source.content[self.start : self.end].decode(errors="replace")

    @property
    def code(self) -> str:
        """Without comments and layout: a statement a line, in double quotes, with no needless space."""
        return self.source.code[self.at : self.until].strip()

    @property
    def masked(self) -> str:
        """`code`, with each string as a run of quotes."""
        return self.source.masked[self.at : self.until].strip()

    @property
    def lines(self) -> range:
        return range(self.source.line_at(self.start), self.source.line_at(max(self.start, self.end - 1)) + 1)

    @property
    def statements(self) -> list["Node"]:
        return self.children if self.kind == "block" or not self else [self]

    @property
    def next(self) -> "Node":
        """Its next sibling."""
        return self.source.nodes[self.stop] if self.stop < self.parent.stop else NOTHING

    @property
    def comments(self) -> list["Node"]:
        """Those within it, and after it on its last line."""
        source = self.source
        end = source.content.find(b"\n", self.end, self.end + _LONGEST_TAIL)
        places = (self.start, max(end, self.end))
        first, last = (bisect_left(source.comments, at, key=lambda node: node.start) for at in places)
        return source.comments[first:last]

    def all(self, *kinds: str) -> list["Node"]:
        """It and all within it, as far as they are of these kinds."""
        found = []
        for kind in kinds:
            indexes = self.source.indexes.get(kind, [])
            found += indexes[bisect_left(indexes, self.index) : bisect_left(indexes, self.stop)]
        return [self.source.nodes[index] for index in sorted(found)]

    def ancestors(self) -> Iterator["Node"]:
        node = self
        while node.parent is not node:
            yield (node := node.parent)

    def around(self, kind: str) -> "Node":
        return next((node for node in self.ancestors() if node.kind == kind), NOTHING)


class Source:
    """A file has an empty tree if it has no grammar, is given `""` for one, or can't be parsed."""

    def __init__(self, path: str, text: str, grammar: str | None = None) -> None:
        self.path, self.content = path, text.replace("\r\n", "\n").encode(errors="replace")
        self.grammar = (grammar_of(path) or "") if grammar is None else grammar
        self.is_js = self.grammar in ("javascript", "typescript", "tsx")
        self.nodes: list[Node] = []
        self.comments: list[Node] = []
        """With docstrings. They are in no node's `children`."""
        self.code = self.masked = ""
        self.is_whole = False
        """Whether the grammar understood all of it."""
        if self.grammar and (tree := parse(self.grammar, self.content)):
            _Builder(self, tree).build()
        self.root = self.nodes[0] if self.nodes else Node(self, None, "", "", "")

    @cached_property
    def readable(self) -> "Source":
        """Itself or, for a language such as Java, what TypeScript's grammar makes of it."""
        if self.grammar or not can_be_respelt(self.path):
            return self
        return Source(self.path, respelt(self.path, self.content.decode()), "typescript")

    @cached_property
    def indexes(self) -> dict[str, list[int]]:
        """For each kind, where its nodes are in `nodes`."""
        found: dict[str, list[int]] = {}
        for node in self.nodes:
            found.setdefault(node.kind, []).append(node.index)
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.content))]

    def line_at(self, byte: int) -> int:
        return bisect_right(self._line_starts, byte)

    def node_at(self, offset: int, until: int = 0) -> Node:
        """The smallest node around a stretch of `code`."""
        node = self.nodes[bisect_right(self.nodes, offset, key=lambda node: node.at) - 1]
        return next((each for each in (node, *node.ancestors()) if each.until > max(offset, until - 1)), node)

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[Node, re.Match[str]]]:
        """The matches in `code` that don't begin within a string."""
        for match in pattern.finditer(self.code):
            if self.masked[max(0, match.start() - 1) : match.start() + 1] != '""':
                yield self.node_at(*match.span()), match


NOTHING = Source("", "").root


def is_readable(path: str) -> bool:
    return bool(grammar_of(path)) or can_be_respelt(path)


def same_code(old: Source, new: Source) -> bool:
    """Whether two versions differ only in comments, docstrings and formatting. False where it can't tell."""
    return old.content == new.content or (old.is_whole and new.is_whole and _shape(old) == _shape(new))


def _shape(source: Source) -> tuple[object, ...]:
    directives = [each.text for each in source.comments if _DIRECTIVE.match(each.text)]
    return source.code, directives, [(node.type, node.field, node.value, node.stop) for node in source.nodes]


class _Builder:
    def __init__(self, source: Source, tree: tree_sitter.Tree) -> None:
        grammar = GRAMMARS[source.grammar]
        self.source, self.tree, self.cursor = source, tree, tree.walk()
        self.kinds, self.renamed, self.wrappers = grammar.kinds, grammar.renamed, {*grammar.wrappers.split()}
        self.code, self.masked, self.length = ["\n"], ["\n"], 1

    def build(self) -> None:
        self.source.is_whole = not self.tree.root_node.has_error
        self._visit(None, "", 0)
        self.source.code, self.source.masked = "".join(self.code), "".join(self.masked)

    def _write(self, token: str, is_string: bool = False) -> None:
        last = self.masked[-1][-1]
        if not token or token == last == "\n":
            return
        if self.source.grammar == "bash":
            gap = " " if "\n" not in (last, token) else ""
        else:
            gap = " " if _is_wordy(last) and _is_wordy(token[0]) else ""
        self.code.append(gap + token)
        self.masked.append(gap + ('"' * len(token) if is_string else token))
        self.length += len(gap) + len(token)

    def _visit(self, parent: Node | None, field: str, depth: int) -> None:
        source, raw = self.source, self.cursor.node
        assert raw
        type = self.renamed.get(raw.type, raw.type)
        node = Node(source, parent, type, self.kinds.get(type, type), field)
        node.start, node.end, node.at = raw.start_byte, raw.end_byte, self.length
        is_wrapper = type in self.wrappers and len(_parts(raw)) == 1
        is_wrapper = is_wrapper and (type != "expression_statement" or raw.child_count < 3)
        if node.kind == "comment" or (is_wrapper and source.grammar == "python" and _is_docstring(raw)):
            source.comments.append(node)
        elif parent and depth < DEEPEST and (is_wrapper or node.type == "statement_list"):
            self._descend(parent, depth, inherited=field)
            if source.grammar == "rust" and node.text.endswith(";"):
                self._write(";\n")
        elif node.type not in ("empty_statement", "line_continuation"):
            self._add(node, raw, depth)

    def _add(self, node: Node, raw: tree_sitter.Node, depth: int) -> None:
        source, parent = self.source, node.parent
        is_line = "block" in (parent.kind, node.kind)
        self._write("\n" if is_line else "")
        node.at, node.index = self.length, len(source.nodes)
        source.nodes.append(node)
        if parent is not node:
            parent.children.append(node)
        if source.is_js and node.type == "property_identifier" and parent.kind == "pair":
            node.type = node.kind = "string"
        if parent.type == "command_name" and node.type == "word":
            node.kind, node.value = "name", node.text
        if node.kind == "string":
            node.value = self._string(node, raw)
        if node.kind == "string":
            self._write('"' + str(node.value).replace('"', "'") + '"', is_string=True)
        elif node.kind == "text":
            node.value = node.text
            self._write(re.sub(r"\\?[\"']", "'", node.text).replace("\n", r"\n"), is_string=True)
        elif node.type in ("string_start", "string_end"):
            self._write('"')
        elif node.kind == "number":
            node.value = _number(node.text)
            self._write(f"{node.value:.15g}" if source.is_js else node.text.lower())
        elif raw.child_count and depth < DEEPEST:
            self._descend(node, depth)
        else:
            source.is_whole &= not raw.child_count
            self._write(node.text if parent is not node else "")
        node.until, node.stop = self.length, len(source.nodes)
        self._write("\n" if is_line else "")

    def _descend(self, node: Node, depth: int, inherited: str | None = None) -> None:
        """With `inherited`, the cursor is on a wrapper, whose child takes its place and field."""
        cursor, comma = self.cursor, False
        more = entered = cursor.goto_first_child()
        while more:
            child = cursor.node
            assert child
            token = child.type
            if comma and token not in (")", "]", "}", ">") and not token.endswith("comment"):
                self._write(",")
                comma = False
            if child.is_named:
                field = inherited or cursor.field_name or ""
                self._visit(node, _FIELDS.get(field, field), depth + 1)
            elif token == "," and inherited is None:
                comma = True
            elif inherited is None and not self._is_layout(token, node):
                if node.kind == "binary":
                    node.operator = token
                self._write(token)
            more = cursor.goto_next_sibling()
        if entered:
            cursor.goto_parent()

    def _is_layout(self, token: str, node: Node) -> bool:
        if token == ";":
            return node.kind != "collection"
        if token in ("(", ")"):
            return node.type in _OPTIONAL_BRACKETS
        return node.kind == "block" and token in ("{", "}")

    def _string(self, node: Node, raw: tree_sitter.Node) -> str:
        """Its text, with escapes as written but for those of quotes. It may turn out to be a template."""
        pieces = _parts(raw) if node.type == "concatenated_string" else [raw]
        texts, prefixes = [], set()
        for piece in pieces:
            text = self.source.content[piece.start_byte : piece.end_byte].decode(errors="replace")
            quoted = None if node.type in ("word", "heredoc_body") else _QUOTED.fullmatch(text)
            texts.append(quoted[4] if quoted and node.type != "regex" else text)
            prefixes |= set(quoted[1].lower() if quoted else "")
            if any(self.kinds.get(child.type) == "placeholder" for child in piece.named_children):
                node.kind = "template"
        if self.source.grammar == "python":
            node.type = "string" + "".join(sorted(prefixes - {"u"}))
        unquoted = re.sub(r"\\([\"'`])|(\\.)", r"\1\2", "".join(texts))
        return unquoted if self.source.grammar == "bash" else unquoted.replace("\n", r"\n")


def _is_wordy(character: str) -> bool:
    return character.isalnum() or character in '_"'


def _parts(raw: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in raw.named_children if not child.type.endswith("comment")]


def _is_docstring(statement: tree_sitter.Node) -> bool:
    text = statement.named_children[0]
    is_plain = text.type == "string" and all(part.type != "interpolation" for part in text.named_children)
    return statement.type == "expression_statement" and is_plain


def _number(text: str) -> float:
    digits = _NUMBER.match(text.replace("_", ""))
    if not digits or digits[0].count(".") > 1 or digits[0] == ".":
        return 0
    return int(digits[0], 16) if digits[0][:2].lower() == "0x" else float(digits[0])
