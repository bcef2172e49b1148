"""The two trees between which a delegation's change lies."""

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...workspace import trees
from ...workspace.repo import Repo


def whole_change(repo: Repo, d: Delegation) -> tuple[str, str] | None:
    """The candidate; once all has landed, every landing together, less what others committed in between."""
    made = [each for each in d.landings if not each.reverts]
    if not made or d.ending not in ("committed", "applied"):
        return (d.candidate.base, d.candidate.tree) if d.candidate else None
    base, tree = made[0].parent, made[0].tree
    for each in made[1:]:
        try:
            tree = trees.merge(repo, each.parent, tree, each.tree)
        except trees.Conflict:
            paths = touched(trees.changes(repo, each.parent, each.tree))
            tree = trees.take_paths(repo, tree, each.tree, paths)
    return base, tree
