"""How a repository writes its subjects: as its commitlint demands, or else as most of them are."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from posixpath import commonpath, splitext
from typing import NamedTuple

from ...domain.text import one_line
from ...workspace.commits import recent_subjects
from ...workspace.git import fields
from ...workspace.repo import Repo

WIDTH = 72
_KINDS = ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert")
CONVENTIONAL = re.compile(rf"(?P<kind>{'|'.join(_KINDS)})(?:\((?P<scope>[^)]*)\))?(?P<breaks>!?): ")
_AREA = re.compile(r"[\w./-]+: |\[[\w./-]+\] ")
_CONFIG_FILE = re.compile(r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+")
_NEXT_KEY = r"""[\w-]+['"]?\s*:|\}|\Z"""


class Style(NamedTuple):
    conventional: bool = False
    lower: bool = False
    stop: bool = False
    width: int = WIDTH
    body_width: int = WIDTH
    scopes: tuple[str, ...] = ()
    """Those in use, the commonest first. Without `conventional`, whole prefixes such as `[ui] `."""
    linted: bool = False
    kinds: tuple[str, ...] = ()
    """The only types that are allowed, if there is such a list."""
    scopes_fixed: bool = False
    needs_scope: bool = False

    def prefix(self, kind: str, paths: Sequence[str], wanted_scope: str | None = None) -> str:
        places = _places(paths)
        if self.conventional:
            if self.kinds and kind not in self.kinds:
                kind = next((each for each in ("feat", "fix") if each in self.kinds), self.kinds[0])
            scope = self._scope(places, wanted_scope)
            return f"{kind}({scope}): " if scope else f"{kind}: "
        if not (self.scopes and places):
            return ""
        form = "[{}] " if self.scopes[0].startswith("[") else "{}: "
        areas = [form.format(place) for place in places]
        return next((area for area in areas if area in self.scopes), areas[0])

    def _scope(self, places: Sequence[str], wanted: str | None) -> str | None:
        if wanted and (wanted in self.scopes or not self.scopes_fixed):
            return wanted.lower() if self.linted and not self.scopes_fixed else wanted
        if known := next((scope for scope in self.scopes if scope in places), None):
            return known
        if not self.needs_scope:
            return None
        return self.scopes[0] if self.scopes_fixed else (*places, "all")[0].lower()


def style_of(repo: Repo, commit: str) -> Style:
    style = from_history(recent_subjects(repo, commit))
    config = _commitlint_config(repo, commit)
    return with_commitlint(style, config) if config else style


def from_history(subjects: Sequence[str]) -> Style:
    subjects = [each for each in subjects if not each.startswith(("Revert ", "Merge ", "fixup! "))]
    typed = [CONVENTIONAL.match(each) for each in subjects]
    areas = [_AREA.match(each) for each in subjects]
    prefixes = [kind or area for kind, area in zip(typed, areas, strict=True)]
    bare = [each[found.end() :] if found else each for each, found in zip(subjects, prefixes, strict=True)]
    scopes: list[str] = []
    if conventional := _mostly(typed):
        scopes = [found["scope"] for found in typed if found and found["scope"]]
    elif _mostly(areas):
        scopes = [found[0] for found in areas if found]
    return Style(
        conventional=conventional,
        lower=_mostly(each[:1].islower() for each in bare),
        stop=_mostly(each.endswith(".") for each in bare),
        scopes=tuple(scope for scope, _ in Counter(scopes).most_common()),
    )


def with_commitlint(style: Style, config: str) -> Style:
    """The config is read as text, never run: it is often JavaScript, and drafting must run nothing."""

    def rule(name: str, when: str = "always") -> list[str] | None:
        found = re.search(rf"""(?<![\w-]){name}['"]?\s*:(.{{0,5000}}?)(?={_NEXT_KEY})""", config, re.DOTALL)
        words = re.findall(r"[\w@][\w@./-]*", re.sub(r"(?://|#).*", "", found[1])) if found else []
        is_on = len(words) > 1 and not re.fullmatch(r"0|.*Disabled", words[0])
        return words[2:] if is_on and words[1] == when else None

    def limit(name: str) -> int:
        return min([WIDTH, *(max(20, int(word)) for word in rule(name) or () if word.isdigit())])

    kinds, scopes, cases = rule("type-enum") or [], rule("scope-enum"), rule("subject-case")
    preset = re.search("conventional|angular", config)
    if not (preset or kinds):
        return style._replace(width=limit("header-max-length"), body_width=limit("body-max-line-length"))
    if not kinds and "angular" in config:
        kinds = [kind for kind in _KINDS if kind != "chore"]
    return Style(
        conventional=True,
        lower=any("lower" in case for case in cases) if cases else True,
        width=min(limit("header-max-length"), limit("subject-max-length") + len("ci: ")),
        body_width=limit("body-max-line-length"),
        scopes=tuple(scopes or (style.scopes if style.conventional else ())),
        linted=True,
        kinds=tuple(kinds),
        scopes_fixed=bool(scopes),
        needs_scope=rule("scope-empty", "never") is not None,
    )


def _commitlint_config(repo: Repo, commit: str) -> str:
    names = fields(repo.objects.attempt("ls-tree", "-z", "--name-only", "--full-tree", commit).out)
    for name in filter(_CONFIG_FILE.fullmatch, names):
        return (repo.read(commit, name) or b"").decode(errors="replace")
    package = repo.read(commit, "package.json") if "package.json" in names else None
    found = re.search(rb'"commitlint"\s*:\s*\{.*', package or b"", re.DOTALL)
    return found[0].decode(errors="replace") if found else ""


def _places(paths: Sequence[str]) -> list[str]:
    """The names of the folders, and of the file, that hold all of the change's source."""
    sources = [path for path in paths if not re.match(r"(tests?|docs?)/", path)] or paths
    shared = commonpath([splitext(path)[0] for path in sources] or [""]).split("/")
    return [
        one_line(each) for each in shared if each not in ("", "src", "lib", "packages") and len(each) < 25
    ]


def _mostly(votes: Iterable[object]) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0
