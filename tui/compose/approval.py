"""The last look before a plan runs. It dismisses with the delegation's id once it has started."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widget import Widget

from ...coordinator.api.plans import Options
from ...coordinator.api.routing import Need, first_need
from ...domain.delegation import Delegation
from ...domain.plan import MAX_BEST_OF, Lane, Plan
from ...domain.route import ROUTE_FIELDS, Choice, Wish
from ...domain.terms import Proposal
from ...domain.text import count
from ..base import Page, key, pane
from ..canvas import Listing
from ..dialogs import Choose, Prompt
from ..literal import BAD, MUTED, joined, line
from ..prose import Paragraph
from . import terms
from .project import offer_project

if TYPE_CHECKING:
    from ...coordinator.api import Client

_STARTING = "It is starting."
_LIMITS = {
    "attempts": "Attempts a lane",
    "timeout_s": "Seconds an attempt",
    "budget_usd": "US dollars in all",
}


class ApprovalScreen(Page[str]):
    DEFAULT_CSS = """
    ApprovalScreen Listing { max-height: 50%; }
    ApprovalScreen VerticalScroll { height: 1fr; padding: 0 1; }
    """
    BINDINGS = [
        key("a,enter", "approve", "approve", "Start the lanes. Nothing is committed without your consent"),
        key("o", "route", "route", "Choose this lane's provider, model, reasoning or speed"),
        key("w", "start", "worktree", "Start from HEAD, or from your uncommitted edits"),
        key("b", "best_of", "best of", "Have several agents try this lane, and keep the best"),
        key("c", "no_check", "no check", "Run without checks, or with them again"),
        key("l", "limits", "limits", "Change the attempts, the time limit or the budget"),
        key("t", "by_hand", "by hand", "Do this lane yourself, or give it to an agent again"),
        key("p", "project", "twokey.toml", "Propose setup and checks for this repository"),
    ]

    def __init__(self, client: "Client", plan: Plan, rerun: Delegation | None = None, **marks: str) -> None:
        """`marks` are set on the proposal: `hardened_by` or `bundle`."""
        super().__init__(client, f"Approve: {plan.goal}")
        self.plan, self.options, self._rerun, self._marks = plan, Options(), rerun, marks
        self.proposal: Proposal | None = None
        self.lanes: Listing[terms.Seat] = Listing(terms.seat_rows, item_height=2)
        self._facts = VerticalScroll()
        self._dirty: list[str] = []
        self._obstacle: str | None = None

    def body(self) -> ComposeResult:
        yield pane(self.lanes, "Lanes")
        yield pane(self._facts, "What you approve")

    def on_mount(self) -> None:
        self._seat({})
        self._propose()
        if not self._rerun:
            offer_project(self, self._propose, asked=False)

    def _propose(self) -> None:
        plan, options = self.plan, self.options
        self._obstacle = "The routes are still being chosen."
        self.call(lambda: self._ask(plan, options), self._proposed, failed=self._refused, latest="propose")

    def _ask(self, plan: Plan, options: Options) -> tuple[Proposal, list[str]]:
        client = self.client
        if self._rerun:
            return client.propose_rerun(self._rerun.id, options, plan), client.repo_of(self._rerun).dirty()
        return client.propose(plan, options).but(**self._marks), client.repo.dirty()

    async def _proposed(self, found: tuple[Proposal, list[str]]) -> None:
        proposal, self._dirty = found
        self.proposal, self._obstacle = proposal, None
        self._seat(proposal.routes)
        self.set_top(status=joined(count(len(self.lanes.items), "lane"), terms.expected(proposal), by=" · "))
        await self._say(*terms.facts(proposal, self._dirty))

    async def _refused(self, message: str) -> None:
        self.proposal, self._obstacle = None, message
        self._seat({})
        self.set_top(status=line("can't start", BAD))
        await self._say(
            Paragraph((f"✘ {message}", BAD)), Paragraph(("esc goes back to the plan.", MUTED), "heading")
        )

    def _seat(self, routes: dict[str, Choice]) -> None:
        self.lanes.show(terms.seats(self.plan.lanes, routes))
        self.lanes.styles.height = 2 * len(self.lanes.items) + 2
        self.refresh_keys()

    async def _say(self, *widgets: Widget) -> None:
        async with self._facts.batch():
            await self._facts.remove_children()
            await self._facts.mount_all(widgets)

    @property
    def lane(self) -> Lane:
        return self.lanes.items[self.lanes.cursor][1]

    def _change(self, **changes: object) -> None:
        name = self.lane.name
        lanes = tuple(lane.but(**changes) if lane.name == name else lane for lane in self.plan.lanes)
        self.plan = self.plan.but(lanes=lanes)
        self._propose()

    def _set(self, **options: Any) -> None:
        self.options = replace(self.options, **options)
        self._propose()

    def why_not(self, action: str) -> str | None:
        if action in ("approve", "limits") or (self._obstacle == _STARTING and action != "help"):
            return self._obstacle
        if action == "project" and self._rerun:
            return "Press p when you approve a new delegation."
        if action == "start" and not self._dirty:
            return "Your checkout has no uncommitted edits."
        if action in ("best_of", "by_hand", "no_check") and self.lanes.items and self.lane.read_only:
            return "This lane is read-only."
        if action in ("route", "best_of") and self.lanes.items and self.lane.by_hand:
            return "You do this lane yourself. Press t to give it to an agent."
        return None

    def on_listing_moved(self) -> None:
        self.refresh_keys()

    def on_listing_chosen(self) -> None:
        self.call_later(self.run_action, "route")

    def action_approve(self) -> None:
        if proposal := self.proposal:
            self._obstacle = _STARTING
            self.call(lambda: self.client.start(proposal), self.close, failed=self._refused)

    def action_route(self) -> None:
        def take(wish: Wish) -> None:
            self._change(**{name: getattr(wish, name) for name in ROUTE_FIELDS})

        lane, proposal = self.lane, self.proposal
        need = Need(self.plan.tags_of(lane), wish=lane.wish)
        if proposal:
            need = first_need(proposal, proposal.plan, proposal.terms, proposal.plan.lane(lane.name))
        self.go.route(need, take)

    def action_start(self) -> None:
        self._set(start=None if self.options.start else "worktree")

    def action_no_check(self) -> None:
        self._set(no_check=not self.options.no_check)

    def action_by_hand(self) -> None:
        self._change(by_hand=not self.lane.by_hand)

    def action_best_of(self) -> None:
        options = [("One agent" if n == 1 else f"Best of {n}", n) for n in range(1, MAX_BEST_OF + 1)]
        dialog = Choose(f"Agents for {self.lane.name}", options, "Each one is paid for.")
        self.push(dialog, lambda number: self._change(best_of=number))

    def action_limits(self) -> None:
        def ask(name: str | None) -> None:
            if name:
                prompt = Prompt(_LIMITS[name], value=f"{values[name]:g}")
                self.push(prompt, lambda text: take(name, text))

        def take(name: str, text: str) -> None:
            if value := self.number(text, "limit"):
                self._set(**{name: max(1, int(value)) if name == "attempts" else value})

        values = {name: getattr(self.proposal.terms, name) for name in _LIMITS} if self.proposal else {}
        options = [(f"{_LIMITS[name]:<20}{value:g}", name) for name, value in values.items()]
        self.app.push_screen(Choose("Limits", options), ask)

    def action_project(self) -> None:
        offer_project(self, self._propose, asked=True)
