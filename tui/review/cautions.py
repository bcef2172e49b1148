"""What the user should know before giving consent."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from ...coordinator.api import Drift
from ...coordinator.api.landing import MESSAGE_WIDTH
from ...coordinator.api.review import ReviewSession
from ...domain.text import count, one_line, some
from ..literal import BAD, BUSY, GOOD, MUTED, WARN, Part, joined, line
from .claim import finding_entry, mark_entry
from .subject import Subject

_MOST_NAMED, _MOST_MARKS = 20, 3


def cautions(
    subject: Subject, session: ReviewSession, drift: Drift, unopened: Sequence[str], *, outdated: bool
) -> Iterator[Content]:
    notes = session.notes
    cut = subject.candidate.left_out if subject.candidate else ()
    meant_out = notes.lost.union(notes.left_out, notes.cut.difference(cut))
    if back := [file.path for file in subject.files if file.path in meant_out]:
        yield line(
            f"! What you left out of {some(back)} is back in. To pick again, press esc.", f"bold {WARN}"
        )
    if drift.conflicts:
        yield line(f"≠ It conflicts in {some(drift.conflicts)}. Press esc, then B.", f"bold {WARN}")
    elif drift.behind:
        yield line("· The branch has moved on, so this is merged and checked again first.", MUTED)
    if subject.d.retryable:
        yield line("It failed only as it landed. Mend the cause and verify again, or override.", BUSY)
    if outdated:
        yield line("! Your message is from an earlier version. Check your words; d redrafts.", WARN)
    if unopened:
        named = one_line(some(unopened, 8))
        yield joined(("! ", WARN), (f"{count(len(unopened), 'file')} not seen yet: ", WARN), named)
    else:
        yield joined(("✔ ", GOOD), ("Every file has been on screen.", MUTED))
    pressing = [finding for finding in subject.findings if finding.level != "note"]
    yield from (joined(entry.sign, " ", entry.text) for entry in map(finding_entry, pressing[:_MOST_NAMED]))
    if more := pressing[_MOST_NAMED:]:
        yield line(f"and {count(len(more), 'more finding')}", WARN)
    marks = subject.lines.marks if subject.lines else []
    yield from (joined(entry.sign, " ", entry.text) for entry in map(mark_entry, marks[:_MOST_MARKS]))
    if marks[_MOST_MARKS:]:
        yield line(f"and {count(len(marks) - _MOST_MARKS, 'more marked place')}", WARN)
    if subject.lines and subject.lines.wants_tests and not marks:
        yield line("! No test fails without this change.", WARN)
    taken = {lane.spec.name for lane in subject.lanes}
    if rest := [x.name for x in subject.d.leading if x.spec.name not in taken and not x.spec.read_only]:
        yield line(f"· Lanes that are not part of this: {some(rest)}", MUTED)
    if comments := notes.comments:
        yield line(f"» {count(len(comments), 'comment')} of yours will not be sent.", WARN)


def about_subject(message: str) -> str:
    length = len(message.strip().partition("\n")[0])
    return (
        f"! The first line has {length} characters; {MESSAGE_WIDTH} is the usual limit"
        if length > MESSAGE_WIDTH
        else ""
    )


def hook_edit(patch: str) -> Iterator[Part]:
    yield "A commit hook made this edit, so nothing has landed. Consent again to take it.", f"bold {WARN}"
    for row in patch.splitlines():
        if row.startswith("diff --git "):
            yield row.rpartition(" b/")[2], "bold"
        elif not row.startswith(("index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
            yield row, {"+": GOOD, "-": BAD}.get(row[:1], MUTED)
