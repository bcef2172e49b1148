"""What the gate needs of a test runner: a way to watch it, to read it and to plant a failure in it."""

import json
import os
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .results import Case, Report

DATA = Path(__file__).with_name("data")
PLANTED = "planted_by_twokey"
BROKE_OFF = "The run was in this test when it ended."


@dataclass
class Watch:
    """One run of a check, as it is being set up."""

    command: str
    env: dict[str, str]
    folder: Path
    logs: Path
    """An empty folder outside the tree, where probes write."""
    script: str = ""
    """The command with the text of the scripts and targets that it leads to."""
    suffixes: frozenset[str] = frozenset()
    """Those of the repository's files."""
    report: str | None = None

    def prepend(self, name: str, value: str, separator: str = " ") -> None:
        self.env[name] = separator.join(filter(None, (value, self.env.get(name))))

    def shim(self, program: str, script: str) -> None:
        """Put a script in front of a program on PATH, if there is such a program."""
        real, shims = shutil.which(program, path=self.env.get("PATH")), self.logs / "bin"
        if real is None:
            return
        if not shims.exists():
            shims.mkdir()
            self.prepend("PATH", str(shims), os.pathsep)
        start = f"#!/bin/sh\nreal={shlex.quote(real)} data={shlex.quote(str(DATA))}\n"
        (shims / program).write_text(start + (DATA / "shims" / script).read_text())
        (shims / program).chmod(0o700)

    def relative(self, file: str) -> str:
        return file.removeprefix("file://").removeprefix(f"{self.folder}/")

    def logged(self, runner: str) -> Iterator[list[Case]]:
        """What a probe wrote, a list for each start of the runner."""
        for log in sorted(self.logs.glob(f"{runner}.*.jsonl")):
            yield list(self._cases(log.read_bytes().splitlines()))

    def _cases(self, lines: list[bytes]) -> Iterator[Case]:
        for number, line in enumerate(lines, 1):
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                entry = json.loads(line)
                file, name, status = self.relative(str(entry["file"])), str(entry["name"]), entry["status"]
                if status in ("passed", "skipped", "failed"):
                    yield Case(file, name, status, str(entry["detail"]))
                elif status == "started" and number == len(lines):
                    yield Case(file, name, "failed", BROKE_OFF)


@dataclass(frozen=True)
class Plot:
    """Where a failure is to be planted."""

    folder: Path
    files: Sequence[str]
    cases: Sequence[Case]
    """The runner's tests, those most likely to load the changed source first."""
    script: str

    def text(self, path: str) -> str:
        file = self.folder / path
        return "" if file.is_symlink() or not file.is_file() else file.read_bytes().decode(errors="replace")

    def declaring(self, suffix: str, declaration: Callable[[Case], str]) -> tuple[Case, str] | None:
        """The first test whose declaration is found, and the file that holds it."""
        texts = {path: self.text(path) for path in self.files if path.endswith(suffix)}
        found = (
            (case, path) for case in self.cases[:50] for path in texts if declaration(case) in texts[path]
        )
        return next(found, None)


@dataclass(frozen=True)
class Plant:
    marks: tuple[str, ...]
    """The id of each test that must now fail, or `PLANTED` for any with that word in its name."""
    files: Mapping[str, str | None] = field(default_factory=dict)
    """New text for these files; None removes one."""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Framework:
    names: tuple[str, ...]
    read: Callable[[Watch, str], Iterable[Report]]
    """From the probes' logs, or from the check's output."""
    watch: Callable[[Watch], None] | None = None
    plant: Callable[[str, Plot], Plant | None] | None = None
