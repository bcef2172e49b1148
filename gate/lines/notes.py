"""What the collectors in `data/` write down: one JSON object a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("data")


def notes(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """A process that was killed may have left half a line."""
    path = folder / f"{name}.jsonl"
    if not path.is_file():
        return
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                if isinstance(note := json.loads(line), dict):
                    yield note
