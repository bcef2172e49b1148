"""Asking about the code. Nothing can change, so the question starts with no approval."""

from typing import TYPE_CHECKING

from textual import events

from ...coordinator.api.plans import question_plan
from ..dialogs import Prompt
from ..text_fields import TextBox

if TYPE_CHECKING:
    from ...coordinator.api import Client


class _QuestionBox(TextBox):
    """It keeps the lines of a paste, and Enter sends it."""

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default().stop()
            await self.run_action("screen.send")


class QuestionPrompt(Prompt):
    """Dismisses with the delegation's id. A question that can't start stays in the field."""

    def __init__(self, client: "Client") -> None:
        super().__init__(
            "Ask about the code",
            "An agent reads the repository and answers. It changes nothing.",
        )
        self.client, self._starting = client, False
        self.field = _QuestionBox(placeholder="Enter asks")

    def take(self, text: str) -> None:
        def start() -> str:
            plan, _ = question_plan(self.client.repo, text, None)
            return self.client.start(self.client.propose(plan))

        def refused(reason: str) -> None:
            self._starting = False
            self.notify(reason, severity="error")

        if not self._starting:
            self._starting = True
            self.call(start, self.close, failed=refused)
