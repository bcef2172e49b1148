"""The yardstick is all that judges the work: tests, their data, runner config and the checks' scripts.

A change may touch both. Crossing the base's yardstick with the new work, and the reverse, shows which
of the two made the checks pass.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ...workspace.tree_files import TreeFiles, text_of
from ...workspace.trees import take_paths, write_files
from ..runners.results import Case
from .paths import is_code, is_data, is_expected_output, is_paired_output, is_runner_config, is_test_path
from .reach import Reach
from .sections import is_mixed, with_yardstick
from .source_lists import only_lists_new_source

_RUNNER_MODULE = re.compile(r"(?:(.*)/)?(?:_?pytest|unittest|pluggy|doctest)(?:\.py|/__(?:init|main)__\.py)")
_RUNNER_PACKAGE = re.compile(
    r"(^|/)node_modules/(\.bin|@?(jest|vitest)[^/]*|mocha|chai|expect|assert)(/|\.js$)"
)
_LINT_CONFIG = re.compile(
    r"\.?(ruff|flake8|pylint|mypy|pyright|eslint|prettier|biome|golangci|shellcheck|ts(?=config))[\w.]*"
)
_CONFIG_ENDING = re.compile(r"(rc(\.\w+)?|ignore|config\.\w+|\.(toml|ini|json|ya?ml)|\.flake8)$")
_IMPORT = re.compile(r"^.*\b(?:import\b|require\b|from [\"']).*", re.MULTILINE)
_LISTS_SOURCE = re.compile(r"(?:[Mm]akefile|\.(?:mk|toml|ini|cfg))$")
_MAY_HELP = re.compile(r"\.go$|(?:^|/)_?(?:testing|assert\w*)(?:/\w+)?\.(?:py|[cm]?[jt]s)$")
_HELPS = re.compile(r"^func .*\btesting\.TB?\b|^(?:def|(?:export )?function) (?:assert|expect)", re.MULTILINE)
_MOST_READ = 200


@dataclass(frozen=True)
class Yardstick:
    """The parts of it that a change touches."""

    base: TreeFiles
    tree: str
    reach: Reach
    tests: frozenset[str] = frozenset()
    settings: frozenset[str] = frozenset()
    """Runner config, hooks and the checks' own files."""
    mixed: frozenset[str] = frozenset()

    @property
    def paths(self) -> list[str]:
        return sorted(self.tests | self.settings | self.mixed)

    @property
    def only_added_tests(self) -> bool:
        return self.base.paths.isdisjoint(self.paths)

    @property
    def touches_settings(self) -> bool:
        return bool(self.settings) or any(not path.endswith(".rs") for path in self.mixed)

    def bears_on(self, reach: Reach) -> bool:
        return (
            bool(self.paths) if reach.runs_code else self.touches_settings or bool(reach.judges & self.tests)
        )

    def old_on_new(self) -> str:
        """The new source under the base's yardstick."""
        # A check may name a test that the change was to write.
        named = {path for path in self.tests - self.base.paths if path in self.reach.script}
        return self._crossed(self.tree, self.base.tree, (self.tests - named) | self.settings)

    def new_on_old(self) -> str:
        return self._crossed(self.base.tree, self.tree, self.tests | self.settings)

    def _crossed(self, work: str, yardstick: str, whole: Collection[str]) -> str:
        repo = self.base.repo
        crossed = take_paths(repo, work, yardstick, whole) if whole else repo.tree_of(work)
        texts = {
            p: with_yardstick(p, text_of(repo, work, p), text_of(repo, yardstick, p), self.reach)
            for p in self.mixed
        }
        grafted = {path: text.encode() or None for path, text in texts.items() if text is not None}
        return write_files(repo, crossed, grafted) if grafted else crossed


