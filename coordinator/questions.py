"""The plan for a question about the code or a diff."""

from ..domain.errors import UserError
from ..domain.plan import Plan
from ..domain.text import clip
from ..planning.plans import plan_from
from ..workspace.repo import Repo
from ..workspace.trees import patch
from .starting_point import WORKTREE

_LONGEST_DIFF = 120_000
_ABOUT = "The question is about this diff. Your folder holds its newer side."


def question_plan(repo: Repo, question: str, diff: str | None) -> tuple[Plan, str | None]:
    """The plan, and where its lane starts: at the newer side of the diff."""
    repo.head()
    background, start = "", None
    if diff is not None:
        old, start = sides_of(repo, diff)
        text = patch(repo, old, repo.snapshot_worktree() if start == WORKTREE else start).decode(
            errors="replace"
        )
        if not text:
            raise UserError(f"The diff {diff!r} is empty. Name a range that holds a change.")
        background = f"{_ABOUT}\n\n{clip(text, _LONGEST_DIFF)}"
    tag = "research" if diff is None else "review"
    fields = {"goal": question, "background": background, "tags": [tag], "name": tag, "read_only": True}
    return plan_from(fields, "The question"), start


def sides_of(repo: Repo, diff: str) -> tuple[str, str]:
    """As `git diff` reads a range."""

    def commit(revision: str) -> str:
        if found := repo.find_commit(revision or "HEAD"):
            return found
        raise UserError(f"{revision!r} is not a commit here. Write the range as A..B, A...B or A.")

    dots = next((dots for dots in ("...", "..") if dots in diff), None)
    if dots is None:
        return commit(diff), WORKTREE
    old, new = map(commit, diff.split(dots, 1))
    return (dots == "..." and repo.objects.maybe("merge-base", old, new)) or old, new
