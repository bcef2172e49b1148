"""Files that an error names and no checkout has: ignored ones, and those beside the repository."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from ...workspace.git import fields, ignore_rules
from .obstacles import is_asked_for
from .trials import Conditions

MISSING = re.compile(
    r"no such file|ENOENT|: not found|file not found|cannot find|no module named|cannot import name"
    r"|(?:could not|cannot|can't|couldn't|failed to|unable to) (?:resolve|load|read|open)|does not exist"
    r"|no matching files|no rule to make|ERR_MODULE_NOT_FOUND|doesn't exist|distribution not found",
    re.IGNORECASE,
)
_PATH = re.compile(r"""['"`‘]([^'"`’\n]{1,300})['"`’]|((?:[\w@~.+-]*[/.])+[\w@+-]+)""")
_PYTHON_MODULE = re.compile(
    r"No module named '?([\w.]+)|cannot import name '(\w+)' from (?:[a-z ]+)?'([\w.]+)'"
)
_RELATIVE_MODULE = re.compile(r"""(?:module|import|url|resolve) ['"]?(\.\.?/[^'"\s]+)""")
_BESIDE = re.compile(r"(?<![\w./])\.\./(\w[\w.-]*)")
_PATH_DEPENDENCY = re.compile(r"Cargo\.toml|go\.mod|replacement directory")
_BUILDS = re.compile(r"\b(?:build|tsc|compile|gen\w*)\b")
_BYPRODUCT = re.compile(r"__pycache__|\.pyc$|_cache/$|\.egg-info/$")
_MOST_NAMES = 12
_MOST_FOLDERS = 300
_LONGEST_LINE = 1000


def paths_in(line: str) -> list[str]:
    found = ("".join(groups) for groups in _PATH.findall(line[:_LONGEST_LINE]))
    return [path for path in found if "\0" not in path][:_MOST_NAMES]


class MissingFiles:
    def __init__(self, terms: Conditions) -> None:
        self._terms, self._repo = terms, terms.site.repo

    def beside(self, line: str) -> str | None:
        """Such as `../sums`."""
        for name in _BESIDE.findall(line):
            is_ours = name in self._terms.base.tops or name in ("tmp", "git", "work")
            if not is_ours and (
                os.path.exists(self._repo.root.parent / name) or _PATH_DEPENDENCY.search(line)
            ):
                return f"../{name}"
        return None

    def ignored(self, line: str) -> str | None:
        """The ignored file or folder of the user's checkout that holds what the line names."""
        for name in _python_paths(line) or paths_in(line):
            tail = glob.escape(re.sub(r"^(?:\.\.?/|[@~]/)+", "", name))
            if tail.startswith("/") or not tail.strip("."):
                continue
            for folder in self._folders:
                start = posixpath.join(glob.escape(folder), tail)
                for pattern in (start, f"{start}.*"):
                    for path in glob.iglob(pattern, root_dir=self._repo.root):
                        if entry := self._entry_holding(path):
                            return entry
        return None

    def never_made(self, line: str, text: str) -> str | None:
        """An ignored module that the user's checkout lacks too. A check that builds might yet make it."""
        if self._repo.bare or any(_BUILDS.search(reach.script) for reach in self._terms.reaches):
            return None
        guesses = [path for path in self._module_paths(line, text) if not path.startswith("../")]
        unasked = [path for path in guesses if not is_asked_for(PurePosixPath(path).stem, self._terms)]
        return next(iter(ignore_rules(self._repo.git, unasked[:_MOST_FOLDERS])), None)

    def _module_paths(self, line: str, text: str) -> Iterator[str]:
        paths = self._terms.base.paths
        for module in _python_paths(line):
            package, _, name = module.rpartition("/")
            folders = {
                folder for folder in map(posixpath.dirname, paths) if f"/{folder}".endswith(f"/{package}")
            }
            yield from (posixpath.join(folder, f"{name}.py") for folder in sorted(folders))
        for module in _RELATIVE_MODULE.findall(line):
            named = (path for each in text.splitlines() for path in paths_in(each) if path in paths)
            if importer := next((path for path in paths_in(line) if path in paths), None) or next(
                named, None
            ):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
                yield from (path, path + posixpath.splitext(importer)[1])

    @cached_property
    def _entries(self) -> frozenset[str]:
        if self._repo.bare:
            return frozenset()
        listed = self._repo.git.attempt("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")
        return frozenset(path.rstrip("/") for path in fields(listed.out) if not _BYPRODUCT.search(path))

    @cached_property
    def _folders(self) -> list[str]:
        """Those from which a relative path could lead to an ignored file."""
        above = {
            str(folder).removesuffix(".") for path in self._entries for folder in PurePosixPath(path).parents
        }
        return sorted(above, key=lambda folder: (len(folder), folder))[:_MOST_FOLDERS]

    def _entry_holding(self, path: str) -> str | None:
        places = map(str, (PurePosixPath(path), *PurePosixPath(path).parents))
        entry = next((place for place in places if place in self._entries), None)
        preparation = self._terms.criteria.preparation
        return None if entry in (*preparation.copies, *preparation.links) else entry


def _python_paths(line: str) -> list[str]:
    modules = (module or f"{package}.{name}" for module, name, package in _PYTHON_MODULE.findall(line))
    return [module.replace(".", "/") for module in modules]
