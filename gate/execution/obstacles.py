"""Why a check could say nothing about a tree."""

import re
from typing import Literal

from ...domain.scope import in_scope
from ...domain.verdict import CheckRun
from .trials import Conditions, Trial

Obstacle = Literal["timeout", "cannot_start", "no_tests", "outside"]

_NOT_THERE = re.compile(
    r"(?:: (?:command )?not found|\] Error 12[67]"
    r"|No rule to make target .*|No targets specified and no makefile.*)$"
    r"|Missing script: |Could not read package\.json|could not determine executable to run|can't open file '"
    r"|^/?(?:\w+/)*\w*sh: .*(?:cannot open|No such file)|could not find `Cargo\.toml`"
    r"|go: (?:cannot find main module|go\.mod file not found)|does not contain main module|: cd: .*can't cd"
    r"|error: unrecognized arguments",
    re.MULTILINE,
)
_MISSING_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([\w@][^'/]*)")
_MISSING_PROGRAM = re.compile(
    r"sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found$|\bspawn(?:Sync)? ([\w.+-]+) ENOENT"
    r"|^(?:make(?:\[\d+\])?|\S*env|xargs): ['‘]?([\w.+-]+)['’]?: No such file"
    r'|exec: "([\w.+-]+)": executable file not found'
    r"|child_exception_type\(.*\n.*No such file or directory: '([\w.+-]+)'",
    re.MULTILINE,
)
_TOOLS = ("pytest", "ruff", "mypy", "coverage")
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(?:py|cfg)|.*requirements.*\.txt|Pipfile|package\.json")
_RAN_NOTHING = re.compile(
    r"^No test(?:s| files) found|^Error: No test files found|^Could not find '", re.MULTILINE
)


def obstacle(trial: Trial, terms: Conditions) -> Obstacle | None:
    run, cases = trial.run, trial.cases.values()
    if run.timed_out:
        return "timeout"
    if trial.passing or any(case.name and case.status == "failed" for case in cases):
        return None
    if run.exit_code and _lacks_something(run, terms):
        return "cannot_start"
    if trial.failing:
        return None
    return "no_tests" if trial.reports or (run.exit_code and _RAN_NOTHING.search(run.output)) else None


def _lacks_something(run: CheckRun, terms: Conditions) -> bool:
    programs = missing_programs(run.output)
    if programs and all(is_asked_for(name, terms) and name not in run.command.split() for name in programs):
        return False
    not_there = run.exit_code in (126, 127) or _NOT_THERE.search(run.output)
    return bool(not_there or missing_dependencies(run.output, terms))


def is_asked_for(name: str, terms: Conditions) -> bool:
    """What the goal names may be the very thing that the child is to write."""
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", terms.criteria.goal, re.IGNORECASE))


def missing_programs(output: str) -> list[str]:
    return ["".join(names) for names in _MISSING_PROGRAM.findall(output)]


def missing_dependencies(output: str, terms: Conditions) -> list[str]:
    """A module that the lane could write is work to do, not a fault of the environment."""
    scope = terms.criteria.scope

    def is_work(name: str) -> bool:
        if name in terms.base.modules:
            return True
        if name in _TOOLS or is_declared(name, terms):
            return False
        if not scope:
            return is_asked_for(name, terms)
        places = (f"{folder}{name}{ending}" for folder in ("", "src/") for ending in (".py", "/__init__.py"))
        return any(in_scope(path, scope) for path in places)

    names = dict.fromkeys("".join(names) for names in _MISSING_MODULE.findall(output))
    return [name for name in names if not is_work(name)]


def is_declared(module: str, terms: Conditions) -> bool:
    """Whether a manifest at the root lists it as a dependency."""
    name = re.escape(module).replace("_", "[-_]")
    listed = re.compile(
        rf"(?:^|(?<!name = )(?<!name\": )[\"'])\s*{name}(?![\w.-])", re.IGNORECASE | re.MULTILINE
    )
    return any(listed.search(terms.base.text(path)) for path in terms.base.tops if _MANIFEST.fullmatch(path))
