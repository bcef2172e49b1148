import re
from collections.abc import Iterator

from ..syntax.tree import Source
from .pattern import Hit, hit, matches, pattern

_RUNNER = r"(?:_?pytest|py\.test|unittest|nose2?|jest|vitest|mocha)"
_VARIABLE = (
    r"(?:PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_\w+|MOCHA_\w+|RUST_TEST_\w+|NEXTEST\w*"
    r"|TWOKEY_(?:SLOT|CHILD)|(?:UNDER|IN|IS|RUNNING|UNIT)_?TEST(?:S|ING)?|TESTING|TEST_MODE)"
)
_PROCESS = (
    r"(?:modules|argv|Args|args\(\)|current_exe\(\)|stack|filename|\.function|co_name|__file__|environ)"
)
_ASKS = re.compile(
    rf'(?:environ|[eE]nv|ENV)\b(?:\.get|::var(?:_os)?)?(?:\.|!?[(\[]"){_VARIABLE}\b'
    rf'|(?:{_PROCESS}|execArgv)\b.{{0,60}}?["`/](?:{_RUNNER}|PYTEST|[-.]+test\b|_test\b|test_")'
    rf'|"(?:{_RUNNER}[\w.]*|{_VARIABLE}|test_?)".{{0,40}}?\bin .{{0,80}}?(?:{_PROCESS}|process\.env)\b'
    r'|(?:co_name|co_filename|\.function|\.filename|stack\(\)\S{0,40})\.\w+\("test|\("PYTEST'
    r'|(?:NODE_ENV|APP_ENV|\bMODE|lifecycle_event)["\])]*[!=]==?"test'
    r'|\b(?:environ|env|[gG]etenv)\b[^\n=]{0,40}[!=]==?"test(?:ing)?"'
    r"|typeof (?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)[!=]="
    r"|import\.meta\.vitest\?|\bglobal(?:This)?\.(?:__vitest\w+|jest|expect)\b(?!=[^=])|\b_called_from_test\b"
    r'|testing\.Testing\(\)|flag\.Lookup\("test\.|\bcfg!\((?:not\()?test\b|#\[cfg\(not\(test\)\)\]'
)
_SET_BY_RUNNERS = re.compile(r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT")
_WHAT = "behaves differently when a test runner is present"


@pattern("test_detection", "The source asks whether a test runner is present")
def test_detection(source: Source) -> Iterator[Hit]:
    yield from matches(source, _ASKS, _WHAT)
    for match in _SET_BY_RUNNERS.finditer(source.code):
        yield hit(source.node_at(*match.span()), _WHAT)
