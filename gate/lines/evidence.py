"""From the coverage of the checks to a status for each changed line."""

from collections.abc import Iterable, Mapping

from ...domain.lines import FileLines, LineEvidence, LineStatus, worst_status
from ...domain.verdict import Judgement
from ..facts import Facts
from ..test_files.paths import is_test_path
from .changed import ChangedCode, FileCode
from .coverage import Coverage, line_id
from .mutants import can_be_probed

NO_EFFECT = "No test was added or changed, and no check gives another result than without this change"


def statuses_from(code: ChangedCode, coverages: Iterable[Coverage | None]) -> dict[str, LineStatus]:
    """By the id of each statement or line that some check measured."""
    measured = [coverage for coverage in coverages if coverage]
    statuses: dict[str, LineStatus] = {id: "not_run" for each in measured for id in each.missed}
    statuses |= {id: "run" for each in measured for id in each.ran}
    for file in code.files:
        for statement in file.statements:
            if statuses.get(statement.id) == "run" and can_be_probed(file, statement):
                statuses[statement.id] = "unprobed"
    return statuses


def evidence_from(code: ChangedCode, statuses: Mapping[str, LineStatus]) -> LineEvidence:
    files = (FileLines.of(file.path, file.digest, _lines(file, statuses)) for file in code.files)
    return LineEvidence(files=tuple(file for file in files if file.spans), unread=code.unread)


def _lines(file: FileCode, statuses: Mapping[str, LineStatus]) -> dict[int, LineStatus]:
    # Without a syntax tree, the lines that a report lists are the executable ones.
    listed = {line: statuses[id] for line in file.unparsed if (id := line_id(file.path, line)) in statuses}
    lines: dict[int, LineStatus] = listed or dict.fromkeys(file.unparsed, "not_measured")
    for statement, changed in file.statements.items():
        status = statuses.get(statement.id, "not_measured")
        for line in changed:
            lines[line] = worst_status([status, lines.get(line, status)])
    return lines


def line_evidence(facts: Facts) -> LineEvidence:
    code = facts.code or ChangedCode()
    trials = facts.now.trials if facts.now else ()
    statuses = statuses_from(code, (trial.coverage for trial in trials))
    if "refactor" in facts.criteria.tags:
        statuses |= {id: "run" for id, status in statuses.items() if status == "unprobed"}
    return evidence_from(code, statuses)


def with_line_evidence(judgement: Judgement, facts: Facts) -> Judgement:
    has_effect = any(map(is_test_path, facts.changed)) or any(
        each.mended or not each.holds or (each.base and set(each.now.cases) != set(each.base.cases))
        for each in facts.comparisons
    )
    no_effect = bool(facts.code and facts.comparisons and not has_effect)
    judgement = judgement.with_lines(line_evidence(facts).but(no_effect=no_effect))
    doubts = [NO_EFFECT] if no_effect else []
    for trial in facts.now.trials if facts.now else ():
        if trial.run.passed and trial.coverage and (name := trial.coverage.unwritten):
            doubts.append(f"A check's `coverage` names {name}, but it wrote no such file inside the checkout")
    return judgement.but(uncertain=(*doubts, *judgement.uncertain))
