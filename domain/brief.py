"""What goes out to a child."""

from typing import Literal

from .base import Model

Role = Literal[
    "implement",
    "review",
    "second-opinion",
    "plan",
    "intent",
    "reality",
    "blind-spot",
    "critique",
    "red",
    "blue",
    "readiness",
    "compile",
]

CLAUSE = (
    "Only implement if you agree with the plan. If you disagree with any part, explain why and "
    "propose alternatives. Do not commit or push."
)


class Brief(Model):
    role: Role = "implement"
    text: str
    """Self-contained: all that a fresh conversation needs, the follow-up included."""
    follow_up: str | None = None
    """What is new (a gap, feedback, an answer), for a child that continues its conversation."""
    short: str | None = None
    """The task alone, without the reply format, for a model too small for `text`."""
    scope: tuple[str, ...] = ()

    @property
    def read_only(self) -> bool:
        return self.role != "implement"

    @property
    def wants_claim(self) -> bool:
        """Other roles reply with the JSON object that `text` describes."""
        return self.role in ("implement", "review")

    def continued(self, message: str) -> "Brief":
        addition = f"\n\n## Message from the parent\n{message}\n"
        return self.but(
            text=self.text + addition, follow_up=message, short=self.short and self.short + addition
        )
