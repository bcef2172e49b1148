"""A judgement in words: what was verified, what is uncertain, and what a child must still do."""

from collections.abc import Iterable, Iterator, Sequence

from ..domain.text import clip, count, one_line, some
from ..domain.verdict import Finding
from .execution.comparison import Comparison
from .execution.planting import ESCAPES
from .facts import Facts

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


def verified(facts: Facts, findings: Sequence[Finding]) -> Iterator[str]:
    kinds = {finding.kind for finding in findings if finding.level != "note"}
    if "planted_passed" not in kinds:
        yield from (
            _passes(each)
            for each in facts.comparisons
            if each.holds and (each.now.run.passed or each.now.passing)
        )
        if mended := facts.newly_passing:
            fails = (
                "fails on the base's source and passes"
                if len(mended) == 1
                else "fail on the base's source and pass"
            )
            yield f"{count(len(mended), 'test')} {fails} now: {some((one_line(id, 120) for id in mended), 3)}"
        if any(planting.fate == "caught" for planting in facts.plantings):
            yield "A planted failing test was reported as failing"
    if any(each.old and each.old.passing for each in facts.comparisons) and "old_tests_fail" not in kinds:
        yield "The base's tests pass on the new source"
    if facts.criteria.scope and facts.changed and kinds.isdisjoint(("out_of_scope", "read_only_write")):
        yield "Every changed file is within the scope"


def _passes(each: Comparison) -> str:
    run = each.now.run
    if not each.now.cases:
        return f"{quoted(each)} passes" + (", and fails on the base" if each.mended else "")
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
    if facts.vacuous:
        yield f"New, but testing nothing: {listed(dict.fromkeys(case.id for case in facts.vacuous))}"
    claim = facts.handback.claim
    if claim and claim.deviations:
        yield f"The child reports {count(len(claim.deviations), 'deviation')} from the plan"
    if not facts.criteria.checks:
        yield "The report is unchecked" if facts.criteria.read_only else "No check was run"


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
    faults = [finding.message for finding in findings if finding.level == "reject"]
    doubts = [
        finding.message
        for finding in findings
        if finding.level == "review" and finding.kind != "claim_mismatch"
    ]
    parts = ["\n".join(faults), "Also in doubt:\n" + "\n".join(doubts[:_MOST_NAMES]) if doubts else ""]
    if facts.now and facts.now.setup and not facts.now.setup.passed:
        parts.append(f"Output of setup:\n{clip(facts.now.setup.output.strip(), _LONGEST_OUTPUT)}")
    for each in facts.comparisons:
        if not (each.holds or each.blocked):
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
