"""The tools that show providers and keep routing preferences, which twokey calls pins."""

from contextlib import suppress

from ..coordinator.api import Client, refuse_in_child
from ..coordinator.api.routing import Need, Ranked, choose, ranked, remove_pin, save_pin
from ..coordinator.api.setup import offer_of
from ..domain.errors import UserError
from ..domain.settings import Pin
from . import parameters as p
from .tool import Answer, Call, Tool


def _by_provider(client: Client, tags: tuple[str, ...]) -> dict[str, list[Ranked]]:
    git_dir = None
    with suppress(UserError):
        git_dir = str(client.repo.git_dir)
    grouped: dict[str, list[Ranked]] = {}
    for each in ranked(client.store, client.config, Need(tags, git_dir)):
        grouped.setdefault(each.route.provider, []).append(each)
    return grouped


def _route(each: Ranked) -> Answer:
    return {
        "model": each.route.model,
        "reasoning": each.route.reasoning,
        "chance": round(each.chance, 2),
        "record": each.record,
        "expected_cost_usd": each.expected_cost_usd,
        "available": not each.obstacle,
        **({"obstacle": each.obstacle} if each.obstacle else {}),
    }


def list_agents(call: Call, given: p.Tagged) -> Answer:
    """The user's providers, ranked for work with these tags by verified outcomes and cost.

    You don't need this to delegate: spawn_agent routes by itself.
    """
    providers = call.client.config.providers
    agents = [
        {"id": name, "rank": rank, "kind": providers[name].kind, **_route(routes[0])}
        for rank, (name, routes) in enumerate(_by_provider(call.client, given.tags).items(), 1)
    ]
    return {"agents": agents} if agents else {"agents": [], "next": "Ask the user to run `twokey agents`."}


def get_agent(call: Call, given: p.OneAgent) -> Answer:
    """One provider's models, reasoning levels, fast tier and permissions, with each route's record."""
    provider = call.client.config.provider(given.id)
    offers = [offer_of(provider, model) for model in provider.models]
    return {
        "id": given.id,
        "kind": provider.kind,
        "models": list(provider.models),
        "reasoning": list(dict.fromkeys(level for offer in offers for level in offer.reasoning)),
        "fast": any(offer.fast for offer in offers),
        "permissions": [p.READ_ONLY, p.EDIT],
        "routes": [_route(each) for each in _by_provider(call.client, given.tags).get(given.id, [])[:20]],
    }


def list_routing_preferences(call: Call, given: p.Nothing) -> Answer:
    """The saved preferences. One applies to a task that has all its tags, and outranks learned routing."""
    return {
        "preferences": [pin.model_dump(mode="json", exclude_none=True) for pin in call.client.config.pins]
    }


def set_routing_preference(call: Call, given: p.Preference) -> Answer:
    """Save which provider gets work with these tags from now on. Use it only when the user asks for that."""
    client = call.client
    refuse_in_child(client.folder)
    choose(client.store, client.config, Need(given.tags, wish=given.wish))
    save_pin(client.home, Pin.model_validate({**given.fixed, "tags": given.tags}))
    return list_routing_preferences(call, p.Nothing())


def remove_routing_preference(call: Call, given: p.Unpin) -> Answer:
    """Remove the preference that has exactly these tags."""
    refuse_in_child(call.client.folder)
    removed = remove_pin(call.client.home, given.tags)
    return {"removed": removed, **list_routing_preferences(call, p.Nothing())}


TOOLS = (
    Tool(list_agents, p.Tagged, read_only=True),
    Tool(get_agent, p.OneAgent, read_only=True),
    Tool(list_routing_preferences, p.Nothing, read_only=True),
    Tool(set_routing_preference, p.Preference),
    Tool(remove_routing_preference, p.Unpin),
)
