"""What the gate has to read in changed files, besides the patterns."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ...domain.change import FileChange
from ...workspace.repo import Repo
from ...workspace.tree_files import TreeFiles, text_of
from ..execution.trials import Conditions
from ..runners.results import Case
from ..test_files.reach import reach_of
from ..test_files.yardstick import is_doctest

_LINK = "120000"
_MOST_READ = 200
_PYTHON_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|\"\"\"|'''|$)).*)*", re.MULTILINE)
_RUST_EXAMPLE = re.compile(r"^[ \t]*//[/!].*\bassert\w*!.*", re.MULTILINE)


def edited_examples(
    terms: Conditions, tree: str, changed: Sequence[str], cases: Iterable[Case]
) -> tuple[str, ...]:
    """Doctests can't be taken apart from their source and run on another."""
    base, steps = terms.base, (step.split() for reach in terms.reaches for step in reach.sequence)
    named = [
        posixpath.normpath(word)
        for words in steps
        if "doctest" in words
        for word in words
        if word.strip("./")
    ]
    patterns = {
        path: _PYTHON_EXAMPLE for path in changed for word in named if PurePosixPath(path).match(word)
    }
    for case in cases:
        if is_doctest(case):
            patterns[case.file] = _PYTHON_EXAMPLE
        elif case.file.endswith(" doc-tests"):
            file = case.name.partition(" - ")[0]
            patterns |= {path: _RUST_EXAMPLE for path in changed if f"/{path}".endswith(f"/{file}")}

    def examples(path: str, text: str) -> set[str]:
        return {re.sub(r"[\s\"']", "", example) for example in patterns[path].findall(text)}

    return tuple(
        path
        for path in [path for path in changed if path in patterns][:_MOST_READ]
        if not examples(path, base.text(path)) <= examples(path, text_of(base.repo, tree, path))
    )


def emptied_checks(terms: Conditions, tree: str) -> dict[str, list[str]]:
    """For each check that lost commands and gained none, those commands; none where nothing can fail."""
    listing, emptied = TreeFiles(terms.site.repo, tree), dict[str, list[str]]()
    for check, before in zip(terms.criteria.checks, terms.reaches, strict=True):
        now = reach_of(check.run, listing)
        if before.can_fail and not now.can_fail:
            emptied[check.run] = []
        elif now.steps < before.steps:
            emptied[check.run] = sorted(before.steps - now.steps)
    return emptied


def outside_links(repo: Repo, tree: str, files: Sequence[FileChange]) -> tuple[str, ...]:
    links = [file.path for file in files if file.new_mode == _LINK][:_MOST_READ]
    targets = {path: posixpath.join(posixpath.dirname(path), text_of(repo, tree, path)) for path in links}
    return tuple(path for path in links if posixpath.normpath(targets[path]).partition("/")[0] in ("", ".."))
