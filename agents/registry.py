"""The adapter for each kind of provider."""

from importlib import import_module
from typing import cast

from ..domain.settings import Provider, ProviderKind
from .protocol import Abilities, Agent

_MODULES: dict[ProviderKind, str] = {
    "litellm": ".builtin.agent",
    "local": ".local.agent",
    "command": ".command",
    "codex": ".programs.codex",
    "claude": ".programs.claude",
    "acp": ".programs.acp",
}


class Elsewhere(Provider):
    """A provider on a cluster's worker, known only by what the worker says that it offers."""

    offers: dict[str, Abilities]


def agent_for(provider: Provider) -> Agent:
    return cast(Agent, import_module(_MODULES[provider.kind], __package__))


def offer_of(provider: Provider, model: str) -> Abilities:
    if isinstance(provider, Elsewhere):
        return provider.offers[model]
    return agent_for(provider).offer(provider, model)
