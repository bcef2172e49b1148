"""Handing the terminal to the user's editor or shell."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from textual.app import App

from ..domain.documents import read_text
from ..domain.errors import UserError
from ..domain.home import Home
from .shell import Shell

_PAUSE_ON_FAILURE = 'trap : INT; "$@" || { printf "\\nPress Enter to go back. "; [ -t 0 ] && read -r _; }'


def editor() -> list[str]:
    named = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    try:
        return shlex.split(named) or [next(filter(shutil.which, ("editor", "nano", "vi")))]
    except (ValueError, StopIteration):
        raise UserError("There is no usable editor. Set $VISUAL or $EDITOR to one.") from None


def shell() -> list[str]:
    return [os.environ.get("SHELL") or "sh"]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """The terminal sends ctrl+c to twokey too. Unlike SIG_IGN, a handler is not inherited."""
    before = {each: signal.signal(each, lambda *_: None) for each in (signal.SIGINT, signal.SIGQUIT)}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def hand_over(app: App[Any], argv: Sequence[str], folder: Path | None = None) -> int:
    """Run a program in the terminal, with the interface put aside, and give its exit code."""
    with _uninterrupted(), nullcontext() if app.is_headless else app.suspend():
        try:
            return subprocess.run(argv, cwd=folder, check=False).returncode
        except OSError as error:
            reason = error.strerror
    raise UserError(f"Can't start {argv[0]}: {reason}. Check $VISUAL, $EDITOR and $SHELL.")


def run_twokey(app: Shell, arguments: Sequence[str]) -> None:
    """One of twokey's own commands. If it fails, what it printed stays until the user has read it."""
    home = app.client.home
    # A demo has a home that the environment doesn't name.
    env = [f"TWOKEY_HOME={home.data}"] if home == Home.at(home.data) else []
    command = ["env", *env, sys.executable, "-P", "-m", "twokey", *arguments]
    hand_over(app, ["sh", "-c", _PAUSE_ON_FAILURE, "sh", *command], app.client.folder)


def edit_text(app: App[Any], text: str, name: str) -> tuple[str, bool]:
    """The text after the user has edited it as a file called `name`, and whether the editor failed."""
    with tempfile.TemporaryDirectory(prefix="twokey-") as folder:
        path = Path(folder, name)
        path.write_text(text, encoding="utf-8")
        code = hand_over(app, [*editor(), str(path)])
        return read_text(path), bool(code)
