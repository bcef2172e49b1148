"""A judgement in words: what was verified, what is uncertain, and what a child must still do."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..domain.text import clip, count, one_line, some
from ..domain.verdict import Finding
from .execution.comparison import Comparison
from .execution.planting import ESCAPES
from .facts import Facts

REPORTS_FAILURES = "The test runner reports failures: it caught a planted one"

_ERRORS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^E +(\S.*)",
        r"^\s*((?:[\w.]*(?:Error|Exception)(?: \[\w+\])?|error(?:\[\w+\])?|panic): .+)",
        r"^\s*(\S+_test\.go:\d+: .+)",
        r"panicked at .*\n(.+)",
    )
]
_MOST_DETAILS = 5
_MOST_NAMES = 40
_LONGEST_DETAIL = 1200
_LONGEST_OUTPUT = 3000
_UNPLANTED = {
    "unplanted": "No failing test could be planted under {} ({})",
    "unreached": "{} ({}) stopped before it reached the planted test",
    "passed": "A planted test passes under {} ({}), on the base too",
    "ignored": "{} ({}) exits with 0 when a test fails, on the base too",
    "vanished": "{} ({}) leaves out a planted test, on the base too",
}


def listed(names: Iterable[str]) -> str:
    return some(one_line(name, 160) for name in names)


def quoted(each: Comparison) -> str:
    return f"`{one_line(each.check.run, 120)}`"


def error_in(text: str) -> str:
    """The line of a failure that says what went wrong, after the subtest's name if there is one."""
    found = next(filter(None, (pattern.search(text) for pattern in _ERRORS)), None)
    said = one_line(found[1] if found else "".join(text.strip().splitlines()[-1:]), 200)
    subtest = re.search(r"^In the subtest (.+)", text, re.MULTILINE)
    return f"subtest {one_line(subtest[1], 80)}: {said}" if subtest else said


def verified(facts: Facts, findings: Sequence[Finding]) -> Iterator[str]:
    kinds = {finding.kind for finding in findings if finding.level != "note"}
    if "planted_passed" not in kinds:
        yield from (
            _passes(each)
            for each in facts.comparisons
            if each.holds and (each.now.run.passed or each.now.passing)
        )
        if mended := facts.newly_passing:
            verb = "fails" if len(mended) == 1 else "fail"
            named = some((one_line(id, 120) for id in mended), 3)
            yield f"{count(len(mended), 'test')} {verb} without this change: {named}"
        if any(planting.fate == "caught" for planting in facts.plantings):
            yield REPORTS_FAILURES
    if any(each.old and each.old.passing for each in facts.comparisons) and "old_tests_fail" not in kinds:
        yield "The tests also pass as they were before this change"
    if facts.criteria.scope and facts.changed and kinds.isdisjoint(("out_of_scope", "read_only_write")):
        yield "Every changed file is within the scope"


def _passes(each: Comparison) -> str:
    run = each.now.run
    if not each.now.cases:
        return f"{quoted(each)} passes" + (", and fails without this change" if each.mended else "")
    excused = f", {len(each.now.failing):,} excused" if each.now.failing else ""
    skipped = f", {run.tests_skipped:,} skipped" if run.tests_skipped else ""
    return f"{quoted(each)} passes: {count(run.tests_passed, 'test')}{skipped}{excused} ({run.runner})"


def uncertain(facts: Facts) -> Iterator[str]:
    """The limits of what was run. The findings speak for themselves."""
    for each in facts.comparisons:
        if each.holds:
            yield from _limits(facts, each)
    for planting in facts.plantings:
        if planting.fate != "caught" and (planting.fate not in ESCAPES or planting.fate == planting.on_base):
            yield _UNPLANTED[planting.fate].format(quoted(facts.comparisons[planting.index]), planting.runner)
    if idle := _passing_either_way(facts):
        yield f"New, but passing without this change too: {listed(idle)}"
    if facts.vacuous:
        yield f"New, but testing nothing: {listed(dict.fromkeys(case.id for case in facts.vacuous))}"
    claim = facts.handback.claim
    if claim and claim.deviations:
        yield f"The agent reports {count(len(claim.deviations), 'deviation')} from the plan"
    if not facts.criteria.checks:
        yield "The report is unchecked" if facts.criteria.read_only else "No check was run"


def _passing_either_way(facts: Facts) -> list[str]:
    """The new tests, where the source changes too and nothing shows that it had to."""
    has_source = facts.yardstick is not None and not set(facts.changed) <= set(facts.yardstick.paths)
    if not has_source or any(each.mended for each in facts.comparisons) or not facts.code:
        return []
    tried = (
        each.fresh.passing & each.now.passing - each.ran_before.keys()
        for each in facts.comparisons
        if each.fresh
    )
    return sorted({id for ids in tried for id in ids})


def _limits(facts: Facts, each: Comparison) -> Iterator[str]:
    base, script = each.base, each.terms.reaches[each.index].script
    if not each.now.cases:
        missing = f": it wrote no JUnit report at {one_line(each.check.report)}" if each.check.report else ""
        yield f"{quoted(each)} counts by its exit code only{missing}"
        added = [
            file.path
            for file in facts.handback.files
            if file.status == "added" and file.path in script.split()
        ]
        if added and each.terms.reaches[each.index].runs_code:
            yield f"{quoted(each)} names {some(map(one_line, added))}, which the change itself adds"
    elif base is None or not base.cases:
        yield f"{quoted(each)} gave no test results on the base to compare with"
    elif idle := [
        id for id, case in each.now.cases.items() if case.status == "skipped" and id not in base.cases
    ]:
        yield f"New, but skipped: {some(one_line(id, 120) for id in idle)}"
    if each.now.failing and "&&" in script:
        yield f"{quoted(each)} ends at an excused failure, so what follows its tests may not have run"


def gap(facts: Facts, findings: Sequence[Finding]) -> str:
    """What rejects first, then what would hold up the next attempt, then the output that shows why."""
    faults = [finding.for_child for finding in findings if finding.level == "reject"]
    doubts = [
        finding.for_child
        for finding in findings
        if finding.level == "review" and finding.kind != "claim_mismatch" and not finding.is_inconclusive
    ]
    parts = ["\n".join(faults), "Also in doubt:\n" + "\n".join(doubts[:_MOST_NAMES]) if doubts else ""]
    if facts.now and facts.now.setup and not facts.now.setup.passed:
        parts.append(f"Output of setup:\n{clip(facts.now.setup.output.strip(), _LONGEST_OUTPUT)}")
    for each in facts.comparisons:
        if not (each.holds or each.blocked or (each.outside and not each.standing)):
            parts += _shown(each)
    return "\n\n".join(filter(None, parts))


def _shown(each: Comparison) -> Iterator[str]:
    cases = [each.now.cases[id] for id in each.standing if id in each.now.cases]
    told = [case for case in cases if case.detail][:_MOST_DETAILS]
    yield from (f"FAILED {case.id}\n{clip(case.detail, _LONGEST_DETAIL)}" for case in told)
    if others := [case.id for case in cases if case not in told]:
        yield f"Failing: {some(others, _MOST_NAMES)}"
    # Of a file that can't be loaded, runners often say more in their output than in their report.
    if (not told or not all(case.name for case in told)) and (output := each.now.run.output.strip()):
        yield f"Output of {quoted(each)}:\n{clip(output, _LONGEST_OUTPUT)}"
