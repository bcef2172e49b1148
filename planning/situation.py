"""What a lane's brief says about its surroundings: the other lanes, and what has changed around it."""

from typing import NamedTuple

from ..domain.forge import quoted
from ..domain.plan import Lane, Plan
from ..domain.text import clip, count, one_line, some
from .prose import bullets, fenced, joined, prompt

_ROOM_FOR_LANES = 12_000
_LEAST_ROOM = 300
_LONGEST_DIFF = 12_000
_LONGEST_MESSAGE = 1500
_MOST_COMMITS = 20
_MOST_PATHS = 30


class EarlierLane(NamedTuple):
    """A lane whose result this one starts from."""

    name: str
    summary: str = ""
    files: tuple[str, ...] = ()


class MovedBase(NamedTuple):
    """What the base has gained since the lane's last attempt."""

    commits: tuple[str, ...] = ()
    """Their subjects, newest first. Empty when an earlier lane was redone."""
    files: tuple[str, ...] = ()


class ConflictNews(NamedTuple):
    """The files that hold markers."""

    files: tuple[str, ...]
    theirs: tuple[str, ...] = ()
    """Why the other side changed them: its commit messages, or an earlier lane's summary."""
    ours: str = ""
    """What the child said of its own change."""


class Situation(NamedTuple):
    branch: str | None = None
    earlier: tuple[EarlierLane, ...] = ()
    moved: MovedBase | None = None
    conflict: ConflictNews | None = None
    left_out: str = ""
    """The diff of the lane's hunks that the user did not take."""
    patched: str = ""
    """The diff of the user's own edits to the lane's result."""


def other_lanes(plan: Plan, lane: Lane, situation: Situation, *, unrelated: bool) -> str:
    """With `unrelated`, the lanes share no goal, so a child learns only where the others work."""
    done = {each.name for each in situation.earlier}
    others = [each for each in plan.lanes if each.name != lane.name and each.name not in done]
    if not others:
        return ""
    room = max(_LEAST_ROOM, _ROOM_FOR_LANES // len(others))
    shown = [clip(_other_lane(each, lane, unrelated), room) for each in others[: _ROOM_FOR_LANES // room]]
    if len(shown) < len(others):
        shown.append(f"and {count(len(others) - len(shown), 'more lane')}")
    return f"{prompt('other-lanes')}\n{bullets(shown)}"


def _other_lane(other: Lane, lane: Lane, unrelated: bool) -> str:
    title = other.name
    if lane.name in other.after:
        title += " (starts from your result)"
    if other.read_only:
        title += " (only reads)"
    lines = [title]
    if other.goal and not unrelated:
        lines[0] += f": {one_line(other.goal)}"
    if other.scope:
        lines.append(f"Scope: {some(other.scope, _MOST_PATHS)}")
    if not unrelated:
        lines += [f"{number}. {one_line(step)}" for number, step in enumerate(other.steps, 1)]
    return "\n".join(lines)


def earlier_lanes(plan: Plan, lane: Lane, situation: Situation) -> str:
    if not situation.earlier:
        return ""
    room = max(_LEAST_ROOM, _ROOM_FOR_LANES // len(situation.earlier))
    specs = {each.name: each for each in plan.lanes}

    def told(earlier: EarlierLane) -> str:
        spec = specs.get(earlier.name)
        asked = " ".join(filter(None, (spec.goal, *spec.steps))) if spec else ""
        lines = [earlier.name]
        if asked:
            lines.append(f"Its task: {one_line(asked, room)}")
        lines.append(f"It changed: {some(earlier.files, _MOST_PATHS) or 'nothing'}")
        if earlier.summary.strip():
            lines.append(f"It reported:\n{quoted(clip(earlier.summary, room))}")
        return "\n".join(lines)

    lead = prompt("earlier-lanes-review" if lane.read_only else "earlier-lanes")
    return f"{lead}\n{bullets(map(told, situation.earlier))}"


def changes_around(plan: Plan, lane: Lane, situation: Situation) -> str:
    """What is different since the lane's last attempt, apart from what the parent says."""
    return joined(
        _moved(situation.moved) if situation.moved else "",
        _conflict(situation.conflict, plan.goal_of(lane)) if situation.conflict else "",
        _diff("left-out", situation.left_out),
        _diff("patched", situation.patched),
    ).strip()


def _moved(moved: MovedBase) -> str:
    subjects = [one_line(subject, 200) for subject in moved.commits[:_MOST_COMMITS]]
    if len(moved.commits) > _MOST_COMMITS:
        subjects.append(f"and {count(len(moved.commits) - _MOST_COMMITS, 'earlier commit')}")
    files = f"These files changed there: {some(moved.files, _MOST_PATHS)}." if moved.files else ""
    return "\n".join(filter(None, (prompt("base-moved"), bullets(subjects), files)))


def _conflict(conflict: ConflictNews, goal: str) -> str:
    theirs = joined(*(quoted(clip(text, _LONGEST_MESSAGE)) for text in conflict.theirs[:_MOST_COMMITS]))
    ours = quoted(clip(joined(goal, conflict.ours), _LONGEST_MESSAGE))
    return joined(
        prompt("conflict").replace("{files}", some(conflict.files, len(conflict.files))),
        f"What the new base set out to do:\n{theirs.strip()}" if theirs.strip() else "",
        f"What this change set out to do:\n{ours}",
    ).strip()


def _diff(lead: str, diff: str) -> str:
    return f"{prompt(lead)}\n{fenced(clip(diff, _LONGEST_DIFF), 'diff')}" if diff.strip() else ""
