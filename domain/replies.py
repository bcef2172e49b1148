"""Finding a model's JSON reply in its text. It is read whole, or reported as unreadable."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .reply_values import Fields, fields_of

LONGEST_REPLY = 1_000_000
DEEPEST_REPLY = 32
_LONGEST_REPAIR = 100_000
_WRAPPERS = ("reply", "response", "result", "output", "answer", "claim", "delta")

_OPENING = re.compile(r"""\{\s*+(?:["'“]|//|/\*|(?P<bare>[A-Za-z_]\w*+)[ \t]*+:)""")
# A quote that nothing of JSON's follows is one that the model forgot to escape.
_TOKEN = re.compile(
    r"""(?P<text>(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|“[^“”\n]*+”)"""
    r"""(?=[ \t]*+(?:[,:}\]\r\n]|/[/*]|\Z)))"""
    r"|(?P<skipped>\\[^\n]|(?<=[\s,{\[])//[^\n]*+|/\*[^*]*+\*/)"
    r"""|(?P<prose>\n(?=[ \t]*+```)|\n\r?\n(?=[^\s"'“}\]/]))"""
    r"|(?P<mark>[][{},:])",
    re.DOTALL,
)
_GOES_ON = re.compile(r"""\s*+,\s*+(?:"[^"\n]*+"\s*+:|\{)""")
_AFTER_A_KEY = re.compile(r'"\w+"\s*:[\s\[]*\Z')
_NOTHING_MORE = re.compile(r"[\s`]*+\Z")
_CLOSERS = {"{": "}", "[": "]"}


class Unreadable(Exception):
    """The message is worded for the model, which gets it back."""

    def __init__(self, problem: str, written: str = "") -> None:
        super().__init__(problem)
        self.written = written


@dataclass
class Extent:
    """Where an outermost object is written, whether or not it is valid."""

    start: int
    end: int = 0
    depth: int = 1
    parts: int = 1
    """Its objects, lists and keys. A repair that changes their number has guessed."""
    fault: str = ""
    is_part: bool = False
    """It follows a key, so it is inside an object whose start is broken."""


def find_reply(text: str, keys: Collection[str]) -> Fields | None:
    """The last object that has one of these keys, or None. Raises Unreadable if that one is broken."""
    return next((fields for fields, _ in replies(text, keys)), None)


def replies(text: str, keys: Collection[str]) -> Iterator[tuple[Fields, Extent]]:
    """The objects that have one of these keys, the last first. Raises Unreadable on reaching a broken one."""
    spellings = "|".join(key.replace("_", "[_ -]?") for key in keys)
    has_key = re.compile(rf"""\b(?:{spellings})["'”]?\s*+:""", re.IGNORECASE)
    for extent in reversed(list(_extents(text))):
        if has_key.search(text, extent.start, extent.end) and not _is_quoted_code(text, extent):
            fields = unwrapped(_read(text, extent), keys)
            if not fields.keys().isdisjoint(keys):
                yield fields, extent


def json_objects(text: str) -> Iterator[Fields]:
    """The outermost objects that can be read, in order."""
    for extent in _extents(text):
        if not _is_quoted_code(text, extent):
            with suppress(Unreadable):
                yield _read(text, extent)


def unwrapped(data: Fields, keys: Collection[str]) -> Fields:
    """Its fields, and those under a key such as `reply` if it has none of `keys` itself."""
    fields = fields_of(data)
    for wrapper in _WRAPPERS:
        if isinstance(fields.get(wrapper), dict) and fields.keys().isdisjoint(keys):
            fields |= fields_of(fields.pop(wrapper))
    return fields


def _extents(text: str) -> Iterator[Extent]:
    position = 0
    while opening := _OPENING.search(text, position):
        extent = _extent_from(text, opening.start(), bare_keys=opening["bare"] is not None)
        if _AFTER_A_KEY.search(text, max(position, extent.start - 100), extent.start):
            extent.is_part = True
        position = extent.end
        yield extent


def _extent_from(text: str, start: int, *, bare_keys: bool) -> Extent:
    """Up to its closing brace. One that has none ends where prose, or another object, starts."""
    extent, expected, before = Extent(start, len(text)), ["}"], "{"
    for token in _TOKEN.finditer(text, start + 1):
        mark = token["mark"]
        takes_value = before in ("key", ",") or expected[-1] == "]"
        if token["prose"] or (
            mark == "{" and not takes_value and _on_a_fresh_line(text, start, token.start())
        ):
            extent.end = token.start()
            break
        if mark in _CLOSERS:
            expected.append(_CLOSERS[mark])
            extent.parts, extent.depth = extent.parts + 1, max(extent.depth, len(expected))
        elif mark in ("}", "]"):
            if mark != expected.pop():
                extent.fault = "Its brackets don't match."
            if not expected and not _GOES_ON.match(text, token.end()):
                extent.end = token.end()
                return extent
            if not expected:
                extent.fault, expected = "It is closed too early, or it is several objects.", ["}"]
        elif mark == ":" and (before == "text" or (bare_keys and before in ("{", ","))):
            extent.parts, mark = extent.parts + 1, "key"
        if not token["skipped"]:
            before = mark or "text"
    extent.fault = extent.fault or "It is never closed: it was cut off, or a bracket or a quote is missing."
    return extent


def _on_a_fresh_line(text: str, start: int, position: int) -> bool:
    """Whether this line, by its start, can't belong to the object that opened at `start`."""
    newline = text.rfind("\n", max(start, position - 200), position)
    return newline >= 0 and text[newline + 1] not in ' \t"'


def _is_quoted_code(text: str, extent: Extent) -> bool:
    """Whether it is a literal of some other language, in the middle of a line and of the text."""
    if text[extent.start + 1 : extent.start + 200].lstrip().startswith('"'):
        return False
    lead = text[max(0, extent.start - 200) : extent.start].rpartition("\n")[2]
    return bool(lead.strip()) and not _NOTHING_MORE.match(text, extent.end)


def _read(text: str, extent: Extent) -> Fields:
    written = text[extent.start : extent.end]
    if len(written) > LONGEST_REPLY:
        raise Unreadable(f"It is over the limit of {LONGEST_REPLY:,} characters.", written)
    if extent.depth > DEEPEST_REPLY:
        raise Unreadable(f"It is nested deeper than the limit of {DEEPEST_REPLY} levels.", written)
    if extent.is_part:
        raise Unreadable("It is not valid JSON: a bracket or a quote is missing near its start.", written)
    try:
        return dict(json.loads(written, strict=False, object_pairs_hook=_merged))
    except (ValueError, RecursionError) as error:
        problem = f"It is not valid JSON: {_located(error)}. {extent.fault}".strip()
    if not extent.fault and len(written) <= _LONGEST_REPAIR and (repaired := _repaired(written, extent)):
        return repaired
    raise Unreadable(problem, written)


def _merged(pairs: list[tuple[str, Any]]) -> Fields:
    """A list that is given twice loses neither half."""
    fields: Fields = {}
    for key, value in pairs:
        if isinstance(value, list) and isinstance(fields.get(key), list):
            fields[key] += value
        else:
            fields[key] = value
    return fields


def _located(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    near = " ".join(error.doc[max(0, error.pos - 30) : error.pos + 30].split())
    return f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}, near `{near}`"


def _repaired(written: str, extent: Extent) -> Fields | None:
    import json_repair  # Most replies need none, and every command loads this module.

    try:
        repaired = json_repair.loads(written, skip_json_loads=True)
        whole = isinstance(repaired, dict) and _parts(repaired) == extent.parts
    except (ValueError, RecursionError):
        return None
    return repaired if whole and isinstance(repaired, dict) else None


def _parts(value: object) -> int:
    if isinstance(value, dict):
        if any(re.search(r'["\[{\n]', key) for key in value):
            raise ValueError("The repair has run a key and its value together.")
        return 1 + len(value) + sum(map(_parts, value.values()))
    return 1 + sum(map(_parts, value)) if isinstance(value, list) else 0
