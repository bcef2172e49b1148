"""Finds every rule, and applies them to the facts."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from ...domain.bugs import cause
from ...domain.errors import TwokeyError
from ...domain.verdict import WORST_FIRST, Finding
from ..facts import Facts
from .elsewhere import rule_failed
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
    found = [finding for rule in all_rules() if not rule.reads_files for finding in _applied(rule, facts)]
    broken = [
        rule_failed.finding(f"The rule {kind} broke: {what}") for kind, what in dict(facts.bugs).items()
    ]
    return [*facts.handback.findings, *found, *broken]


def findings_in_files(facts: Facts) -> list[Finding]:
    if not facts.changed:
        return []
    return [finding for rule in all_rules() if rule.reads_files for finding in _applied(rule, facts)]


def _applied(rule: Rule, facts: Facts) -> list[Finding]:
    """A bug in one rule must not cost the results of the checks, nor pass for the rule's consent."""
    if rule.kind not in facts.bugs:
        try:
            return rule.findings(facts)
        except (TwokeyError, OSError):
            raise
        except Exception as error:
            facts.bugs[rule.kind] = cause(error, facts.site.home, facts.repo.root)
    return []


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
