"""A call's arguments as models really send them, made into what they meant."""

import json
from contextlib import suppress
from typing import Any

from ..domain.documents import MAX_BYTES
from ..domain.errors import UserError

_LISTS = ("tasks", "tags", "scope", "checks", "fallbacks", "run_ids", "paths", "after")


def tidied(arguments: dict[str, Any], tool: str) -> Any:
    if len(json.dumps(arguments, ensure_ascii=False)) > MAX_BYTES:
        raise UserError(
            f"{tool}: the arguments are over the limit of {MAX_BYTES / 1e6:g} MB."
            " Point at files instead of pasting them."
        )
    return _tidied(arguments, tool)


def _tidied(value: Any, key: str) -> Any:
    """Some models fill every optional field with an empty string, and some write a list as JSON text."""
    if isinstance(value, str) and key in _LISTS and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        return {name: _tidied(item, name) for name, item in value.items() if item != ""}
    if isinstance(value, list):
        return [_tidied(item, f"an item of {key}") for item in value]
    if isinstance(value, str) and "\0" in value:
        raise UserError(f"There is a NUL character in {key}. Remove it.")
    return value
