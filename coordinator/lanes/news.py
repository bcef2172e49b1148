"""What a child is told about all that has happened round its lane."""

from collections.abc import Sequence

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.lane import Attempt, LaneState
from ...planning.prose import joined, prompt
from ...planning.situation import ConflictNews, EarlierLane, MovedBase, Situation
from ...workspace.git import argument, fields
from ...workspace.repo import Repo
from ...workspace.trees import changes
from ..landing.target import usual_branch

_MOST_COMMITS = 1000
_MOST_PATHS = 200
_LEADS = {"gap": "again-gap", "feedback": "again-feedback", "answer": "again-answer"}


def earlier_messages(lane: LaneState) -> list[str]:
    said: list[str] = []
    for attempt in lane.attempts:
        if attempt.ticket.why in ("feedback", "answer", "follow"):
            said.append(attempt.ticket.message)
        said += attempt.steering
    return [text for text in dict.fromkeys(said) if text and text != lane.ticket.message]


def why_again(lane: LaneState, *, has_edits: bool) -> str:
    ticket = lane.ticket
    if ticket.why == "follow":
        return joined(prompt("again-follow"), ticket.message).strip()
    starts_anew = ticket.why in ("first", "fallback") and not has_edits
    if not lane.attempts or starts_anew or ticket.why == "conflict":
        return ticket.message
    where = "" if lane.spec.read_only else prompt("edits-kept" if has_edits else "edits-gone")
    return joined(prompt(_LEADS.get(ticket.why, "again-resume")), ticket.message, where).strip()


def situation_of(d: Delegation, lane: LaneState) -> Situation:
    earlier = (d.meant(name) for name in d.plan.before(lane.spec.name))
    done = tuple(EarlierLane(each.spec.name, _summary(each), touched(each.files)) for each in earlier)
    return Situation(branch=usual_branch(d), earlier=done)


def moved_situation(
    repo: Repo, d: Delegation, lane: LaneState, before: Attempt, base: str, conflicts: Sequence[str]
) -> Situation:
    """For a child whose edits of `before` have been merged onto a newer `base`."""
    commits = f"{before.base}..{d.base}"
    moved = MovedBase(_log(repo, commits, "%s"), touched(changes(repo, before.base, base)))
    situation = situation_of(d, lane)._replace(moved=moved)
    if not conflicts:
        return situation
    redone = (each for each in d.earlier(lane) if before.built_on.get(each.name) != each.tree)
    theirs = (*_log(repo, commits, "%B", conflicts), *map(_summary, redone))
    return situation._replace(conflict=ConflictNews(tuple(conflicts), theirs, _summary(lane)))


def _summary(lane: LaneState) -> str:
    """What its child has said about the work that is in the lane now, over all rounds."""
    if lane.spec.read_only:
        return lane.last.answer if lane.last else ""
    since = max((each.number - 1 for each in lane.attempts if each.start is None), default=0)
    claims = (each.claim for each in lane.attempts[since:] if each.outcome != "objected")
    return "\n".join(dict.fromkeys(claim.summary.strip() for claim in claims if claim)).strip()


def _log(repo: Repo, commits: str, form: str, paths: Sequence[str] = ()) -> tuple[str, ...]:
    git = repo.objects.with_env(GIT_LITERAL_PATHSPECS="1")
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", f"-{_MOST_COMMITS}", f"--format={form}")
    log = git.attempt("log", *options, commits, "--", *map(argument, paths[:_MOST_PATHS]))
    return tuple(text.strip() for text in fields(log.out))
