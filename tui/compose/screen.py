"""New delegation: write a plan, or revise one. It dismisses with the delegation's id once sent."""

from typing import TYPE_CHECKING, Any

from textual import on
from textual.app import ComposeResult
from textual.widgets import Checkbox, Input, Static, TextArea

from ...coordinator.api.forge import read_issue
from ...coordinator.api.plans import Options, advise, infer_tags, scope_problems, wording_problems
from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...domain.forge import Issue
from ...domain.plan import Check, Plan
from ...domain.project import PROJECT_FILE
from ...domain.requests import Requeue
from ...domain.text import count, visible
from ..base import OPEN, Page, key
from ..dialogs import Confirm
from ..literal import BAD, BUSY, MUTED, WARN, joined, line
from ..wording import in_keys
from . import files
from .approval import ApprovalScreen
from .form import PlanForm
from .keeping import with_own
from .suggesting import RepositoryHints, suggest, survey

if TYPE_CHECKING:
    from ...coordinator.api import Client


class ComposeScreen(Page[str]):
    """A key that fills the form reads `self.form.data()` or `self.checked()`, and calls `self.load`."""

    DEFAULT_CSS = """
    ComposeScreen PlanForm { height: 1fr; }
    ComposeScreen > Static { padding: 0 2; height: auto; max-height: 4; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "roomy")]
    BINDINGS = [
        key("ctrl+s", "submit", "continue", "See the agent, the cost and the commands, then approve"),
        key("ctrl+l", "details", "more fields", "Show or hide lanes, steps, scope, constraints and tags"),
        key(
            "f5", "swap", "undo", "Go back to the form as it was before a draft or a file filled it, or forth"
        ),
        key("f3", "draft", "draft a plan", "Have a planner study the repository and fill in this form"),
        key("f4", "harden", "harden", "Have independent agents try to break this plan", show=False),
        key("ctrl+n", "add_lane", "add lane", "Add a lane"),
        key("ctrl+r", "remove_lane", "remove lane", "Remove this lane"),
        key(
            "ctrl+t",
            "suggest",
            "suggest",
            "Offer paths for a scope, or else this repository's checks",
            show=False,
        ),
        key("ctrl+o", "open_file", "load", "Load a plan, a task or a list from a file"),
        key("ctrl+g", "edit", "editor", "Edit the whole plan, routes and fallbacks too, in $EDITOR"),
        key("f2", "save_file", "save", "Save the plan to a file"),
        key("down", "app.focus_next", "next", "Go to the next field", show=False),
        key("up", "app.focus_previous", "previous", "Go to the field before", show=False),
    ]

    def __init__(
        self,
        client: "Client",
        plan: Plan | None = None,
        revising: Delegation | None = None,
        *,
        lane: str | None = None,
        approve: bool = False,
        hardened: Delegation | None = None,
        text: str = "",
    ) -> None:
        """`lane` is the one that is being revised. `approve` goes straight on to approval."""
        super().__init__(client, "Revise the plan" if revising else "New delegation")
        self.revising, self._lane, self._approve = revising, lane, approve
        self._hardened, self._text, self.writes_task = hardened, text, not revising
        self._first = plan or (revising.plan if revising else None)
        self.form, self._hint, self._advice = PlanForm(), Static(), Static()
        self._found = RepositoryHints([], (), ())
        self._untouched: object = None
        self._replaced: dict[str, Any] | None = None
        self._guessed: tuple[str, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.form, self._hint, self._advice)

    def on_mount(self) -> None:
        lane = self.revising.lane(self._lane).spec.name if self.revising and self._lane else None
        self.app.clear_notifications()
        self.form.load(self._first, lane)
        self._untouched = self.form.data()
        self.form.box.insert(self._text)
        if not (self._first or self._text) and (saved := self.shell.take_saved_task()):
            files.from_markdown(self.form, saved)
        if self.revising:
            self.form.show_details()
        # Keys wait for it, or a quick ^s would go on without the suggested check.
        self.call(lambda: survey(self.client), self._surveyed, latest=OPEN)
        if self._approve:
            self.call_later(self.action_submit)

    def _surveyed(self, found: RepositoryHints) -> None:
        self._found, self.form.paths.files = found, found.files
        if found.default_checks:
            self.form.checks.suggest(f"{'; '.join(found.default_checks)}  (from {PROJECT_FILE})")
        elif found.checks and self._first is None and not self.form.checks.text:
            untouched = self.form.data() == self._untouched
            self._guessed = tuple(found.checks[:1])
            self.form.checks.load(found.checks[:1])
            self._untouched = self.form.data() if untouched else None
        if self._text:
            self._advise()

    def load(self, plan: Plan | None) -> None:
        if plan:
            self._replaced = self.form.data()
            self.form.load(plan)
            self._advise()

    def action_swap(self) -> None:
        other, self._replaced = self._replaced, self.form.data()
        self.form.fill(other or {})
        self._advise()

    def checked(self) -> Plan | None:
        """The form's plan, or None with what is wrong on screen."""
        if not self.form.box.text.strip():
            self.form.box.focus()
            self._refuse("Write the goal first: one sentence on what should change.")
            return None
        try:
            return self.form.plan()
        except UserError as error:
            self._refuse(str(error))
            return None

    def _refuse(self, message: str) -> None:
        self._advice.update(joined((f"✘ {in_keys(message)}", BAD)))

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(Checkbox.Changed)
    def _advise(self) -> None:
        self.refresh_keys()
        self.on_descendant_focus()
        try:
            plan = self.form.plan()
        except UserError:
            self._advice.update()
            return
        lane = plan.lanes[min(self.form.tabs.current, len(plan.lanes) - 1)]
        tags = lane.tags or infer_tags(" ".join((plan.goal_of(lane), *lane.steps)), lane.scope)
        self.form.tags.suggest(f"{', '.join(tags)}  ({'from the lane' if lane.tags else 'inferred'})")
        if plan.checks is None and self._found.default_checks:
            plan = plan.but(checks=tuple(Check(run=each) for each in self._found.default_checks))
        advice = advise(plan)
        self._advice.update("" if advice.delegate else joined(("▲ ", WARN), advice.reason))

    def on_descendant_focus(self) -> None:
        self._hint.update(line(self.form.hint, MUTED))

    def on_input_submitted(self) -> None:
        self.focus_next()

    def why_not(self, action: str) -> str | None:
        if action == "swap" and self._replaced is None:
            return "No draft or file has replaced what is in the form."
        if action in ("draft", "harden", "save_file", "edit") and self.form.box.holds_list:
            return "That takes one plan, and the box holds a list of tasks."
        if action in ("draft", "harden") and self.form.box.issue:
            return "Read the issue in first: press ^s, then esc to come back here."
        if action == "harden" and self.revising:
            return "Only a new plan can be hardened. Save this one with f2, and load it in a new delegation."
        return (
            "A plan has at least one lane."
            if action == "remove_lane" and len(self.form.tabs.names) < 2
            else None
        )

    def action_submit(self) -> None:
        box = self.form.box
        if (issue := box.issue) and not self.revising:
            self._advice.update(line("Reading the issue…", BUSY))
            self.call(
                lambda: read_issue(self.client.repo, issue), self._take, failed=self._refuse, latest="issue"
            )
        elif box.holds_list and not self.revising:
            self._submit_list()
        elif (plan := self.checked()) and self._fit(plan):
            if self.revising:
                self._send_back(self.revising, plan)
            else:
                self._to_approval([plan])

    def _take(self, issue: Issue) -> None:
        if self.form.box.issue:
            self._replaced = self.form.data()
            self.form.box.load(issue.goal, issue.background)
            if self.is_active and not self.form.box.issue:
                self.action_submit()

    def _submit_list(self) -> None:
        try:
            plans, ticked = self.form.backlog()
        except UserError as error:
            self._refuse(str(error))
            return
        if all(self._fit(plan, f"Task {number}: ") for number, plan in enumerate(plans, 1)):
            if ticked:
                self.notify(f"Left out: {count(ticked, 'item')} that the list has ticked.")
            self._to_approval(plans)

    def _to_approval(self, plans: list[Plan]) -> None:
        commands = {tuple(check.run for check in plan.checks or ()) for plan in plans}
        options = Options(suggested_checks=bool(self._guessed) and commands == {self._guessed})
        self.push(
            ApprovalScreen(self.client, plans, marks=self._marks(plans[0]), options=options), self.close
        )

    def _fit(self, plan: Plan, which: str = "") -> bool:
        unscoped = bool(self.revising and self.revising.proposal.origin == "mcp")
        problems = [*wording_problems(plan), *scope_problems(plan, unscoped=unscoped)]
        if problems:
            self._refuse(which + problems[0])
        return not problems

    def pasted(self, text: str) -> None:
        self.form.box.focus().insert(text)

    def action_details(self) -> None:
        form = self.form
        form.show_details(not form.detailed)
        (form.scope.editor if form.detailed else form.box).focus()

    def _marks(self, plan: Plan) -> dict[str, str]:
        """An edited plan still names its bundle, but no longer counts as hardened."""
        if (d := self._hardened) is None:
            return {}
        return {"bundle": d.proposal.bundle or "", **({"hardened_by": d.id} if plan == self._first else {})}

    def action_draft(self) -> None:
        def take(result: Plan | str) -> None:
            self.load(result) if isinstance(result, Plan) else self.close(result)

        if self.revising:
            self.go.revise(self.revising, self._lane, take, for_form=True)
        elif plan := self.checked():
            # A check that twokey only guessed is the planner's to replace.
            own = plan.but(checks=tuple(x for x in plan.checks or () if x.run not in self._guessed))
            self.go.draft(plan, lambda got: take(with_own(got, own) if isinstance(got, Plan) else got))

    def action_harden(self) -> None:
        if plan := self.checked():
            self.go.harden(plan, self.close)

    def _send_back(self, d: Delegation, plan: Plan) -> None:
        kept = self._lane and any(lane.name == d.lane(self._lane).spec.name for lane in plan.lanes)
        request = Requeue(lane=self._lane if kept else None, plan=plan)
        self.request(self.client, d.id, request, lambda: self.close(d.id))

    def unsent(self) -> str:
        return "" if self.form.data() == self._untouched else files.as_markdown(self.form)

    def action_back(self) -> None:
        if not self.unsent():
            self.close()
            return
        dialog = Confirm("Leave this plan?", "What you wrote is lost. f2 saves it.", yes="Leave", danger=True)
        self.push(dialog, lambda _: self.close())

    def action_add_lane(self) -> None:
        self.form.add_lane()

    def action_remove_lane(self) -> None:
        dialog = Confirm("Remove this lane?", self.form.tabs.names[self.form.tabs.current], yes="Remove")
        self.push(dialog, lambda _: self.form.remove_lane())

    def action_suggest(self) -> None:
        suggest(self, self.form, self._found)

    def action_open_file(self) -> None:
        files.load(self, self._loaded, self._refuse)

    def _loaded(self, found: Plan | str) -> None:
        if isinstance(found, Plan):
            self.load(found)
        else:
            self._replaced, self.form.box.text = self.form.data(), visible(found)

    def action_save_file(self) -> None:
        if plan := self.checked():
            files.save(self, plan)

    def action_edit(self) -> None:
        files.edit(self, self.form, self.load)
