"""The `local` agent: the built-in agent on a model that twokey serves itself."""

from importlib.util import find_spec

from ...domain.settings import Provider
from ..builtin.target import FREE
from ..protocol import Offer

_EXTRA = ("xllamacpp", "huggingface_hub", "gguf")


def offer(provider: Provider, model: str) -> Offer:
    missing = None
    if not all(map(find_spec, _EXTRA)):
        missing = "The embedded model needs the `local` extra. Install it: pip install 'twokey[local]'"
    return Offer(price=provider.price or FREE, missing=missing)
