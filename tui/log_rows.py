"""A line of a child's activity as rows."""

from ..domain.activity import Line
from .literal import ACCENT, BAD, BUSY, GOOD, MUTED
from .spans import Row, path_end, plain, spread, width_of, wrapped

_VERBS = {"read": "read", "search": "find", "edit": "edit", "run": "run", "tool": "tool", "gate": "test"}
_TEXT_STYLES = {"thinking": f"italic {MUTED}", "output": MUTED, "notice": ACCENT}
_GUTTER, _COUNTS_END = 5, 76


def log_rows(line: Line, width: int, *, wrap: bool) -> list[Row]:
    verb, style = _VERBS.get(line.kind), _TEXT_STYLES.get(line.kind, "")
    if verb is None:
        text = f"· {line.text}" if line.kind == "notice" else line.text
        return [((row, style),) for row in (wrapped(text, width) if wrap else [plain(text, width + 1)])]
    counts = changed(line.added, line.removed) if line.added or line.removed else ()
    room = width - _GUTTER - width_of(counts) - bool(counts)
    first, *rest = wrapped(line.text, room) if wrap else [plain(line.text, 300)]
    if line.kind in ("read", "edit") and not wrap:
        first = path_end(first, room)
        # The file's name matters more than its counts.
        if len(first) > room:
            counts = ()
    left: Row = ((verb.ljust(_GUTTER), BUSY), (first, ""))
    head = spread(left, counts, min(width, max(_COUNTS_END, width_of((*left, *counts)) + 1)))
    return [head, *(((" " * _GUTTER + row, ""),) for row in rest)]


def changed(added: int, removed: int) -> Row:
    return ((f"+{added:,}", GOOD), (f" −{removed:,}", BAD))
