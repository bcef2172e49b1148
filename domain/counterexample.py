"""A small test that a reviewer attaches to a doubt, and what running it showed."""

from typing import Literal

from .base import Model

COUNTEREXAMPLE = "counterexample"
"""The kind of the finding that a failing one gives."""


class Counterexample(Model):
    doubt: str
    path: str
    """Where the test was put in the throwaway checkout."""
    code: str
    outcome: Literal["failed", "passed", "not_run"] = "not_run"
    output: str = ""
    """The failure, or why it could not be run."""

    def feedback(self) -> str:
        """The message that sends a failing one back to the child."""
        fence = "```"
        while fence in self.code + self.output:
            fence += "`"
        return (
            f"A reviewer doubts the change: {self.doubt}\n"
            f"This test, run as {self.path}, fails on it:\n{fence}\n{self.code.rstrip()}\n{fence}\n"
            f"{fence}\n{self.output.rstrip()}\n{fence}\n"
            "Mend the change and add a test like it, or say why the test is wrong."
        )
