"""Opening a lane on the screen that suits it."""

from collections.abc import Callable
from typing import Any

from ..base import Page
from . import actions
from .attention import AttentionScreen
from .cards import Tile


def log(page: Page[Any], tile: Tile) -> None:
    page.go.log(tile.feed, tile.lane.name)


def lane(page: Page[Any], tile: Tile, started: Callable[[str], object], *, whole: bool = False) -> None:
    """With `whole`, the result of all lanes is preferred to this lane's own."""
    state, lane = tile.state, tile.lane
    if state.planning:
        page.go.planning(state.id, started)
    elif lane.status == "by_hand":
        actions.take_over(page, tile)
    elif whole and state.candidate:
        page.go.review(state.id)
    elif lane.needs_user and lane.verdict is None and state.ending in (None, "cancelled"):
        page.push(AttentionScreen(page.client, tile))
    elif lane.tree or (lane.active and not lane.spec.read_only) or lane.obstacle:
        page.go.review(state.id, lane.name if len(state.lanes) > 1 or not state.candidate else None)
    else:
        log(page, tile)
