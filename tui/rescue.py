"""Saving what the user was writing when the app crashes, is told to end, or loses its terminal."""

import os
import signal
import time
from contextlib import suppress

from textual.app import App

from ..coordinator.api import give_notice, waiting_notices
from ..domain.home import Home
from .base import Base


class Rescuing(App[None]):
    home: Home
    _rescued = False

    def on_mount(self) -> None:
        for notice in waiting_notices(self.home):
            self.notify(notice, severity="warning", timeout=30)

    @property
    def unsent(self) -> list[str]:
        return [text for each in self.screen_stack if isinstance(each, Base) and (text := each.unsent())]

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
            for number, text in enumerate(self.unsent, 1):
                path = self.home.folder("unsent") / f"{time.strftime('%F-%H%M%S')}-{number}.md"
                with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(f"{text}\n")
                give_notice(self.home, f"What you were writing is saved in {path}")
        self._rescued = True
