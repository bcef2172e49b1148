"""Reading a model's JSON reply. Each problem is worded for the model, which gets it back."""

from typing import Any

from ...domain.base import fold_key
from ...domain.text import clip, storable

Fields = dict[str, Any]

_LONGEST_TEXT = 4000
_MOST_ITEMS = 100


class Malformed(Exception):
    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def fields_of(reply: Fields | None) -> Fields:
    if reply is None:
        raise Malformed("It holds no JSON object.")
    return {fold_key(key): value for key, value in reply.items()}


def is_blank(text: str) -> bool:
    """Weak models hand the reply's shape back with its placeholders."""
    return not text.strip(" \t\n.…")


def tidy(text: str) -> str:
    return clip(storable(text).replace("\0", "").strip(), _LONGEST_TEXT)


def text(fields: Fields, key: str, *, required: bool = True, of: str = "") -> str:
    value = fields.get(key)
    if isinstance(value, str) and not is_blank(value):
        return tidy(value)
    if required:
        raise Malformed(f"`{key}`{of} must be text of your own.")
    return ""


def _items(fields: Fields, key: str) -> list[Any]:
    value = fields.get(key)
    items = value if isinstance(value, list) else [] if value is None else [value]
    if len(items) > _MOST_ITEMS:
        raise Malformed(f"`{key}` has over {_MOST_ITEMS} entries. Keep those that matter most.")
    return items


def texts(fields: Fields, key: str) -> tuple[str, ...]:
    items = _items(fields, key)
    if not all(isinstance(item, str) for item in items):
        raise Malformed(f"`{key}` must be a list of plain text.")
    if any(item.strip() and is_blank(item) for item in items):
        raise Malformed(f'`{key}` still holds "…". Write your own words, or leave the list empty.')
    return tuple(dict.fromkeys(tidy(item) for item in items if item.strip()))


def tables(fields: Fields, key: str) -> list[Fields]:
    items = _items(fields, key)
    if not all(isinstance(item, dict) for item in items):
        raise Malformed(f"`{key}` must be a list of objects.")
    return [fields_of(item) for item in items]


def word(fields: Fields, key: str, choices: tuple[str, ...]) -> Any:
    if (value := fold_key(fields.get(key))) not in choices:
        raise Malformed(f"`{key}` must be one of: {', '.join(choices)}.")
    return value


def flag(fields: Fields, key: str) -> bool:
    return bool(word(fields, key, ("true", "false")) == "true")
