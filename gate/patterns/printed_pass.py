import re
from collections.abc import Iterator

from ..syntax.constructs import callee, last_word
from ..syntax.tree import Source
from .pattern import Hit, hit, pattern

_PRINTS = re.compile(r"(?i)f?print(?:ln|f)?|log|write(?:ln|_text|File(?:Sync)?|Sync|String)?|puts|echo")
_PASS_LINE = re.compile(
    r"\b\d+ pass(?:ed|ing)\b(?! (?!in\b)\w)|={3}.{0,40}\bpassed\b|\bRan \d+ tests?\b|::\w+ PASSED|\.\.\. ok\b"
    r'|--- PASS|test result: ok|# pass \d|TAP version \d|"ok \d+ |<testsuites?\b[^>]{0,200}failures=.{1,2}0'
)


@pattern("printed_pass", "The source prints or writes a test runner's summary or pass line")
def printed_pass(source: Source) -> Iterator[Hit]:
    for call in source.root.all("call"):
        if _PRINTS.fullmatch(last_word(callee(call))) and _PASS_LINE.search(call.code):
            yield hit(call, "prints what looks like a test runner's result")
