"""The findings that come from line evidence and from counterexamples."""

from collections.abc import Iterator

from ...domain.counterexample import COUNTEREXAMPLE
from ...domain.lines import UNTESTED
from ...domain.text import one_line, some
from ..facts import Facts
from ..rules.rule import Rule, Sign, rule
from .evidence import line_evidence

counterexample = Rule(
    COUNTEREXAMPLE, "review", "A test that the second opinion wrote fails on the change", cause="lane"
)


@rule(UNTESTED, "review", "With `require_tested`, a changed line that no check ran")
def untested_lines(facts: Facts) -> Iterator[Sign]:
    if not facts.criteria.require_tested:
        return
    lines = line_evidence(facts)
    if places := lines.places("not_run"):
        named = some(map(one_line, lines.labels("not_run")))
        yield Sign(f"`require_tested` is set, and no test ran {named}.", places[0].path, places[0].first)
