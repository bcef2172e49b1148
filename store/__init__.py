"""Keep history in SQLite."""

import sys
from importlib import import_module


def _load_without_data_frames() -> None:
    """sqlite_utils imports numpy and pandas wherever they are installed, which slows every command."""
    hidden = [name for name in ("numpy", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]


_load_without_data_frames()
