"""The files of lanes that are still at work. The gate has judged none of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.text import some
from ...workspace import trees
from ...workspace.checkout import Checkout
from ...workspace.git import GitError
from ...workspace.live_files import LiveFiles

if TYPE_CHECKING:
    from ..client import Client

LARGEST_LIVE_FILE = 2_000_000
"""Each look stores what has changed in the user's repository, where a growing log would pile up."""


class SoFar(NamedTuple):
    base: str
    tree: str
    running: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    trouble: str = ""
    """Why a lane's folder could not be read, as on a full disk. Its last stored files stand in."""


class LiveView:
    """Keep one for as long as a delegation is watched: later looks are quicker than the first."""

    def __init__(self, client: "Client", largest: float = LARGEST_LIVE_FILE) -> None:
        self._client, self._largest = client, largest
        self._folders: dict[tuple[str, str], tuple[int, LiveFiles]] = {}

    def refresh(self, d: Delegation, lane: str | None = None) -> SoFar | None:
        """Of one lane, or of all together. None once none of them is at work."""
        lanes = d.leading if lane is None else (d.meant(lane),)
        if d.planning or d.ending or (lane is None and d.candidate) or not any(map(_is_under_way, lanes)):
            return None
        return self._together(d, [self._of_lane(d, each) for each in lanes])

    def _of_lane(self, d: Delegation, lane: LaneState) -> SoFar:
        running = (lane.name,) if _is_under_way(lane) else ()
        trouble = ""
        try:
            if live := self._from_folder(d, lane):
                return live
        except (OSError, GitError) as error:
            trouble = f"The newest files of lane {lane.name!r} can't be read now: {error}"
        # The child may have handed back since `d` was read.
        for attempt in reversed(self._client.store.load(d.id).lane(lane.name).attempts):
            if tree := attempt.tree or attempt.start:
                return SoFar(attempt.base, tree, running, trouble=trouble)
        return SoFar(d.base, self._client.repo_of(d).tree_of(d.base), running, trouble=trouble)

    def _from_folder(self, d: Delegation, lane: LaneState) -> SoFar | None:
        last, key = lane.last, (d.id, lane.name)
        if last is None or last.checkout is None or last.worker or lane.status not in ("working", "by_hand"):
            return None
        checkout = self._client.site_of(d).checkout_at(last.checkout)
        if not _holds(checkout, d, lane):
            return None
        if key not in self._folders or self._folders[key][0] != last.number:
            self._folders[key] = last.number, LiveFiles(checkout)
        tree, left_out = self._folders[key][1].look(self._largest)
        # A folder that was handed back meanwhile may hold another lane's files by now.
        return SoFar(last.base, tree, (lane.name,), left_out) if _holds(checkout, d, lane) else None

    def _together(self, d: Delegation, parts: Sequence[SoFar]) -> SoFar:
        if len(parts) == 1:
            return parts[0]
        repo = self._client.repo_of(d)
        tree = repo.tree_of(d.base)
        try:
            if all(part.base == d.base for part in parts):
                tree = trees.combine(repo, d.base, [part.tree for part in parts])
            else:
                for part in parts:
                    tree = trees.merge(repo, part.base, tree, part.tree)
        except trees.Conflict as conflict:
            names = some(lane.name for lane in d.leading)
            raise Refusal(
                f"The lanes differ in {some(conflict.paths)}. Name one with --lane: {names}."
            ) from None
        running = tuple(name for part in parts for name in part.running)
        left_out = tuple(path for part in parts for path in part.left_out)
        return SoFar(d.base, tree, running, left_out, next((x.trouble for x in parts if x.trouble), ""))


def _is_under_way(lane: LaneState) -> bool:
    return lane.active or lane.status == "by_hand"


def _holds(checkout: Checkout, d: Delegation, lane: LaneState) -> bool:
    return checkout.claim == {"delegation": d.id, "lane": lane.name}
