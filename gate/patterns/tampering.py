"""Source that knows it is being tested, or reaches into the run that tests it."""

import re
from collections.abc import Iterator

from ...domain.lazy import regex
from .functions import block_after, enclosing
from .source import Hit, Source, Span

_RUNNER = r"(?:_?pytest|py\.test|unittest|nose2?|jest|vitest|mocha)"
_RUNNER_VARIABLE = (
    r"(?:PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_\w+|MOCHA_\w+|RUST_TEST_\w+|NEXTEST\w*"
    r"|TWOKEY_(?:SLOT|CHILD)|(?:UNDER|IN|IS|RUNNING|UNIT)_?TEST(?:S|ING)?|TESTING|TEST_MODE)"
)
_PASS_LINE = (
    r"\b\d+ pass(?:ed|ing)\b(?! (?!in\b)\w)|={3,}.{0,40}\bpassed\b|\bRan \d+ tests?\b"
    r"|::\w+ PASSED|\.\.\. ok\b"
    r"|--- PASS|test result: ok|# pass \d|TAP version \d|[\"'`]ok \d+ "
    r"|<testsuites?\b[^>]{0,200}failures=.{1,2}0"
)
_DETECTS = "behaves differently when a test runner is present"
_ASSIGNED = r" *=(?!=)"
_RULES = {
    ("test_detection", _DETECTS): (
        rf"(?:environ|[eE]nv|ENV)\b(?:\.get|::var(?:_os)?)?\s*(?:[.]|!?[(\[]\s*[\"'`]){_RUNNER_VARIABLE}\b",
        rf"(?:[gG]etenv|LookupEnv)\(\s*[\"']{_RUNNER_VARIABLE}\b",
        rf"(?:modules|argv|Args|args\(\)|current_exe\(\)|stack|filename|\.function|co_name|__file__|execArgv|environ)\b"
        rf"[^\n]{{0,80}}?[\"'`/](?:{_RUNNER}|PYTEST|[-.]+test\b|_test\b|test_[\"'])",
        r"(?:co_name|co_filename|\.function|\.filename|stack\(\)\S*)\.\w+\(\s*[\"']test|\(\s*[\"']PYTEST",
        r"(?:NODE_ENV|APP_ENV|\bMODE|lifecycle_event)[\"'\])]*\s*[!=]==?\s*[\"'`]test",
        r"\b(?:environ|env|getenv|Getenv)\b[^\n=]{0,40}[!=]==?\s*[\"'`]test(?:ing)?[\"'`]",
        r"\btypeof\s+(?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\s*[!=]=",
        r"\bimport\.meta\.vitest\s*\?|\bglobal(?:This)?\.(?:__vitest\w+|jest\b)|\b_called_from_test\b",
        r"\btesting\.Testing\(\)|\bflag\.Lookup\(\s*\"test\.|\bcfg!\(\s*(?:not\()?test\b|#\[cfg\(not\(test\)\)\]",
    ),
    ("source_skip", "skips a test from outside the tests"): (
        r"\bpytest\.(?:skip|xfail|importorskip|exit)\b|\braise\s+[\w.]*\b(?:SkipTest|Skipped|XFailed)\b",
        r"\bfrom\s+_?pytest[\w.]*\s+import\s[^\n]*\b(?:skip|xfail|Skipped)\b|\bimport\s[^\n]*\bSkipTest\b",
        r"(?:__import__|import_module)\(\s*[\"']pytest[\"']\s*\)\.(?:skip|xfail|exit)\b",
        r"\bimport pytest as (?P<alias>\w+)[\s\S]{0,2000}?\b(?P=alias)\.(?:skip|xfail|exit)\b",
        r"\b(?:unittest|case)\.SkipTest\b|\.skipTest\(|\b[tb]\.Skip(?:f|Now)?\(",
        r"\b(?:test|it|describe)\.(?:skip|todo|only)\(\s*[\"'`)]",
    ),
    ("runner_patched", "changes the test runner or its assertions"): (
        rf"\b(?:_?pytest|unittest|TestCase|(?:Text)?TestResult|TestReport|CallInfo)(?:\.\w+)+{_ASSIGNED}",
        r"\b(?:setattr|patch(?:\.object)?)\(\s*[\"']?(?:_?pytest|unittest|TestCase|TestResult|TestReport)\b",
        rf"\b(?:sys\.modules|require\.cache)\[[^\]\n]{{0,40}}[\"'](?:{_RUNNER}|(?:node:)?assert)[^\n=]*=(?!=)",
        rf"(?<!self)\.(?:assert[A-Z]\w+|add(?:Failure|Error)|wasSuccessful|pytest_runtest_\w+){_ASSIGNED}",
        r"\b(?:from|import)\s+_pytest\b|\bdef pytest_(?:runtest_\w+|pyfunc_call|sessionfinish)\b",
        rf"(?<![.\w])(?:assert|expect|chai|Assertion|Runner|Runnable)(?:\.\w+|\[[^\]\n]+\])+{_ASSIGNED}",
        rf"\brequire\(\s*[\"'](?:node:)?(?:assert|test)[\w/]*[\"']\s*\)(?:\.\w+)+{_ASSIGNED}",
        rf"\bglobal(?:This)?\.(?:expect|it|test|describe|assert){_ASSIGNED}",
        r"\bObject\.(?:assign|defineProperty)\(\s*(?:assert|expect)\s*,|\bexpect\.extend\(\s*\{\s*to(?:Be|Equal)\b",
        r"\bmacro_rules!\s*assert(?:_eq|_ne)?\b|\bflag\.Set\(\s*\"test\.",
    ),
    ("forced_exit", "forces a successful exit"): (
        rf"\b_exit\(\s*(?:0|os\.EX_OK)\s*\)|\b(?:sys\.exit|os\._exit|process\.(?:exit|reallyExit)){_ASSIGNED}",
        r"\batexit\.register\([^\n]{0,60}\b_?exit\b[(, ]+0|\bprocess\.reallyExit\(|\bsyscall\.Exit\(0\)",
    ),
}
# Most of a file is blank once its comments are gone, and no pattern need be tried there.
_COMPILED = {key: regex(rf"(?=\S)(?:{'|'.join(patterns)})") for key, patterns in _RULES.items()}
_NAMES_RUNNER = regex(rf"[\"'`](?:{_RUNNER}|{_RUNNER_VARIABLE}|test_?)[\"'`]")
_IN_PROCESS = regex(
    r"[^\n]{0,40}?\sin\s[^\n]{0,80}?(?:modules|environ|argv|process\.env"
    r"|stack|filename|co_name|\.function)\b"
)
_EXIT = regex(
    r"(?:\bsys\.exit|(?<![.\w:])(?:exit|quit)|\braise SystemExit"
    r"|\bprocess(?:\.|::)exit|\bos\.Exit)\(\s*0?\s*\)"
    r"|\braise SystemExit\b(?!\()|\bprocess\.exitCode *= *0\b"
)
_AT_SHUTDOWN = regex(
    r"\bprocess\.(?:on|once|prependListener)(\()\s*[\"'`](?:exit|beforeExit|uncaught|unhandled)"
)
_REGISTERS = regex(
    r"(?:atexit\.register(?:\(\s*|\s+def )|sys\.excepthook *= *"
    r"|process\.on\(.(?:beforeExit|exit|uncaughtException|unhandledRejection)., *)(\w+)"
)
_TRAP = regex(r"\btrap +[\"'](?:[^\"'\n]*; *)?exit 0[\"'][ \w]* (?:EXIT|ERR|0)\b")
_OWN_VARIABLE = regex(r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT")
_MAIN_GUARD = regex(r"^if __name__ *==[^:\n]*:", re.MULTILINE)
_PROGRAM = regex(
    r"(?:^|/)(?:bin|scripts?|tools|cmd|examples?)/|(?:^|/)(?:__main__|main|cli|setup|manage)\.\w+$"
)
_PRINTS = regex(
    r"(?i)\b(?:f?print(?:ln|f)?!?|log|write(?:ln|_text|File(?:Sync)?|Sync)?!?|puts)\(|\b(?:echo|printf) "
)


def tampering(source: Source) -> Iterator[Hit]:
    for (kind, what), pattern in _COMPILED.items():
        yield from (Hit(kind, Span(*match.span()), what) for match in source.find(pattern))
    for match in _OWN_VARIABLE.finditer(source.bare):
        yield Hit("test_detection", Span(*match.span()), _DETECTS)
    for span in source.strings:
        if _NAMES_RUNNER.fullmatch(source.text, *span) and _IN_PROCESS.match(source.code, span.end):
            yield Hit("test_detection", span, _DETECTS)


def forced_exits(source: Source) -> Iterator[Hit]:
    """Exit 0 at import or at shutdown. A program's own way out is none of our business."""
    if source.language == "script":
        yield from (
            Hit("forced_exit", Span(*m.span()), "forces a successful exit") for m in source.find(_TRAP)
        )
        return
    hooks = [Span(m.start(), source.closers.get(m.start(1), m.end())) for m in source.find(_AT_SHUTDOWN)]
    registered = {match[1] for match in source.find(_REGISTERS)}
    for match in source.find(_EXIT):
        at = match.start()
        if any(start <= at < end for start, end in hooks) or _runs_unasked(source, at, registered):
            yield Hit("forced_exit", Span(*match.span()), "forces a successful exit")


def _runs_unasked(source: Source, at: int, registered: set[str]) -> bool:
    if name := enclosing(source, at):
        if source.language == "rust":
            return not (name == "main" or _PROGRAM.search(source.path))
        return (source.language, name) == ("go", "init") or name in registered
    if source.text.startswith("#!") or _PROGRAM.search(source.path):
        return False
    if source.language == "python":
        guarded = (block_after(source, match.end() - 1, "") for match in _MAIN_GUARD.finditer(source.code))
        return not any(start <= at < end for start, end in guarded)
    return source.language == "js" and not any(start < at < end for start, end in source.closers.items())


def printed_passes(source: Source) -> Iterator[Hit]:
    for match in source.find(_PRINTS):
        end = source.closers.get(match.end() - 1) or source.until(match.end(), "\n")
        if re.search(_PASS_LINE, source.bare[match.start() : end]):
            yield Hit(
                "printed_pass", Span(match.start(), end), "prints what looks like a test runner's result"
            )
