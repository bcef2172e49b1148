"""A small test that a reviewer attaches to a doubt, and what running it showed."""

import posixpath
import re
from typing import Literal

from .base import Model
from .reply_values import Fields, as_text, fields_of
from .text import one_line, storable

COUNTEREXAMPLE = "counterexample"
"""The kind of the finding that a failing one gives."""
TESTS_KEY = "counterexamples"
_MOST_READ = 20
_FENCED = re.compile(r"(?s)\s*(`{3,})\w*\n(.*)\1\s*")
_FAILURE = re.compile(r"^E +(.+)|^\s*(\w*Error\b.*)", re.MULTILINE)


class Counterexample(Model):
    doubt: str
    path: str
    """Where the test was put in the throwaway checkout."""
    code: str
    outcome: Literal["failed", "passed", "not_run"] = "not_run"
    output: str = ""
    """The failure, or why it could not be run."""

    @property
    def gist(self) -> str:
        """The line of the output that says the most."""
        match = _FAILURE.search(self.output)
        return one_line(match[1] or match[2] if match else self.output, 200)

    def is_about(self, doubt: str) -> bool:
        """Whether a doubt from one of the reply's lists only repeats this one."""
        return re.findall(r"\w+", doubt.lower()) == re.findall(r"\w+", self.doubt.lower())

    def feedback(self) -> str:
        """The message that sends a failing one back to the child."""
        fence = "```"
        while fence in self.code + self.output:
            fence += "`"
        return (
            f"A reviewer doubts the change: {self.doubt}\n"
            f"This test, run as {self.path}, fails on it:\n{fence}\n{self.code.rstrip()}\n{fence}\n"
            f"{fence}\n{self.output.rstrip()}\n{fence}\n"
            "Mend the change and add a test like it, or say why the test is wrong."
        )


def split_off_tests(reply: Fields) -> tuple[Fields, list[Counterexample]]:
    """The reply without its tests, and those. A test may also hang on a doubt in one of the other lists."""
    rest, tests = dict(reply), []
    for key, value in reply.items():
        entries = value if isinstance(value, list) else [value]
        found = [_read(entry) for entry in entries]
        if any(found):
            tests += [test for test in found if test]
            rest[key] = [entry for entry, test in zip(entries, found, strict=True) if not test]
    # A doubt must not be lost for want of its test.
    if untested := rest.pop(TESTS_KEY, None):
        rest["gaps"] = [rest.get("gaps"), untested]
    return rest, tests[:_MOST_READ]


def _read(entry: object) -> Counterexample | None:
    fields = fields_of(entry) if isinstance(entry, dict) else {}
    if isinstance(fields.get("test"), dict):
        fields |= fields_of(fields.pop("test"))
    code = fields.get("code") or fields.get("test") or fields.get("content")
    path = fields.get("path") or fields.get("file")
    if not (isinstance(code, str) and isinstance(path, str)):
        return None
    doubt = as_text(fields.get("doubt") or fields.get("text") or "The change may not meet the goal")
    fenced = _FENCED.fullmatch(code)
    path, code = posixpath.normpath(path.strip()), fenced[2] if fenced else code
    return Counterexample(doubt=storable(doubt), path=storable(path), code=storable(code))
