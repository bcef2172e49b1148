"""The review screen: the three panes, and every decision that can be made on them."""

import os

from ...coordinator.patching import PatchFolder
from ...domain.requests import Allow, Amend, Comment, MarkKnown, Reject, Request, Requeue, Select, Steer, Undo
from ...domain.text import some
from ...domain.words import lane_reason, lane_status
from ..base import Page, key
from ..dialogs import Choose, Confirm, Prompt
from ..literal import MUTED, joined, line
from .choosing import ChooseSome
from .consent import ConsentScreen
from .contest import ContestScreen, Pick
from .headline import lane_look
from .margin import totals, where
from .options import contest_of, obstacle, old_failures, sendable, takeable
from .panes import Panes
from .patching import Patching
from .picks import Picks
from .send_back import SendBackScreen
from .subject import Place, offered


class ReviewScreen(Panes, inherit_bindings=False):
    # Listed here so that the decisions come first in the footer.
    BINDINGS = [
        key("a", "accept", "accept", "Accept the change, or the parts that you picked"),
        key("r", "send_back", "send back", "Send the work back with your comments, or answer the child"),
        key("m", "follow_up", "follow up", "Ask a follow-up question about a report"),
        key("b", "compare", "compare", "Compare the contenders of a best-of lane"),
        key("A", "allow", "allow", "Allow files outside the scope, and judge again"),
        key("u", "undo", "undo", "Undo what has landed"),
        key("d", "discard", "discard", "Discard the work; it stays recoverable"),
        key("space", "pick", "pick", "Leave this hunk or file out, or take it again"),
        key("x", "pick_all", "all or none", "Leave every file out, or take all again", show=False),
        key("c", "comment", "comment", "Comment on this line or file"),
        key("e", "edit", "edit", "Patch the result in your editor"),
        key("L", "lanes", "some lanes", "Choose the lanes to accept"),
        key("M", "known", "mark known", "Mark tests that fail on the base as known"),
        key("exclamation_mark", "shell", "shell", "Open a shell in the result", show=False),
        key(
            "X",
            "restore",
            "restore",
            "Go back to the children's work, without your patch or picks",
            show=False,
        ),
        key("p", "revise", "revise", "Revise the plan and dispatch again", show=False),
        *Panes.BINDINGS,
        *Page.BINDINGS,
    ]

    _awaited: str | None = None
    """The subset for which consent opens as soon as it is the candidate."""

    def why_not(self, action: str) -> str | None:
        if reason := obstacle(action, self.subject, live=self.feed.live):
            return reason
        if action in ("pick", "comment", "edit") and not self.diff.display:
            return "Go to the diff first, with 3."
        if action in ("pick", "comment", "edit") and not self.diff.document.sections:
            return "There is no file on screen."
        return super().why_not(action)

    def ask(self, request: Request) -> None:
        self.request(self.client, self.feed.id, request)

    def present(self) -> None:
        super().present()
        self._carry_picks()
        if self._awaited and self.subject.candidate and self.subject.tree == self._awaited:
            self._awaited = None
            self._open_consent()

    def _carry_picks(self) -> None:
        """What was left out must not come back unnoticed when the result changes."""
        notes, tree = self.desk.notes, self.subject.tree
        if not (self.can_pick and notes.left_out) or notes.picked_from == tree:
            return
        paths = () if tree == self._awaited else {file.path for file in self.subject.files}
        kept = {path: None for path, hunks in notes.left_out.items() if path in paths and hunks is None}
        if lost := [path for path in notes.left_out if path in paths and path not in kept]:
            self.notify(
                f"The result has changed, so pick the hunks of {some(lost)} again.", severity="warning"
            )
        self._pick(Picks(dict(kept)))

    def _pick(self, picks: Picks) -> None:
        self.note(picked_from=self.subject.tree, left_out=picks.left_out)
        self.annotate()

    def action_accept(self) -> None:
        d, lane, result = self.d, self.subject.lane, offered(self.d)
        if result is None and len(d.lanes) == 1:
            self._select((d.lanes[0].name,), then_consent=True)
        elif lane and lane.spec.best_of > 1 and lane not in (result.lanes if result else ()):
            self.action_compare()
        elif result is None:
            self.action_lanes()
        elif lane and len(d.lanes) > 1 and lane in takeable(d) and result.lanes != (lane,):
            options = [
                (f"The combined result: {totals(result.files)}", False),
                (f"Only lane {lane.name}", True),
            ]
            self.app.push_screen(
                Choose("Accept what?", options), lambda alone: self._accept(lane.name, alone)
            )
        else:
            self._accept("", False)

    def _accept(self, lane: str, alone: bool | None) -> None:
        if alone:
            self._select((lane,), then_consent=True)
        elif alone is not None:
            self.move_to(Place())
            if self.picks.left_out and (candidate := self.subject.candidate):
                left_out = self.picks.left_out
                self.call(
                    lambda: self.desk.subset(candidate.base, candidate.tree, left_out),
                    lambda tree: self._amend(Amend(tree=tree, of=candidate.tree, how="subset")),
                )
            else:
                self._open_consent()

    def _amend(self, request: Amend) -> None:
        if request.how == "subset":
            opened = self.desk.notes.opened
            self._awaited = request.tree
            self.note(opened={**opened, request.tree: frozenset(self.diff.opened)})
        self.ask(request)

    def _open_consent(self) -> None:
        def ask(opened: frozenset[str]) -> None:
            if result and self.app.screen is self:
                self.app.push_screen(ConsentScreen(self.feed, self.desk, result, opened), self._consented)

        if (result := offered(self.d)) and (tree := result.tree):
            self.call(lambda: self.desk.opened_in(tree), ask, latest="consent")

    def _consented(self, taken: bool | None) -> None:
        if taken and self.subject.judgement:
            self.note(message=None)
            self.call(PatchFolder(self.desk).put_away, failed=lambda _: None)

    def _select(self, lanes: tuple[str, ...], *, then_consent: bool = False) -> None:
        def selected() -> None:
            if then_consent:
                self.call(self.feed.poll, lambda _: self._accept("", False))

        self.request(self.client, self.feed.id, Select(lanes=lanes), selected)
        self.move_to(Place())

    def action_lanes(self) -> None:
        d = self.d
        options = [
            (
                joined(lane_look(x), line(x.name), (f"{lane_status(x)} · {totals(x.files)}", MUTED), by=" "),
                x.name,
            )
            for x in takeable(d)
        ]
        ticked = d.selected or [lane.name for lane in takeable(d) if lane.verdict != "rejected"]
        message = "The ticked lanes are verified together before you consent. The others stay open."
        choose = ChooseSome("Lanes to accept", message, options, ticked)
        self.app.push_screen(choose, lambda lanes: self._select(lanes) if lanes else None)

    def action_compare(self) -> None:
        def picked(pick: Pick | None) -> None:
            if pick is None:
                return
            d, lane = self.d, self.d.lane(pick.lane)
            if pick.only_read or not self.feed.live:
                self.move_to(Place(pick.lane))
            elif d.candidate and pick.lane in d.candidate.lanes:
                self.move_to(Place())
            else:
                others = d.candidate.lanes if d.candidate else [each.name for each in d.required]
                self._select((pick.lane, *(x for x in others if d.lane(x).spec.name != lane.spec.name)))

        self.app.push_screen(ContestScreen(self.d, contest_of(self.subject) or ""), picked)

    def action_restore(self) -> None:
        message = (
            "The result becomes the children's own work again. A patch of yours is kept: e offers it again."
        )
        self._confirm("Restore the result", message, "Restore", Select(lanes=self.d.selected))

    def action_pick(self) -> None:
        section, index = self.diff.section, self.diff.document.line_at(self.diff.view.cursor)
        patch = section.patch
        if (
            patch is None
            or index is None
            or patch.hunk_count < 2
            or patch.retyped
            or self.diff.files.has_focus
        ):
            self._pick(self.picks.toggle_file(section.file.path))
        elif (hunk := patch.hunk_of(index)) is None:
            self.notify("These lines are unchanged. Go to a hunk with }.", severity="warning")
        else:
            self._pick(self.picks.toggle_hunk(section.file.path, hunk, patch.hunk_count))

    def action_pick_all(self) -> None:
        self._pick(self.picks.toggle_all([file.path for file in self.subject.files]))

    def action_comment(self) -> None:
        here = self.diff.here
        old = next((each for each in self.desk.notes.comments if each.but(text="") == here), None)

        def written(text: str | None) -> None:
            if text is not None:
                others = tuple(each for each in self.desk.notes.comments if each != old)
                self.note(comments=(*others, here.but(text=text)) if text else others)
                self.annotate()

        hint = (
            "Empty it to remove the comment." if old else "It goes to the child when you send the work back."
        )
        message = line(here.quote, MUTED) if here.quote else None
        prompt = Prompt(
            f"Comment on {where(here)}",
            message,
            value=old.text if old else "",
            placeholder=hint,
            multiline=True,
            allow_empty=True,
        )
        self.app.push_screen(prompt, written)

    def action_send_back(self) -> None:
        lanes = sendable(self.subject)
        if len(lanes) == 1 and (lane := lanes[0]).outcome == "asked":
            scope = lane.claim.scope if lane.claim else ()
            wants = f"\n\nIt asks to change {some(scope)}." if scope else ""
            prompt = Prompt("Answer the child", lane_reason(lane) + wants, multiline=True)
            self.app.push_screen(
                prompt,
                lambda text: self._answer(Steer(lane=lane.name, text=text, scope=scope)) if text else None,
            )
        else:
            self.app.push_screen(SendBackScreen(self.desk, self.subject, lanes), self._send)

    def _answer(self, answer: Steer) -> None:
        if not answer.scope:
            self.ask(answer)
            return
        confirm = Confirm("Widen the scope?", f"May it also change {some(answer.scope, 20)}?", danger=True)
        self.app.push_screen(confirm, lambda yes: self.ask(answer if yes else answer.but(scope=())))

    def _send(self, requests: list[Requeue] | None) -> None:
        """One lane after another. What was written stays until the runner has taken it."""

        def taken() -> None:
            left = tuple(each for each in self.desk.notes.comments if each not in first.comments)
            self.note(comments=left, feedback=self.desk.notes.feedback if rest else "", message=None)
            self.annotate()
            self._send(rest)

        if requests:
            first, *rest = requests
            self.move_to(Place(first.lane))
            self.request(self.client, self.feed.id, first, taken)

    def action_follow_up(self) -> None:
        lane = sendable(self.subject)[0].name
        prompt = Prompt("Follow-up question", placeholder="What else do you want to know?", multiline=True)
        self.app.push_screen(
            prompt, lambda text: self._send([Requeue(lane=lane, feedback=text)] if text else None)
        )

    def action_revise(self) -> None:
        from ..compose.screen import ComposeScreen

        self.app.push_screen(ComposeScreen(self.client, self.d.plan, revising=self.d))

    def action_edit(self) -> None:
        file = self.diff.section.file
        if file.binary or file.new_mode in ("120000", "160000"):
            self.notify(f"{file.path} is not a text file. Change it in a shell, with !.", severity="warning")
        else:
            patch = self.diff.section.patch
            self._patch(self.diff.here.but(path=os.fsdecode(patch.raw_path)) if patch else self.diff.here)

    def action_shell(self) -> None:
        self._patch(None)

    def _patch(self, at: Comment | None) -> None:
        if candidate := self.subject.candidate:
            Patching(self, candidate, at, self._amend).start()

    def action_allow(self) -> None:
        lane = self.subject.out_of_scope[0][0]
        paths = [path for name, path in self.subject.out_of_scope if name == lane]
        message = f"The ticked files join the scope of lane {lane}, and the gate judges its work again."
        choose = ChooseSome("Allow files", message, [(line(path), path) for path in paths], paths)
        self.app.push_screen(choose, lambda some: self.ask(Allow(lane=lane, paths=some)) if some else None)

    def action_known(self) -> None:
        tests = old_failures(self.d)
        message = "These fail on the base too. The ticked ones no longer count against this delegation."
        choose = ChooseSome("Known failures", message, [(line(test), test) for test in tests], tests)
        self.app.push_screen(choose, lambda some: self.ask(MarkKnown(tests=some)) if some else None)

    def action_discard(self) -> None:
        lane = self.subject.lane
        if lane and lane.open and sum(each.open for each in self.d.lanes) > 1:
            options = [(f"Only lane {lane.name}", Reject(lane=lane.name)), ("The whole delegation", Reject())]
            choose = Choose("Discard what?", options, "The work stays recoverable.")
            self.app.push_screen(choose, lambda request: self.ask(request) if request else None)
        else:
            message = "Nothing lands. The work stays in history, and r brings it back."
            self._confirm("Discard this work?", message, "Discard", Reject())

    def action_undo(self) -> None:
        commit = self.d.commit
        message = (
            f"This adds a commit that reverts {commit[:10]}."
            if commit
            else "This takes the change out of your files."
        )
        self._confirm("Undo the change?", message, "Undo", Undo())

    def _confirm(self, title: str, message: str, verb: str, request: Request) -> None:
        confirm = Confirm(title, message, yes=verb, no="Keep", danger=True)
        self.app.push_screen(confirm, lambda yes: self.ask(request) if yes else None)
