"""Edits of a check's config that only tell it where the change's new source is."""

import posixpath
import re
from collections.abc import Collection

from .paths import is_test_path

_WORD = re.compile(r"""[^\s,"'\[\]\\]+""")
_VALUE = re.compile(r"=(\s*\[[^\]]*|(?:.*\\\n)*.*)")


def only_lists_new_source(old: str, new: str, base: Collection[str], added: Collection[str]) -> bool:
    """Whether all that is new are added files or folders, each in a list with an old one of its kind."""
    sources = [path for path in added if not is_test_path(path)]
    if not (old and sources):
        return False
    known = _with_folders(base)
    fresh, listed = _with_folders(sources) - known, list[str]()
    for value in _VALUE.findall(new):
        paths = {word: posixpath.normpath(word) for word in _WORD.findall(value)}
        kinds = {_kind(path) for path in paths.values() if path in known}
        listed += [word for word, path in paths.items() if path in fresh and _kind(path) in kinds]
    words = _WORD.findall(new)
    rest = [word for word in words if word not in listed]
    return bool(listed) and len(words) - len(rest) == len(listed) and rest == _WORD.findall(old)


def _kind(path: str) -> str:
    return posixpath.splitext(path)[1]


def _with_folders(paths: Collection[str]) -> set[str]:
    found = set(paths)
    for path in paths:
        while (path := posixpath.dirname(path)) and path not in found:
            found.add(path)
    return found | {"."}
