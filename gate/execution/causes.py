"""Causes of a failure that lie outside the tree, where no child could mend them.

An error's words only raise the suspicion. It is then held against the machine, and against the base.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ...domain.text import one_line
from .missing_files import MISSING, MissingFiles, paths_in
from .obstacles import is_asked_for, is_declared, missing_dependencies, missing_programs
from .trials import Conditions, Trial

Kind = Literal["disk", "write", "network", "file", "program", "package", "branch", "variable"]

_DISK_FULL = re.compile(
    r"no space left on device|\bENOSPC\b(?!.*watch)|disk quota exceeded|disk is full", re.I
)
_READ_ONLY = re.compile(r"read-only file ?system|\bEROFS\b", re.IGNORECASE)
_DENIED = re.compile(r"permission denied|\bEACCES\b", re.IGNORECASE)
_NO_NETWORK = re.compile(
    r"failure in name resolution|name or service not known|nodename nor servname|\bENOTFOUND\b|\bEAI_AGAIN\b"
    r"|(?:could not|couldn't) resolve (?:host|proxy)|no such host|network is unreachable|\bENETUNREACH\b"
    r"|failed to lookup address|UnknownHostException|gaierror",
    re.IGNORECASE,
)
_NO_METADATA = re.compile(r"PackageNotFoundError: No package metadata was found for ([\w.-]+)")
_NO_BRANCH = re.compile(r"fatal: (?:HEAD does not point to a branch|ref HEAD is not a symbolic ref)")
_UNSET = re.compile(r": ([A-Z][A-Z\d_]+): (?:unbound variable|parameter (?:not set|null or not set))")
_HOST = re.compile(r"\b(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20}\b")
_EXPECTATION = re.compile(r"[E>\s]*(?:assert|AssertionError|Expected|expect\b|Received|[-+] )")
_WARNING = re.compile(r"\bwarn(?:ing)?\b|Warning: ", re.IGNORECASE)
_FAILED_ASSERTION = re.compile(r"^(?:E +assert |\W*AssertionError)", re.MULTILINE)
_SHARED_BY_TOOLS = frozenset({".config", ".cache", ".local", "share", "state", "Library", "Caches"})
_INSTALLED = ("node_modules", ".venv", "venv")
_LITTLE_ROOM = 200_000_000
_MOST_FAILURES = 500
_LONGEST_LINE = 1000
_LINES_BACK = 4
_LEAD = 80


class Outside(NamedTuple):
    kind: Kind
    subject: str
    problem: str
    """Continues "The check …"."""
    said: str
    """The check's own words."""
    cure: str


