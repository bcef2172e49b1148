"""The second pane: what the child said, line by line beside what the gate found."""

from collections import Counter
from collections.abc import Iterator

from textual.content import Content

from ...domain.delta import DELTA_LISTS, Delta
from ...domain.lane import Attempt, LaneState
from ...domain.lines import Place
from ...domain.text import clip, count, one_line
from ...domain.verdict import CheckRun, Finding, Judgement, Mark
from ...domain.words import lane_reason
from ..literal import BAD, BUSY, GOOD, MUTED, WARN, joined, line, lines
from .decision import decision_entries
from .margin import LEVEL_SIGNS, where
from .marks import GUTTER, words_for
from .sheet import MOST_ENTRIES, SheetEntry, bullets, left_out, section
from .subject import Subject
from .targets import InDiff, Passage

LEVEL_STYLES = {"reject": BAD, "review": WARN, "note": MUTED}
_MARKS = {"contradicted": ("✘", BAD), "confirmed": ("✔", GOOD), "unchecked": ("?", MUTED)}
_STEPS = {
    "setup": "setup",
    "base": "before the change",
    "rerun": "run again",
    "old_tests": "the old tests on the new code",
    "new_tests": "the new tests without the change",
    "evidence": "the agent's own record, run again",
}
_WHY_IT_FAILS = {
    "planted": "twokey made a test fail in a throwaway copy, to see that the runner reports it.",
    "new_tests": "This ran on the old code. A test that fails there shows that the change is needed.",
}
_LONGEST_TEXT = 1200


def claim_entries(subject: Subject) -> Iterator[SheetEntry]:
    findings = sorted(subject.findings, key=lambda finding: list(LEVEL_SIGNS).index(finding.level))
    pressing, notes = ([x for x in findings if (x.level == "note") == wanted] for wanted in (False, True))
    yield from section("Your decision", decision_entries(subject))
    yield from section("Findings", map(finding_entry, pressing), len(pressing))
    yield from section("Failing examples", _counterexamples(subject))
    marks = subject.lines.marks if subject.lines else []
    yield from section("Lines to read", map(mark_entry, marks), len(marks))
    speakers = () if subject.d.proposal.existing else subject.lanes
    for lane in speakers:
        attempt = subject.attempt if subject.lane else lane.last
        yield from _said(lane, attempt, "The agent's claims" if subject.lane else f"Claims of {lane.name}")
        yield SheetEntry()
        if attempt and attempt.claim:
            yield from section("Objections", bullets(map(_cut, attempt.claim.objections), ("!", WARN)))
            yield from section("Alternatives", bullets(map(_cut, attempt.claim.alternatives)))
            yield from section("Asks to change", bullets(attempt.claim.scope))
    if subject.candidate:
        yield from section(
            "Patched by you", (SheetEntry(line(p), "•", InDiff(p)) for p in subject.candidate.patched)
        )
        yield from section("Left out by you, in part or whole", bullets(subject.candidate.left_out))
    yield from section("twokey ran", _gate(subject))
    if subject.judgement:
        yield from section(
            "Tests that pass now, and fail without this change",
            bullets(subject.judgement.newly_passing, ("✔", GOOD)),
        )
        yield from section("Not checked", bullets(_doubts(subject.judgement), ("?", MUTED)))
    yield from section("Notes", map(finding_entry, notes), len(notes))
    for title, delta in _opinions(subject):
        yield from section(title, _opinion(delta))


def mark_entry(place: Place) -> SheetEntry:
    text = joined(line(place.label), (words_for(place.status, place.last - place.first + 1), MUTED), by=" ")
    return SheetEntry(text, (GUTTER[place.status][0], f"bold {WARN}"), InDiff(place.path, place.first))


def _counterexamples(subject: Subject) -> Iterator[SheetEntry]:
    for example in subject.failing_examples:
        whole = Passage(example.path, f"{example.doubt}\n\n{example.code}\n\n{example.output}")
        yield SheetEntry(line(f"{example.path}: the test and its failure"), ("✘", BAD), whole)


def _doubts(judgement: Judgement) -> list[str]:
    """Without those that the marks show already."""
    shown = set(judgement.lines.about_marks() if judgement.lines else ())
    return [text for text in judgement.uncertain if text not in shown]


