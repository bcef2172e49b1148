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


def scripted_codex(home, turn, interactive=":"):
    """A provider table whose Codex runs the shell script `turn`, which sets `reply`, and is `interactive`.

    Each start adds a line to the file `starts` in its state folder: `new`, `resume` or `interactive`.
    """
    script = home.data / "codex.sh"
    script.write_text(f"""
log() {{ echo "$1" >> ~/.codex/starts; }}
mkdir -p ~/.codex
if [ "$1" = resume ]; then log interactive; {interactive}; exit; fi
case "$*" in *"resume one -") log resume ;; *) log new ;; esac
prompt=$(cat) starts=$(wc -l < ~/.codex/starts) reply=implemented
echo '{{"type": "thread.started", "thread_id": "one"}}'
echo '{{"type": "item.started", "item": {{"type": "command_execution", "command": "working"}}}}'
{turn}
message='{{"type": "item.completed", "item": {{"type": "agent_message", "text": "%s"}}}}\\n'
printf "$message" "{{'decision': '$reply'}}"
echo '{{"type": "turn.completed", "usage": {{}}}}'
""")
    return {"kind": "codex", "command": ["sh", str(script)]}


def codex_starts():
    return Path(os.environ["HOME"], ".codex/starts").read_text().split()
