"""Putting lanes' work together: into the base of a later lane, and into the result."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...workspace.repo import Repo
from ...workspace.trees import Conflict, combine, merge


class Footing(NamedTuple):
    """What a lane starts from."""

    base: str
    built_on: dict[str, str]


def footing(repo: Repo, d: Delegation, lane: LaneState) -> Footing:
    """The delegation's base, with the work of the lanes before this one as a commit on no branch."""
    earlier = d.earlier(lane)
    built_on = {each.name: each.tree for each in earlier if each.tree}
    if not (lanes := with_edits(earlier)):
        return Footing(d.base, built_on)
    base = repo.scratch_commit(merged(repo, d, lanes), d.base)
    repo.keep(d.id, base)
    return Footing(base, built_on)


def with_edits(lanes: Sequence[LaneState]) -> list[LaneState]:
    return [lane for lane in lanes if lane.files and not lane.spec.read_only]


def merged(repo: Repo, d: Delegation, lanes: Sequence[LaneState]) -> str:
    """The tree of the delegation's base with these lanes' changes. Raises Conflict."""
    place = {name: number for number, name in enumerate(d.plan.needs)}
    lanes = sorted(lanes, key=lambda lane: place[lane.spec.name])
    if shared := _shared_files(d, lanes):
        raise Conflict(shared)
    if not any(lane.spec.after for lane in lanes):
        return combine(repo, d.base, [onto(repo, d.base, lane) for lane in lanes])
    tree = d.base
    for lane in lanes:
        tree = onto(repo, tree, lane)
    return tree


def onto(repo: Repo, base: str, lane: LaneState) -> str:
    """The lane's own change, made to `base`. Raises Conflict."""
    assert lane.last and lane.tree
    return lane.tree if lane.last.base == base else merge(repo, lane.last.base, base, lane.tree)


def _shared_files(d: Delegation, lanes: Sequence[LaneState]) -> list[str]:
    """Lanes without scopes promised nothing, so those that ran side by side are held to their files."""
    owners: dict[str, list[str]] = {}
    for lane in lanes:
        for path in touched(lane.files):
            owners.setdefault(path, []).append(lane.spec.name)
    needs = d.plan.needs
    return [
        path
        for path, names in owners.items()
        if any(earlier not in needs[later] for earlier, later in pairwise(names))
    ]