def _cut(text: str) -> str:
    return clip(text, _LONGEST_TEXT)


def finding_entry(finding: Finding) -> SheetEntry:
    first, _, rest = finding.message.strip().partition("\n")
    if finding.is_inconclusive:
        # The check's own error and its cure are all that there is to act on.
        return SheetEntry(
            _cut(finding.message.strip()), ("◇", f"bold {WARN}"), Passage("Why", finding.message)
        )
    place = None if not finding.path or where(finding) in first else line(where(finding), MUTED)
    text = joined(one_line(first, 300) + (" …" if rest else ""), place, by=" ")
    whole = Passage(finding.kind.replace("_", " "), finding.message)
    target = InDiff(finding.path, finding.line) if finding.path and not rest else whole
    return SheetEntry(text, (LEVEL_SIGNS[finding.level], f"bold {LEVEL_STYLES[finding.level]}"), target)


def _said(lane: LaneState, attempt: Attempt | None, title: str) -> Iterator[SheetEntry]:
    marks = _marks(attempt) if attempt else []
    tally: Counter[str] = Counter(mark.status for mark in marks if attempt and attempt.judgement)
    counts = (
        (f"{tally[status]:,} {status}", style) for status, (_, style) in _MARKS.items() if tally[status]
    )
    yield SheetEntry(joined(line(title, f"bold {MUTED}"), joined(*counts, by=", "), by=": "))
    if attempt is None or attempt.handback is None or (attempt.result and attempt.result.fault):
        reason = lane_reason(lane) if attempt is lane.last else ""
        nothing = "Nothing yet." if lane.active and attempt is lane.last else "Nothing was handed back."
        yield SheetEntry((_cut(reason), WARN) if reason else (nothing, MUTED))
        return
    if attempt.claim is None:
        yield SheetEntry(("It made no claim, so only its files are judged.", MUTED))
    order = ("summary", "deviation", "check", "evidence", "file")
    marks.sort(key=lambda m: (m.subject != "summary", m.status != "contradicted", order.index(m.subject)))
    yield from (_mark_entry(mark, attempt) for mark in marks[:MOST_ENTRIES])
    yield from left_out(len(marks))


def _marks(attempt: Attempt) -> list[Mark]:
    """The gate's marks, and an unchecked one for each part of the claim that it has not marked."""
    marks = list(attempt.judgement.marks) if attempt.judgement else []
    if (claim := attempt.claim) is None:
        return marks
    marked = {mark.subject for mark in marks}
    said = {
        "summary": [claim.summary] if claim.summary else [],
        "deviation": claim.deviations,
        "file": claim.files or (),
        "check": [f"{each.command} {'passes' if each.passed else 'fails'}" for each in claim.checks],
        "evidence": claim.evidence,
    }
    return marks + [
        Mark.model_validate({"subject": subject, "text": text, "status": "unchecked"})
        for subject, texts in said.items()
        if subject not in marked
        for text in texts
    ]


def _mark_entry(mark: Mark, attempt: Attempt) -> SheetEntry:
    text = joined(("deviation: ", WARN) if mark.subject == "deviation" else None, _cut(mark.text))
    target: object = Passage("The agent says", mark.text) if len(mark.text) > _LONGEST_TEXT else None
    is_plainly_true = mark.status == "confirmed" and not mark.note
    if mark.subject == "file":
        text, target = line(f"changed {mark.text}" if is_plainly_true else mark.text), InDiff(mark.text)
    elif mark.subject == "check" and attempt.judgement:
        runs = (run for run in attempt.judgement.runs if run.step == "check" and run.command in mark.text)
        target = next(runs, None)
        text = joined(text, "passes" if is_plainly_true else None, by=" ")
    why = mark.note or ("twokey can't check a summary" if mark.subject == "summary" else "")
    note = line(why, BAD if mark.status == "contradicted" else MUTED, 300) if why else None
    return SheetEntry(lines([text, note]), _MARKS[mark.status], target)


def runs_of(subject: Subject) -> list[CheckRun]:
    return list(subject.judgement.runs) if subject.judgement else []


