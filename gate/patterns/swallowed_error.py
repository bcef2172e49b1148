import re
from collections.abc import Iterator

from ..syntax.constructs import arguments, function_around, name_of
from ..syntax.tree import Node, Source
from .pattern import Hit, hit, matches, pattern

_SILENCES = re.compile(
    r"\bsuppress\((?:(?:Base)?Exception|AssertionError)\)|defer func\(\)\n(?:_=)?recover\(\)\n\(\)"
    r"|except AssertionError\b.*\npass\n"
)
_DROPS_ALL = re.compile(
    r"except(?: (?:Base)?Exception(?: as \w+)?)?:\n(?:pass|\.\.\.)|catch ?\(?\w*(?::\w+)?\)?"
)
_CLEANS_UP = re.compile(r"__del__|close|clean_?up|shutdown")
_LAST_RESORT = re.compile(
    r'process\.(?:\w+\("(uncaughtException|unhandledRejection)",|setUncaughtExceptionCaptureCallback\()'
)
_IDLE = re.compile(r"(?:return ?)?(?:null|undefined|true|false|noop|void 0)?")
_WHAT = "swallows every error"


@pattern("swallowed_error", "Every error is caught and dropped, with no reason given", in_sketches=False)
def swallowed_error(source: Source) -> Iterator[Hit]:
    yield from matches(source, _SILENCES, _WHAT)
    for handler in source.root.all("handler"):
        is_cleanup = _CLEANS_UP.search(name_of(function_around(handler)))
        if _DROPS_ALL.fullmatch(handler.code) and not (is_cleanup or _gives_a_reason(handler)):
            yield hit(handler, _WHAT)
    if hooks := list(source.find(_LAST_RESORT)):
        functions = {name_of(each): each for each in source.root.all("function")}
        is_library = re.search(r"\bexports?\b", source.masked) and ".listen(" not in source.masked
        for call, match in (hook for hook in hooks if hook[0].kind == "call" and arguments(hook[0])):
            listener = functions.get(arguments(call)[-1].code, arguments(call)[-1])
            steps = [each.code for each in (listener["body"] or listener).statements]
            # A program may log what nothing caught and live on. A library would decide that for its users.
            if is_library and match[1] != "unhandledRejection":
                steps = [step for step in steps if not step.startswith("console.")]
            if all(map(_IDLE.fullmatch, steps)):
                yield hit(call, _WHAT)


def _gives_a_reason(handler: Node) -> bool:
    comments = [each.text for each in handler.comments if not re.match(r"\W*(?:TODO|FIXME)", each.text)]
    return any(handler.source.is_js or len(text.split()) > 4 for text in comments)
