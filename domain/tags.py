"""Tags: the short words by which the router tells kinds of work apart."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from .base import Many

MAX_TAGS = 5
MAX_LENGTH = 32

_ALIASES = {
    "bugfix": ("bug-fix", "bug", "fix", "debug", "debugging", "bug-fixing", "hotfix"),
    "frontend": ("fe", "front-end"),
    "backend": ("be", "back-end"),
    "review": ("code-review",),
    "docs": ("doc", "documentation"),
    "tests": ("test", "testing"),
    "refactor": ("refactoring",),
    "feature": ("feat",),
    "performance": ("perf",),
    "javascript": ("js",),
    "typescript": ("ts",),
    "python": ("py",),
    "c++": ("cpp",),
    "c#": ("csharp",),
    "go": ("golang",),
}
_FOLDED = {alias: tag for tag, aliases in _ALIASES.items() for alias in aliases}


def normal_tag(text: str) -> str:
    lowered = unicodedata.normalize("NFKC", text).lower()
    tag = "-".join(re.findall(r"[^\W_]+(?:\+\+|#)?", lowered))[:MAX_LENGTH].rstrip("-")
    return _FOLDED.get(tag, tag)


def normal_tags(texts: Iterable[str]) -> tuple[str, ...]:
    """Normalised, without blanks or repeats, in the order given."""
    tags = (normal_tag(part) for text in texts for part in re.split("[,;]", text))
    return tuple(dict.fromkeys(tag for tag in tags if tag))


def _checked(texts: tuple[str, ...]) -> tuple[str, ...]:
    tags = normal_tags(texts)
    if len(tags) > MAX_TAGS:
        raise ValueError(f"{len(tags)} tags are over the limit of {MAX_TAGS}. Keep the most telling ones.")
    return tags


Tags = Annotated[Many[str], AfterValidator(_checked)]
