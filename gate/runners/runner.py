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
from .swapping import is_inside

DATA = Path(__file__).with_name("data")
PLANTED = "planted_by_twokey"
BROKE_OFF = "The run was in this test when it ended."


@dataclass(frozen=True)
class Selection:
    """The part of a suite that a run needs. A runner that can't leave the rest out runs it all."""

    files: frozenset[str] = frozenset()
    """As `Case.file` names them, or by their paths."""
    others: frozenset[str] = frozenset()
    """The remaining files that are known to hold tests."""
    skipped: tuple[Case, ...] = ()
    """Tests to leave out, even in `files`."""
    functions: frozenset[str] = frozenset()
    """Tests that are needed, for a runner whose results name no file."""
    titles: tuple[str, ...] = ()
    """If given, only tests with one of these in their names are needed."""
    swaps: Mapping[str, str] = field(default_factory=dict)
    """Text that these files get as the runner starts, when formatters and linters have had their turn."""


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
    selection: Selection | None = None
    swaps: dict[str, str | None] = field(default_factory=dict)
    """What the runner's probe or shim writes as it starts. None removes a file."""
    stale_reports: dict[Path, int] = field(default_factory=dict)
    """Reports outside the checkout are not ours to delete. Each has the time of its last write."""

    def seal(self) -> None:
        """Write down what the shims need, once the environment is complete."""
        ours = {name: value for name, value in self.env.items() if name.startswith("TWOKEY_")}
        exports = [
            f"export {name}={shlex.quote(value)}" for name, value in ours.items() if name.isidentifier()
        ]
        exports.append(f'export NODE_OPTIONS={shlex.quote(self.env.get("NODE_OPTIONS", ""))}" $NODE_OPTIONS"')
        (self.logs / "env.sh").write_bytes(os.fsencode("\n".join(exports)))
        commands = [
            self._swap(name, text) for name, text in self.swaps.items() if is_inside(self.folder, name)
        ]
        if commands:
            (self.logs / "swap.sh").write_bytes(os.fsencode("\n".join(commands)))

    def _swap(self, name: str, text: str | None) -> str:
        """Several runners may start at once, so the command can be repeated and is never seen half done."""
        target = shlex.quote(str(self.folder / name))
        if text is None:
            return f"[ ! -e {target} ] || rm -f {target}"
        copy = self.logs / f"swap-{os.urandom(4).hex()}"
        copy.write_bytes(text.encode())
        source = shlex.quote(str(copy))
        return f"cmp -s {source} {target} || {{ cp {source} {target}.$$ && mv {target}.$$ {target}; }}"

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
        places = {"real": real, "data": str(DATA), "logs": str(self.logs)}
        start = "#!/bin/sh\n" + "".join(f"{name}={shlex.quote(path)}\n" for name, path in places.items())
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
    enough: int = 0
    """How many of the first of them need to run. 0 asks for their neighbours too."""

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
    files: Mapping[str, str] = field(default_factory=dict)
    """New text for these files."""
    env: Mapping[str, str] = field(default_factory=dict)
    selection: Selection | None = None


@dataclass(frozen=True)
class Framework:
    names: tuple[str, ...]
    read: Callable[[Watch, str], Iterable[Report]]
    """From the probes' logs, or from the check's output."""
    watch: Callable[[Watch], None] | None = None
    plant: Callable[[str, Plot], Plant | None] | None = None
    narrows: bool = False
    """Whether `watch` heeds a `Selection`."""
