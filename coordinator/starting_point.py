"""What `--from` means: a commit, the user's uncommitted edits, or another delegation's result."""

from typing import NamedTuple

from ..domain.delegation import Delegation
from ..domain.errors import UserError
from ..domain.text import some
from ..store.store import Store
from ..workspace.repo import Repo
from .ids import find_delegation

WORKTREE = "worktree"


class StartingPoint(NamedTuple):
    base: str
    stacked_on: str | None = None
    """The delegation that has yet to land what `base` holds."""
    warning: str = ""


def starting_point(repo: Repo, store: Store, head: str, start: str | None) -> StartingPoint:
    if start == WORKTREE:
        tree = repo.tree_of(head) if repo.bare else repo.snapshot_worktree()
        return StartingPoint(head if tree == repo.tree_of(head) else repo.scratch_commit(tree, head))
    if start is None:
        if not (dirty := repo.dirty()):
            return StartingPoint(head)
        warning = f"Lanes start from HEAD, without your uncommitted edits ({some(dirty, 3)})."
        return StartingPoint(head, warning=f"{warning} --from {WORKTREE} includes them.")
    if commit := repo.find_commit(start):
        return StartingPoint(commit)
    if (found := find_delegation(store, lambda: repo, start)) is None:
        raise UserError(
            f"{start!r} is not a commit here, nor a delegation. Name a branch, a tag, a commit id,"
            f" an id from `twokey history`, or `{WORKTREE}`."
        )
    below = store.load(found)
    if below.proposal.git_dir != str(repo.git_dir):
        raise UserError(f"{below.id} belongs to another repository, {below.proposal.repo}.")
    base = result_as_commit(repo, below)
    if base == below.commit:
        return StartingPoint(base)
    warning = f"It starts from {below.id}, which has not landed, and can land only after that."
    return StartingPoint(base, below.id, warning)


def result_as_commit(repo: Repo, d: Delegation) -> str:
    """The commit that holds its work: the real one once it has landed, and until then one on no branch."""
    if d.ending == "committed" and d.commit and not d.undone:
        return d.commit
    if d.candidate and d.consentable and d.ending in (None, "applied"):
        return repo.scratch_commit(d.candidate.tree, d.candidate.base)
    why = "was rejected" if d.verdict == "rejected" else "has no result that waits or has landed"
    raise UserError(f"{d.id} {why}, so nothing can start from it. See `twokey show {d.id}`.")
