"""A fix must come with something that fails without it."""

import re
from collections.abc import Iterator

from ..facts import Facts
from .rule import Sign, rule

_DOCS = re.compile(r"\.(md|rst|txt|adoc)$|^docs?/")


@rule("no_failing_test", "review", "A `bugfix` with nothing that fails on the old source")
def no_failing_test(facts: Facts) -> Iterator[Sign]:
    comparisons = facts.comparisons
    if not needs_proof(facts) or any(
        each.standing or each.lost_results or (each.blocked and not each.shared) for each in comparisons
    ):
        return
    waits = any(each.shared and (each.old_failures or each.blocked) for each in comparisons)
    aside = bool(facts.criteria.shared_checks) and all(map(_DOCS.search, facts.changed))
    message = "This is a bugfix, but no check or test fails without it."
    yield Sign(message, level="note" if waits or aside else "review")


def needs_proof(facts: Facts) -> bool:
    is_fix = "bugfix" in facts.criteria.tags and bool(facts.changed and facts.comparisons)
    return is_fix and not any(each.mended for each in facts.comparisons)