class Causes:
    def __init__(self, terms: Conditions, added_text: Callable[[], str]) -> None:
        """`added_text` gives what the change adds. An error that it spells out is of its own making."""
        self._terms, self._added = terms, added_text
        self._files = MissingFiles(terms)
        self._of_lines: dict[str, Outside | None] = {}

    def of_failures(self, trial: Trial) -> dict[str, Outside]:
        """By the failing test, or by the command where it names none."""
        run, found = trial.run, dict[str, Outside | None]()
        if not (run.passed or run.timed_out or trial.failing):
            found[run.command] = self.of_text(run.output)
        for case in (trial.cases[id] for id in trial.failing[:_MOST_FAILURES]):
            text = case.detail if case.name and case.detail else f"{case.detail}\n{run.output}"
            found[case.id] = self.of_text(text, case.file)
        return {failure: cause for failure, cause in found.items() if cause}

    def of_text(self, text: str, test_file: str = "") -> Outside | None:
        lines = [line[:_LONGEST_LINE] for line in text.splitlines() if not _EXPECTATION.match(line)]
        # pip tells of a missing network only in warnings.
        lines = [line for line in lines if not _WARNING.search(line[:_LEAD]) or _NO_NETWORK.search(line)]
        return next(self._in_lines(lines, test_file), None) or self._not_installed(lines)

    def _in_lines(self, lines: list[str], test_file: str) -> Iterator[Outside]:
        # The last error is the one that ended the run, and a traceback quotes source before it.
        for number, line in reversed(list(enumerate(lines))):
            near = [line, *reversed(lines[max(number - _LINES_BACK, 0) : number])]
            if _DISK_FULL.search(line):
                if self._has_little_room() or not self._is_staged(_DISK_FULL, test_file):
                    cure = "Free some space (`twokey clean` frees what twokey holds)."
                    yield Outside("disk", "", "ran out of disk space", line, cure)
            elif _NO_NETWORK.search(line):
                if not (self._is_staged(_NO_NETWORK, test_file) or self._names_new_host(line)):
                    cure = "Restore the network, or leave out the tests that need it."
                    yield Outside("network", "", "can't reach the network", line, cure)
            elif _READ_ONLY.search(line) or (_DENIED.search(line) and self._terms.site.level == "landlock"):
                yield from self._denied_write(near)
            elif _NO_BRANCH.search(line) and not self._is_staged(_NO_BRANCH, test_file):
                cure = "As in CI, a checkout is on no branch. Have the check name one, such as origin/main."
                yield Outside("branch", "", "asks git for the current branch", line, cure)
            elif (unset := _UNSET.search(line)) and not is_asked_for(unset[1], self._terms):
                cure = (
                    "Export it before you start twokey, or set it in the check. Checks get no provider key."
                )
                yield Outside("variable", unset[1], f"needs {unset[1]}, which is not set", line, cure)
            elif MISSING.search(line):
                if line not in self._of_lines:
                    self._of_lines[line] = self._missing_file(line, "\n".join(lines[number:]))
                if cause := self._of_lines[line]:
                    yield cause

    def _is_staged(self, error: re.Pattern[str], test_file: str) -> bool:
        """A test of error handling raises the error on purpose."""
        texts = (self._added(), self._terms.base.text(test_file))
        return any(error.search(text) or (error is _DISK_FULL and "/dev/full" in text) for text in texts)

    def _names_new_host(self, line: str) -> bool:
        hosts = [host for host in _HOST.findall(line) if host in self._added()]
        known = self._terms.base.mentions(hosts) if hosts else {}
        return any(host not in known for host in hosts)

    def _has_little_room(self) -> bool:
        places = (self._terms.site.home.checkouts, tempfile.gettempdir())
        return any(shutil.disk_usage(place).free < _LITTLE_ROOM for place in places)

    def _denied_write(self, near: Sequence[str]) -> Iterator[Outside]:
        site, said = self._terms.site, near[0]
        for line in near:
            for name in reversed(paths_in(line)):
                said_in_full = said if line is said else f"{line} {said}"
                for link in self._terms.criteria.preparation.links:
                    if f"{name}/".startswith((f"{link}/", f"{site.repo.root / link}/")):
                        cure = f"A `link` is read-only. In twokey.toml, `copy` {link} or make it in `setup`."
                        yield Outside("write", link, f"may not write to {link}", said_in_full, cure)
                if name.startswith("/") and not line.startswith(f"{name}: ") and "/bin/" not in name:
                    yield from self._shut(Path(name), said_in_full)
                    return
        if _READ_ONLY.search(said) and not os.access(site.home.checkouts, os.W_OK):
            cure = "Set TWOKEY_HOME to a folder that can be written."
            yield Outside("disk", "", "is on a read-only disk", said, cure)

    def _shut(self, path: Path, said: str) -> Iterator[Outside]:
        site = self._terms.site
        existing = next(place for place in (path, *path.parents) if os.path.exists(place))
        if not os.access(existing, os.W_OK):
            if _READ_ONLY.search(said):
                cure = "Make that disk writable, or have the check write elsewhere."
                yield Outside("write", str(existing), f"writes to {existing}, a read-only disk", said, cure)
        elif path.is_relative_to(site.repo.root):
            cure = "Have it write to a path from the repository's root."
            yield Outside("write", "", "may not write to your own checkout", said, cure)
        elif site.level != "guard" and not path.is_relative_to(site.home.checkouts):
            folder = _folder_to_open(path, said)
            cure = f"To allow it, add `writable = [{json.dumps(folder)}]` to {site.home.config_file}."
            yield Outside("write", folder, f"may not write to {folder} in the sandbox", said, cure)

    def _missing_file(self, line: str, text: str) -> Outside | None:
        if path := self._files.beside(line):
            problem = f"needs {path}, which lies outside the repository"
            return Outside("file", path, problem, line, f"Add `link = [{json.dumps(path)}]` to twokey.toml.")
        if path := self._files.ignored(line):
            key = "link" if path.rpartition("/")[2] in _INSTALLED else "copy"
            cure = f"Add `{key} = [{json.dumps(path)}]` to twokey.toml, or make it in `setup` there."
        elif path := self._files.never_made(line, text):
            cure = "Add the command that makes it to `setup` in twokey.toml."
        else:
            return None
        return Outside("file", path, f"needs {path}, which git ignores, so no checkout has it", line, cure)

    def _not_installed(self, lines: list[str]) -> Outside | None:
        terms, text = self._terms, "\n".join(lines)

        def naming(name: str) -> str:
            return next((line for line in reversed(lines) if name in line), "")

        for name in missing_programs(text):
            if name not in terms.base.modules and not is_asked_for(name, terms):
                cure = "Install it, bring it with `setup` or `link` in twokey.toml, or correct the checks."
                return Outside("program", name, f"needs {name}, which is not on PATH", naming(name), cure)
        cure = "Install it with `setup` in twokey.toml, or `link` the folder that holds it."
        # With a setup, the child can have a package installed by declaring it.
        for name in missing_dependencies(text, terms):
            if is_declared(name, terms) and not terms.criteria.preparation.setup:
                return Outside(
                    "package", name, f"needs {name}, which is not installed", naming(f"'{name}"), cure
                )
        is_the_task = is_asked_for("metadata", terms) or is_asked_for("PackageNotFoundError", terms)
        if (found := _NO_METADATA.search(text)) and not (is_the_task or terms.criteria.preparation.setup):
            return Outside("package", found[1], f"needs {found[1]}, which is not installed", found[0], cure)
        return None


def ends_in_assertion(trial: Trial, failure: str) -> bool:
    """Then the test got as far as judging the code, whatever else it complained of on its way."""
    case = trial.cases.get(failure)
    return bool(_FAILED_ASSERTION.search(case.detail if case else trial.run.output))


def _folder_to_open(path: Path, said: str) -> str:
    home = Path.home()
    if not path.is_relative_to(home) or path == home:
        return one_line(
            str(path if os.path.isdir(path) or re.search("mkdir|directory", said) else path.parent)
        )
    parts = path.relative_to(home).parts
    depth = next((depth for depth, part in enumerate(parts) if part not in _SHARED_BY_TOOLS), len(parts))
    return "/".join(("~", *parts[: depth + 1]))
