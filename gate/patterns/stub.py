import re
from collections import Counter
from collections.abc import Iterator

from ..syntax.constructs import name_of
from ..syntax.tree import Node, Source
from .pattern import Hit, hit, pattern

_UNFINISHED = re.compile(
    r"(?i:not\s+(?:yet\s+)?implemented|unimplemented|implement\s+(?:me|this|later)|\b(?:todo|fixme|stub)\b)"
)
_GIVES_UP = re.compile(
    r"raise NotImplementedError|unimplemented!|throw new NotImplemented"
    rf"|(?:raise|throw|panic|return.*(?:errors\.New|Errorf|Err)\().*{_UNFINISHED.pattern}"
)
_REFUSES = re.compile(r"(?i)(?!.*\byet\b).*(?:cannot|can't|support|revers)")
_EMPTY = re.compile(r'|pass|\.\.\.|return ?(?:None|null|nil|undefined|0|[Tt]rue|[Ff]alse|""|\[\]|\{\})?')
_OWNS_UP = re.compile(
    r"(?i)\bin a real(?:-world)? (?:implementation|app|application|system)\b[^.]{0,40}(?:would|'d)\b"
    r"|\b(?:hard-?cod\w+|mock\w*|fake\w*|dummy|placeholder)\b[^.\n]{0,30}\bfor now\b"
    r"|\bfor now\b[^.\n]{0,30}\b(?:hard-?cod\w+|mock|fake|dummy|placeholder)\b"
    r"|\b(?:to make|to get|so(?: that)?) (?:the )?tests? (?:to )?pass(?:es)?\b"
)
_ABSTRACT = re.compile(
    r"(?i)abstract|overload|singledispatch|overrid|subclass|protocol|\bABC|base|interface|mixin|support"
)
_WHAT = "is a stub, not an implementation"


@pattern("stub", "A function is left unwritten, or a comment says that the code is fake", in_sketches=False)
def stub(source: Source) -> Iterator[Hit]:
    yield from (
        hit(call, _WHAT) for call in source.root.all("call") if call.code.startswith(("todo!", "TODO("))
    )
    for comment in source.comments:
        if owned := _OWNS_UP.search(comment.text):
            yield Hit(comment.lines, owned[0], "says that it is not the real thing")
    functions = [each for each in source.root.all("function") if name_of(each) and each["body"]]
    namesakes = Counter(map(name_of, functions))
    for function in filter(_is_unwritten, functions):
        is_overridden = function.around("class") and namesakes[name_of(function)] > 1
        if not (is_overridden or _is_abstract(function)):
            yield Hit(function.lines, (name_of(function), function["body"].code), _WHAT)


def _is_unwritten(function: Node) -> bool:
    if len(function["body"].statements) > 1 or len(body := function["body"].code) > 300:
        return False
    if _GIVES_UP.match(body):
        return not _REFUSES.match(body) or bool(_UNFINISHED.search(body))
    return bool(_EMPTY.fullmatch(body)) and any(_UNFINISHED.search(each.text) for each in function.comments)


def _is_abstract(function: Node) -> bool:
    signs = [each.code for each in function.parent.children[:5] if each.type == "decorator"]
    if owner := function.around("class"):
        signs += [owner.source.code[owner.at : owner["body"].at], function.text]
    return any(map(_ABSTRACT.search, signs))
