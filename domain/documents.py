"""Reading the TOML, JSON and YAML files that users write, as they really save them."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from .errors import UserError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 200_000

_TOO_MANY = f"is over the limit of {MAX_VALUES:,} values. Make it smaller."
_FENCED = re.compile(r"\s*```\w*[ \t]*\n(.*\n)```\s*", re.DOTALL)
_ODD_SPACE = re.compile("[\u00a0\u2007\u202f]")
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'
    r"|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_DEPTH}}}")

M = TypeVar("M", bound=BaseModel)


class _OverLimit(Exception):
    """Its message follows the name of the source."""


def decode(raw: bytes, source: str) -> str:
    """UTF-8, UTF-16 or UTF-32 text, without its byte order mark and with plain newlines."""
    try:
        return plain_newlines(raw.decode(json.detect_encoding(raw)))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}: line {line} is not valid UTF-8 or UTF-16. Save it as UTF-8.") from None


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def with_plain_spaces(text: str) -> str:
    """Text that is copied from a web page or a chat has no-break spaces."""
    return _ODD_SPACE.sub(" ", text)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > limit:
        raise too_large(str(path), limit)
    return decode(raw, str(path))


def read_document(path: Path) -> dict[str, Any]:
    return parse_document(read_text(path), str(path), path.suffix)


def parse_document(text: str, source: str, suffix: str = ".toml") -> dict[str, Any]:
    if fenced := _FENCED.fullmatch(text):
        text = f"\n{fenced[1]}"  # As pasted from a chat. The empty line keeps line numbers true.
    syntax = {".json": "JSON", ".yaml": "YAML", ".yml": "YAML", ".toml": "TOML"}.get(suffix.lower())
    syntax = syntax or ("JSON" if text.lstrip().startswith("{") else "TOML")
    try:
        data = _PARSERS[syntax](text)
    except RecursionError:
        raise too_deep(source) from None
    except _OverLimit as error:
        raise UserError(f"{source} {error}") from None
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise UserError(f"{source} is not valid {syntax}: {reason}. {_likely_fix(text)}") from None
    if not isinstance(data, dict):
        raise UserError(f"{source} must hold keys and values at its top level, not a list or plain text.")
    _check_size(data, source)
    return data


def _likely_fix(text: str) -> str:
    if odd := _ODD_SPACE.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        return f"Line {line} has a no-break space, as pasted text does. Use a plain one."
    return "Correct it and try again."


def validate(model: type[M], data: object, source: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{source}: {explain(error)}") from None


def explain(error: ValidationError) -> str:
    """The first problem, as a sentence that names its key."""
    problems = error.errors()
    # A misspelt key also shows up as a missing one; the misspelling is the cause.
    first = next((p for p in problems if p["type"] == "value_error"), problems[0])
    parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"]]
    where = "".join(parts).lstrip(".")
    if first["type"] == "missing":
        return f"{where} is missing. Add it."
    if first["type"] == "value_error":
        message = first["msg"].removeprefix("Value error, ")
    else:
        wanted = first["msg"].replace("a valid tuple", "a list").replace("Input should", "should")
        wanted = re.sub(r"a valid dictionary.*|an instance of .*", "a table of keys and values", wanted)
        message = f"{wanted}, but is {repr(first['input'])[:60]}."
        if first["type"] in ("string_type", "model_type"):
            message += " If that is text, put it in quotes."
    return f"{where}: {message}" if where else message


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def _parse_json(text: str) -> object:
    return json.loads(text, object_pairs_hook=_unique)


def _parse_toml(text: str) -> object:
    # The parser needs time and memory by the square of a dotted key's length, so keys are measured first.
    keys = _TOML_TEXT.sub("text", text)
    if _DEEP_KEY.search(keys):
        raise RecursionError
    if keys.count(".") > MAX_VALUES:
        raise _OverLimit(_TOO_MANY)
    return tomllib.loads(text)


def _parse_yaml(text: str) -> object:
    import yaml

    quickest: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

    class Loader(quickest):  # type: ignore[misc]
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            _unique([(key.value, None) for key, _ in node.value if isinstance(key.value, str)])
            return dict(super().construct_mapping(node, deep))

    try:
        _vet_yaml(yaml.parse(text, quickest))
        data = yaml.load(text, Loader)
    except yaml.YAMLError as error:
        raise (RecursionError if "nesting depth" in str(error) else ValueError)(str(error)) from None
    return {} if data is None else data


def _vet_yaml(events: Iterable[Any]) -> None:
    """Refuses, before anything is built, what would overflow the loader's stack, swell, or lose its `!`."""
    import yaml

    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if (getattr(event, "tag", None) or "").startswith("!"):
            line = event.start_mark.line + 1
            raise ValueError(
                f"line {line} has a value that starts with `!`, which YAML drops. Put it in quotes"
            )
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = opened.pop()
            sizes[anchor] = size - size_before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) or 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH:
            raise RecursionError
        if size > MAX_BYTES:
            raise _OverLimit(
                f"is over the limit of {MAX_BYTES / 1e6:g} MB once its aliases are written out. Use fewer."
            )


_PARSERS: dict[str, Callable[[str], object]] = {
    "JSON": _parse_json,
    "YAML": _parse_yaml,
    "TOML": _parse_toml,
}


def too_large(source: str, limit: int = MAX_BYTES) -> UserError:
    return UserError(f"{source} is over the limit of {limit / 1e6:g} MB. Make it smaller.")


def too_deep(source: str) -> UserError:
    return UserError(f"{source} is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


def _check_size(data: object, source: str) -> None:
    pending, seen = [(data, 1)], 0
    while pending:
        value, depth = pending.pop()
        if not isinstance(value, dict | list):
            continue
        if depth > MAX_DEPTH:
            raise too_deep(source)
        seen += len(value)
        if seen > MAX_VALUES:
            raise UserError(f"{source} {_TOO_MANY}")
        pending += [(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)]
