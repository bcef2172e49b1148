"""The verdict in a line, and the gate's progress while there is none."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from ...domain.lane import Progress
from ...domain.text import count, one_line, some
from ...domain.words import OUTCOME_WORDS, REPORT_WORDS, lane_status
from ..literal import BUSY, GOOD, MUTED, WARN, joined, line
from ..signs import SIGNS, clock, tests_words
from .decision import landed_where, landings_of
from .margin import totals
from .subject import Subject

_BAR = 10


def look(outcome: str | None) -> tuple[str, str]:
    return SIGNS.get(outcome or "running", ("!", WARN))


def badge(subject: Subject) -> Content:
    attempt, judgement = subject.attempt, subject.judgement
    outcome = (
        judgement.verdict if judgement else attempt.outcome if attempt and not subject.candidate else None
    )
    sign, style = look(outcome)
    if subject.report is not None and outcome != "rejected":
        return joined((f"{look('unverified')[0]} {REPORT_WORDS}", f"bold {WARN}"))
    if outcome:
        words = OUTCOME_WORDS[outcome]
        if outcome == "verified" and subject.lines and subject.lines.none_ran:
            words, style = f"{words}, but untested", WARN
    elif subject.judging:
        sign, words = "◐", "checking"
    elif subject.lane and not subject.candidate:
        words = lane_status(subject.lane)
    else:
        sign, style = look("rejected" if subject.d.combine_failure else "interrupted")
        words = "the lanes conflict" if subject.d.combine_failure else "not judged"
    return joined((f"{sign} {words.upper()}", f"bold {style}"))


def headline(
    subject: Subject, now: float, notes: Sequence[Content] = (), *, findings: bool = True
) -> Content:
    size = totals(subject.files) if subject.files else None
    said = joined(size, *notes, *_details(subject, now, findings), by=" · ")
    return joined(badge(subject), said, by="  ")


def _details(subject: Subject, now: float, findings: bool) -> Iterator[Content]:
    if subject.candidate and subject.d.ending and (landings := landings_of(subject)):
        yield line(landed_where(landings[-1]), f"bold {GOOD}")
    for lane in subject.lanes:
        if lane.spec.best_of > 1 and subject.candidate and not subject.d.ending:
            yield line(f"{lane.name}, one of {lane.spec.best_of} (b compares)", BUSY)
    if (unchanged := subject.unchanged) and not subject.d.ending:
        which = f"{some(unchanged, 3)}: " if subject.lanes[1:] else ""
        yield line(f"! {which}unchanged since you sent it back", f"bold {WARN}")
    if subject.report is not None and subject.attempt:
        yield line(f"the words of {subject.attempt.route.label}", MUTED)
    if subject.judging:
        if subject.d.standing_consent:
            yield line("commits if it verifies", GOOD)
        yield from (running(each, now) for each in subject.progress if each.step.status == "running")
    if (judgement := subject.judgement) is None:
        return
    pressing = sorted((f for f in judgement.findings if f.level != "note"), key=lambda f: f.level)
    if pressing and findings:
        more = f" (+{count(len(pressing) - 1, 'finding')})" if pressing[1:] else ""
        yield line(
            one_line(pressing[0].message.strip().split("\n")[0], 100) + more, look(judgement.verdict)[1]
        )
    elif judgement.tests_passed:
        yield line(tests_words(judgement))
    elif passed := {run.command for run in judgement.runs if run.step == "check" and run.passed}:
        yield line(count(len(passed), "check passes", "checks pass"))
    if judgement.lines and (measured := judgement.lines.summary):
        yield line(measured, WARN if judgement.lines.wants_tests else "")
    elif judgement.uncertain and not pressing and subject.report is None:
        yield line(f"not checked: {some(judgement.uncertain, 1)}", MUTED, 140)


def running(progress: Progress, now: float) -> Content:
    """A step that is under way, against the time that it took on the base."""
    spent, expected = max(0.0, now - progress.started_at), progress.step.expected_s
    name = line(progress.step.label, width=40)
    if not expected:
        return joined(name, (clock(spent), MUTED), by=" ")
    done = min(_BAR, int(_BAR * spent / expected))
    bar = joined(("━" * done, BUSY), ("─" * (_BAR - done), MUTED))
    return joined(name, bar, (f"{clock(spent)} of about {clock(max(1, expected))}", MUTED), by=" ")