def _gate(subject: Subject) -> Iterator[SheetEntry]:
    """Each command once, with every run of it below."""
    by_command: dict[str, list[CheckRun]] = {}
    for run in runs_of(subject):
        by_command.setdefault(run.command, []).append(run)
    for command, (first, *others) in by_command.items():
        yield SheetEntry(
            lines([line(command, width=200), line(run_summary(first), MUTED)]), _sign(first), first
        )
        yield from (
            SheetEntry(line(run_summary(run), MUTED), joined("  ", _sign(run)), run) for run in others
        )
    signs = {"running": ("◐", BUSY), "passed": ("✔", GOOD), "failed": ("✘", BAD)}
    if subject.judgement is None:
        yield from (SheetEntry(line(each.step.label), signs[each.step.status]) for each in subject.progress)


def _sign(run: CheckRun) -> tuple[str, str]:
    """Failing is what some runs are for, so those get no cross."""
    if run.step in ("base", "new_tests"):
        return "·", MUTED
    return ("✔", GOOD) if run.passed else ("✘", BAD)


def run_summary(run: CheckRun) -> str:
    if run.step == "planted":
        return f"the checks {'caught' if run.passed else 'missed'} a failing test that twokey put in a copy"
    tests = ((run.tests_passed, "passed"), (len(run.failing), "failed"), (run.tests_skipped, "skipped"))
    result = ", ".join(f"{number:,} {word}" for number, word in tests if number)
    result = "timed out" if run.timed_out else result or ("passed" if run.passed else f"exit {run.exit_code}")
    if run.step == "new_tests" and run.failing:
        result += ", as expected"
    if run.seconds >= 10:
        result += f", {run.seconds:.0f} s"
    return f"{_STEPS[run.step]}: {result}" if run.step in _STEPS else result


def run_passage(run: CheckRun) -> Passage:
    why = [_WHY_IT_FAILS[run.step]] if run.step in _WHY_IT_FAILS else []
    failing = [f"{count(len(run.failing), 'failing test')}:", *run.failing, ""] if run.failing else []
    text = "\n".join([f"$ {run.command}", run_summary(run), *why, "", *failing, run.output or "(no output)"])
    return Passage(run.command, text)


def passages(subject: Subject) -> Iterator[tuple[Content, object]]:
    """All that can be read at length, each under a label."""
    for run in runs_of(subject):
        yield joined(_sign(run), line(run.command, width=40), (run_summary(run), MUTED), by=" "), run
    for lane in subject.lanes:
        attempt = subject.attempt if subject.lane else lane.last
        texts = {
            "The whole report": subject.report,
            "The agent's last message": attempt and attempt.handback and attempt.handback.answer,
            "What the agent was told": attempt and attempt.brief.text,
            "Why it was rejected": attempt and attempt.judgement and attempt.judgement.gap,
        }
        for title, text in texts.items():
            if text and isinstance(text, str):
                yield (
                    joined(f"  {title}", None if subject.lane else line(lane.name), by=" · "),
                    Passage(title, text),
                )


def _opinions(subject: Subject) -> Iterator[tuple[str, Delta]]:
    if subject.judgement and subject.judgement.second_opinion:
        yield "Second opinion", subject.judgement.second_opinion
        return
    for lane in subject.lanes:
        if subject.candidate and lane.judgement and lane.judgement.second_opinion:
            yield f"Second opinion on {lane.name}", lane.judgement.second_opinion


def _opinion(delta: Delta) -> Iterator[SheetEntry]:
    yield SheetEntry((f"A model's view, with {delta.confidence} confidence.", MUTED))
    labels = ("fact", "challenge", "conflict", "gap", "discard", "question", "see")
    for name, label in zip(DELTA_LISTS, labels, strict=True):
        sign = ("!", WARN) if label in ("challenge", "conflict", "gap") else ("•", MUTED)
        for text in getattr(delta, name):
            path, _, number = text.partition(":")
            target = InDiff(path, int(number) if number.isdecimal() else None) if label == "see" else None
            yield SheetEntry(joined((f"{label}: ", MUTED), _cut(text)), sign, target)
