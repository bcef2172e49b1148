"""The config's providers as the router's options."""

from collections.abc import Iterator, Sequence

from ...agents.registry import offer_of
from ...domain.record import Cooldown
from ...domain.route import Route
from ...domain.settings import Config, Provider
from ...router.pool import EFFORT, RouteOption, effort_of

_TOO_LITTLE_REASONING = ("none", "minimal")
_ACCOUNT_FAULTS = ("launch", "auth", "usage_limit")


def options_of(
    config: Config, cooldowns: Sequence[Cooldown] = (), level: str | None = None
) -> list[RouteOption]:
    """Every route, in the config's order. `level` is one that was asked for by name."""
    return [
        option
        for name, provider in config.providers.items()
        for model in dict.fromkeys(provider.models)
        for option in _model_options(name, provider, model, cooldowns, level)
    ]


def _model_options(
    name: str, provider: Provider, model: str, cooldowns: Sequence[Cooldown], asked: str | None
) -> Iterator[RouteOption]:
    offer = offer_of(provider, model)
    levels: tuple[str | None, ...] = tuple(dict.fromkeys(offer.reasoning)) or (None,)
    # Any program may read TWOKEY_REASONING without having listed its levels.
    if provider.kind == "command" and not offer.reasoning and asked in EFFORT:
        levels = (None, asked)
    speeds = (False, True) if offer.fast else (False,)
    for level in levels:
        for fast in speeds:
            route = Route(provider=name, model=model, reasoning=level, fast=fast)
            yield RouteOption(
                route,
                offer.price,
                effort_of(level, offer.reasoning),
                offer.subscription,
                offer.missing,
                next((each for each in cooldowns if _covers(each, route, provider)), None),
                on_request=level in _TOO_LITTLE_REASONING and not provider.reasoning,
            )


def _covers(cooldown: Cooldown, route: Route, provider: Provider) -> bool:
    key, kind = cooldown.key, cooldown.fault.kind
    if key.provider != route.provider:
        return False
    if kind == "unsupported":
        return (key.model, key.reasoning) == (route.model, route.reasoning or "")
    # One program has one login; a litellm provider may list models of several vendors.
    return key.model == route.model or (kind in _ACCOUNT_FAULTS and provider.kind != "litellm")
