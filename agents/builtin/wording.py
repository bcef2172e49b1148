"""What the model is told, from the files in `prompts/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).with_name("prompts")


def prompt(name: str, **values: object) -> str:
    return (_FOLDER / f"{name}.md").read_text("utf-8").strip().format(**values)


def note(name: str, **values: object) -> str:
    return str(table("notes")[name]).format(**values)


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
