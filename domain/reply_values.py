"""The values in a model's reply, from whatever it wrote where text, a list or a flag was asked for."""

import json
import re
from typing import Any

from .base import fold_key
from .text import clip, storable

Fields = dict[str, Any]

_LONGEST_TEXT = 200_000
_MAIN_KEYS = ("text", "rule", "finding", "description", "message", "question", "issue", "summary", "title")
_PATH_KEYS = ("path", "file", "filename", "file_path", "ref", "reference")
_NOTHING = ("", "none", "n/a", "nothing", "null", "-")
_YES = ("true", "yes", "1", "pass", "passed", "passing", "ok", "success", "accept", "accepted")
_NO = ("false", "no", "0", "fail", "failed", "failing", "reject", "rejected", "decline", "declined")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LABEL = re.compile(r"[A-Z]\d{1,3}(?:,? ?[A-Z]\d{1,3})*")
_BETWEEN_PATHS = re.compile(r"\n|[,;](?![^{}]{0,200}\})")
_AROUND_A_PATH = re.compile(r"^(?:[-*] |and )|`| \((?:new|added|created|modified|changed|deleted)[^()]*\)$")


def fields_of(table: dict[Any, Any]) -> Fields:
    """With each key in snake case."""
    return {fold_key(_HUMP.sub("_", str(key))): value for key, value in table.items()}


def first_of(fields: Fields, *keys: str) -> Any:
    """The value under the first of these keys that has one."""
    return next((fields[key] for key in keys if fields.get(key) not in (None, "", [], {})), None)


def items(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def as_text(value: object) -> str:
    """An object, such as `{severity, text}`, becomes its main text with the rest in brackets."""
    if isinstance(value, list):
        text = "\n".join(filter(None, map(as_text, value)))
    elif isinstance(value, dict):
        text = _sentence(fields_of(value))
    elif value is None:
        text = ""
    else:
        text = value if isinstance(value, str) else json.dumps(value)
    return clip(storable(text), _LONGEST_TEXT)


def _sentence(fields: Fields) -> str:
    said = {key: text for key, value in fields.items() if (text := as_text(value).strip())}
    label = next((key for key, text in said.items() if _LABEL.fullmatch(text)), None)
    lead = f"{said.pop(label)}: " if label else ""
    place = _place(said)
    main = next((said.pop(key) for key in _MAIN_KEYS if key in said), "")
    rest = "; ".join(filter(None, (place, *(f"{key}: {text}" for key, text in said.items()))))
    return lead + (f"{main} ({rest})" if main and rest else main or rest)


def _place(said: dict[str, str]) -> str:
    """Takes a path and its line out of `said`."""
    path = next((said.pop(key) for key in _PATH_KEYS if key in said), "")
    line = next((said.pop(key) for key in ("line", "lines") if path and key in said), "")
    return f"{path}:{line}" if line else path


def texts(value: object) -> tuple[str, ...]:
    """A list of text. A word such as "none" is no item."""
    return tuple(text for text in map(as_text, items(value)) if text.strip(" .\t\n").lower() not in _NOTHING)


def paths(value: object, *, with_lines: bool = False) -> tuple[str, ...]:
    """Paths or globs, also from `"a.py, b.py"`, `{"path": …}` and `{"added": […], "changed": […]}`."""
    if isinstance(value, list | tuple):
        return tuple(path for item in value for path in _listed_paths(item, with_lines))
    if not isinstance(value, str):
        return _listed_paths(value, with_lines)
    pieces = [_bare(piece) for piece in _BETWEEN_PATHS.split(value)]
    if len(pieces) == 1 and all(map(_looks_like_a_path, pieces[0].split())):
        pieces = pieces[0].split()
    return texts(pieces)


def _listed_paths(item: object, with_lines: bool) -> tuple[str, ...]:
    if isinstance(item, str):
        pieces = [_bare(piece) for piece in item.split(", ")]
        return texts(pieces if all(map(_looks_like_a_path, pieces)) else _bare(item))
    if not isinstance(item, dict):
        return paths(item, with_lines=with_lines) if isinstance(item, list | tuple) else ()
    fields = fields_of(item)
    if path := first_of(fields, *_PATH_KEYS, "name"):
        line = first_of(fields, "line", "lines") if with_lines else None
        return (f"{as_text(path)}:{as_text(line)}",) if line else texts(path)
    if all(isinstance(group, list) for group in item.values()):
        return paths(list(item.values()), with_lines=with_lines)
    return texts(list(item))


def _bare(path: str) -> str:
    return _AROUND_A_PATH.sub("", path.strip())


def _looks_like_a_path(word: str) -> bool:
    return " " not in word and ("." in word or "/" in word)


def truth(value: object) -> bool | None:
    """None when its first word is neither a yes nor a no."""
    word = re.match(r"\W*(\w*)", as_text(value).lower())
    assert word
    if word[1] in _YES:
        return True
    return False if word[1] in _NO else None
