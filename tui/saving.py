"""Writing a file where the user says, and never over another one unasked."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..domain.errors import UserError
from .base import Page
from .dialogs import Confirm, Prompt


def path_of(page: Page[Any], typed: str) -> Path:
    return page.client.folder / os.path.expanduser(typed)


def save_text(page: Page[Any], title: str, name: str, text: Callable[[], str]) -> None:
    def write(path: Path) -> str:
        try:
            path.write_text(text(), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Can't write {path}: {error.strerror}. Choose another place.") from None
        return f"Wrote {path}"

    def named(typed: str | None) -> None:
        if not typed:
            return
        path = path_of(page, typed)
        if os.path.lexists(path):
            dialog = Confirm("Replace this file?", str(path), yes="Replace", danger=True)
            page.push(dialog, lambda _: page.call(lambda: write(path), page.notify))
        else:
            page.call(lambda: write(path), page.notify)

    page.app.push_screen(Prompt(title, value=name), named)
