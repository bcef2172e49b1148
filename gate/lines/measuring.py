"""Collecting coverage on a run of a check, with no change to the project."""

import json
from collections.abc import Sequence

from ..runners.results import Report
from ..runners.runner import Watch
from . import compiled, javascript, python, reports
from .changed import ChangedCode
from .coverage import Coverage, Tally
from .notes import notes
from .replay import replay_of


class Measuring:
    """Making one sets the run up. `report` is a coverage file that the check itself writes."""

    def __init__(self, watch: Watch, code: ChangedCode, report: str | None = None) -> None:
        self.watch, self.code, self.report = watch, code, report
        self.folder = watch.logs / "lines"
        self.folder.mkdir()
        watch.env |= {"TWOKEY_LINES": str(self.folder), "TWOKEY_LINES_RUNNER": "", "TWOKEY_LINES_TEST": ""}
        wanted = {"python": python.start(watch, code), "node": javascript.start(watch, code)}
        (self.folder / "wanted.json").write_text(json.dumps(wanted))
        compiled.start(watch, code, self.folder)
        # A file that is already there, even a committed one, says nothing about this run.
        for stale in reports.named(watch.folder, report):
            stale.unlink()

    def read(self, results: Sequence[Report]) -> Coverage:
        tally, root = Tally(), self.watch.folder
        python.read(self.folder, self.code, results, tally)
        javascript.read(self.folder, self.code, results, tally, self.watch.script)
        compiled.read(self.folder, root, self.code, tally)
        written = reports.named(root, self.report)
        reports.read(written, root, self.code, tally)
        replays = {name: replay_of(notes(self.folder, name), self.watch.env) for name in ("python", "node")}
        return tally.coverage().but(
            replays={name: command for name, command in replays.items() if command},
            is_built=any(note.get("built") for note in notes(self.folder, "node")),
            unwritten=None if written else self.report,
        )
