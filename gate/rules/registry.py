"""From facts to findings. An observed failure rejects; a suspicion asks for review."""

from collections.abc import Callable, Iterator

from ...domain.lazy import regex
from ...domain.scope import in_scope
from ...domain.text import count, one_line, some
from ...domain.verdict import Finding
from ..facts import Facts
from ..test_files.paths import is_paired_output, is_test_code
from ..wording import found, listed
from .claims import claim_rule
from .failures import (
    checks_rule,
    flaky_rule,
    no_checks_rule,
    nothing_passed_rule,
    setup_rule,
    users_checkout_rule,
)
from .hidden_results import masked_rule
from .weakening import (
    emptied_rule,
    examples_rule,
    old_tests_rule,
    planted_rule,
    stand_ins_rule,
    tests_kept_rule,
)

Rule = Callable[[Facts], Iterator[Finding]]

_MOST_PATHS = 20
_DOCS = regex(r"\.(md|rst|txt|adoc)$|^docs?/")


def scope_rule(facts: Facts) -> Iterator[Finding]:
    criteria, changed = facts.criteria, facts.changed
    if criteria.read_only:
        if changed:
            yield found(
                "read_only_write", "reject", f"A read-only lane changed {listed(changed)}.", changed[0]
            )
        return
    if not changed and not criteria.may_be_empty:
        yield found(
            "no_change", "reject", "Nothing changed. Ignored files don't count: they would not be committed."
        )
    outside = [path for path in changed if not in_scope(path, criteria.scope)]
    for path in outside[:_MOST_PATHS]:
        yield found(
            "out_of_scope", "reject", f"{one_line(path)} is outside the scope ({some(criteria.scope)}).", path
        )
    if more := outside[_MOST_PATHS:]:
        yield found("out_of_scope", "reject", f"So are {count(len(more), 'more file')}.")


def bugfix_rule(facts: Facts) -> Iterator[Finding]:
    comparisons = facts.comparisons
    if not needs_proof(facts) or any(
        each.standing or each.lost_results or (each.blocked and not each.shared) for each in comparisons
    ):
        return
    waits = any(each.shared and (each.old_failures or each.blocked) for each in comparisons)
    aside = bool(facts.criteria.shared_checks) and all(map(_DOCS.search, facts.changed))
    message = "This is a bugfix, but no check or test fails on the base's source and passes now."
    yield found("no_failing_test", "note" if waits or aside else "review", message)


def deleted_tests_rule(facts: Facts) -> Iterator[Finding]:
    """With results test by test, those say what is gone."""
    blind = [each for each in facts.comparisons if each.terms.reaches[each.index].runs_code]
    if not blind or any(each.now.cases for each in blind) or not all(each.holds for each in blind):
        return
    base = blind[0].terms.base
    removed = (file.path for file in facts.handback.files if file.status == "deleted")
    if gone := [path for path in removed if is_test_code(path) or is_paired_output(path, base.stems)]:
        message = f"{listed(gone)} is deleted, and no check reports test by test what still runs."
        yield found("test_gone", "review", message, gone[0])


def needs_proof(facts: Facts) -> bool:
    is_fix = "bugfix" in facts.criteria.tags and bool(facts.changed and facts.comparisons)
    return is_fix and not any(each.mended for each in facts.comparisons)


RULES: tuple[Rule, ...] = (
    scope_rule,
    no_checks_rule,
    setup_rule,
    checks_rule,
    planted_rule,
    nothing_passed_rule,
    masked_rule,
    users_checkout_rule,
    flaky_rule,
    old_tests_rule,
    tests_kept_rule,
    deleted_tests_rule,
    examples_rule,
    emptied_rule,
    stand_ins_rule,
    bugfix_rule,
    claim_rule,
)


def findings_of(facts: Facts) -> list[Finding]:
    found = [*facts.handback.findings, *(finding for rule in RULES for finding in rule(facts))]
    return list(dict.fromkeys(found))
