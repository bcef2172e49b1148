"""Saving what the user was writing when the app crashes, is told to end, or loses its terminal."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App

from ..coordinator.api import Client, give_notice, waiting_notices
from ..domain.errors import TwokeyError
from .base import Base

_TASK = "task.md"


class Rescuing(App[None]):
    client: Client
    _rescued = False

    def on_mount(self) -> None:
        for notice in waiting_notices(self.client.home):
            self.notify(notice, severity="warning", timeout=30)
        if self._saved_task():
            self.notify("Press n to go on with the task that you were writing.", timeout=30)

    @property
    def unsent(self) -> dict[Base[Any], str]:
        return {
            each: text for each in self.screen_stack if isinstance(each, Base) and (text := each.unsent())
        }

    def _saved_task(self) -> Path | None:
        """The newest that was cut short in this repository."""
        with suppress(TwokeyError):
            folder = self.client.home.data / "unsent" / self.client.repo.root.name
            return max(folder.glob(f"*-{_TASK}"), default=None)
        return None

    def take_saved_task(self) -> str:
        with suppress(OSError):
            if path := self._saved_task():
                text = path.read_text(encoding="utf-8", errors="replace")
                path.unlink()
                return text.removesuffix("\n")
        return ""

    def rescue_on_signals(self) -> None:
        def end(number: int, frame: object) -> None:
            self._rescue()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)

        for number in (signal.SIGHUP, signal.SIGTERM):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, end)

    def _handle_exception(self, error: Exception) -> None:
        self._rescue()
        super()._handle_exception(error)

    def _rescue(self) -> None:
        """A failure here must not hide why the app is ending."""
        if self._rescued:
            return
        with suppress(Exception):
            home, now = self.client.home, time.strftime("%F-%H%M%S")
            for number, (screen, text) in enumerate(self.unsent.items(), 1):
                path = home.folder("unsent") / f"{now}-{number}.md"
                if screen.writes_task:
                    path = home.folder("unsent", self.client.repo.root.name) / f"{now}-{_TASK}"
                with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(f"{text}\n")
                if not screen.writes_task:
                    give_notice(home, f"What you were writing is saved in {path}")
        self._rescued = True
