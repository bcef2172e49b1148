"""What `from` means in a `spawn_agent` call, where it may name another run."""

from typing import NamedTuple

from ..coordinator.api import Client
from ..coordinator.api.plans import fenced
from ..coordinator.api.review import ReviewSession, masked_patch, patch, whole_change
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.text import clip
from .runs import find, find_one

_LONGEST_DIFF = 60_000
_UNDER_REVIEW = "Your folder holds another agent's result, and this is its diff. Its task was: {goal}"


class StartingPoint(NamedTuple):
    start: str | None
    background: str = ""


class RunChange(NamedTuple):
    base: str
    tree: str
    lane: str | None
    """None for a delegation's combined result."""


def change_named(client: Client, d: Delegation, run_id: str) -> RunChange:
    if ":" not in run_id and (whole := whole_change(client.repo_holding(d), d)):
        return RunChange(*whole, None)
    lane = d.meant(find_one(client, run_id).lane)
    if lane.last is None or lane.tree is None:
        raise Refusal(f"{run_id} has handed nothing back yet. Use wait_for_agent first.")
    return RunChange(lane.last.base, lane.tree, lane.name)


def readable_diff(client: Client, d: Delegation, change: RunChange, paths: tuple[str, ...] = ()) -> str:
    session = ReviewSession(client, d)
    text = patch(client.repo_holding(d), change.base, change.tree, paths)
    return masked_patch(text, session.secrets).decode(errors="replace")


def starting_point(client: Client, start: str | None, *, only_reads: bool) -> StartingPoint:
    """A reviewer may look at any run's files. An editing task builds on a delegation's whole result."""
    if start is None or start == "worktree" or (":" not in start and client.repo.find_commit(start)):
        return StartingPoint(start)
    try:
        d = client.get(find(client, start)[0].delegation)
    except UserError:
        raise UserError(
            f"`from` is {start!r}, which is neither a commit, `worktree` nor a run's id."
        ) from None
    if d.proposal.git_dir != str(client.repo.git_dir):
        raise UserError(f"{d.id} belongs to another repository, {d.proposal.repo}.")
    if not only_reads:
        return StartingPoint(d.id)
    change = change_named(client, d, start)
    goal = d.plan.goal_of(d.lane(change.lane).spec) if change.lane else d.plan.goal
    diff = fenced(clip(readable_diff(client, d, change), _LONGEST_DIFF), "diff")
    commit = client.repo.scratch_commit(change.tree, change.base)
    return StartingPoint(commit, f"{_UNDER_REVIEW.format(goal=goal)}\n\n{diff}")
