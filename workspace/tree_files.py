"""The files of one tree, read once."""

import posixpath
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from .git import name
from .repo import Repo


class TreeFiles:
    """Making one runs git, and so does `text`."""

    def __init__(self, repo: Repo, tree: str) -> None:
        self.repo, self.tree = repo, tree
        self.paths = frozenset(repo.files(tree))
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        """Empty for a file that is not there."""
        if path in self.paths and path not in self._texts:
            self._texts[path] = text_of(self.repo, self.tree, path)
        return self._texts.get(path, "")

    def mentions(self, words: Collection[str]) -> dict[str, set[str]]:
        """For each word, the text files that hold it."""
        git = self.repo.objects.with_config("grep.lineNumber=false", "grep.column=false")
        patterns = "\n".join(words).encode()
        found = git.attempt(
            "grep", "-FIoz", "--no-color", "--full-name", "-f", "-", self.tree, stdin=patterns
        )
        files: dict[str, set[str]] = {}
        for place, _, word in (line.partition("\0") for line in name(found.out).split("\n")):
            files.setdefault(word, set()).add(place.removeprefix(f"{self.tree}:"))
        return files

    @cached_property
    def suffixes(self) -> frozenset[str]:
        return frozenset(posixpath.splitext(path)[1] for path in self.paths)

    @cached_property
    def stems(self) -> Counter[str]:
        """How many files share each path, but for its ending."""
        return Counter(posixpath.splitext(path)[0] for path in self.paths)

    @cached_property
    def tops(self) -> frozenset[str]:
        return frozenset(path.partition("/")[0] for path in self.paths)

    @cached_property
    def packages(self) -> tuple[str, ...]:
        """The folders of the project's top-level Python packages."""
        folders = (path.removesuffix("/__init__.py") for path in self.paths if path.endswith("/__init__.py"))
        return tuple(sorted(f for f in folders if posixpath.dirname(f) in ("", "src", "lib") and f != "src"))

    @cached_property
    def modules(self) -> frozenset[str]:
        """Every name by which something here could be imported."""
        return frozenset(part.partition(".")[0] for path in self.paths for part in path.split("/"))


def text_of(repo: Repo, tree: str, path: str) -> str:
    return (repo.read(tree, path) or b"").decode("utf-8-sig", "replace")
