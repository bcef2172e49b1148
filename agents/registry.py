"""The adapter for each kind of provider."""

from importlib import import_module
from typing import cast

from ..domain.settings import Provider, ProviderKind
from .protocol import Agent, Offer

_MODULES: dict[ProviderKind, str] = {
    "litellm": ".builtin.agent",
    "local": ".local.agent",
    "command": ".command",
    "codex": ".programs.codex",
    "claude": ".programs.claude",
    "acp": ".programs.acp",
}


def agent_for(provider: Provider) -> Agent:
    return cast(Agent, import_module(_MODULES[provider.kind], __package__))


def offer_of(provider: Provider, model: str) -> Offer:
    return agent_for(provider).offer(provider, model)
