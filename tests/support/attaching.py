"""A shell in tmux, for what needs a real terminal."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager


class Terminal:
    def __init__(self, socket):
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", socket]

    def tmux(self, *args):
        # An explicit environment leaves out the COLUMNS that readline sets behind Python's back.
        argv = [*self._tmux, *args]
        return subprocess.run(argv, env=os.environ, capture_output=True, text=True, check=False).stdout

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    def wait(self, condition, deadline_s=60):
        deadline = time.monotonic() + deadline_s
        while not (found := condition()):
            assert time.monotonic() < deadline and "Pane is dead" not in self.screen, self.screen
            time.sleep(0.1)
        return found

    def see(self, text):
        self.wait(lambda: text in self.screen)

    def press(self, *keys):
        for key in keys:
            # A program ignores keys for a moment after it has asked a question.
            time.sleep(0.7)
            self.tmux("send-keys", key)

    def enter(self, text):
        self.tmux("send-keys", "-l", text)
        self.see(text[-20:])
        self.press("Enter")


@contextmanager
def terminal_running(command):
    """`exit=CODE` shows when the command has ended."""
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        terminal = Terminal(f"{folder}/tmux")
        terminal.tmux("new-session", "-d", "-x", "120", "-y", "50", f"{command}; echo exit=$?; sleep 600")
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")
