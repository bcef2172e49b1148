"""Holding a claim against the diff and the results, line by line."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Literal

from ...domain.claim import Claim, ClaimedCheck
from ...domain.text import one_line, some
from ...domain.verdict import Mark
from ..evidence.records import inspect_record
from ..execution.comparison import Comparison
from ..facts import Facts
from .rule import Sign, rule

_LANE_FOLDER = re.compile(r"^/.*?/\w+/\d+/work/")
_NOT_CLAIMED = "changed, but not in the claim"
_NOT_CHANGED = "claimed, but not changed"
_PUT_BACK = "an earlier round changed it, and this one put it back"
_FAILS = "claimed to pass, but it fails"
_NOT_FROZEN = "not one of the plan's checks, so it was not run"
_MOST_UNCLAIMED = 200


def marks(facts: Facts) -> tuple[Mark, ...]:
    claim = facts.handback.claim
    if claim is None:
        return ()
    summary = [Mark(subject="summary", text=claim.summary, status="unchecked")] if claim.summary else []
    return (
        *summary,
        *_file_marks(facts, claim),
        *(_check_mark(facts, check) for check in claim.checks),
        *(_record_mark(facts, path) for path in claim.evidence),
        *(Mark(subject="deviation", text=text, status="unchecked") for text in claim.deviations),
    )


@rule("claim_mismatch", "review", "The claim differs from the diff or from the results", cause="lane")
def claim_mismatch(facts: Facts) -> Iterator[Sign]:
    contradicted = [mark for mark in marks(facts) if mark.status == "contradicted"]
    for note in dict.fromkeys(mark.note for mark in contradicted if mark.subject == "file"):
        paths = [mark.text for mark in contradicted if mark.note == note]
        yield Sign(f"{note[0].upper()}{note[1:]}: {some(map(one_line, paths))}.", paths[0])
    for mark in contradicted:
        if mark.note == _FAILS:
            yield Sign(f"`{one_line(mark.text)}` is {_FAILS}.")


@rule("bad_evidence", "review", "An evidence record is missing, altered or contradicted", cause="lane")
def bad_evidence(facts: Facts) -> Iterator[Sign]:
    for mark in marks(facts):
        if mark.subject == "evidence" and mark.status == "contradicted":
            yield Sign(f"The record {one_line(mark.text)} {mark.note}.")


@rule(
    "no_evidence", "note", "The plan asks for a record of each check, and the claim lacks one", cause="lane"
)
def no_evidence(facts: Facts) -> Iterator[Sign]:
    if facts.criteria.wants_records and facts.handback.claim:
        records = (inspect_record(text) for text in facts.handback.records.values() if text)
        recorded = [_words(record.command or "") for record in records]
        for check in facts.criteria.checks:
            if _words(check.run) not in recorded:
                yield Sign(
                    f"The agent gave no record of `{one_line(check.run, 120)}`. The gate ran it itself."
                )


def _file_marks(facts: Facts, claim: Claim) -> Iterator[Mark]:
    if claim.files is None:
        return
    changed, covered = set(facts.changed), set(facts.handback.accounted_for)
    for text in dict.fromkeys(claim.files):
        # A read-only lane has changed nothing, so what it lists is what it read.
        if facts.criteria.read_only and not changed:
            yield Mark(subject="file", text=text, status="unchecked")
        elif meant := _meant(text, changed):
            covered |= meant
            yield Mark(subject="file", text=min(meant) if len(meant) == 1 else text, status="confirmed")
        elif _meant(text, set(facts.handback.accounted_for)):
            yield Mark(subject="file", text=text, status="unchecked", note=_PUT_BACK)
        else:
            yield Mark(subject="file", text=text, status="contradicted", note=_NOT_CHANGED)
    silent = [file.path for file in facts.handback.files if covered.isdisjoint((file.path, file.old_path))]
    for path in silent[:_MOST_UNCLAIMED]:
        yield Mark(subject="file", text=path, status="contradicted", note=_NOT_CLAIMED)


def _meant(text: str, changed: set[str]) -> set[str]:
    """The changed paths that an entry names, however it is spelt."""
    if text in changed:
        return {text}
    bare = re.sub(r"(:\d+(-\d+)?| \([^()]*\))$", "", text.strip().strip("`"))
    paths = {
        posixpath.normpath(_LANE_FOLDER.sub("", part.replace("\\", "/")))
        for part in re.split(" -> | → ", bare)
    }
    folders = tuple(f"{path}/" for path in paths)
    return paths & changed or {path for path in changed if path.startswith(folders)}


def _frozen(facts: Facts, command: str) -> Comparison | None:
    return next((each for each in facts.comparisons if _words(each.check.run) == _words(command)), None)


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def _why_not_run(facts: Facts, command: str) -> str:
    frozen = any(_words(check.run) == _words(command) for check in facts.criteria.checks)
    return "the gate did not get as far as running it" if frozen else _NOT_FROZEN


def _check_mark(facts: Facts, claimed: ClaimedCheck) -> Mark:
    def mark(status: Literal["confirmed", "contradicted", "unchecked"], note: str = "") -> Mark:
        return Mark(subject="check", text=claimed.command, status=status, note=note)

    ours = _frozen(facts, claimed.command)
    if ours is None:
        return mark("unchecked", _why_not_run(facts, claimed.command))
    if ours.blocked or (ours.outside and not ours.standing):
        return mark("unchecked", "it can't run in the gate's checkout")
    passed = ours.now.run.passed and not ours.lost_results
    if claimed.passed == passed:
        return mark("confirmed", "" if passed else "it fails, as claimed")
    if passed:
        return mark("contradicted", "claimed to fail, but it passes")
    return (
        mark("confirmed", "but for failures that are excused") if ours.holds else mark("contradicted", _FAILS)
    )


def _record_mark(facts: Facts, path: str) -> Mark:
    def mark(status: Literal["confirmed", "contradicted", "unchecked"], note: str) -> Mark:
        return Mark(subject="evidence", text=path, status=status, note=note)

    if path not in facts.handback.records:
        return mark("unchecked", "was not read")
    text = facts.handback.records[path]
    if text is None:
        return mark("contradicted", "is missing")
    record = inspect_record(text)
    if not record.intact:
        return mark("contradicted", record.problem)
    command = record.command or ""
    ours = _frozen(facts, command)
    if ours is None:
        return mark("unchecked", f"is intact; `{one_line(command, 80)}`: {_why_not_run(facts, command)}")
    if ours.blocked or ours.outside:
        return mark("unchecked", "is intact, but its command can't run in the gate's checkout")
    if record.passed and not ours.now.run.passed:
        return mark("contradicted", "says passed, but its command failed when run again")
    if not record.passed and ours.now.run.passed:
        # Such a record may well show the bug before its fix.
        return mark("unchecked", f"{record.problem}; its command passes now")
    return mark("confirmed", "is intact, and its command gave the same result when run again")
