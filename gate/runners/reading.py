"""Every known runner is watched in every check, so it is found behind any script or target."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...domain.text import clip, storable
from .cargo import CARGO
from .go import GO
from .javascript import JAVASCRIPT
from .junit import read_junit
from .python import PYTHON
from .results import Case, Report, by_id
from .runner import Framework, Plant, Plot, Watch
from .tap import TAP

RUNNERS: tuple[Framework, ...] = (PYTHON, JAVASCRIPT, GO, CARGO)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LONGEST_DETAIL = 3000
_NO_REPLAY = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}
"""These task runners would print an earlier run's output, and start no test."""
_OF_AN_OUTER_RUN = (
    *("TWOKEY_PROBE_BUSY", "TWOKEY_PROBE_PLANT", "TWOKEY_PROBE_FILTER"),
    *("TWOKEY_LINES", "TWOKEY_LINES_PYTHON", "TWOKEY_LINES_CHOSEN", "TWOKEY_LINES_STOP", "TWOKEY_LINES_NODE"),
)


def plain(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def from_root(text: str, folder: Path) -> str:
    """With paths in and beside the checkout as they read from its root, which is the same in every one."""
    return text.replace(f"{folder}/", "").replace(f"{folder.parent}/", "../")


def can_narrow(runner: str) -> bool:
    return any(each.narrows and runner in each.names for each in RUNNERS)


def start_watching(watch: Watch) -> None:
    watch.logs.mkdir()
    watch.env |= {"TWOKEY_PROBE": str(watch.logs), "TWOKEY_PROBE_FOLDER": str(watch.folder)}
    watch.env |= dict.fromkeys(_OF_AN_OUTER_RUN, "")
    watch.env |= _NO_REPLAY
    if watch.selection:
        watch.swaps |= watch.selection.swaps
    for runner in RUNNERS:
        if runner.watch:
            runner.watch(watch)
    # A report that is already there, even a committed one, says nothing about this run.
    for stale in _named_reports(watch):
        if stale.parent.resolve().is_relative_to(watch.folder.resolve()):
            stale.unlink()
        else:
            watch.stale_reports[stale] = stale.stat().st_mtime_ns


def read_reports(watch: Watch, output: str) -> tuple[Report, ...]:
    """One report for each runner that ran."""
    output = plain(output)
    reports = [report for runner in RUNNERS for report in runner.read(watch, output)]
    reports = reports or list(TAP.read(watch, output))
    written = [
        path for path in _named_reports(watch) if path.stat().st_mtime_ns != watch.stale_reports.get(path)
    ]
    named = [Report("JUnit", cases) for path in written if (cases := read_junit(path)) is not None]
    # Usually the named report repeats what a probe saw, and only a probe's tests can be planted in.
    if named and not (reports and all(a >= b for a, b in zip(_tally(reports), _tally(named), strict=True))):
        reports = named
    return tuple(
        Report(name, tuple(by_id(_tidy(watch, (r for r in reports if r.runner == name))).values()))
        for name in dict.fromkeys(report.runner for report in reports)
    )


def plant_for(runner: str, plot: Plot) -> Plant | None:
    planter = next((each.plant for each in RUNNERS if runner in each.names), None)
    return planter(runner, plot) if planter else None


def _tally(reports: list[Report]) -> tuple[int, bool]:
    cases = [case for report in reports for case in report.cases]
    return len(cases), any(case.status == "failed" for case in cases)


def _named_reports(watch: Watch) -> list[Path]:
    """`report` may be a file, a folder of them or a glob."""
    pattern = watch.relative(watch.report or "").removeprefix("./")
    if not pattern:
        return []
    named = watch.folder / pattern
    if named.is_dir():
        found = sorted(named.rglob("*.xml"))
    elif named.exists() or pattern.startswith("/"):
        found = [named]
    else:
        found = sorted(watch.folder.glob(re.sub(r"\*\*+(?!/)|(?<=[^/*])\*\*+", "*", pattern)))
    return [path for path in found if path.is_file()]


def _tidy(watch: Watch, reports: Iterable[Report]) -> Iterator[Case]:
    """The same test must have the same id in every checkout."""
    for report in reports:
        for file, name, status, detail in report.cases:
            said = clip(plain(detail).strip(), _LONGEST_DETAIL) if status == "failed" else ""
            file, name, said = (from_root(storable(text), watch.folder) for text in (file, name, said))
            yield Case(file, name, status, said)
