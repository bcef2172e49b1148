"""What a child reports while it works."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from .base import Model

LineKind = Literal["text", "thinking", "output", "read", "search", "edit", "run", "tool", "notice", "gate"]
TOOL_KINDS = frozenset({"read", "search", "edit", "run", "tool"})
FaultKind = Literal["launch", "auth", "rate_limit", "usage_limit", "connection", "unsupported", "error"]


class Line(NamedTuple):
    """One line of a lane's live log. A tuple, because there can be thousands a second.

    `text` and `thinking` come from the model, `output` from a program and `notice` and `gate` from
    twokey. The rest are tool calls, and their text is the path or the command.
    """

    kind: LineKind
    text: str
    added: int = 0
    removed: int = 0


Tell = Callable[[Line], None]


class Usage(Model):
    """An increment. Input tokens include the cached ones; an unknown cost is None."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    estimated: bool = False
    """A subscription's cost, which doesn't count against the budget."""
    model: str | None = None
    """What a route's `default` model turned out to be, where the agent knows."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=total_cost((self.cost_usd, other.cost_usd)),
            estimated=self.estimated or other.estimated,
            model=self.model or other.model,
        )

    @property
    def billed_usd(self) -> float:
        return 0.0 if self.estimated else self.cost_usd or 0.0


class Session(Model):
    """Whatever lets an adapter continue this conversation later."""

    token: str


class Fault(Model):
    """A provider's failure, which says nothing about the model's quality."""

    kind: FaultKind
    message: str
    resets_at: float | None = None


def total_cost(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 8) if known else None
