"""How one screen opens another: `self.go.review(id)`. No screen imports another folder's screen.

Each screen is imported on first use, which keeps the board's first frame early. A screen that follows a
delegation gets a feed of its own, since a poll tells only one caller what changed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..coordinator.api.feeds import Feed, Replay
from ..domain.delegation import Delegation
from ..domain.dial import Dial
from ..domain.plan import Plan
from ..domain.route import Wish
from .base import OPEN, Base, Page

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..coordinator.api.routing import Need

Then = Callable[[Any], object]
"""Gets the screen's answer: the id of the work that was started, or a draft's plan."""


def _nothing(_: object) -> None:
    pass


@dataclass(frozen=True)
class Navigator:
    client: "Client"
    origin: Base[Any]
    """The screen that asks."""

    @property
    def _page(self) -> Page[Any]:
        assert isinstance(self.origin, Page), "only a whole screen leads to the planner's screens"
        return self.origin

    def help(self) -> None:
        from .help import HelpScreen

        self.origin.push(HelpScreen(self.origin))

    def review(self, id: str, lane: str | None = None) -> None:
        """A draft or a hardening opens on its own screen instead."""

        def show(feed: Feed) -> None:
            if feed.state.planning:
                self.planning(id)
            else:
                self.review_of(feed, lane)

        self.origin.prepare(lambda: Feed(self.client, id), show)

    def review_of(self, feed: Feed, lane: str | None = None) -> None:
        """On a feed that is open already, such as a replay's."""
        from .review.screen import ReviewScreen

        self.origin.push(ReviewScreen(self.client, feed, lane))

    def queue(self, ids: list[str], then: Then) -> None:
        """`then` gets the first result that is left waiting."""
        from .review.queue import QueueScreen, lined_up

        self.origin.prepare(
            lambda: lined_up(self.client, ids),
            lambda places: self.origin.push(QueueScreen(self.client, places), then),
        )

    def replay(self, id: str) -> None:
        from .history.replay import ReplayScreen

        self.origin.open(lambda: Replay(self.client, id), lambda feed: ReplayScreen(self.client, feed))

    def log(self, feed: Feed, lane: str) -> None:
        from .board.log import LogScreen

        def load() -> Feed:
            own = Feed(self.client, feed.id) if feed.live else feed
            own.load_whole(lane)
            return own

        self.origin.open(load, lambda own: LogScreen(self.client, own, lane))

    def compose(
        self,
        plan: Plan | None = None,
        then: Then = _nothing,
        *,
        revising: Delegation | None = None,
        lane: str | None = None,
        approve: bool = False,
        hardened: Delegation | None = None,
        text: str = "",
    ) -> None:
        from .compose.screen import ComposeScreen

        form = ComposeScreen(
            self.client, plan, revising, lane=lane, approve=approve, hardened=hardened, text=text
        )
        self.origin.push(form, then)

    def approve(self, plan: Plan, then: Then, *, rerun: Delegation | None = None) -> None:
        from .compose.approval import ApprovalScreen

        self.origin.push(ApprovalScreen(self.client, [plan], rerun, seen=rerun is not None), then)

    def ask(self, then: Then) -> None:
        from .compose.question import QuestionPrompt

        self.origin.push(QuestionPrompt(self.client), then)

    def route(
        self, need: "Need", then: Callable[[Wish], object], on_dial: Callable[[Dial], None] | None = None
    ) -> None:
        from .routing.menu import RouteMenu

        self.origin.push(RouteMenu(self.client, need, on_dial=on_dial), then)

    def planning(self, id: str, then: Then = _nothing) -> None:
        from .hardening.opening import show

        show(self._page, lambda: id, then)

    def draft(self, plan: Plan, then: Then) -> None:
        from .hardening.opening import draft

        draft(self._page, plan, then)

    def revise(self, d: Delegation, lane: str | None, then: Then, *, for_form: bool = False) -> None:
        from .hardening.opening import revise

        revise(self._page, d, lane, then, for_form=for_form)

    def harden(self, plan: Plan, then: Then) -> None:
        from .hardening.opening import harden

        harden(self._page, plan, then)

    def history(self, then: Then) -> None:
        from .history.screen import HistoryScreen

        self.origin.push(HistoryScreen(self.client), then)

    def router(self) -> None:
        from .routing.screen import RouterScreen

        self.origin.push(RouterScreen(self.client))

    def rules(self) -> None:
        from .rules_screen import RulesScreen

        self.origin.push(RulesScreen(self.client))

    def agents(self, closed: Callable[[], object] = lambda: None) -> None:
        from .first_run import FirstRunScreen

        def go_on(_: object) -> None:
            closed()

        self.origin.app.push_screen(FirstRunScreen(self.client), go_on)

    def with_agents(self, then: Callable[[], object]) -> None:
        """Offer the agents on this machine first, if none is set up. With none, a lane is done by hand."""
        self.origin.call(
            lambda: bool(self.client.config.providers),
            lambda ready: then() if ready else self.agents(then),
            latest=OPEN,
        )
