"""The coverage of `go test` and `cargo test`, which a shim in front of each asks for."""

import os
import posixpath
import re
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

from ..runners.runner import Watch
from . import reports
from .changed import ChangedCode
from .coverage import ANY_TEST, Tally
from .notes import DATA

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_BLOCK = re.compile(r"(.+):(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) \d+ (\d+)$")
_Position = tuple[int, int]


def start(watch: Watch, code: ChangedCode, folder: Path) -> None:
    if names := _go_names(watch.folder, code):
        watch.env["TWOKEY_LINES_GO"] = ",".join(sorted({posixpath.dirname(name) for name in names}))
        _shim(watch, folder / "bin", "go")
    if code.written_in("rust"):
        _shim(watch, folder / "bin", "cargo")


def _shim(watch: Watch, shims: Path, program: str) -> None:
    if real := shutil.which(program, path=watch.env.get("PATH")):
        shims.mkdir(exist_ok=True)
        script = (DATA / "shims" / f"{program}.sh").read_text()
        (shims / program).write_text(f"#!/bin/sh\nreal={shlex.quote(real)}\n{script}")
        (shims / program).chmod(0o700)
        watch.prepend("PATH", str(shims), os.pathsep)


def _go_names(root: Path, code: ChangedCode) -> dict[str, str]:
    """Each changed file by the name that a profile gives it, which starts with its module's."""
    names = {}
    for file in code.written_in("go"):
        manifests = (folder / "go.mod" for folder in Path(file.path).parents)
        manifest = next((each for each in manifests if (root / each).is_file()), None)
        if manifest and (module := _MODULE.search((root / manifest).read_text(errors="replace"))):
            names[f"{module[1]}/{Path(file.path).relative_to(manifest.parent)}"] = file.path
    return names


def read(folder: Path, root: Path, code: ChangedCode, tally: Tally) -> None:
    reports.read(sorted(folder.glob("cargo.*.lcov")), root, code, tally)
    names = _go_names(root, code)
    blocks: dict[tuple[str, int], set[tuple[_Position, _Position, bool]]] = defaultdict(set)
    for profile in folder.glob("go.*.out"):
        for text in set(reports.text_of(profile).splitlines()):
            if (block := _BLOCK.match(text)) and block[1] in names:
                first, opens, last, closes, times = map(int, block.groups()[1:])
                for line in range(first, min(last, first + 100_000) + 1):
                    blocks[names[block[1]], line].add(((first, opens - 1), (last, closes - 1), times > 0))
    for file in code.written_in("go"):
        for statement in file.statements:
            line, _ = point = statement.point
            if runs := [ran for start, end, ran in blocks[file.path, line] if start <= point < end]:
                tally.add(statement.id, [ANY_TEST] if any(runs) else [])
