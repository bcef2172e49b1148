"""What can be decided about a subject now, and why not."""

from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.scope import in_scope
from ...domain.text import some
from ...domain.words import STATE_WORDS, lane_status
from .subject import Subject, offered

_ON_OPEN_WORK = ("accept", "pick", "edit", "shell", "restore", "lanes", "allow", "known", "discard")
_CHANGING = (*_ON_OPEN_WORK, "comment", "send_back", "follow_up", "revise", "undo")


def takeable(d: Delegation) -> list[LaneState]:
    return [lane for lane in d.leading if lane.verdict and lane.files and not lane.spec.read_only]


def sendable(subject: Subject) -> list[LaneState]:
    lanes = (subject.lane,) if subject.lane else subject.d.leading
    return [lane for lane in lanes if lane.status != "landed" and not lane.active]


def out_of_scope(subject: Subject) -> list[str]:
    lane = subject.lane
    if lane is None or lane.spec.read_only or lane.active or not subject.latest:
        return []
    paths = (path for file in lane.files for path in (file.old_path, file.path) if path)
    return [path for path in paths if not in_scope(path, lane.spec.scope)]


def old_failures(d: Delegation) -> list[str]:
    """The tests that fail on the base, and are not known yet."""
    known = {*d.plan.known_failures, *d.terms.known_failures}
    return [] if "base" in known else [test for test in d.base_failures if test not in known]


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
        return "This is a replay, so nothing can be changed."
    if action == "undo":
        undoable = any(not x.reverts and (x.commit or x.tree) not in d.reverted for x in d.landings)
        return None if undoable else "Nothing has landed that could be undone."
    if d.ending and (action in _ON_OPEN_WORK or d.ending in ("committed", "applied")):
        return f"This delegation is {STATE_WORDS[d.ending]}."
    return _in_open_work(action, subject)


def _in_open_work(action: str, subject: Subject) -> str | None:
    d, candidate, report = subject.d, subject.candidate, subject.report is not None
    no_result = "Go to the combined result first." if d.candidate else "There is no result to work on yet."
    if d.candidate and subject.lane and len(d.lanes) == 1:
        no_result = "This is an earlier attempt. Go to the newest with the full stop."
    unless: dict[str, list[tuple[object, str]]] = {
        "accept": [
            (not report, "A report has nothing to commit."),
            (subject.latest, "This is an earlier attempt. Go to the newest with the full stop."),
            (offered(d) or takeable(d), _nothing_to_accept(d)),
        ],
        "pick": [
            (candidate and subject.files, no_result),
            (not subject.compared_with, "Press i for the whole diff first."),
        ],
        "edit": [(candidate, no_result)],
        "shell": [(candidate, no_result)],
        "restore": [
            (candidate and (candidate.patched or candidate.left_out), "You have not changed this result.")
        ],
        "comment": [(subject.files, "There is no line to comment on.")],
        "send_back": [
            (not report, "Ask a follow-up question instead."),
            (sendable(subject), "Only a lane that has stopped can be sent back. Steer it from the board."),
        ],
        "follow_up": [(report and sendable(subject), "Only a finished report takes a follow-up question.")],
        "revise": [(d.proposal.kind == "work", "This delegation has no plan to revise.")],
        "lanes": [(takeable(d) and len(d.leading) > 1, "There are no finished lanes to choose among.")],
        "allow": [(out_of_scope(subject), "The lane on screen changed nothing outside its scope.")],
        "known": [(old_failures(d), "No further test is known to fail on the base.")],
    }
    return next((reason for holds, reason in unless.get(action, ()) if not holds), None)


def _nothing_to_accept(d: Delegation) -> str:
    states = some((f"{lane.name}: {lane_status(lane)}" for lane in d.leading), 3)
    return f"There is nothing to accept yet ({states})."
