"""Agent programs that only tell their version, for tests of what twokey finds on a machine."""

import os
from pathlib import Path

from .repos import write


def install(monkeypatch, *names, script="echo 'program 9.2.3'"):
    folder = Path(os.environ["HOME"], "bin")
    write(folder, dict.fromkeys(names, f"#!/bin/sh\n{script}\n"))
    for name in names:
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def sign_in_to_codex():
    write(Path(os.environ["HOME"]), {".codex/auth.json": '{"tokens": {"refresh_token": "x"}}'})
