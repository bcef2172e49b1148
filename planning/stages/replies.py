"""What a stage needs of a reply. Each problem is worded for the model, which gets it back."""

from collections.abc import Iterable
from typing import Any

from ...domain import reply_values as values
from ...domain.base import fold_key
from ...domain.reply_values import Fields
from ...domain.text import clip, storable

_LONGEST_TEXT = 4000
_MOST_ITEMS = 100


class Malformed(Exception):
    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def is_blank(text: str) -> bool:
    """Weak models hand the reply's shape back with its placeholders."""
    return not text.strip(" \t\n.…")


def tidy(text: str) -> str:
    return clip(storable(text).replace("\0", "").strip(), _LONGEST_TEXT)


def text(fields: Fields, *keys: str, required: bool = True, of: str = "") -> str:
    """Under the first key, or else under another name for it."""
    value = values.as_text(values.first_of(fields, *keys))
    if not is_blank(tidy(value)):
        return tidy(value)
    if required:
        raise Malformed(f"`{keys[0]}`{of} must be text of your own.")
    return ""


def texts(fields: Fields, *keys: str) -> tuple[str, ...]:
    value = values.first_of(fields, *keys)
    return checked(keys[0], values.texts(value))


def checked(key: str, written: Iterable[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(filter(None, map(tidy, written))))
    _few_enough(key, len(found))
    if any(map(is_blank, found)):
        raise Malformed(f'`{key}` still holds "…". Write your own words, or leave the list empty.')
    return found


def _few_enough(key: str, length: int) -> None:
    if length > _MOST_ITEMS:
        raise Malformed(f"`{key}` has over {_MOST_ITEMS} entries. Keep those that matter most.")


def tables(fields: Fields, key: str, name: str, body: str) -> list[Fields]:
    """Objects with a `name` and a `body`, also from one object that maps each name to its body."""
    written = fields.get(key)
    if isinstance(written, dict) and name not in values.fields_of(written):
        written = [
            {name: title, **(rest if isinstance(rest, dict) else {body: rest})}
            for title, rest in written.items()
        ]
    found = values.items(written)
    _few_enough(key, len(found))
    if not all(isinstance(item, dict) for item in found):
        raise Malformed(f"`{key}` must be a list of objects, each with `{name}` and `{body}`.")
    return [values.fields_of(item) for item in found]


def word(fields: Fields, key: str, choices: tuple[str, ...]) -> Any:
    said = fold_key(values.as_text(fields.get(key))).strip("._`*")
    if said not in choices:
        raise Malformed(f"`{key}` must be one of: {', '.join(choices)}.")
    return said


def flag(fields: Fields, *keys: str, of: str = "") -> bool:
    said = values.truth(values.first_of(fields, *keys))
    if said is None:
        raise Malformed(f"`{keys[0]}`{of} must be true or false.")
    return said
