"""Opening a delegation or a lane on the screen that suits it.

Each screen gets a feed of its own, since a poll tells only one caller what changed. Screens are
imported on first use, which keeps the board's first frame early.
"""

from collections.abc import Callable
from typing import Any

from ...coordinator.api.feeds import Feed, Replay
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ..base import OPEN, Page
from ..dialogs import Prompt
from . import actions
from .cards import Tile


def review(page: Page[Any], id: str, lane: str | None = None) -> None:
    from ..review.screen import ReviewScreen

    def screen(feed: Feed) -> Page[Any]:
        if feed.state.planning is None:
            return ReviewScreen(page.client, feed, lane)
        from ..hardening.opening import screen_for

        return screen_for(page, feed)

    page.open(lambda: Feed(page.client, id), screen)


def replay(page: Page[Any], id: str) -> None:
    from ..history.replay import ReplayScreen

    page.open(lambda: Replay(page.client, id), lambda feed: ReplayScreen(page.client, feed))


def log(page: Page[Any], tile: Tile) -> None:
    from .log import LogScreen

    def load() -> Feed:
        feed = Feed(page.client, tile.state.id) if tile.feed.live else tile.feed
        feed.load_whole(tile.lane.name)
        return feed

    page.open(load, lambda feed: LogScreen(page.client, feed, tile.lane.name))


def lane(page: Page[Any], tile: Tile, *, whole: bool = False) -> None:
    """With `whole`, the result of all lanes is preferred to this lane's own."""
    from .attention import AttentionScreen

    state, lane = tile.state, tile.lane
    if state.planning:
        planning(page, state.id)
    elif lane.status == "by_hand":
        actions.take_over(page, tile)
    elif whole and state.candidate:
        review(page, state.id)
    elif lane.needs_user and lane.verdict is None and state.ending in (None, "cancelled"):
        page.app.push_screen(AttentionScreen(page.client, tile))
    elif lane.tree and lane.status != "working":
        review(page, state.id, lane.name if len(state.lanes) > 1 or not state.candidate else None)
    else:
        log(page, tile)


def planning(page: Page[Any], id: str) -> None:
    from ..hardening.opening import show

    show(page, lambda: id, getattr(page, "select", lambda _: None))


def with_agents(page: Page[Any], then: Callable[[], object]) -> None:
    """Offer the agents on this machine first, if none is set up. With none, a lane can be done by hand."""

    def go_on(_: object) -> None:
        then()

    def go(ready: bool) -> None:
        if ready:
            then()
        else:
            from ..first_run import FirstRunScreen

            page.app.push_screen(FirstRunScreen(page.client), go_on)

    page.call(lambda: bool(page.client.config.providers), go, latest=OPEN)


def compose(page: Page[Any], plan: Plan | None, started: Callable[[str | None], None]) -> None:
    from ..compose.screen import ComposeScreen

    page.app.push_screen(ComposeScreen(page.client, plan, approve=plan is not None), started)


def ask(page: Page[Any], started: Callable[[str | None], None]) -> None:
    from ...coordinator.api.plans import question_plan
    from ..compose.approval import ApprovalScreen

    class Asking(ApprovalScreen):
        def holds_text(self) -> bool:
            """No form lies below this one to hold the question."""
            return True

    def approve(question: str) -> None:
        def show(plan: Plan) -> None:
            page.app.push_screen(Asking(page.client, plan), started)

        page.call(lambda: question_plan(page.client.repo, question, None)[0], show)

    message = "An agent reads the repository and answers. It changes nothing."
    page.push(Prompt("Ask about the code", message), approve)


def past(page: Page[Any], d: Delegation) -> None:
    """A delegation from history: its three panes, or its replay if it left nothing to review."""
    if d.planning:
        planning(page, d.id)
    elif any(lane.attempts for lane in d.lanes):
        review(page, d.id)
    else:
        replay(page, d.id)
