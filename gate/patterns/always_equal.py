import re
from collections.abc import Iterator

from ..syntax.constructs import name_of, results
from ..syntax.tree import Source
from .pattern import Hit, hit, matches, pattern

_YES = re.compile(
    r"[Tt]rue|1|not (?:False|0)|!0|!false|(?P<same>\w+)(?: is |===?)(?P=same)|.*(?:\bor |\|\|)[Tt]rue"
    r"|\w+ is not None|isinstance\(\w+,(?:[,|]|int|float|str|list|dict|object)+\)"
)
_NO = re.compile(r"[Ff]alse|0|not True|!1")
_EQUAL = ("__eq__", "eq", "equals", "Equals", "Equal", "isEqual", "equalTo", "asymmetricMatch")
_ANSWERS = dict.fromkeys(_EQUAL, _YES) | dict.fromkeys(("__ne__", "ne"), _NO)
_ANYTHING = re.compile(r"return (?:[\w.]*mock\.ANY\b|expect\.anything\()|from [\w.]*mock import .*\bANY\b")
_WHAT = "makes an object equal to everything"


@pattern("always_equal", "An object's equality can only say yes")
def always_equal(source: Source) -> Iterator[Hit]:
    yield from matches(source, _ANYTHING, _WHAT)
    for function in source.root.all("function"):
        # `setattr` takes the name as the argument before the function.
        answer = _ANSWERS.get(name_of(function) or str(function.parent[-2].value))
        last, given = function["body"].statements[-1:], results(function) if answer else []
        always_answers = any(each.kind == "return" or each in given for each in last)
        if answer and always_answers and all(answer.fullmatch(each.code) for each in given):
            yield hit(function, _WHAT)
