"""Finds every rule, and applies them to the facts."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from ...domain.verdict import WORST_FIRST, Finding
from ..facts import Facts
from .rule import Rule

_GATE = __name__.rsplit(".", 2)[0]
_FOLDERS = ("rules", "patterns", "lines")


@cache
def all_rules() -> tuple[Rule, ...]:
    """Each `Rule` at the top level of a module in one of the gate's `_FOLDERS`."""
    rules: dict[str, Rule] = {}
    for folder in _FOLDERS:
        for module in pkgutil.iter_modules([str(Path(__file__).parents[1] / folder)]):
            for value in vars(import_module(f"{_GATE}.{folder}.{module.name}")).values():
                if isinstance(value, Rule) and rules.setdefault(value.kind, value) is not value:
                    raise ValueError(f"{module.name}.py has a second rule called {value.kind}.")
    return tuple(rules.values())


def findings_of(facts: Facts) -> list[Finding]:
    """From what has been run so far. It is cheap, so the gate asks after each step."""
    found = (finding for rule in all_rules() if not rule.reads_files for finding in rule.findings(facts))
    return [*facts.handback.findings, *found, *facts.borrowed]


def findings_in_files(facts: Facts) -> list[Finding]:
    return [finding for rule in all_rules() if rule.reads_files for finding in rule.findings(facts)]


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: WORST_FIRST.index(finding.verdict))


def table_rows() -> list[str]:
    """The rows of the table in docs/findings.md."""
    verdicts = {rule: rule.finding("").verdict for rule in all_rules()}
    rows = []
    for rule in sorted(verdicts, key=lambda rule: (WORST_FIRST.index(verdicts[rule]), rule.kind)):
        verdict = "Note" if rule.level == "note" else f"`{verdicts[rule]}`"
        rows.append(f"| `{rule.kind}` | {verdict} | {rule.description} |")
    return rows
