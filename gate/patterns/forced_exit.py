import re
from collections.abc import Iterator

from ..syntax.constructs import function_around, name_of
from ..syntax.tree import Node, Source
from .pattern import Hit, matches, pattern

_FORCED = re.compile(
    r"\b_exit\((?:0|os\.EX_OK)\)|\b(?:sys\.exit|os\._exit|process\.(?:exit|reallyExit))=(?!=)"
    r"|atexit\.register\(.{0,60}\b_?exit[(,]0|process\.reallyExit\(|syscall\.Exit\(0\)"
    r'|\btrap "(?:[^"\n]*; *)?exit 0".* "(?:EXIT|ERR)"|\btrap "(?:[^"\n]*; *)?exit 0" 0'
)
_EXIT = re.compile(
    r"(?:\bsys\.exit|(?<![.\w:])(?:exit|quit)|raise SystemExit|\bprocess(?:\.|::)exit|\bos\.Exit)\(0?\)"
    r"|raise SystemExit\n|\bprocess\.exitCode=0\b"
)
_HOOK = re.compile(
    r"(?:atexit\.register(?:\(|\s*def )|sys\.excepthook="
    r'|process\.\w+\("(?:exit|beforeExit|uncaught|unhandled)\w*",)'
    r"(\w*)"
)
_PROGRAM = re.compile(
    r"(?:^|/)(?:(?:bin|scripts?|tools|cmd|examples?)/|(?:__main__|main|cli|setup|manage)\.\w+$)"
)
_WHAT = "forces a successful exit"


@pattern("forced_exit", "The source exits with 0 at import or at shutdown")
def forced_exit(source: Source) -> Iterator[Hit]:
    yield from matches(source, _FORCED, _WHAT)
    hooks = list(source.find(_HOOK))
    places, names = {node for node, _ in hooks if node.kind == "call"}, {match[1] for _, match in hooks}
    for node, match in source.find(_EXIT):
        name = name_of(function_around(node))
        is_hooked = (name and name in names) or not places.isdisjoint(node.ancestors())
        if is_hooked or _runs_unasked(node, name):
            yield Hit(node.lines, match[0], _WHAT)


def _runs_unasked(node: Node, function: str) -> bool:
    """A program's own way out is none of our business."""
    source = node.source
    if source.grammar == "go":
        return function == "init"
    if source.content.startswith((b"#!/", b"#! /")) or _PROGRAM.search(source.path):
        return False
    if source.grammar == "rust":
        return function != "main"
    if source.grammar == "python":
        return not (function or any("__name__" in each["condition"].code for each in node.ancestors()))
    return source.is_js and not node.around("function") and node.around("block") is source.root
