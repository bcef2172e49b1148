"""A fix must come with something that fails without it."""

import re
from collections.abc import Iterator

from ..facts import Facts
from ..syntax.change import is_docs
from ..test_files.paths import is_test_path
from .rule import Sign, rule

_HOUSEKEEPING = re.compile(
    r"(?:^|/)(?:\.[^/]+(?:/.*)?|[^/]*\.(?:po|pot|mo|xlf|lock|sum)|[^/]*-lock\.\w+|LICEN[CS]E[^/]*"
    r"|Cargo\.toml|pyproject\.toml|package\.json|go\.mod|setup\.cfg|tox\.(?:ini|toml))$"
)
"""CI and tool settings, manifests and translations. A project's tests seldom have a say on them."""


@rule("no_failing_test", "review", "A `bugfix` with nothing that fails on the old source")
def no_failing_test(facts: Facts) -> Iterator[Sign]:
    comparisons = facts.comparisons
    if not needs_proof(facts) or any(
        each.standing or each.outside or each.lost_results or (each.blocked and not each.shared)
        for each in comparisons
    ):
        return
    waits = any(each.shared and (each.old_failures or each.blocked) for each in comparisons)
    aside = bool(facts.criteria.shared_checks) and all(map(is_docs, facts.changed))
    message = "This is a bugfix, but no check or test fails without it, so nothing shows that it works."
    yield Sign(message, level="note" if waits or aside else "review")


def needs_proof(facts: Facts) -> bool:
    criteria = facts.criteria
    if "bugfix" not in criteria.tags or not (facts.changed and facts.comparisons):
        return False
    if any(each.mended for each in facts.comparisons):
        return False
    return not criteria.tags_inferred or facts.once(_alters_behaviour)


def _alters_behaviour(facts: Facts) -> bool:
    """Outside the tests: no test can show that another was mended."""
    change = facts.change
    altered = [file.path for file in change.files.values() if not file.same_behaviour]
    altered += [file.path for file in change.unread if not is_docs(file.path)]
    return any(not is_test_path(path) and not _HOUSEKEEPING.search(path) for path in altered)
