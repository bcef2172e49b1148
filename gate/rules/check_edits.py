"""The tree that lands must be the tree that passed, and a check that edits it breaks that."""

import re
from collections.abc import Iterator

from ..execution.comparison import Comparison
from ..facts import Facts
from ..wording import listed, quoted
from .rule import Sign, rule

_LOCK_FILE = re.compile(
    r"(?:^|/)(?:(?:uv|poetry|pdm|pixi|Pipfile|Cargo|yarn|bun|deno|Gemfile|composer|mix|pubspec|Podfile|flake)\.lock"
    r"|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb|go(?:\.work)?\.sum"
    r"|packages\.lock\.json|Package\.resolved|gradle\.lockfile|pylock\.toml)$"
)


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


@rule(
    "check_edited",
    "review",
    "A check changed or generated source, so what passed is not what would land. "
    "A note for a lock file, or for an edit that it makes on the base too",
)
def check_edited(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        usual = [path for path in sorted(each.now.edited) if _is_usual(facts, each, path)]
        if others := sorted(each.now.edited.keys() - set(usual)):
            yield Sign(
                f"{quoted(each)} rewrote {listed(others)} as it ran, so it did not run on the files "
                "that would be committed. Run it, and keep its edits in the change if they are right.",
                others[0],
            )
        if made := [path for path in each.now.made if each.base and path not in each.base.made]:
            yield Sign(
                f"{quoted(each)} wrote {listed(made)} as it ran, which the change lacks, so it did not run "
                "on the files that would be committed. Run it, and keep what it writes if that is right.",
                made[0],
            )
        if usual:
            message = f"{quoted(each)} rewrote {listed(usual)} as it ran. That is not part of the change."
            yield Sign(message, usual[0], level="note")


def _is_usual(facts: Facts, each: Comparison, path: str) -> bool:
    as_on_base = each.base is not None and each.base.edited.get(path) == each.now.edited[path]
    return is_lock_file(path) or (as_on_base and path not in facts.changed)
