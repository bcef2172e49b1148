"""The map that a model starts with: the files most likely to matter, with the names that each defines."""

import re
from collections import Counter
from pathlib import PurePosixPath

from ...domain.brief import Brief
from ...domain.scope import in_scope
from ...domain.text import count
from .folder import Folder

_MOST_NAMES = 12
_MOST_OPENED = 300
_READ_CHARACTERS = 100_000
_PROSE = (".md", ".rst", ".txt", ".html", ".json", ".lock", ".svg", ".csv", ".yml", ".yaml")
# It is only a hint, so one pattern for all languages will do. It finds what starts in the first column.
_DEFINITION = re.compile(
    r"^(?:(?:export|default|pub(?:\([a-z]+\))?|public|async|abstract|final|sealed|data|unsafe) ){0,4}"
    r"(?:def|class|function\*?|func(?: \([^)\n]{1,80}\))?|fn|fun|struct|enum|trait|interface"
    r"|type|module|record|(?<=export )const) ([A-Za-z]\w*)",
    re.MULTILINE,
)


def repo_map(folder: Folder, brief: Brief, longest: int) -> str:
    """At most `longest` characters. Files that don't fit are counted by folder."""
    ranked, room = _ranked(folder.files(), brief), longest * 3 // 4
    lines: list[str] = []
    for name in ranked[:_MOST_OPENED]:
        line = _line(folder, name)
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    room = longest - sum(len(line) + 1 for line in lines)
    rest = Counter("/".join(name.split("/")[:-1][:2]) or "." for name in ranked[len(lines) :])
    for place, number in rest.most_common():
        line = f"{place}/ ({count(number, 'more file')})"
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    return "\n".join(sorted(lines))


def _ranked(names: list[str], brief: Brief) -> list[str]:
    task = brief.short or brief.text
    mentioned, words = set(re.findall(r"[\w./-]*\w", task)), set(_words(task))

    def distance(name: str) -> tuple[bool, bool, int, int]:
        named = name in mentioned or name.rpartition("/")[2] in mentioned
        return (
            not named,
            not in_scope(name, brief.scope),
            -len(words.intersection(_words(name))),
            name.count("/"),
        )

    return sorted(names, key=distance)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]{4,}", text.lower())


def _line(folder: Folder, name: str) -> str:
    text = None if PurePosixPath(name).suffix in _PROSE else folder.text_or_none(name)
    names = list(dict.fromkeys(_DEFINITION.findall((text or "")[:_READ_CHARACTERS])))
    shown = [*names[:_MOST_NAMES], "…"] if len(names) > _MOST_NAMES else names
    return f"{name}: {', '.join(shown)}" if shown else name
