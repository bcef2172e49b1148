"""Taking a landing back. History is never rewritten: a commit is undone by a further one."""

from ...domain.candidate import Landing
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.text import count, some
from ...workspace import trees
from ...workspace.commits import make_commit, tip_of
from ...workspace.repo import Repo
from ...workspace.threads import in_thread
from ..runner.context import Run
from .land import BranchMoved, land_commit, land_files, refuse_if_busy
from .trailers import with_trailers


def undoable(d: Delegation) -> list[Landing]:
    """What `undo` would take back, newest first."""
    made = [each for each in reversed(d.landings) if not each.reverts]
    if standing := [each for each in made if (each.commit or each.tree) not in d.reverted]:
        return standing
    raise Refusal("This was undone already." if made else "Nothing of this delegation was accepted.")


async def undo(run: Run) -> str:
    done: list[str] = []
    for landing in undoable(run.state):
        try:
            done.append(await in_thread(_revert if landing.commit else _take_out, run, landing))
        except Refusal as refusal:
            raise Refusal(" ".join([*done, str(refusal)])) from None
    return " ".join(done)


def _take_out(run: Run, applied: Landing) -> str:
    back = Landing(tree=run.repo.tree_of(applied.parent), parent=applied.tree, lanes=(), reverts=applied.tree)
    return f"Took the change out of {count(len(land_files(run, back)), 'file')}."


def _revert(run: Run, landing: Landing) -> str:
    repo, commit = run.repo, landing.commit or ""
    branch, tip = _where_it_is(repo, commit, landing.branch)
    refuse_if_busy(repo, branch)
    try:
        tree = trees.merge(repo, commit, tip, landing.parent)
    except trees.Conflict as conflict:
        raise Refusal(
            f"Later commits changed the same lines of {some(conflict.paths)}. "
            f"Resolve that by hand with `git revert {commit[:10]}`."
        ) from None
    if tree == repo.tree_of(tip):
        raise Refusal(f"The change of {commit[:10]} is already gone from {branch or 'HEAD'}.")
    subject = landing.message.partition("\n")[0]
    message = with_trailers(f'Revert "{subject}"\n\nThis reverts commit {commit}.', [("Twokey-Id", run.id)])
    made = make_commit(repo, tree, tip, message)
    back = Landing(
        tree=tree, parent=tip, lanes=(), commit=made, branch=branch, message=message, reverts=commit
    )
    try:
        unwritten = land_commit(run, back)
    except BranchMoved:
        raise Refusal(f"{branch or 'HEAD'} moved just now. Try again.") from None
    trouble = f" Could not write {some(unwritten)}; use `git restore`." if unwritten else ""
    return f"Reverted {commit[:10]} with {made[:10]} on {branch or 'the detached HEAD'}.{trouble}"


def _where_it_is(repo: Repo, commit: str, landed_on: str | None) -> tuple[str | None, str]:
    """The branch that it landed on; if that has been merged and deleted, the one checked out."""
    gone = landed_on is None or tip_of(repo, landed_on) is None
    branch = repo.branch() if gone else landed_on
    if (tip := tip_of(repo, branch)) and repo.is_ancestor(commit, tip):
        return branch, tip
    raise Refusal(f"{commit[:10]} is not on {branch or 'HEAD'} any more. Use `git revert` where it is now.")
