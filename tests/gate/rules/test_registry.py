from pathlib import Path

import pytest

from twokey.domain.verdict import Finding, decide
from twokey.gate.rules.registry import all_rules, table_rows

PAGE = Path(__file__).parents[3] / "docs/findings.md"


def test_the_docs_table_is_made_from_the_rules():
    written = [line for line in PAGE.read_text().splitlines() if line.startswith("| `")]
    rows = table_rows()
    assert written == rows, "docs/findings.md needs these rows, in order of verdict and kind:\n" + "\n".join(
        row for row in rows if row not in written
    )


@pytest.mark.parametrize(
    ("kinds", "verdict"),
    [
        ([], "verified"),
        (["known_failures"], "verified"),
        (["known_failures", "flaky"], "needs_review"),
        (["flaky", "cannot_start"], "unverified"),
        (["cannot_start", "check_failed"], "rejected"),
    ],
)
def test_the_worst_finding_decides(kinds, verdict):
    assert decide(rule.finding("") for rule in all_rules() if rule.kind in kinds) == verdict


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("cannot_start", "environment"), ("flaky", "project"), ("out_of_scope", "lane"), ("stub", "change")],
)
def test_a_finding_stored_without_a_cause_gets_that_of_its_kind(kind, cause):
    stored = f'{{"kind": "{kind}", "level": "review", "message": "m"}}'
    assert Finding.model_validate_json(stored).cause == cause
