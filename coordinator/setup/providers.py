"""Finding providers, adding them to the user's config, and describing those that are there."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.discovery import Found, discover
from ...agents.programs.catalog import program_of
from ...agents.registry import offer_of
from ...domain.documents import validate
from ...domain.errors import UserError
from ...domain.home import Home
from ...domain.settings import Config, Provider
from ...domain.text import some
from .config_file import editing_config

__all__ = ["Found", "Survey", "describe", "discover", "own_program", "save_providers", "survey"]


class Survey(NamedTuple):
    found: list[Found]
    """The config's providers, then the others, with those that are ready first."""
    added: frozenset[str]


def survey(config: Config) -> Survey:
    added = [_added(name, provider) for name, provider in config.providers.items()]
    programs = {program_of(provider) for provider in config.providers.values()} - {None}
    others = [
        one
        for one in discover()
        if one.name not in config.providers and program_of(one.provider) not in programs
    ]
    others.sort(key=lambda one: (not one.ready, not one.may_work))
    return Survey(added + others, frozenset(config.providers))


def _added(name: str, provider: Provider) -> Found:
    problems = [offer_of(provider, model).missing for model in provider.models]
    problem = problems[0] if all(problems) else None
    detail = problem or f"{provider.kind}: {some(provider.models)}"
    return Found(name, provider, name, problem is None, provider.kind != "local", detail)


def own_program(command: str, name: str = "") -> Found:
    """Any program as an agent, named after itself unless `name` is given."""
    provider = validate(Provider, {"kind": "command", "command": command}, "The command")
    found = _added(name or Path(provider.command[0]).stem, provider)
    if not found.ready:
        raise UserError(found.detail)
    return found


def save_providers(home: Home, found: Iterable[Found]) -> list[str]:
    """Add those that the config doesn't have yet, and give their names. Comments stay as they are."""
    import tomlkit

    with editing_config(home) as document:
        key = next((key for key in document if key.lower() == "providers"), "providers")
        new = {one.name: one.provider for one in found if one.name not in document.get(key, ())}
        for name, provider in new.items():
            document.setdefault(key, tomlkit.table(is_super_table=True))[name] = _table(provider)
    return list(new)


def _table(provider: Provider) -> dict[str, Any]:
    chosen = provider.model_dump(mode="json", exclude_defaults=True)
    return {"kind": provider.kind, "models": list(provider.models), **chosen}


def describe(name: str, provider: Provider) -> dict[str, Any]:
    """A provider's models with their options, as `twokey agents --json` gives them."""
    offers = {model: offer_of(provider, model) for model in provider.models}
    models = [
        {
            "model": model,
            "reasoning": list(offer.reasoning),
            "fast": offer.fast,
            "price": offer.price and offer.price.model_dump(),
            "subscription": offer.subscription,
            "missing": offer.missing,
        }
        for model, offer in offers.items()
    ]
    ready = any(offer.missing is None for offer in offers.values())
    return {"name": name, "kind": provider.kind, "ready": ready, "models": models}
