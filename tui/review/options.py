"""What can be decided about a subject now, and why not."""

from collections.abc import Iterator

from ...domain.candidate import Landing
from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.text import some
from ...domain.words import STATE_WORDS, named_status
from .subject import Subject, offered

_ON_OPEN_WORK = (
    "accept",
    "pick",
    "pick_all",
    "edit",
    "shell",
    "restore",
    "lanes",
    "allow",
    "known",
    "discard",
    "send_marks",
)
_CHANGING = (*_ON_OPEN_WORK, "comment", "send_back", "follow_up", "revise", "undo", "resume")
REPLAY = "This is a replay, so nothing can be changed."
_CUT_SHORT = ("interrupted", "provider_failed", "timed_out", "cancelled")


def takeable(d: Delegation) -> list[LaneState]:
    return [lane for lane in d.leading if lane.verdict and lane.files and not lane.spec.read_only]


def sendable(subject: Subject) -> list[LaneState]:
    lanes = (subject.lane,) if subject.lane else subject.d.leading
    return [lane for lane in lanes if lane.status not in ("landed", "waiting", "queued", "working")]


def undoable(d: Delegation) -> list[Landing]:
    return [each for each in d.landings if not each.reverts and (each.commit or each.tree) not in d.reverted]


def old_failures(subject: Subject) -> list[str]:
    """The tests that fail on the base and are not known yet, less those that this change has fixed."""
    d, judgement = subject.d, subject.judgement
    settled = {
        *d.plan.known_failures,
        *d.terms.known_failures,
        *(judgement.newly_passing if judgement else ()),
    }
    return [] if "base" in settled else [test for test in d.base_failures if test not in settled]


def contest_of(subject: Subject) -> str | None:
    lanes = (subject.lane,) if subject.lane else subject.d.lanes
    return next((lane.spec.name for lane in lanes if lane.spec.best_of > 1), None)


def obstacle(action: str, subject: Subject, *, live: bool) -> str | None:
    d = subject.d
    if action == "compare":
        return None if contest_of(subject) else "Only a best-of lane has contenders to compare."
    if action not in _CHANGING:
        return None
    if not live:
        return REPLAY
    if action == "undo":
        return None if undoable(d) else "Nothing has landed that could be undone."
    if action == "resume":
        cut_short = any(lane.open and lane.outcome in _CUT_SHORT for lane in subject.lanes) and not d.ending
        stopped = d.state in ("interrupted", "discarded", "cancelled") or cut_short
        stopped = stopped or any(not lane.needs_user for lane in d.holding_up)
        return None if stopped else "Nothing here was cut short or discarded."
    if d.ending and (action in _ON_OPEN_WORK or d.ending in ("committed", "applied")):
        return f"This delegation is {STATE_WORDS[d.ending]}."
    return next((reason for holds, reason in _unmet(action, subject) if not holds), None)


def _unmet(action: str, subject: Subject) -> Iterator[tuple[object, str]]:
    """What must hold for an action, each with what to say if it doesn't."""
    d, candidate, report = subject.d, subject.candidate, subject.report is not None
    if action in ("accept", "pick", "pick_all", "edit", "shell"):
        yield not report, "A report has nothing to commit."
        yield subject.latest, "This is an earlier attempt. Go to the newest with the full stop."
    if action in ("pick", "pick_all", "edit", "shell"):
        yield candidate, "Go to the combined result first." if d.candidate else "There is no result yet."
    match action:
        case "accept":
            yield (
                not d.standing_consent,
                "You have consented, if it verifies. Send it back with r to withdraw that.",
            )
            yield offered(d) or takeable(d), _nothing_to_accept(d)
        case "pick" | "pick_all":
            yield not subject.place.resolution, "Press = for the whole diff first."
            yield not subject.compared_with, "Press i for the whole diff first."
        case "restore":
            yield candidate and (candidate.patched or candidate.left_out), "You have not changed this result."
        case "send_back":
            yield not report, "Ask a follow-up question instead, with m."
            yield not d.proposal.existing, "No agent made this change."
            yield sendable(subject) or (subject.lane and subject.lane.listening), "No lane here has stopped."
        case "send_marks":
            marked = subject.lines and subject.lines.wants_tests
            yield marked or subject.failing_examples, "No changed line is marked, and no example fails."
            yield subject.latest, "This is an earlier attempt. Go to the newest with the full stop."
        case "follow_up":
            yield report and sendable(subject), "Only a finished report takes a follow-up question."
        case "revise":
            yield d.proposal.kind == "work", "This delegation has no plan to revise."
        case "lanes":
            yield takeable(d) and len(d.leading) > 1, "There are no finished lanes to choose among."
        case "allow":
            yield subject.out_of_scope, "Nothing on screen was changed outside its lane's scope."
        case "known":
            yield old_failures(subject), "No further test failed before the change."


def _nothing_to_accept(d: Delegation) -> str:
    states = some((named_status(d, lane) for lane in d.leading), 3)
    return f"There is nothing to accept yet ({states})."
