"""Where consent lands. Never on a branch that the user didn't mean."""

import re
from dataclasses import dataclass

from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.requests import Accept
from ...workspace import remotes
from ...workspace.commits import is_branch_name, tip_of
from ...workspace.repo import Repo
from ...workspace.worktree import own_worktree


@dataclass(frozen=True)
class Target:
    branch: str | None
    """None for a detached HEAD."""
    parent: str
    new: bool = False
    uncommitted: bool = False
    """Only the checkout's files are written."""

    @property
    def label(self) -> str:
        return self.branch or "the detached HEAD"


def usual_branch(d: Delegation) -> str | None:
    """The branch of the approval, or the one on which earlier lanes have landed."""
    return next((each.branch for each in reversed(d.landings) if each.commit), d.proposal.branch)


def on_own_edits(d: Delegation, candidate: Candidate) -> bool:
    """Whether the candidate's base holds edits that the user had not committed."""
    return d.proposal.from_worktree and candidate.base == d.proposal.base != d.proposal.head


def moved_checkout(d: Delegation, repo: Repo, candidate: Candidate) -> Target | None:
    """For --apply: the checkout's commit, if its files are not those that the change was verified on."""
    head = own_worktree(repo) and repo.find_commit("HEAD")
    if not head or on_own_edits(d, candidate) or repo.tree_of(head) == repo.tree_of(candidate.base):
        return None
    return Target(repo.branch(), head, uncommitted=True)


def target_of(d: Delegation, repo: Repo, candidate: Candidate, request: Accept) -> Target:
    branch = request.branch or _branch_for_pull_request(d, repo, request)
    if branch is None:
        return _usual_target(d, repo, candidate)
    if not is_branch_name(repo, branch):
        raise Refusal(f"{branch!r} is not a valid branch name. Choose another.")
    if tip := tip_of(repo, branch):
        return Target(branch, tip)
    return Target(branch, d.proposal.head if on_own_edits(d, candidate) else candidate.base, new=True)


def _usual_target(d: Delegation, repo: Repo, candidate: Candidate) -> Target:
    branch, proposal = usual_branch(d), d.proposal
    tip = tip_of(repo, branch)
    if tip is None:
        raise Refusal(f"The branch {branch or 'HEAD'} is gone. Say where to commit with --branch NAME.")
    if branch is None and (repo.branch() is not None or not repo.is_ancestor(proposal.head, tip)):
        raise Refusal(
            "This started on a detached HEAD, which has gone elsewhere since. "
            "Say where to commit with --branch NAME."
        )
    elsewhere = proposal.base != proposal.head and not proposal.from_worktree and not d.landings
    if elsewhere and not d.stacked_on and not repo.is_ancestor(candidate.base, tip):
        carry = f", or --branch {branch} to carry just this change over" if branch else ""
        raise Refusal(
            f"This started from {proposal.base[:10]}, which is not on {branch or 'HEAD'}. "
            f"Use --branch NAME to commit on top of that{carry}."
        )
    return Target(branch, tip)


def _branch_for_pull_request(d: Delegation, repo: Repo, request: Accept) -> str | None:
    """A pull request can't come from the branch that it is meant for."""
    branch = usual_branch(d)
    if not request.pr or (branch and not remotes.is_trunk(repo, remotes.remote_for(repo, branch), branch)):
        return None
    words = re.findall(r"[a-z0-9]+", d.plan.goal.lower())[:5]
    return "twokey/" + "-".join([*(word[:20] for word in words), d.id[-6:]])
