"""The terminal's own title, which Textual leaves alone."""

from typing import Any

from textual.app import App

from ..domain.text import one_line

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


def send(app: App[Any], sequence: str) -> None:
    if app._driver and not app.is_headless:
        app._driver.write(sequence)


def set_title(app: App[Any], title: str) -> None:
    if (title := one_line(title)) != app.title:
        app.title = title
        send(app, f"\x1b]2;{title}\x07")
