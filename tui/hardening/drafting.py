"""A planner at work, then its draft, or its revision as a diff.

It dismisses with the plan, for a form that asked for it, or with the id of the work that it led to.
"""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content

from ...coordinator.api.feeds import Feed
from ...coordinator.api.hardening import DRAFT, final_plan, is_ready
from ...domain.delegation import Delegation
from ...domain.plan import Plan
from ...domain.requests import Requeue
from ..base import key, pane
from ..literal import GOOD, joined, line
from . import entries
from .page import PlanningPage, hint
from .sheet import LedgerEntry

if TYPE_CHECKING:
    from ...coordinator.api import Client


class DraftScreen(PlanningPage[Plan | str]):
    BINDINGS = [
        key("a", "approve", "approve", "Go on to run the draft, or send the lanes back with the revision"),
        key("e", "edit", "edit", "Open the plan in the form"),
    ]

    def __init__(self, client: "Client", feed: Feed, *, for_form: bool = False) -> None:
        self._revises = feed.state.planned.commission.revises
        super().__init__(client, feed, "Revising" if self._revises else "Drafting")
        self._for_form = for_form

    def body(self) -> ComposeResult:
        yield self.banner
        yield pane(self.sheet)

    @property
    def lane_name(self) -> str:
        return DRAFT.name

    @property
    def plan(self) -> Plan | None:
        return final_plan(self.d) if is_ready(self.d) else None

    def ready_words(self) -> Content:
        lead, does = (
            ("The planner proposes this.", "sends it back") if self._revises else ("Drafted.", "goes on")
        )
        return joined((f"✔ {lead}", GOOD), hint("a", does), hint("e", "edits it first"), by="  ")

    def draw(self, d: Delegation) -> None:
        plan = self.plan
        if plan is None:
            title, shown = "Planner", [*entries.step_entries(self.feed, d, DRAFT)]
        elif self._revises:
            objection = LedgerEntry(d.planned.commission.objection)
            changes = entries.titled("Changes to the plan", entries.diff_entries(d.proposal.plan, plan))
            title, shown = "Revision", [objection, *changes]
        else:
            title, shown = "Draft", [*entries.advice_entries(plan), *entries.plan_entries(plan)]
        self.sheet.border_title = line(title)
        self.sheet.show(shown, follow=entries.is_live(d, DRAFT))
        if plan and self._for_form and not self._revises:
            self.close(plan)

    def why_not(self, action: str) -> str | None:
        return (
            "There is no draft yet."
            if action in ("approve", "edit") and not self.plan
            else super().why_not(action)
        )

    def action_approve(self) -> None:
        plan, work = self.plan, self._revises
        if plan and work:
            lanes = self.d.planned.commission.lanes
            kept = [name for name in lanes if any(lane.name == name for lane in plan.lanes)]
            request = Requeue(lane=kept[0] if len(kept) == 1 else None, plan=plan)
            self.request(self.client, work, request, lambda: self.close(work))
        elif plan:
            self.go.approve(plan, self.close)

    def action_edit(self) -> None:
        def show(revising: Delegation | None) -> None:
            self.go.compose(plan, self.close, revising=revising)

        plan, work = self.plan, self._revises
        if self._for_form:
            self.close(plan)
        else:
            self.call(lambda: self.client.get(work) if work else None, show)
