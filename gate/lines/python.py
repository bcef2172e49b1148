"""Python's coverage, as `data/python/twokey_lines.py` collects it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..runners.results import Report
from ..runners.runner import Watch
from .changed import ChangedCode
from .coverage import ANY_TEST, Tally
from .notes import DATA, notes
from .statements import Statement

COLLECTOR = str(DATA / "python")
_UNWATCHED_RUNNERS = ("pytest (JUnit)", "unittest (summary)")


def start(watch: Watch, code: ChangedCode) -> dict[str, list[int]]:
    """The lines to watch in each file."""
    files = code.written_in("python")
    if files:
        watch.env["TWOKEY_LINES_PYTHON"] = COLLECTOR
    return {file.path: sorted({line for each in file.statements for line in _signs(each)}) for file in files}


def _signs(statement: Statement) -> set[int]:
    """Python may report a long statement on any of its lines, and a default value on that of its `def`."""
    node = statement.node
    return statement.lines | {node.parent.lines[0]} if node.parent.type == "parameters" else statement.lines


def read(folder: Path, code: ChangedCode, results: Sequence[Report], tally: Tally) -> None:
    hits: dict[tuple[str, int], set[str]] = defaultdict(set)
    started, blind = False, set[int]()
    seen: dict[int, set[str]] = defaultdict(set)
    for note in notes(folder, "python"):
        match note:
            case {"path": str(path), "line": int(line), "test": str(test)}:
                hits[path, line].add(test)
            case {"path": str(path), "lines": list(lines), "process": int(process)}:
                seen[process].add(path)
                for number in lines:
                    hits[path, number].add(ANY_TEST)
            case {"blind": int(process)}:
                blind.add(process)
            case {"started": True}:
                started = True
    watched = (started or bool(blind)) and not any(report.runner in _UNWATCHED_RUNNERS for report in results)
    for file in code.written_in("python"):
        is_complete = watched and all(file.path in seen[process] for process in blind)
        for statement in file.statements:
            tests = {test for line in _signs(statement) for test in hits.get((file.path, line), ())}
            if tests or is_complete:
                tally.add(statement.id, tests)
