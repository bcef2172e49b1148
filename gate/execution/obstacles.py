"""Why a check could say nothing about a tree."""

import re
from typing import Literal

from ...domain.lazy import regex
from ...domain.scope import in_scope
from .trials import Conditions, Trial

Obstacle = Literal["timeout", "cannot_start", "no_tests"]

_NOT_THERE = regex(
    r"(?:: (?:command )?not found|\] Error 12[67]"
    r"|No rule to make target .*|No targets specified and no makefile.*)$"
    r"|Missing script: |Could not read package\.json|could not determine executable to run|can't open file '"
    r"|^/?(?:\w+/)*\w*sh: .*(?:cannot open|No such file)|could not find `Cargo\.toml`"
    r"|go: (?:cannot find main module|go\.mod file not found)|does not contain main module|: cd: .*can't cd"
    r"|error: unrecognized arguments",
    re.MULTILINE,
)
_MISSING_MODULE = regex(r"No module named '?(\w+)|Cannot find (?:module|package) '([\w@][^'/]*)")
_RAN_NOTHING = regex(
    r"^No test(?:s| files) found|^Error: No test files found|^Could not find '", re.MULTILINE
)


def obstacle(trial: Trial, terms: Conditions) -> Obstacle | None:
    run, cases = trial.run, trial.cases.values()
    if run.timed_out:
        return "timeout"
    if trial.passing or any(case.name and case.status == "failed" for case in cases):
        return None
    if run.exit_code and (
        run.exit_code in (126, 127) or _NOT_THERE.search(run.output) or _lacks_dependency(run.output, terms)
    ):
        return "cannot_start"
    if trial.failing:
        return None
    return "no_tests" if trial.reports or (run.exit_code and _RAN_NOTHING.search(run.output)) else None


def _lacks_dependency(output: str, terms: Conditions) -> bool:
    """A module that the lane could write is work to do, not a fault of the environment."""
    scope = terms.criteria.scope

    def ours(name: str) -> bool:
        places = (f"{folder}{name}{ending}" for folder in ("", "src/") for ending in (".py", "/__init__.py"))
        tool = name in ("pytest", "ruff", "mypy", "coverage")
        return name in terms.base.modules or (
            bool(scope) and not tool and any(in_scope(path, scope) for path in places)
        )

    return any(not ours("".join(names)) for names in _MISSING_MODULE.findall(output))
