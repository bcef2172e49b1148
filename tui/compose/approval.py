"""The last look before a plan, or a list of them, runs. It dismisses with the first delegation's id."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.widget import Widget

from ...coordinator.api.plans import Options
from ...coordinator.api.routing import Need, first_need, proposal_outlooks, together
from ...domain.delegation import Delegation
from ...domain.dial import DIALS, Dial
from ...domain.plan import MAX_BEST_OF, Lane, Plan
from ...domain.project import PROJECT_FILE
from ...domain.route import ROUTE_FIELDS, Wish
from ...domain.terms import Proposal
from ...domain.text import count
from ..base import OPEN, Page, key, pane
from ..dialogs import Choose, CountPrompt, NumberPrompt
from ..listing import Listing
from ..literal import ACCENT, BAD, MUTED, line
from ..prose import Paragraph
from . import terms
from .base_trial import BaseTrial
from .project import offer_project
from .seats import Seat, seat_rows, seats

if TYPE_CHECKING:
    from ...coordinator.api import Client

_STARTING = "It is starting."
_LIMITS = {
    "attempts": "Attempts for each lane",
    "timeout_s": "Minutes for each attempt",
    "budget_usd": "Budget in US dollars",
}


class ApprovalScreen(Page[str]):
    DEFAULT_CSS = """
    ApprovalScreen Listing { max-height: 8; }
    ApprovalScreen.tall Listing { max-height: 40%; }
    ApprovalScreen VerticalScroll { height: 1fr; padding: 0 1; }
    """
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]
    BINDINGS = [
        key("a,enter", "approve", "approve", "Start the work. Nothing is committed without your consent"),
        key("d", "dial", "cheap or best", "Turn the routing dial: cheapest, balanced or best"),
        key("o", "route", "agent", "Choose this lane's provider, model, reasoning or speed"),
        key("x", "leave_out", "leave out", "Take this task off the list"),
        key("k", "try_checks", "try checks", "Run the setup and the checks now, before any change"),
        key("w", "start", "my edits", "Start from your uncommitted edits, or from HEAD again"),
        key("l", "limits", "limits", "Change the attempts, the time limit or the budget"),
        key("b", "best_of", "best of", "Have several agents try this lane, and keep the best"),
        key("c", "no_check", "no check", "Run without checks, or with them again"),
        key("t", "by_hand", "by hand", "Do this lane yourself, or give it to an agent again"),
        key("p", "project", "twokey.toml", "Propose setup and checks for this repository"),
    ]

    def __init__(
        self,
        client: "Client",
        plans: Sequence[Plan],
        rerun: Delegation | None = None,
        *,
        marks: dict[str, str] | None = None,
        seen: bool = True,
        options: Options | None = None,
    ) -> None:
        """`marks` are set on the proposal: `hardened_by` or `bundle`.

        Checks that the user has not `seen`, such as a planner's, are tried only on request.
        """
        super().__init__(client)
        self.plans, self.options = list(plans), options or Options()
        self._rerun, self._marks = rerun, marks or {}
        self.offer: terms.Proposed | None = None
        self.lanes: Listing[Seat] = Listing(seat_rows, item_height=2)
        self._facts, self._trial, self._seen = VerticalScroll(), BaseTrial(self), seen
        self._said = VerticalGroup(), VerticalGroup()
        self._obstacle: str | None = None

    def body(self) -> ComposeResult:
        yield pane(self.lanes, "Tasks: ↓ shows what each is told" if self.plans[1:] else "Who does it")
        with pane(self._facts, "What you approve"):
            yield from (self._said[0], self._trial, self._said[1])

    def on_mount(self) -> None:
        self._seat()
        if len(self.lanes.items) == 1:
            self._facts.focus()
        self.watch(self._facts, "scroll_y", self._hint_at_more)
        self.watch(self._facts, "virtual_size", self.on_resize)
        self._propose()
        if not self._rerun:
            offer_project(self, self._propose, asked=False)

    def _hint_at_more(self) -> None:
        facts = self._facts
        more = "↓ more" if facts.has_focus else "more: tab, then ↓"
        facts.border_subtitle = line(more if facts.scroll_y < facts.max_scroll_y else "", ACCENT)

    def on_resize(self) -> None:
        self.call_after_refresh(self._hint_at_more)

    def on_descendant_focus(self) -> None:
        self._hint_at_more()

    def _propose(self) -> None:
        plans, options = list(self.plans), self.options
        self._obstacle = "The agents are still being chosen."
        # Keys wait for it, so that a quick `a` approves and is not refused.
        self.call(lambda: self._ask(plans, options), self._proposed, failed=self._refused, latest=OPEN)

    def _ask(self, plans: list[Plan], options: Options) -> terms.Proposed:
        client = self.client
        if self._rerun:
            proposals = [client.propose_rerun(self._rerun.id, options, plans[0])]
            dirty = client.repo_of(self._rerun).dirty()
        else:
            proposals = [client.propose(plan, options).but(**self._marks) for plan in plans]
            dirty = client.repo.dirty()
        # Its settings count whether or not it is committed.
        dirty = [path for path in dirty if path != PROJECT_FILE]
        each = (proposal_outlooks(client.store, client.config, x, options.attempts) for x in proposals)
        outlooks = [together(points) for points in zip(*filter(None, each), strict=True)]
        return terms.Proposed(proposals, dirty, outlooks, options.routing or client.config.routing)

    async def _proposed(self, offer: terms.Proposed) -> None:
        self.offer, self._obstacle = offer, None
        self._seat()
        self.set_top(status=line(offer.total))
        await self._describe()

    async def _describe(self) -> None:
        if offer := self.offer:
            proposal = offer.proposals[self.seat.task]
            self._trial.follow(proposal, run=self._seen)
            await self._say(terms.commands(proposal), terms.facts(proposal, offer))

    async def _refused(self, message: str) -> None:
        self.offer, self._obstacle = None, message
        self._seat()
        self._trial.follow(None)
        self.set_top(status=line("can't start", BAD))
        await self._say(
            [Paragraph((f"✘ {message}", BAD))], [Paragraph(("esc goes back to the plan.", MUTED), "heading")]
        )

    def _seat(self) -> None:
        self.lanes.show(seats(self.plans, self.offer.proposals if self.offer else ()))
        self.lanes.styles.height = 2 * len(self.lanes.items) + 2
        what = count(len(self.plans), "task") if self.plans[1:] else self.plans[0].goal
        self.set_top(line(f"Approve: {what}", width=300))
        self.refresh_keys()

    async def _say(self, *parts: Iterable[Widget]) -> None:
        async with self._facts.batch():
            for group, widgets in zip(self._said, parts, strict=True):
                await group.remove_children()
                await group.mount_all(widgets)

    @property
    def seat(self) -> Seat:
        return self.lanes.items[self.lanes.cursor]

    @property
    def lane(self) -> Lane:
        return self.seat.lane

    def _change(self, **changes: object) -> None:
        plan, name = self.plans[self.seat.task], self.lane.name
        lanes = tuple(lane.but(**changes) if lane.name == name else lane for lane in plan.lanes)
        self.plans[self.seat.task] = plan.but(lanes=lanes)
        self._propose()

    def _set(self, **options: Any) -> None:
        self.options = replace(self.options, **options)
        self._propose()

    def why_not(self, action: str) -> str | None:
        if self._obstacle and action in ("approve", "limits", "dial", "try_checks"):
            return self._obstacle
        if self._obstacle == _STARTING and action != "help":
            return self._obstacle
        if action == "project" and self._rerun:
            return "Press p when you approve a new delegation."
        if action == "leave_out" and not self.plans[1:]:
            return "This is the only task."
        if action == "dial" and self.offer and not self.offer.dial_matters:
            return "There is no cheaper or better agent to turn to here."
        if action == "try_checks" and not self._trial.untried:
            return "There is no check that has not been tried."
        if action == "start" and not (self.offer and self.offer.dirty):
            return "Your checkout has no uncommitted edits."
        if action in ("best_of", "by_hand", "no_check") and self.lanes.items and self.lane.read_only:
            return "This lane is read-only."
        if action in ("route", "best_of") and self.lanes.items and self.lane.by_hand:
            return "You do this lane yourself. Press t to give it to an agent."
        return None

    async def on_listing_moved(self) -> None:
        self.refresh_keys()
        if self.plans[1:]:
            await self._describe()

    def on_listing_chosen(self) -> None:
        self.call_later(self.run_action, "route")

    def action_approve(self) -> None:
        def start(proposals: Sequence[Proposal]) -> str:
            return self.client.start_all(proposals)[0] if proposals[1:] else self.client.start(proposals[0])

        if offer := self.offer:
            self._obstacle = _STARTING
            self.call(lambda: start(offer.proposals), self.close, failed=self._refused)

    def action_dial(self) -> None:
        if self.offer:
            self._turn(DIALS[(DIALS.index(self.offer.dial) + 1) % len(DIALS)])

    def _turn(self, dial: Dial) -> None:
        self._set(routing=dial)

    def action_leave_out(self) -> None:
        del self.plans[self.seat.task]
        self.offer = None
        self._seat()
        self._propose()

    def action_try_checks(self) -> None:
        self._seen = True
        self.call_later(self._describe)

    def action_route(self) -> None:
        def take(wish: Wish) -> None:
            self._change(**{name: getattr(wish, name) for name in ROUTE_FIELDS})

        lane = self.lane
        need = Need(self.plans[self.seat.task].tags_of(lane), wish=lane.wish)
        if self.offer:
            proposal = self.offer.proposals[self.seat.task]
            need = first_need(proposal, proposal.plan, proposal.terms, proposal.plan.lane(lane.name))
        self.go.route(need, take, self._turn)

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
        def ask(name: str) -> None:
            kind = CountPrompt if name == "attempts" else NumberPrompt
            self.push(kind(_LIMITS[name], value=f"{shown[name]:g}"), lambda value: take(name, value))

        def take(name: str, value: float) -> None:
            meant = {"attempts": int(value), "timeout_s": value * 60}
            self._set(**{name: meant.get(name, value)})

        if self.offer:
            now = self.offer.proposals[0].terms
            shown = {"attempts": now.attempts, "timeout_s": now.timeout_s / 60, "budget_usd": now.budget_usd}
            options = [(f"{_LIMITS[name]:<27}{value:g}", name) for name, value in shown.items()]
            self.push(Choose("Limits", options), ask)

    def action_project(self) -> None:
        offer_project(self, self._propose, asked=True)
