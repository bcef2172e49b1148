"""The box that takes any text: a goal with its background, a list of tasks, or an issue's address."""

import re

from ...coordinator.api.plans import is_list, plan_from, plan_from_text, split_text
from ...domain.plan import Plan
from ...domain.text import visible
from .fields import FieldBox

_ISSUE = re.compile(r"#?\d{1,10}|https?://\S+/(?:issues|work_items)/\d+\S*")
_PLACEHOLDER = "Type or paste a task, a list of tasks, or an issue's number or URL."


class TaskBox(FieldBox):
    """Text that the user has not touched is given back as it came, whatever it holds."""

    def __init__(self) -> None:
        super().__init__(placeholder=_PLACEHOLDER)
        self.border_title = "What should be done?"
        self._loaded = {"goal": "", "background": ""}
        self._shown = ""

    def load(self, goal: str, background: str) -> None:
        self._loaded = {"goal": goal, "background": background}
        self.text = visible("\n\n".join(filter(None, (" ".join(goal.split()), background))))
        self._shown = self.text
        self.move_cursor((0, len(self.document.get_line(0))))

    def read(self) -> dict[str, str | None]:
        """The goal and the background, valid or not. None for one that is empty."""
        goal, background = self._loaded.values() if self.text == self._shown else split_text(self.text)
        return {"goal": goal or None, "background": background or None}

    def plan(self) -> Plan:
        if self._shown and self.text == self._shown:
            return plan_from(self._loaded, "The plan")
        return plan_from_text(self.text)

    @property
    def issue(self) -> str | None:
        """The number or address, if that is all that the box holds."""
        return self.text.strip() if _ISSUE.fullmatch(self.text.strip()) else None

    @property
    def holds_list(self) -> bool:
        return is_list(self.text)

    @property
    def hint(self) -> str:
        if self.issue:
            return "^s reads this issue, and shows it to you before anything starts."
        if self.holds_list:
            return "A list: each item becomes a delegation of its own, with one approval for all."
        return "The first line is the goal. The rest is background, such as an error or an example."
