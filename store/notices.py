"""What the user must be told later, whichever process found it out."""

from contextlib import suppress
from pathlib import Path

from ..domain.home import Home


def _file(home: Home) -> Path:
    return home.data / "notice.txt"


def give(home: Home, text: str) -> None:
    with _file(home).open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{text}\n")


def waiting(home: Home) -> list[str]:
    with suppress(OSError):
        return _file(home).read_text(encoding="utf-8").splitlines()
    return []


def take(home: Home) -> list[str]:
    """Each notice is taken once."""
    if notices := waiting(home):
        with suppress(OSError):
            _file(home).unlink()
    return notices
