"""Asking before work is discarded, in the same words on every screen."""

from collections.abc import Callable
from typing import Any

from ..domain.delegation import Delegation
from ..domain.lane import LaneState
from ..domain.requests import Reject
from .base import Page
from .dialogs import Choose, Confirm

_MESSAGE = "Nothing is committed. The work stays in history, and can be brought back."


def ask_to_discard(
    page: Page[Any],
    d: Delegation,
    lane: LaneState | None,
    send: Callable[[Reject], object],
    *,
    wary: bool = False,
) -> None:
    """With `wary`, Enter alone keeps the work."""
    if lane and lane.open and sum(each.open for each in d.lanes) > 1:
        options = [(f"Only lane {lane.name}", Reject(lane=lane.name)), ("The whole delegation", Reject())]
        page.push(Choose("Discard what?", options, _MESSAGE), send)
    else:
        dialog = Confirm("Discard this work?", _MESSAGE, yes="Discard", no="Keep", danger=wary)
        page.push(dialog, lambda _: send(Reject()))
