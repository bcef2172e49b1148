"""The real program in tmux, on a socket of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from support.tui import PATIENCE_S


class Terminal:
    def __init__(self, socket):
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", socket]
        self.pressed = []

    def tmux(self, *args):
        # An explicit environment leaves out the COLUMNS that readline sets behind Python's back.
        ran = subprocess.run(
            [*self._tmux, *args], env=os.environ, capture_output=True, text=True, check=False
        )
        return ran.stdout

    @property
    def text(self):
        return self.tmux("capture-pane", "-p")

    def press(self, *keys):
        self.pressed += keys
        self.tmux("send-keys", *keys)

    def paste(self, text):
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")

    def see(self, *texts):
        deadline = time.monotonic() + PATIENCE_S
        while not all(map((shown := self.text).__contains__, texts)):
            assert time.monotonic() < deadline and "Pane is dead" not in shown, f"No {texts} in\n{shown}"
            time.sleep(0.2)
        return shown

    def until_ended(self):
        deadline = time.monotonic() + PATIENCE_S
        while self.tmux("display", "-p", "#{pane_dead}").strip() != "1":
            assert time.monotonic() < deadline, f"It still runs:\n{self.text}"
            time.sleep(0.2)


@contextmanager
def terminal(size, *arguments):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        own = Terminal(f"{folder}/tmux")
        start = ["new-session", "-d", "-x", str(size[0]), "-y", str(size[1])]
        own.tmux(*start, sys.executable, "-P", "-m", "twokey", *arguments, ";", "set", "remain-on-exit", "on")
        try:
            yield own
        finally:
            own.tmux("kill-server")