def yardstick_of(
    base: TreeFiles, tree: str, changed: Sequence[str], reaches: Sequence[Reach], cases: Iterable[Case]
) -> Yardstick:
    reach = Reach(
        "".join(each.script for each in reaches),
        {path for each in reaches for path in each.judges},
        {name for each in reaches for name in each.package_scripts},
    )
    ran = {case.file for case in cases if not is_doctest(case)}
    added = [path for path in changed if path not in base.paths]
    listing = {
        path
        for path in changed
        if added and (is_mixed(path) or _is_setting(path, reach, base)) and _LISTS_SOURCE.search(path)
        if only_lists_new_source(base.text(path), text_of(base.repo, tree, path), base.paths, added)
    }
    changed = [path for path in changed if path not in listing]
    settings = {path for path in changed if _is_setting(path, reach, base)}
    tests = {
        path
        for path in changed
        if is_test_path(path) or path in ran or (is_expected_output(path) and not path.startswith("docs/"))
    }
    if any(each.runs_code for each in reaches):
        tests |= {path for path in changed if path in base.paths and is_paired_output(path, base.stems)}
        tests |= set(filter(partial(_is_helper, base), changed[:_MOST_READ]))
        tests |= _fixtures(base, [path for path in changed if path not in tests], ran | reach.judges)
    mixed = [path for path in changed if is_mixed(path) and path not in settings and path not in tests][
        :_MOST_READ
    ]
    differing = [
        path
        for path in mixed
        if with_yardstick(path, text_of(base.repo, tree, path), base.text(path), reach) is not None
    ]
    return Yardstick(
        base, tree, reach, frozenset(tests - settings), frozenset(settings), frozenset(differing)
    )


def _is_helper(base: TreeFiles, path: str) -> bool:
    """Whether a file among the source is there to assert for tests."""
    if not _MAY_HELP.search(path) or is_test_path(path):
        return False
    return bool(_HELPS.search(base.text(path)))


def _fixtures(base: TreeFiles, changed: Sequence[str], judges: Collection[str]) -> set[str]:
    """Data files that no source names, but a test of the source does."""
    data = [path for path in changed if path in base.paths and is_data(path) and not is_mixed(path)][
        :_MOST_READ
    ]
    if not data:
        return set()

    def tests_source(path: str) -> bool:
        imported = {name for line in _IMPORT.findall(base.text(path)) for name in re.findall(r"\w+", line)}
        return path.endswith((".go", ".rs")) or not sources.isdisjoint(imported)

    code = [path for path in base.paths if is_code(path) and not (is_test_path(path) or path in judges)]
    sources = {part.partition(".")[0] for path in code for part in path.split("/")}
    mentions, fixtures = base.mentions({posixpath.basename(path) for path in data}), set()
    for path in data:
        readers = set(filter(is_code, mentions.get(posixpath.basename(path), ())))
        if readers.isdisjoint(code) and any(map(tests_source, sorted(readers)[:_MOST_READ])):
            fixtures.add(path)
    return fixtures


def _is_setting(path: str, reach: Reach, base: TreeFiles) -> bool:
    name = posixpath.basename(path)
    tool = _LINT_CONFIG.fullmatch(name) if _CONFIG_ENDING.search(name) else None
    lints = bool(tool and re.search(rf"\b{'tsc' if tool[1] == 'ts' else tool[1]}\b", reach.script))
    # Expected output that the base lacks is the change's to write.
    judges = path in reach.judges and (path in base.paths or not is_expected_output(path))
    return lints or judges or is_runner_config(path) or shadows_runner(path, base)


def shadows_runner(path: str, base: TreeFiles) -> bool:
    """Whether a new file would be found in place of a test runner."""
    if path in base.paths:
        return False
    if module := _RUNNER_MODULE.fullmatch(path):
        return not module[1] or module[1] in ("src", "lib", "test", "tests")
    return bool(_RUNNER_PACKAGE.search(path))


def is_doctest(case: Case) -> bool:
    """Such a test lives in a source file, and is named after its module."""
    module = case.file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return case.file.endswith(".py") and module in case.name.split(".") and not is_test_path(case.file)
