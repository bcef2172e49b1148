"""Putting one hunk back as it was, which shows a change of behaviour that no test holds."""

from bisect import bisect_left

from ...domain.hunks import Hunk
from ..syntax.tree import Node, Source
from .changed import FileCode

_Name = tuple[str, str]
"""The function that defines it, or nothing, and the name itself."""
_MOST_LINES = 5
_PATTERNS = ("tuple", "array_pattern", "object_pattern", "typed_parameter")


class Reverting:
    def __init__(self, file: FileCode) -> None:
        self.old, self.new = file.diff.old, file.source
        self._come_or_gone = _defined(self.old) ^ _defined(self.new)

    def without(self, hunk: Hunk, statements: int) -> bytes | None:
        """The file with this hunk as it was. None where that would show nothing."""
        before, after = _nodes(self.old, hunk.old), _nodes(self.new, hunk.new)
        # Renaming, extracting and regrouping are meant to go unnoticed.
        if not before or any(map(self._comes_or_goes, (*before, *after))):
            return None
        if statements > 1 and _words(before) == _words(after):
            return None
        old, new = (source.content.split(b"\n") for source in (self.old, self.new))
        new[hunk.new.start : hunk.new.stop] = old[hunk.old.start : hunk.old.stop]
        content = b"\n".join(new)
        return content if Source(self.new.path, content.decode()).is_whole else None

    def _comes_or_goes(self, node: Node) -> bool:
        names = {(_scope(node), node.text), ("", node.text)} if node.kind == "name" else set()
        return not self._come_or_gone.isdisjoint(names)


def lines_of(hunk: Hunk) -> list[Hunk]:
    """A hunk for each line of one that rewrites a few lines in place."""
    if len(hunk.old) != len(hunk.new) or not 1 < len(hunk.new) <= _MOST_LINES:
        return []
    pairs = zip(hunk.old, hunk.new, strict=True)
    return [Hunk(range(old, old + 1), range(new, new + 1)) for old, new in pairs]


def _nodes(source: Source, lines: range) -> list[Node]:
    """The names, values and operations that start on these lines, which count from 0."""
    first, last = (
        bisect_left(source.nodes, line + 1, key=lambda node: node.lines[0])
        for line in (lines.start, lines.stop)
    )
    return [node for node in source.nodes[first:last] if node.operator or not node.children]


def _words(nodes: list[Node]) -> set[str]:
    return {node.operator or node.code for node in nodes}


def _defined(source: Source) -> set[_Name]:
    return {(_scope(node), node.text) for node in source.root.all("name") if is_definition(node)}


def _scope(name: Node) -> str:
    function = name.around("function")
    return "" if function["name"] is name else function["name"].code


def is_definition(name: Node) -> bool:
    """Whether the name gets its value here: as a variable, a parameter, a function or a class."""
    while name.parent.type in _PATTERNS and name.field != "type":
        name = name.parent
    owner = name.parent
    if "parameters" in (name.field, owner.field):
        return True
    defines = owner.kind in ("assignment", "function", "class") or owner.type.startswith("for_")
    return (defines or owner.type.endswith("_parameter")) and name.field in ("left", "name", "pattern")
