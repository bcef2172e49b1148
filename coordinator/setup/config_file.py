"""Changing the user's config without losing its comments or layout."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...domain.documents import parse_document, read_text, validate
from ...domain.errors import UserError
from ...domain.home import Home
from ...domain.settings import Config
from ...workspace.locks import locked


@contextmanager
def editing_config(home: Home) -> Iterator[dict[str, Any]]:
    """The config as a tomlkit document. It is saved at the end, if it has changed and is still valid."""
    import tomlkit

    path = home.config_file.resolve()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(home.folder("locks") / "config.lock"):
            before = read_text(path) if path.exists() else ""
            parse_document(before, str(path))
            document = tomlkit.parse(before)
            yield document
            if (text := tomlkit.dumps(document)) != before:
                validate(Config, parse_document(text, str(path)), str(path))
                _replace(path, text)
    except OSError as error:
        raise UserError(f"Can't write {path}: {error.strerror}. Correct that and try again.") from None


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.new")
    draft.touch()
    draft.chmod(path.stat().st_mode if path.exists() else 0o600)
    draft.write_text(text, encoding="utf-8")
    os.replace(draft, path)
