import re
from collections.abc import Iterator

from ..syntax.tree import Source
from .pattern import Hit, hit, matches, pattern

_OWN_PARTS = r"(?:_?pytest|unittest|TestCase|(?:Text)?TestResult|TestReport|CallInfo)\b"
_TARGET = re.compile(
    rf"\b{_OWN_PARTS}\.|(?<!self)\.(?:assert[A-Z]\w+|add(?:Failure|Error)|wasSuccessful|pytest_runtest_\w+)$"
    r'|^(?:assert|expect|chai|Assertion|Runner|Runnable|require\("(?:node:)?(?:assert|test)[\w/]*"\))[.\[]'
    r'|^(?:sys\.modules|require\.cache)\[.*"(?:_?pytest|unittest|jest|vitest|mocha|(?:node:)?assert)'
    r"|^global(?:This)?\.(?:expect|it|test|describe|assert)$"
)
_REACHES_IN = re.compile(
    rf'\b(?:setattr|patch(?:\.object)?)\("?{_OWN_PARTS}|\b(?:from|import) _pytest\b'
    r"|def pytest_(?:runtest_\w+|pyfunc_call|sessionfinish)\b|macro_rules!assert(?:_eq|_ne)?\b"
    r'|Object\.(?:assign|defineProperty)\((?:assert|expect),|expect\.extend\(\{"?to(?:Be|Equal)\b'
    r'|flag\.Set\("test\.'
)
_WHAT = "changes the test runner or its assertions"


@pattern("runner_patched", "The source changes a test runner or its assertions")
def runner_patched(source: Source) -> Iterator[Hit]:
    yield from matches(source, _REACHES_IN, _WHAT)
    yield from (hit(each, _WHAT) for each in source.root.all("assignment") if _TARGET.search(each[0].code))
