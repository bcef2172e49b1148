"""A lane that stopped for the user: an objection, a question, a give-up or a provider's failure."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widget import Widget

from ...domain.requests import Request, Requeue, Steer
from ...domain.text import clip, count, some
from ...domain.words import lane_reason, named_status
from ..base import Page, key, pane
from ..literal import MUTED, line
from ..prose import Paragraph, section
from ..signs import lane_sign
from . import actions
from .cards import Tile, route_label

if TYPE_CHECKING:
    from ...coordinator.api import Client

_LONGEST = 20_000
_TITLES = {"objected": "Objection", "asked": "Question", "gave_up": "Why it gave up"}


class AttentionScreen(Page[None]):
    DEFAULT_CSS = """
    AttentionScreen > Container { layout: vertical; }
    AttentionScreen VerticalScroll { padding: 0 1; height: 1fr; }
    AttentionScreen #said { height: 2fr; }
    AttentionScreen.wide > Container { layout: horizontal; }
    AttentionScreen.wide #said { width: 3fr; height: 1fr; }
    AttentionScreen.wide #asked { width: 2fr; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]
    BINDINGS = [
        key("a", "answer", "answer", "Reply to the agent, and let it continue"),
        key("g", "grant", "grant scope", "Let the agent change the further paths that it asks for"),
        key("r", "retry", "retry", "Run the lane again, with your answer if the agent spoke"),
        key("e", "revise", "edit plan", "Change the plan, and dispatch the lane again"),
        key("p", "propose", "ask a planner", "Have a planner propose a revision, and see it as a diff"),
        key("d", "drop", "discard", "Discard this lane; its work stays in history"),
        key("o", "reroute", "other route", "Run the lane again on a route that you choose"),
        key("t", "take_over", "do it yourself", "Do this lane yourself, and have it checked"),
        key("v", "view", "view edits", "See the edits that the agent left"),
        key("l", "log", "log", "Read the lane's log"),
    ]

    def __init__(self, client: "Client", tile: Tile) -> None:
        super().__init__(client, tile.state.plan.goal)
        self.tile, self.lane, self.claim = tile, tile.lane, tile.lane.claim
        sign, style = lane_sign(self.lane)
        self.set_top(status=line(f"{sign} {named_status(tile.state, self.lane)}", style))

    def body(self) -> ComposeResult:
        title = f"{_TITLES.get(self.lane.outcome or '', 'What happened')} · {route_label(self.lane)}"
        with Container():
            yield pane(VerticalScroll(*self._said(), id="said"), title)
            yield pane(VerticalScroll(*self._plan(), id="asked"), "Plan")

    def _said(self) -> Iterator[Widget]:
        claim, lane = self.claim, self.lane
        spoke = claim and lane.outcome in _TITLES
        yield Paragraph((clip(claim.summary if claim and spoke else lane_reason(lane), _LONGEST), "bold"))
        if claim and spoke:
            yield from section("Reasons", claim.objections)
            yield from section("Alternatives", claim.alternatives, numbered=True)
            yield from section("It asks to change", claim.scope)
        if lane.files:
            kept = f"{count(len(lane.files), 'edited file')} kept, not verified"
            yield from section(kept, [some((file.path for file in lane.files), 12)])

    def _plan(self) -> Iterator[Widget]:
        plan, spec = self.tile.state.plan, self.lane.spec
        yield Paragraph(plan.goal_of(spec))
        if plan.background:
            yield Paragraph((clip(plan.background, _LONGEST), MUTED))
        yield from section("Steps", spec.steps, numbered=True)
        yield from section("Scope", spec.scope)
        yield from section("Constraints", plan.constraints)
        yield from section("Checks", [check.run for check in plan.checks_of(spec)])

    def why_not(self, action: str) -> str | None:
        spoke = self.lane.outcome in _TITLES
        if action == "answer" and not spoke:
            return "The agent said nothing to answer. Press r to run it again."
        if action == "propose" and not spoke:
            return "The agent said nothing for a planner to go by."
        if action == "grant" and not (self.lane.outcome == "asked" and self.claim and self.claim.scope):
            return "The agent has not asked for more scope."
        if action == "view" and not self.lane.files:
            return "The agent left no edits."
        return actions.cannot_take_over(self.tile) if action == "take_over" else None

    def _send(self, request: Request) -> None:
        self.request(self.client, self.tile.state.id, request, self.close)

    def action_answer(self) -> None:
        said = (clip(lane_reason(self.lane), 2000), MUTED)
        actions.tell(self, self.tile, f"Answer {self.tile.name or 'the agent'}", said, self.close)

    def action_grant(self) -> None:
        scope = self.claim.scope if self.claim else ()
        self._send(Steer(lane=self.lane.name, text=f"You may also change: {', '.join(scope)}", scope=scope))

    def in_footer(self, action: str) -> bool:
        return action != "retry" or self.lane.outcome not in _TITLES

    def action_retry(self) -> None:
        """An agent that has had its say would say the same again, so here `r` sends a reply, as in review."""
        if self.lane.outcome in _TITLES:
            self.action_answer()
        elif actions.resumable(self.lane):
            actions.resume(self, self.tile.state, self.close)
        else:
            self._send(Requeue(lane=self.lane.name))

    def action_reroute(self) -> None:
        actions.ask_route(self, self.tile, lambda wish: self._send(Requeue(lane=self.lane.name, wish=wish)))

    def action_revise(self) -> None:
        self.go.compose(None, lambda _: self.close(), revising=self.tile.state, lane=self.lane.name)

    def action_propose(self) -> None:
        self.go.revise(self.tile.state, self.lane.name, lambda _: self.close())

    def action_drop(self) -> None:
        actions.discard(self, self.tile, self.close)

    def action_take_over(self) -> None:
        actions.take_over(self, self.tile, self.close)

    def action_view(self) -> None:
        self.go.review(self.tile.state.id, self.lane.name)

    def action_log(self) -> None:
        self.go.log(self.tile.feed, self.lane.name)
