"""Routes: who does an attempt, and how that was decided."""

from typing import Literal, Self

from .base import Model, UserModel
from .text import dollars

ChosenBy = Literal["override", "caller", "pin", "learned", "fallback"]
ROUTE_FIELDS = ("provider", "model", "reasoning", "fast")
_OVERSPENT = 5


class Route(Model):
    provider: str
    model: str
    reasoning: str | None = None
    fast: bool = False

    @property
    def label(self) -> str:
        model = "" if self.model == "default" else self.model.removeprefix(f"{self.provider}/")
        return " · ".join(filter(None, (self.provider, model, self.reasoning, "fast" if self.fast else None)))


BY_HAND = Route(provider="user", model="by-hand")


class Wish(UserModel):
    """The route fields that someone fixed. None leaves a field to the router."""

    provider: str | None = None
    model: str | None = None
    reasoning: str | None = None
    fast: bool | None = None

    @property
    def fixed(self) -> dict[str, str | bool]:
        return {name: value for name in ROUTE_FIELDS if (value := getattr(self, name)) is not None}

    @property
    def wish(self) -> "Wish":
        """Only the route fields, of a model that has more."""
        return Wish.model_validate(self.fixed)

    def overridden(self, wish: "Wish") -> Self:
        """With the fields that `wish` fixes. One provider's model and reasoning don't pass to another."""
        if wish.provider and self.provider and wish.provider != self.provider:
            return self.but(**{name: getattr(wish, name) for name in ROUTE_FIELDS})
        return self.but(**wish.fixed)

    def allows(self, route: Route) -> bool:
        return all(getattr(route, name) == value for name, value in self.fixed.items())


class Choice(Model):
    route: Route
    chosen_by: ChosenBy
    reason: str = ""
    runner_up: Route | None = None
    expected_cost_usd: float | None = None
    mean_cost_usd: float | None = None
    """What the route's attempts had cost on average, once there were enough of them to say."""

    def overspent(self, usd: float | None) -> str:
        """A warning for an attempt that has cost far more than is usual, or else nothing."""
        if not usd or not self.mean_cost_usd or usd < _OVERSPENT * self.mean_cost_usd:
            return ""
        return f"spent {dollars(usd)}, {usd / self.mean_cost_usd:.0f} times its usual cost"
