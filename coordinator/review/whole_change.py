"""The two trees between which a delegation's change lies."""

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal, UserError
from ...domain.text import count, some
from ...domain.words import headline
from ...workspace import trees
from ...workspace.repo import Repo


def change_of(repo: Repo, d: Delegation, lane: str | None, attempt: int | None = None) -> tuple[str, str]:
    """The whole change, or else what one lane has handed back."""
    whole = whole_change(repo, d) if lane is None and attempt is None else None
    return whole or _of_lane(d, lane, attempt)


def _of_lane(d: Delegation, name: str | None, number: int | None) -> tuple[str, str]:
    if d.planning:
        raise Refusal(f"{d.id} only makes a plan, and changes no file. See `twokey show {d.id}`.")
    if name is None and len({lane.spec.name for lane in d.lanes}) != 1:
        names = some(lane.name for lane in d.lanes)
        raise Refusal(f"{d.id} has no one result ({headline(d)}). Name a lane with --lane: {names}.")
    lane = d.meant(d.lanes[0].spec.name if name is None else name)
    if number and number > len(lane.attempts):
        raise UserError(f"Lane {lane.name!r} has {count(len(lane.attempts), 'attempt')}. Name one of those.")
    attempts = [lane.attempts[number - 1]] if number else reversed(lane.attempts)
    for each in attempts:
        if each.tree:
            return each.base, each.tree
    raise Refusal(f"Lane {lane.name!r} has handed nothing back yet. `twokey wait {d.id}` waits for it.")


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
