"""The Test Anything Protocol, which `node:test` prints when a file is run directly, as do tape and bats."""

import re
from collections.abc import Iterator

from .results import Case, Report, Status, numbered
from .runner import Framework, Watch

_PLAN = re.compile(r"^1\.\.\d+\b", re.MULTILINE)
_RESULT = re.compile(r"^ *(not )?ok \d+(?: -)? ?(.*?)( # (?i:skip|todo).*)?(?: # time=.*)?$", re.MULTILINE)


def _read(watch: Watch, output: str) -> Iterator[Report]:
    if not _PLAN.search(output):
        return
    cases = []
    for failed, name, excuse in _RESULT.findall(output):
        status: Status = "skipped" if excuse else "failed" if failed else "passed"
        cases.append(Case("", name or "test", status))
    if cases:
        yield Report("TAP", numbered(cases))


TAP = Framework(("TAP",), _read)
