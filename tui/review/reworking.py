"""Getting a change into better shape: comments, sending it back, and the user's own patch."""

import os
from collections.abc import Collection

from ...coordinator.api.reports import marks_request
from ...domain.requests import Comment, Requeue, Steer
from ...domain.text import count, some
from ...domain.words import lane_reason
from ..dialogs import BudgetPrompt, Choose, Confirm, Prompt
from ..literal import MUTED, line
from .margin import where
from .options import sendable
from .panes import Panes
from .patching import Patching
from .send_back import SendBackScreen, comments_for
from .subject import Position


class Reworking(Panes):
    _patched = False

    def present(self) -> None:
        super().present()
        if candidate := self.d.candidate:
            if self._patched and not candidate.patched and self.feed.live:
                self.notify("Your patch is not in this result. Press e to have it merged in.", timeout=8)
            self._patched = bool(candidate.patched)

    def action_comment(self) -> None:
        here = self.diff.here
        old = next((each for each in self.session.notes.comments if each.but(text="") == here), here)

        def written(text: str) -> None:
            others = tuple(each for each in self.session.notes.comments if each != old)
            self.note(comments=(*others, here.but(text=text)) if text else others)
            self.annotate()

        prompt = Prompt(
            f"Comment on {where(here)}",
            line(here.quote, MUTED),
            value=old.text,
            placeholder="Left empty, it is removed." if old.text else "The agent gets it when you send back.",
            multiline=True,
            allow_empty=True,
        )
        self.push(prompt, written)

    def action_send_back(self) -> None:
        if (lane := self.subject.lane) and not sendable(self.subject):
            self._steer(lane.name)
            return
        lane, *others = lanes = sendable(self.subject)
        if others or lane.outcome != "asked":
            self.push(SendBackScreen(self.session, self.subject, lanes), self._send)
            return
        scope = lane.claim.scope if lane.claim else ()
        prompt = Prompt("Answer the agent", lane_reason(lane), multiline=True)
        self.push(prompt, lambda text: self._answer(Steer(lane=lane.name, text=text, scope=scope)))

    def _steer(self, lane: str, text: str = "") -> None:
        """The comments so far go along. A message that is refused is offered again."""
        comments = self.session.notes.comments

        def send(text: str) -> None:
            said = "\n".join([text, *(f"{where(each)} ({each.quote}): {each.text}" for each in comments)])
            request = Steer(lane=lane, text=said.strip())
            self.request(
                self.client,
                self.feed.id,
                request,
                lambda: self._sent(comments),
                lambda: self._steer(lane, text),
            )

        along = f" and your {count(len(comments), 'comment')}" if comments else ""
        message = f"The agent goes on from its files, with your message{along}."
        self.push(
            Prompt("Steer the agent", message, value=text, multiline=True, allow_empty=bool(along)), send
        )

    def action_send_marks(self) -> None:
        """The user's comments on the same lanes go along, since they may well say otherwise."""
        if (request := marks_request(self.d)) is None:
            self.notify("The marked lines are your own, so no agent gets them.", severity="warning")
            return
        written, lanes = self.session.notes.comments, map(self.d.lane, request.to_lanes)
        along = [each for lane in lanes for each in comments_for(lane, self.d.leading, written)]
        comments = tuple(dict.fromkeys(along))
        said = [*request.to_lanes.values(), *(f"{where(each)}: {each.text}" for each in comments)]
        sending = request.but(comments=comments)
        self.push(
            Confirm("Send this to the agent?", "\n\n".join(said), yes="Send", no="Cancel"),
            lambda _: self.request(self.client, self.feed.id, sending, lambda: self._sent(comments)),
        )

    def _sent(self, comments: Collection[Comment], **more: object) -> None:
        self.note(
            comments=tuple(each for each in self.session.notes.comments if each not in comments), **more
        )
        self.annotate()

    def _answer(self, answer: Steer) -> None:
        if not answer.scope:
            self.ask(answer)
            return
        options = [("Answer, and keep its scope", answer.but(scope=())), ("Answer, and allow that", answer)]
        self.push(
            Choose("Widen the scope?", options, f"It asks to change {some(answer.scope, 20)}."), self.ask
        )

    def action_follow_up(self) -> None:
        lane = sendable(self.subject)[0].name
        prompt = Prompt("Follow-up question", placeholder="What else do you want to know?", multiline=True)
        self.push(prompt, lambda text: self._send([Requeue(lane=lane, feedback=text)]))

    def _send(self, requests: list[Requeue]) -> None:
        """One lane after another. What was written stays until the runner has taken it."""
        first, *rest = requests

        def raised(budget: float) -> None:
            self._send([each.but(budget_usd=budget) for each in requests])

        def taken() -> None:
            self._sent(first.comments, feedback=self.session.notes.feedback if rest else "")
            if rest:
                self._send(rest)

        if self.d.over_budget and first.budget_usd is None:
            self.push(BudgetPrompt(self.d.terms.budget_usd), raised)
        else:
            self.move_to(Position(first.lane))
            self.request(self.client, self.feed.id, first, taken)

    def action_revise(self) -> None:
        self.go.compose(self.d.plan, revising=self.d)

    def action_edit(self) -> None:
        file, patch, here = self.diff.section.file, self.diff.section.patch, self.diff.here
        if file.binary or file.new_mode in ("120000", "160000"):
            self.notify(f"{file.path} is not a text file. Change it in a shell, with !.", severity="warning")
        else:
            self._patch(here.but(path=os.fsdecode(patch.raw_path)) if patch else here)

    def action_shell(self) -> None:
        self._patch(None)

    def _patch(self, at: Comment | None) -> None:
        if candidate := self.subject.candidate:
            Patching(self, candidate, at).start()
