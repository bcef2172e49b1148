"""The `litellm` agent."""

from ...domain.settings import Provider
from ..protocol import Offer
from .target import offer_for


def offer(provider: Provider, model: str) -> Offer:
    return offer_for(provider, model)
