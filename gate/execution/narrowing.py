"""Which tests a further run needs. None means the whole suite, which is never wrong."""

import ast
import posixpath
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from ..runners.reading import can_narrow
from ..runners.results import Case
from ..runners.runner import Selection
from ..syntax.change import Change, ChangedFile, decoded
from ..test_files.paths import is_code, is_test_code
from ..test_files.reach import Reach
from ..test_files.yardstick import Yardstick
from .trials import Conditions, Round, Trial

_RUNNERS = {
    r"\.py$": {"pytest", "unittest"},
    r"\.[cm]?[jt]sx?$": {"jest", "vitest", "node --test"},
    r"_test\.go$": {"go test"},
}
"""mocha is missing because it loads all files into one process, where any can disarm another."""
_LINTER = re.compile(
    r"(?:\S*python[\d.]* -m )?(?:ruff|flake8|pylint|mypy|pyright|black|isort|codespell|eslint|prettier|biome"
    r"|gofmt|go vet|golangci-lint|shellcheck|tsc .*--noEmit)(?: |$)"
)
_GO_LEAK = re.compile(
    r"^func (?:init|TestMain)\b|^var .*\(|(?:^|[{;])\s*[\w.]+ = |\bos\.(?:Setenv|Chdir)", re.M
)
_PYTHON_LEAKS = frozenset({"setattr", "delattr", "exec", "eval", "start", "reload", "chdir", "putenv"})
_HARMLESS_CALLS = re.compile(r"(?:pytest|unittest|re|typing)\.(?!mock)|(?:Path|list|dict|set|tuple|range)\b")


def leading_linters(reaches: Sequence[Reach]) -> int:
    """How many of the first checks only read the code, so that they build nothing that a test needs."""

    def only_lints(reach: Reach) -> bool:
        return bool(reach.sequence) and all(map(_LINTER.match, reach.sequence)) and ">" not in reach.script

    return len(list(takewhile(only_lints, reaches)))


def of_failures(trials: Sequence[Trial]) -> Selection | None:
    """The failing tests alone."""
    red = [trial for trial in trials if not trial.run.passed]
    if not red or not all(trial.failing and _is_narrowable(trial) for trial in red):
        return None
    cases = _cases(trials)
    failing = [case for case in cases if case.status == "failed"]
    selection = _selection({case.file for case in failing}, cases, failing)
    needed = {case.name for case in failing}
    passing = (case for case in cases if case.file in selection.files and case.name not in needed)
    return replace(selection, skipped=tuple(passing))


class ChangedTests:
    """The test files that a change touches, where nothing else of what judges the work has changed."""

    def __init__(self, terms: Conditions, base: Round, yardstick: Yardstick, change: Change) -> None:
        self._terms, self._base, self._yardstick, self._change = terms, base, yardstick, change
        self._known = _cases(base.trials)

    def old_ones(self) -> Selection | None:
        """What must run as the base has it: those files, and the tests that the change may have mended."""
        if self._files is None or any(map(_may_reach_other_files, self._files)):
            return None
        paths = self._terms.base.paths
        edited = paths.intersection(self._yardstick.paths)
        # The test files of a Go package share their helpers.
        reworked = (file for file in self._files if file.removed and file.path.endswith(".go"))
        packages = {posixpath.dirname(file.change.old_path or file.path) for file in reworked}
        edited |= {
            path for path in paths if path.endswith("_test.go") and posixpath.dirname(path) in packages
        }
        failing = [case for case in self._known if case.status == "failed"]
        return _selection(edited | {case.file for case in failing}, self._known, failing)

    def new_ones(self) -> list[Selection]:
        """What to try on the base, least first: the new tests alone, then their whole files."""
        if self._files is None:
            return []
        files = _selection({file.path for file in self._files}, self._known)
        is_extended = any(file.change.status == "modified" for file in self._files)
        if is_extended and not any(file.removed for file in self._files):
            return [replace(files, skipped=tuple(self._known)), files]
        return [files]

    @cached_property
    def _files(self) -> list[ChangedFile] | None:
        yardstick, paths = self._yardstick, set(self._yardstick.paths)
        files = [file for file in self._change.files.values() if {file.path, file.change.old_path} & paths]
        read = {path for file in files for path in (file.path, file.change.old_path) if path}
        if yardstick.settings or yardstick.mixed or read != paths or not all(map(self._holds_tests, paths)):
            return None
        return None if self._are_imported(paths) else files

    def _holds_tests(self, path: str) -> bool:
        runners = {report.runner for trial in self._base.trials for report in trial.reports}
        fitting = next((names for ending, names in _RUNNERS.items() if re.search(ending, path)), set())
        is_new = path not in self._terms.base.paths
        ran = is_new or path.endswith(".go") or any(case.file == path for case in self._known)
        return is_test_code(path) and ran and bool(runners & fitting) and "mocha" not in runners

    def _are_imported(self, paths: set[str]) -> bool:
        stems = {
            posixpath.splitext(posixpath.basename(path))[0] for path in paths if not path.endswith(".go")
        }
        mentions = self._terms.site.files(self._yardstick.tree).mentions(stems) if stems else {}
        return any(is_code(path) and path not in paths for files in mentions.values() for path in files)


def _cases(trials: Sequence[Trial]) -> list[Case]:
    return [case for trial in trials for case in trial.cases.values()]


def _is_narrowable(trial: Trial) -> bool:
    return all(can_narrow(report.runner) for report in trial.reports)


def _selection(files: Collection[str], known: Sequence[Case], wanted: Sequence[Case] = ()) -> Selection:
    others = {case.file for case in known if case.file not in files and is_test_code(case.file)}
    functions = {case.name.partition("::")[0] for case in wanted}
    return Selection(frozenset(files), frozenset(others), functions=frozenset(functions))


def _may_reach_other_files(file: ChangedFile) -> bool:
    """Whether what a test file gains could make the tests of other files pass, as by patching the source."""
    new = decoded(file.new_content)
    if file.path.endswith(".go"):
        lines = new.split("\n")
        return any(_GO_LEAK.search(lines[number - 1]) for number in file.added if number <= len(lines))
    if not file.path.endswith(".py"):
        return False
    try:
        return not set(_python_leaks(new)) <= set(_python_leaks(decoded(file.old_content)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True


def _python_leaks(text: str) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    nodes = list(ast.walk(module))
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Delete):
            stores = (each for each in ast.walk(node) if isinstance(each, ast.Attribute | ast.Subscript))
            targets = (ast.unparse(each) for each in stores if not isinstance(each.ctx, ast.Load))
            if any(re.split(r"\W", target)[0] in imported for target in targets):
                yield ast.dump(node)
        elif isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            lasts = any(keyword.arg == "scope" for keyword in node.keywords)
            if lasts or (name.rpartition(".")[2] in _PYTHON_LEAKS and not name.startswith("monkeypatch.")):
                yield ast.dump(node)
    yield from map(ast.dump, _calls_at_import(module.body))


def _calls_at_import(body: Sequence[ast.stmt]) -> Iterator[ast.Call]:
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from _calls_at_import(statement.body)
        elif not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
            yield from (call for call in calls if not _HARMLESS_CALLS.match(ast.unparse(call.func)))
