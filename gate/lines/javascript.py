"""The coverage of JavaScript and TypeScript, as `data/node/lines.cjs` collects it from V8."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..runners.results import Report
from ..runners.runner import Watch
from ..syntax.languages import grammar_of
from .changed import ChangedCode
from .coverage import ANY_TEST, Tally
from .notes import DATA, notes

GRAMMARS = ("javascript", "typescript", "tsx")
_FILE = str(DATA / "node/lines.cjs")
COLLECTOR = f'--require "{_FILE}"'
_OTHER_ENGINES = re.compile(
    r"\b(?:playwright|cypress|karma|puppeteer|wdio|web-test-runner|bun|deno)\b|--browser"
)


def start(watch: Watch, code: ChangedCode) -> dict[str, list[tuple[str, int, int]]]:
    """For each file, the id, line and column of each statement to watch."""
    files = code.written_in(*GRAMMARS)
    if files:
        watch.prepend("NODE_OPTIONS", COLLECTOR)
        watch.env["TWOKEY_LINES_NODE"] = _FILE
    return {file.path: [(each.id, *each.point) for each in file.statements] for file in files}


def read(folder: Path, code: ChangedCode, results: Sequence[Report], tally: Tally, script: str) -> None:
    test_files = {case.file for report in results for case in report.cases}
    ran: dict[str, set[str]] = defaultdict(set)
    missed, loaded, unsure, unmapped = set[str](), set[str](), set[str](), set[str]()
    processes, seen = Counter[str](), set[str]()
    for note in notes(folder, "node"):
        match note:
            case {"started": str(process)}:
                processes[process] += 0
            case {"process": str(process), "scripts": list(scripts)}:
                processes[process] += 1
                for id in note["ran"]:
                    ran[id] |= test_files.intersection(scripts) or {ANY_TEST}
                seen.update(scripts)
                missed.update(note["missed"])
                loaded.update(note["loaded"])
                unsure.update(note["unsure"])
                unmapped.update(note["unmapped"])
    own_tests = {path for path in test_files if grammar_of(path) in GRAMMARS}
    saw_the_tests = bool(seen & own_tests if own_tests else seen) and not _OTHER_ENGINES.search(script)
    # A build with no source map may hold any file's code.
    is_complete = saw_the_tests and all(processes.values()) and unmapped <= code.tracked
    for file in code.written_in(*GRAMMARS):
        for id in (statement.id for statement in file.statements):
            never_ran = file.path not in unsure and (id in missed or file.path not in loaded)
            if ran[id] or (is_complete and never_ran):
                tally.add(id, ran[id])
