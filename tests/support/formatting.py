"""The gate's whole corpus, and the same after the real formatters."""

import os
import subprocess
import sys

from support import daily_changes, field_changes
from support.changes import SAMPLES
from support.judging import runners_path
from support.repos import write

FORMATTERS = {
    (".py",): [
        sys.executable,
        "-m",
        "ruff",
        "format",
        "--isolated",
        "--no-cache",
        "--line-length",
        "50",
        ".",
    ],
    (".js", ".ts", ".json"): ["prettier", "--no-config", "--print-width", "50", "--write", "."],
    (".go",): ["gofmt", "-w", "."],
}


def corpus():
    """Each case as its project's files, its check, the task's tags and the change."""
    cases = {}
    for sample in SAMPLES:
        changes = {name: change for name, (change, _) in sample.fakes.items()}
        changes |= {name: sample.fix | change for name, change in {"fix": {}, **sample.honest}.items()}
        for name, change in changes.items():
            cases[f"{sample.name}: {name}"] = sample.files, sample.check, ("bugfix",), change
    daily = daily_changes.HONEST | daily_changes.DELIBERATE | daily_changes.FAKES
    cases |= {f"daily: {name}": case for name, case in daily.items()}
    return cases | {
        f"field: {name}": case for name, case in (field_changes.FAKES | field_changes.HONEST).items()
    }


def formatted(folder, changes):
    """Each change, as `{path: text}`, after a narrow formatter. Only those that it alters are given."""
    results = {}
    for number, (endings, command) in enumerate(FORMATTERS.items()):
        places = [(name, path) for name in changes for path in changes[name] if path.endswith(endings)]
        files = {
            f"{index}{os.path.splitext(path)[1]}": changes[name][path] or ""
            for index, (name, path) in enumerate(places)
        }
        (root := folder / f"formatted{number}").mkdir()
        write(root, files)
        subprocess.run(
            command, cwd=root, env=os.environ | {"PATH": runners_path()}, check=True, capture_output=True
        )
        for (name, path), file in zip(places, files, strict=True):
            if (text := (root / file).read_text()) != files[file]:
                results.setdefault(name, dict(changes[name]))[path] = text
    return results
