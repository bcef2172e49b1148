"""The terminal's own title, which Textual leaves alone."""

from typing import Any

from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from ..domain.text import one_line

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class _TitlingDriver(LinuxDriver):
    """The title is the app's while it has the terminal, and the user's again afterwards."""

    def __init__(self, app: "Titled", **options: Any) -> None:
        super().__init__(app, **options)
        self._titled = app

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._titled.terminal = self
        self.write(_SAVE_TITLE)
        self.show_title()

    def stop_application_mode(self) -> None:
        self._titled.terminal = None
        self.write(_RESTORE_TITLE)
        super().stop_application_mode()

    def show_title(self) -> None:
        self.write(f"\x1b]2;{self._titled.title}\x07")


class Titled(App[None]):
    terminal: _TitlingDriver | None = None

    def get_driver_class(self) -> type[Driver]:
        return _TitlingDriver

    def set_title(self, title: str) -> None:
        if (title := one_line(title)) != self.title:
            self.title = title
            if self.terminal:
                self.terminal.show_title()
