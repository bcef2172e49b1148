"""Fitting code and paths to a width."""

import re

from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual.content import Content

from ...domain.text import visible

_LAST_BREAK = re.compile(r".*[ ,;(\[{]")
_LAST_JOINT = re.compile(r".+(?:/|::)")


def wrap_code(text: Text, width: int) -> list[Text]:
    """Breaks after a space or punctuation, and keeps the line's indentation so that blocks still read."""
    plain = text.plain
    indent = min(len(plain) - len(plain.lstrip(" ")), width // 3)
    cuts: list[int] = []
    start, room = 0, width
    while cell_len(plain[start:]) > room:
        fitting = chop_cells(plain[start : start + 2 * room], room)[0]
        found = _LAST_BREAK.match(fitting)
        start += found.end() if found and found.end() > room // 2 else max(1, len(fitting))
        cuts.append(start)
        room = width - indent
    first, *rest = text.divide(cuts) or [text]
    return [first, *(Text.assemble(" " * indent, piece) for piece in rest)]


def wrap_words(text: Content, width: int) -> list[Content]:
    """A test id or path that is wider than a line breaks after a `/` or `::`, where it can."""
    cuts = []
    for word in re.finditer(rf"\S{{{width + 1},}}", text.plain):
        start = word.start()
        while word.end() - start > width:
            found = _LAST_JOINT.match(text.plain, start, start + width)
            cuts.append(start := found.end() if found else start + width)
    return [line for part in text.divide(cuts) for line in part.wrap(width)] if cuts else text.wrap(width)


def shortened(path: str, width: int) -> str:
    """A path, losing its start rather than its name."""
    path = visible(path).replace("\n", "\\n").replace("\t", "\\t")
    if cell_len(path) <= width:
        return path
    path = path[-max(1, width) :]
    while path and cell_len(path) >= width:
        path = path[1:]
    return f"…{path}"
