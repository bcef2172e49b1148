"""What a plan form can offer without a planner: checks, tags and scope paths."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ..domain.tags import MAX_TAGS
from .project.proposal import suggest_checks

__all__ = ["complete_path", "infer_tags", "suggest_checks"]

_KINDS = {
    # It starts where `bugfix` would, and wins as the first of the two: no test can fail on these.
    "chore": r"fix\w* (?:(?:code )?formatting\.?$|(?:\w+ ){0,3}(?:lint|linting|clippy|ruff|mypy|eslint)\b)",
    "bugfix": r"fix\w*|bugs?|crash\w*|broken|regression|wrong\w*|incorrect\w*|drifts?|off.by.one",
    "refactor": r"refactor\w*|renam\w+|extract|simplify|restructure|clean.?up|deduplicate|tidy",
    "tests": r"(?:add|write|cover)\w* (?:\w+ ){0,3}tests?|coverage|flaky",
    "docs": r"docs?|document(?:ation)?|readme|docstrings?|changelog|typos?",
    "performance": r"faster|slow\w*|speed\w*|performance|latency|optimi[sz]\w+",
    "security": r"security|vulnerab\w+|xss|csrf|cve|sanitis\w+|sanitiz\w+",
    "review": r"review|audit",
    "dependencies": r"bump|upgrade|dependenc(?:y|ies)",
    "feature": r"add|implement|introduce|support|create|allow",
}
_AREAS = {
    "frontend": r"css|html|ui|frontend|react|vue|svelte|buttons?|layout|stylesheets?",
    "backend": r"endpoints?|backend|server|middleware",
    "database": r"sql|database|migrations?|postgres\w*|sqlite",
    "ci": r"ci|workflows?|dockerfile|github actions",
}
_BY_SUFFIX = {
    "python": ".py .pyi",
    "typescript": ".ts .tsx",
    "javascript": ".js .jsx .mjs .cjs",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "kotlin": ".kt",
    "ruby": ".rb",
    "php": ".php",
    "swift": ".swift",
    "c": ".c",
    "c++": ".cc .cpp .hpp",
    "c#": ".cs",
    "shell": ".sh",
    "frontend": ".css .scss .html .vue .svelte .tsx .jsx",
    "database": ".sql",
}
_DOC_SUFFIXES = (".md", ".rst", ".adoc")


def infer_tags(text: str, scope: Sequence[str] = ()) -> tuple[str, ...]:
    """One to five tags: the kind of work first, then its languages and areas."""
    paths = [*scope, *re.findall(r"(?<![\w/.-])[\w/.-]{1,200}\.\w+", text)]
    prose = " ".join(word for word in text.lower().split() if "/" not in word)
    # Nearly every plan ends by asking for a test, so only its first sentence makes it test work.
    lead = _earliest(_KINDS, prose.partition(". ")[0])
    kinds = lead or [tag for tag in _earliest(_KINDS, prose) if tag not in ("tests", "feature")]
    kinds = ["docs"] if scope and all(map(_is_doc, scope)) else kinds[:1]
    suffixes = {PurePosixPath(path).suffix.lower() for path in paths}
    by_file = [tag for tag, known in _BY_SUFFIX.items() if suffixes.intersection(known.split())]
    return tuple(dict.fromkeys([*kinds, *by_file, *_earliest(_AREAS, prose)]))[:MAX_TAGS] or ("general",)


def _is_doc(glob: str) -> bool:
    return glob.lower().endswith(_DOC_SUFFIXES) or glob.split("/")[0] in ("doc", "docs")


def _earliest(patterns: dict[str, str], prose: str) -> list[str]:
    """The tags whose words occur, by where they first do: a goal leads with its main verb."""
    found = {
        tag: match for tag, words in patterns.items() if (match := re.search(rf"\b(?:{words})\b", prose))
    }
    return sorted(found, key=lambda tag: found[tag].start())


def complete_path(files: Iterable[str], typed: str, most: int = 20) -> list[str]:
    """The next folders and files that `typed` could mean, or else the files whose name holds it."""
    steps: set[str] = set()
    named: list[str] = []
    for path in files:
        if path.startswith(typed):
            end = path.find("/", len(typed))
            steps.add(path if end < 0 else path[: end + 1])
        elif len(named) < most and typed.lower() in path.lower():
            named.append(path)
    return sorted(steps, key=lambda path: (path[0] == ".", not path.endswith("/"), path))[:most] or named
