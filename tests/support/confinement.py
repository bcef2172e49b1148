"""Running a test at each confinement level, and seeing whether a child's processes are gone."""

import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from twokey.domain.home import Home
from twokey.workspace import sandbox
from twokey.workspace.supervisor import landlock_version

SANDBOXES = ("bubblewrap", "landlock")
LEVELS = (*SANDBOXES, "guard")


def confine(monkeypatch, level):
    """Make `level` the best that this machine has."""
    if (level == "bubblewrap" and sandbox.bubblewrap_problem()) or (
        level == "landlock" and landlock_version() < 2
    ):
        pytest.skip(f"This machine has no {level}.")
    monkeypatch.setattr(sandbox, "best_level", lambda: level)


def in_lanes():
    """The names of the live processes that work in a checkout of this test's twokey."""
    found, pool = [], Home.find().data / "checkouts"
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(pool):
                found.append(process.name())
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Not within {seconds} s."
        time.sleep(0.02)
    return result
