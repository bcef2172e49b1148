"""JUnit XML files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .results import Case, Status, numbered


def read_junit(path: Path) -> tuple[Case, ...] | None:
    """None for a file that is missing or is no JUnit report."""
    from junitparser import JUnitXml, JUnitXmlError

    try:
        suites = JUnitXml.fromfile(str(path))
    except (OSError, SyntaxError, ValueError, LookupError, JUnitXmlError):
        return None
    return numbered(case for suite in suites for case in _cases(suite))


def _cases(suite: Any) -> Iterator[Case]:
    for test in suite:
        faults = [result for result in test.result if type(result).__name__ != "Skipped"]
        status: Status = "failed" if faults else "skipped" if test.result else "passed"
        detail = "\n".join(fault.text or fault.message or "" for fault in faults)
        if any(fault.message == "collection failure" for fault in faults):
            yield Case(test.name or "", "", status, detail)
        else:
            yield Case(test.classname or suite.name or "", test.name or "", status, detail)
