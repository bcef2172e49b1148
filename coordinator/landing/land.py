"""The one step that changes the user's repository, and picking it up again after a crash.

The order is: record the landing, make everything ready aside, move the branch, move the files in,
record the end. Up to the branch's move nothing of the user's has changed; from there on the rest
can be done again.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from ...domain.candidate import Landing
from ...domain.errors import Refusal, TwokeyError
from ...domain.events import Landed, LandingAbandoned, LandingStarted
from ...domain.text import some
from ...workspace import trees
from ...workspace.commits import move_branch, tip_of
from ...workspace.delivery import Delivery
from ...workspace.git import name
from ...workspace.locks import locked
from ...workspace.repo import Repo
from ...workspace.worktree import Worktree, holder_of, own_worktree, refuse_if_rebasing
from ..runner.context import Run


class BranchMoved(Exception):
    """The branch is no longer where the commit was made for."""


def refuse_if_busy(repo: Repo, branch: str | None) -> None:
    for worktree in filter(None, {own_worktree(repo), holder_of(repo, branch)}):
        worktree.refuse_if_busy()
    if branch:
        refuse_if_rebasing(repo, branch)


def refuse_clashes(delivery: Delivery, *, staged: bool) -> None:
    if paths := delivery.clashes(staged=staged):
        other = ", or use --apply or --branch NAME" if staged else ""
        raise Refusal(
            f"You have uncommitted work in {some(paths)}, where this change lands. Both are kept. "
            f"Commit or stash yours and try again{other}."
        )


def land_commit(run: Run, landing: Landing) -> list[str]:
    """Put the commit on its branch. Returns the files that could not be written after that."""
    assert landing.commit
    repo, branch = run.repo, landing.branch
    expected, subject = None if landing.new_branch else landing.parent, landing.message.partition("\n")[0]
    holder = None if landing.new_branch else holder_of(repo, branch)
    if branch is None and holder is None:
        raise Refusal("The detached HEAD is no longer checked out. Say where to commit with --branch NAME.")
    with _recorded(run, landing), _locked(run, holder):
        refuse_if_busy(repo, branch)
        if not landing.new_branch and (holder_of(repo, branch), tip_of(repo, branch)) != (holder, expected):
            raise BranchMoved("The branch moved.")
        delivery = Delivery(repo, holder, landing.parent, landing.commit) if holder else None
        if delivery:
            refuse_clashes(delivery, staged=True)
            delivery.make_ready(index=True)
        if not move_branch(repo, branch, landing.commit, expected=expected, subject=subject):
            raise BranchMoved("The branch moved.")
        return delivery.put_in_place() if delivery else []


def land_files(run: Run, landing: Landing) -> list[str]:
    """Merge the change into the user's files as they are, and name those. Their index is not touched."""
    worktree = own_worktree(run.repo)
    with _recorded(run, landing), _locked(run, worktree):
        if worktree is None:
            raise Refusal(f"{run.repo.root} has no checkout to write to. Commit the change instead.")
        worktree.refuse_if_busy()
        delivery = _merged_with_files(run.repo, worktree, landing)
        refuse_clashes(delivery, staged=False)
        delivery.make_ready(index=False)
        if unwritten := delivery.put_in_place():
            raise Refusal(f"Could not write {some(unwritten)}. Fix that, then try again for the rest.")
        return [name(edit.path) for edit in delivery.edits]


@contextmanager
def _recorded(run: Run, landing: Landing) -> Iterator[None]:
    """Any other exception leaves the landing open, for recovery to look into."""
    with _turn(run):
        if run.state.landing != landing:
            run.record(LandingStarted(landing=landing))
        try:
            yield
        except (TwokeyError, BranchMoved) as error:
            on_branch = landing.commit is not None and tip_of(run.repo, landing.branch) == landing.commit
            run.record(Landed(landing=landing) if on_branch else LandingAbandoned(reason=str(error)))
            raise
        run.record(Landed(landing=landing))


def _merged_with_files(repo: Repo, worktree: Worktree, landing: Landing) -> Delivery:
    theirs = Delivery(repo, worktree, landing.parent, landing.tree)
    ours = trees.edited(repo, landing.parent, theirs.on_disk)
    try:
        return Delivery(repo, worktree, ours, trees.merge(repo, landing.parent, ours, landing.tree))
    except trees.Conflict as conflict:
        raise Refusal(
            f"The change conflicts with your version of {some(conflict.paths)}. Nothing was written. "
            "Set your edits there aside and try again."
        ) from None


def recover_landing(run: Run) -> None:
    """Finish the landing that a dead runner began, or else abandon it."""
    landing = run.state.landing
    if landing is None:
        return
    with suppress(TwokeyError):
        if landing.commit is None:
            land_files(run, landing)
        else:
            _recover_commit(run, landing, landing.commit)


def _recover_commit(run: Run, landing: Landing, commit: str) -> None:
    with _recorded(run, landing):
        holder, tip = holder_of(run.repo, landing.branch), tip_of(run.repo, landing.branch)
        if holder and tip == commit and not landing.new_branch:
            _deliver_again(run, holder, landing.parent, commit)
        for worktree in filter(None, {own_worktree(run.repo), holder}):
            worktree.drop_lock(run.id)
        if not (tip and run.repo.is_ancestor(commit, tip)):
            raise Refusal("The runner stopped before the branch was moved.")


def _deliver_again(run: Run, holder: Worktree, parent: str, commit: str) -> None:
    # The commit is on the branch whatever happens here, and a file edited since is left as it is.
    with suppress(TwokeyError), _locked(run, holder):
        delivery = Delivery(run.repo, holder, parent, commit)
        delivery.make_ready(index=True)
        delivery.put_in_place()


def _turn(run: Run) -> AbstractContextManager[None]:
    """Delegations that are accepted together queue here, instead of refusing each other's index lock."""
    return locked(run.site.home.folder("locks", "landing") / f"{run.site.key}.lock")


@contextmanager
def _locked(run: Run, worktree: Worktree | None) -> Iterator[None]:
    try:
        with worktree.locked(run.id) if worktree else nullcontext():
            yield
    except OSError as error:
        raise Refusal(
            f"Could not write {error.filename}: {error.strerror}. Fix that, then try again."
        ) from None
