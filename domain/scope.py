"""Scopes: globs from the repository's root that say which paths a lane may change.

`*` and `?` stay within one folder, `**` crosses folders and `{a,b}` lists choices. Brackets are
literal, so `app/[id]/page.tsx` means itself. A glob also covers what is below it, unless its last
part has an extension: write a folder such as `conf.d/` with its slash.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, product, takewhile

MAX_CHOICES = 64
MAX_GLOB = 300
Parts = tuple[str, ...]


def clean_glob(glob: str) -> str:
    text = glob.strip()
    if text.startswith("!"):
        raise ValueError(f"the scope {glob!r} is a negation. List what the lane may change instead.")
    parts = [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")]
    if not text or ".." in parts or text.startswith("~"):
        raise ValueError(f"the scope {glob!r} is not inside the repository. Write it from the root.")
    if len(text) > MAX_GLOB:
        raise ValueError(f"a scope is over the limit of {MAX_GLOB} characters. Name a folder instead.")
    slash = "/" if text.endswith(("/", "\\")) else ""
    cleaned = "/".join(parts) + slash if parts else "**"
    _shapes(cleaned)
    return cleaned


def in_scope(path: str, scope: Sequence[str]) -> bool:
    """An empty scope is the whole repository."""
    near = _near(_by_start(tuple(scope)), tuple(path.split("/")))
    return not scope or any(_regex(glob).fullmatch(path + "/") for glob, _ in near)


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> tuple[str, str] | None:
    """Two globs, one from each scope, that some path could match."""
    left, right = (_by_start(tuple(scope) or ("**",)) for scope in (ours, theirs))
    pairs = chain(
        (pair for start, globs in left.items() for pair in product(globs, _near(right, start))),
        (pair for start, globs in right.items() for pair in product(_near(left, start), globs)),
    )
    return next(((one, other) for (one, a), (other, b) in pairs if _meet(a, b, "**", _parts_meet)), None)


@lru_cache(maxsize=1024)
def _by_start(scope: tuple[str, ...]) -> dict[Parts, list[tuple[str, Parts]]]:
    """The globs and their shapes, by the parts before the first wildcard."""
    found: dict[Parts, list[tuple[str, Parts]]] = {}
    for glob in scope:
        for shape in _shapes(glob):
            start = tuple(takewhile(lambda part: "*" not in part and "?" not in part, shape))
            found.setdefault(start, []).append((glob, shape))
    return found


def _near(by_start: dict[Parts, list[tuple[str, Parts]]], parts: Parts) -> list[tuple[str, Parts]]:
    """The globs whose fixed start is a beginning of these parts."""
    return [each for end in range(len(parts) + 1) for each in by_start.get(parts[:end], ())]


def _choices(glob: str) -> list[str]:
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", glob)
    expanded = [""]
    for index, piece in enumerate(pieces):
        expanded = [start + end for start in expanded for end in (piece.split(",") if index % 2 else [piece])]
        if len(expanded) > MAX_CHOICES:
            raise ValueError(f"the scope {glob!r} is over the limit of {MAX_CHOICES} choices. Use `*`.")
    return expanded


@lru_cache(maxsize=4096)
def _shapes(glob: str) -> tuple[tuple[str, ...], ...]:
    shapes = []
    for choice in _choices(glob):
        parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in choice.split("/") if part]
        is_file = bool(parts) and not choice.endswith("/") and "." in parts[-1][1:]
        shapes.append(tuple(parts if is_file else [*parts, "**"]))
    return tuple(shapes)


@lru_cache(maxsize=4096)
def _regex(glob: str) -> re.Pattern[str]:
    def part(text: str) -> str:
        if text == "**":
            return "(?:[^/]+/)*"
        return "".join({"*": "[^/]*", "?": "[^/]"}.get(char) or re.escape(char) for char in text) + "/"

    return re.compile("|".join("".join(map(part, shape)) for shape in _shapes(glob)))


def _parts_meet(one: str, other: str) -> bool:
    if not any(wild in one + other for wild in "*?"):
        return one == other
    return _meet(one, other, "*", lambda a, b: a == b or "?" in (a, b))


def _meet(one: Sequence[str], other: Sequence[str], star: str, fits: Callable[[str, str], bool]) -> bool:
    """Whether some sequence matches both patterns, in which `star` stands for any run of items."""

    @cache
    def from_here(i: int, j: int) -> bool:
        if i == len(one) or j == len(other):
            return all(item == star for item in (*one[i:], *other[j:]))
        if star in (one[i], other[j]):
            return from_here(i + 1, j) or from_here(i, j + 1)
        return fits(one[i], other[j]) and from_here(i + 1, j + 1)

    return from_here(0, 0)
