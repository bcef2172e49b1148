"""An edit whose old text differs from the file only in whitespace."""

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(r"\w+|\S")
_LINE_END = re.compile(r"[ \t]*\r?\n")


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def loose_replacements(text: str, old: str, new: str) -> list[Replacement]:
    """One for each place that has the words and signs of `old`, with `new` indented as that place is.

    A place whose lines are nested differently is no match: in some languages it means something else.
    """
    quoted, tokens = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(text))
    if not quoted:
        return []
    needle, found = _joined(quoted), []
    haystack, position, index = _joined(tokens), 0, 0
    while (at := haystack.find(needle, position)) >= 0:
        index += haystack.count(" ", position, at)
        place = tokens[index : index + len(quoted)]
        if replacement := _replacement(text, place, old, quoted, new):
            found.append(replacement)
        position, index = at + len(needle) - 1, index + len(quoted)
    return found


def _joined(tokens: list[re.Match[str]]) -> str:
    return f" {' '.join(token[0] for token in tokens)} "


def _replacement(
    text: str, place: list[re.Match[str]], old: str, quoted: list[re.Match[str]], new: str
) -> Replacement | None:
    pairs = [
        (_indent_of(old, theirs), _indent_of(text, ours)) for theirs, ours in zip(quoted, place, strict=True)
    ]
    indents: dict[str, str] = {}
    for theirs, ours in pairs[1:]:
        if theirs is not None and ours is not None and indents.setdefault(theirs, ours) != ours:
            return None
    first_theirs, first_ours = pairs[0][0] or "", pairs[0][1]
    if first_ours is not None and indents.setdefault(first_theirs, first_ours) != first_ours:
        return None
    widths = [
        len(indents[theirs].expandtabs()) for theirs in sorted(indents, key=lambda one: len(one.expandtabs()))
    ]
    if widths != sorted(set(widths)):
        return None
    start, end = place[0].start() - len(first_ours or ""), place[-1].end()
    lines = new.replace("\r\n", "\n").rstrip().split("\n")
    blank_before = old[: quoted[0].start()].count("\n")
    while blank_before and len(lines) > 1 and not lines[0].strip():
        lines, blank_before = lines[1:], blank_before - 1
    lines = [_indented(line, indents) for line in lines]
    if first_ours is None:
        lines[0] = lines[0].lstrip()
    elif not new.strip() and (rest := _LINE_END.match(text, end)):
        end = rest.end()
    return Replacement(start, end, "\n".join(lines))


def _indent_of(text: str, token: re.Match[str]) -> str | None:
    """None if the token is not the first of its line."""
    start = token.start()
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start : token.start()] if start == 0 or text[start - 1] == "\n" else None


def _indented(line: str, indents: dict[str, str]) -> str:
    body = line.lstrip(" \t")
    indent = line[: len(line) - len(body)]
    if not body or not indents:
        return line if body else ""
    if indent in indents:
        return indents[indent] + body
    # A level that the quotation lacks is so many of its steps from the nearest one that it has.
    theirs, ours = _step(list(indents), indent), _step(list(indents.values()))
    nearest = min(indents, key=lambda known: abs(len(known) - len(indent)))
    steps, spaces = divmod(len(indent) - len(nearest), len(theirs))
    if len(indents) == 1 and ours[0] == theirs[0]:
        ours = theirs
    base = indents[nearest]
    moved = base + ours * steps if steps >= 0 else base[: max(0, len(base) + steps * len(ours))]
    return moved + " " * spaces + body


def _step(indents: list[str], other: str = "") -> str:
    """One level of indentation, as these show it."""
    if any("\t" in indent for indent in (*indents, other)):
        return "\t"
    widths = sorted(map(len, indents))
    return " " * min((wide - narrow for narrow, wide in pairwise(widths) if wide > narrow), default=4)
