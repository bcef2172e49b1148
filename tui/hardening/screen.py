"""Hardening: the stage track, each delta, and the plan. It dismisses with the id of the dispatched work."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from ...coordinator.api.feeds import Feed
from ...coordinator.api.hardening import (
    Part,
    author,
    cost_of,
    final_plan,
    is_held,
    is_held_by_probes,
    is_ready,
    next_parts,
    parts_of,
    points,
    propose_dispatch,
    reviewed_plan,
)
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.planning import BLOCKED, UNUSABLE, Weight
from ...domain.requests import Weigh
from ...domain.terms import Proposal
from ...domain.text import one_line
from ..base import key, pane
from ..listing import Listing
from ..literal import BAD, BUSY, GOOD, MUTED, WARN, joined, line
from ..signs import cost
from ..spans import Row, Span, fit, spread
from . import entries
from .page import PlanningPage, hint
from .sheet import LedgerEntry
from .words import STEPS

if TYPE_CHECKING:
    from ...coordinator.api import Client

_SIGNS: dict[str, Span] = {
    "pending": ("○", MUTED),
    "in_progress": ("●", BUSY),
    "complete": ("✔", GOOD),
    "rejected": ("✘", BAD),
    "stale": ("↻", WARN),
    BLOCKED: ("!", BAD),
    UNUSABLE: ("!", BAD),
}


class HardeningScreen(PlanningPage[str]):
    DEFAULT_CSS = """
    HardeningScreen Horizontal { height: 1fr; }
    HardeningScreen Listing { width: 26; height: 1fr; }
    HardeningScreen.wide Listing { width: 50; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]
    BINDINGS = [
        key("D,ctrl+s", "dispatch", "start", "Start the plan as it is shown. Nothing is committed yet"),
        key("a", "weigh('accepted')", "accept", "Make this finding a constraint of the plan, or undo that"),
        key(
            "d", "weigh('dismissed')", "dismiss", "Keep this finding from later stages and the plan, or undo"
        ),
        key("e", "edit", "edit plan", "Open the plan in the form, to change it or its routes"),
        key("right", "side(True)", "details", "Go to the details", show=False),
        key("left", "side(False)", "stages", "Go to the stages", show=False),
    ]

    def __init__(self, client: "Client", feed: Feed) -> None:
        super().__init__(
            client, feed, "Light hardening" if feed.state.planned.commission.light else "Hardening"
        )
        self.track: Listing[Part | None] = Listing(self._row)
        """None is the plan, after the last stage."""
        self._front: int | None = None
        self._on_view: int | None = None
        self._plan: Plan | None = None
        self._proposal: Proposal | None = None
        self._obstacle = ""

    def body(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(pane(self.track, "Stages"), pane(self.sheet))

    @property
    def lane_name(self) -> str | None:
        return self.track.current.name if self.track.current else None

    def ready_words(self) -> Content:
        return joined(("✔ The plan is code-ready. ", GOOD), hint("D", "starts the work"))

    def _row(self, part: Part | None, width: int) -> list[Row]:
        planning = self.d.planned
        if part is None:
            return [(("◆ ", GOOD), ("Plan", "bold")) if is_ready(self.d) else (("◇ Plan", MUTED),)]
        step = planning.step(part.name)
        sign, style = _SIGNS[step.status]
        if step.status == "in_progress" and not self.d.busy:
            sign, style = "?" if planning.waiting else "‖", WARN
        if part.stage == "F" and is_held_by_probes(planning):
            sign, style = _SIGNS["rejected"]
        raised = sum(point.weight != "dismissed" for point in points(planning, step))
        name = (STEPS[part.name].title, MUTED if step.status == "pending" else "")
        left: Row = ((f"{sign} ", style), (f"{part.stage} ", "bold"), name)
        if width > 30 and (attempt := author(self.d, step)):
            who = " ".join((one_line(attempt.route.provider, 14), cost(cost_of(self.d, part.name))))
            left = (*fit(left, 18), (who, MUTED))
        return [spread(left, ((str(raised or ""), WARN),), width)]

    def draw(self, d: Delegation) -> None:
        parts: list[Part | None] = [*parts_of(d), None]
        stopped = (p for p in parts_of(d) if d.planned.halt and d.planned.step(p.name).status == "rejected")
        front = parts.index(next(stopped, None) or next(iter(next_parts(d)), None))
        if is_held(d.planned):
            front = parts.index(None)
        # The cursor goes along with the work only while the user leaves it there.
        moves = self._front in (None, self.track.cursor) and front != self._front and not self.sheet.has_focus
        self._front = front
        self.track.show(parts, front if moves else None)
        if (plan := final_plan(d) if is_ready(d) else None) != self._plan:
            self._plan, self._proposal, self._obstacle = plan, None, ""
            self.call(
                lambda: propose_dispatch(self.client, d),
                self._proposed,
                failed=self._refused,
                latest="propose",
            )
        self._detail(anew=moves)

    def _proposed(self, proposal: Proposal) -> None:
        self._proposal = proposal
        self._detail()

    def _refused(self, message: str) -> None:
        self._proposal, self._obstacle = None, message
        self._detail()

    def _detail(self, *, anew: bool = False) -> None:
        part, d = self.track.current, self.d
        self._on_view = self.track.cursor
        self.sheet.border_title = line(f"{part.stage} · {STEPS[part.name].title}" if part else "Plan")
        shown = [*entries.step_entries(self.feed, d, part)] if part else self._plan_entries()
        self.sheet.show(shown, anew=anew, follow=bool(part and entries.is_live(d, part)))
        self.refresh_keys()

    def _plan_entries(self) -> list[LedgerEntry]:
        if self._proposal:
            shown = [*entries.dispatch_entries(self._proposal)]
        else:
            shown = [self._why_no_routes(), *entries.plan_entries(self._plan or reviewed_plan(self.d))]
        saved = entries.titled("Saved in", [LedgerEntry(self.d.proposal.bundle or "")])
        return [*entries.open_entries(self.d), *shown, *saved]

    def _why_no_routes(self) -> LedgerEntry:
        if not self._plan:
            return LedgerEntry("It is not code-ready. This is how it stands.", WARN)
        return LedgerEntry(self._obstacle, BAD) if self._obstacle else LedgerEntry("Choosing agents…", MUTED)

    def on_listing_moved(self) -> None:
        self._detail(anew=True)

    def on_ledger_sheet_moved(self) -> None:
        self.refresh_keys()

    def why_not(self, action: str) -> str | None:
        if action == "weigh" and self.sheet.current is None:
            return "There is no finding here."
        if action == "dispatch" and not self._plan:
            return "The plan is not code-ready."
        if action == "dispatch" and (not self._proposal or self.d.busy):
            return self._obstacle or "The plan is being brought up to date."
        if action == "edit" and self.d.busy:
            return "It is still running."
        return super().why_not(action)

    def action_side(self, details: bool) -> None:
        (self.sheet if details else self.track).focus()

    def action_weigh(self, weight: Weight) -> None:
        if self._on_view != self.track.cursor:
            self._detail(anew=True)  # Keys that are typed ahead come before the list's message.
        if point := self.sheet.current:
            undone = point.weight == weight
            self.request(self.client, self.d.id, Weigh(finding=point.id, weight="open" if undone else weight))
            # On the plan's page, a decided finding leaves the list, and the next takes its place.
            if not undone and self.track.current:
                self.sheet.next_finding()

    def action_dispatch(self) -> None:
        proposal, shown = self._proposal, self.d
        if self.track.current is not None:
            # Its checks are commands, so they are seen before they are approved.
            self.track.action_move(len(self.track.items))
            self.notify("This is what would run. Press D again.")
        elif proposal:
            self._proposal, self._obstacle = None, "It is starting."
            self.call(lambda: self._start(proposal, shown), self.close, failed=self._refused)

    def _start(self, proposal: Proposal, shown: Delegation) -> str:
        # The screen may have been open for long, and work starts from today's files.
        now = propose_dispatch(self.client, shown)
        same = (now.plan, now.terms) == (proposal.plan, proposal.terms)
        return self.client.start(now.but(routes=proposal.routes) if same else proposal)

    def action_edit(self) -> None:
        plan = self._plan or reviewed_plan(self.d)
        self.go.compose(plan, self.close, hardened=self.d if self._plan else None)
