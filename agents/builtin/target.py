"""Which model to call, where, and how reasoning, speed and context are asked of its vendor."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...domain.route import Route
from ...domain.settings import Price, Provider
from ..prices import ListPrice, listing
from ..protocol import Abilities, ProviderFailure

FREE = Price(input=0, output=0)
_UNKNOWN_CONTEXT = 128_000
_OLLAMA_CONTEXT = 32_768
_LONGEST_REPLY = 32_000
_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "xai": ("XAI_API_KEY",),
}
_BASES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
    "gemini": ("GEMINI_API_BASE",),
    "ollama_chat": ("OLLAMA_API_BASE",),
}
_ARGUMENTS = {
    "bedrock": {
        "AWS_ACCESS_KEY_ID": "aws_access_key_id",
        "AWS_SECRET_ACCESS_KEY": "aws_secret_access_key",
        "AWS_SESSION_TOKEN": "aws_session_token",
        "AWS_DEFAULT_REGION": "aws_region_name",
        "AWS_REGION": "aws_region_name",
        "AWS_REGION_NAME": "aws_region_name",
        "AWS_PROFILE": "aws_profile_name",
        "AWS_ROLE_ARN": "aws_role_name",
        "AWS_BEARER_TOKEN_BEDROCK": "api_key",
        "AWS_BEDROCK_RUNTIME_ENDPOINT": "aws_bedrock_runtime_endpoint",
    },
    "vertex_ai": {
        "GOOGLE_APPLICATION_CREDENTIALS": "vertex_credentials",
        "VERTEXAI_PROJECT": "vertex_project",
        "VERTEXAI_LOCATION": "vertex_location",
    },
    "azure": {"AZURE_API_VERSION": "api_version", "AZURE_AD_TOKEN": "azure_ad_token"},
}
"""The request's argument for each variable that litellm would read from twokey's own environment."""
_KEY_OR_BASE = re.compile(r"(?P<vendor>\w+)_API_(?P<what>KEY|BASE)")
_CACHE_MARKS = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
_PRIORITY_VENDORS = ("openai", "azure", "gemini", "vertex_ai")


@dataclass(frozen=True)
class Endpoint:
    model: str
    """As litellm spells it."""
    context_tokens: int
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Further arguments of each request, the key among them."""
    price: Price | None = None
    """Takes the place of the list price."""
    listing: ListPrice | None = None
    fast: bool = False
    subscription: bool = False
    embedded: bool = False

    @property
    def refuses_user_after_tool(self) -> bool:
        """Mistral's models do, whoever serves them: Devstral, Codestral, Magistral and the rest."""
        return "stral" in self.model.lower()

    @property
    def name(self) -> str:
        return "The embedded model" if self.embedded else self.model

    def cost(self, input_tokens: int, output_tokens: int, cached: int, written: int) -> float | None:
        if self.price:
            return round((input_tokens * self.price.input + output_tokens * self.price.output) / 1e6, 8)
        if self.listing:
            return self.listing.cost(
                input_tokens, output_tokens, cached=cached, written=written, fast=self.fast
            )
        return None


def offer_for(provider: Provider, model: str) -> Abilities:
    vendor, listed = _vendor(model), _listing(model)
    return Abilities(
        reasoning=provider.reasoning or (listed.reasoning if listed else ()),
        fast=bool(_fast_options(vendor, listed)),
        price=_own_price(provider, model) or (listed.price if listed else None),
        subscription=bool(provider.subscription),
        missing=_missing(provider, model),
    )


def target_for(provider: Provider, route: Route) -> Endpoint:
    """Raises ProviderFailure for a route that this model can't take."""
    vendor, listed = _vendor(route.model), _listing(route.model)
    if missing := _missing(provider, route.model):
        raise ProviderFailure("auth" if vendor else "unsupported", missing)
    usual = _OLLAMA_CONTEXT if vendor == "ollama_chat" else _UNKNOWN_CONTEXT
    context = provider.context_tokens or (listed and listed.context_tokens) or usual
    options = _from_env(provider.env, vendor) | _address(provider, vendor)
    options |= _reasoning_options(provider, route, vendor, listed)
    if route.fast:
        if not (fast := _fast_options(vendor, listed)):
            raise ProviderFailure("unsupported", f"{route.model} has no fast tier. Run it without fast.")
        options |= fast
    if vendor == "ollama_chat":
        # Ollama's own default is a few thousand tokens, and it drops the rest of a prompt silently.
        options["num_ctx"] = context
    is_claude = "claude" in route.model
    if vendor == "openrouter" and is_claude:
        options["cache_control_injection_points"] = _CACHE_MARKS
    # Unless told, these stop an answer at 4,096 tokens.
    if (is_claude or vendor in ("anthropic", "bedrock")) and listed and listed.output_tokens:
        options["max_tokens"] = min(listed.output_tokens, _LONGEST_REPLY * (2 if route.reasoning else 1))
    return Endpoint(
        model=_spelt(route.model, vendor),
        context_tokens=context,
        options=options,
        price=_own_price(provider, route.model),
        listing=listed,
        fast=route.fast,
        subscription=bool(provider.subscription),
    )


def _vendor(model: str) -> str:
    if "/" in model:
        vendor = model.partition("/")[0]
        # Only Ollama's chat endpoint has tool calls.
        return "ollama_chat" if vendor == "ollama" else vendor
    if model.startswith("gemini-"):
        return "gemini"
    listed = listing(model)
    return listed.vendor.removesuffix("_converse") if listed else ""


def _spelt(model: str, vendor: str) -> str:
    if "/" in model:
        return f"{vendor}/{model.partition('/')[2]}"
    return f"{vendor}/{model}" if vendor in _KEYS else model


def _listing(model: str) -> ListPrice | None:
    # What a model can do under Ollama depends on the user's own build of it.
    vendor = _vendor(model)
    return None if vendor == "ollama_chat" else listing(_spelt(model, vendor))


def _own_price(provider: Provider, model: str) -> Price | None:
    on_own_machine = _vendor(model) == "ollama_chat" and not model.endswith("cloud")
    return provider.price or (FREE if on_own_machine else None)


def _setting(provider: Provider, *names: str) -> str | None:
    values = (provider.env.get(name) or os.environ.get(name, "") for name in names)
    return next((value.strip() for value in values if value.strip()), None)


def _base(provider: Provider, vendor: str) -> str | None:
    return provider.api_base or _setting(provider, *_BASES.get(vendor, ()))


def _missing(provider: Provider, model: str) -> str | None:
    vendor = _vendor(model)
    if not vendor:
        return f"The vendor of {model!r} is unknown. Put it in front, as in 'openai/{model}'."
    names = (provider.api_key_env,) if provider.api_key_env else _KEYS.get(vendor, ())
    needs_key = provider.api_key_env or not _base(provider, vendor)
    if names and needs_key and not _setting(provider, *names):
        return f"{names[0]} is not set. Export it, or name another variable in the provider's api_key_env."
    return None


def _from_env(env: Mapping[str, str], vendor: str) -> dict[str, Any]:
    """Lanes share one process, so a provider's `env` can reach litellm only as arguments."""
    options = {
        name: env[variable] for variable, name in _ARGUMENTS.get(vendor, {}).items() if variable in env
    }
    for variable, value in env.items():
        # Together's is TOGETHER_API_KEY, TOGETHERAI_API_KEY or TOGETHER_AI_API_KEY, and so on.
        found = _KEY_OR_BASE.fullmatch(variable)
        if found and _stem(found["vendor"]) == _stem(vendor):
            options[f"api_{found['what'].lower()}"] = value
    return options


def _stem(vendor: str) -> str:
    return vendor.lower().replace("_", "").removesuffix("ai")


def _address(provider: Provider, vendor: str) -> dict[str, Any]:
    names = _KEYS.get(vendor, ())
    if provider.api_key_env:
        key = _setting(provider, provider.api_key_env)
    elif provider.api_base and names:
        # The vendor's key is not for some other server, and litellm would send it if given none.
        key = provider.env.get(names[0]) or "no-key"
    else:
        key = _setting(provider, *names[:1]) or (
            None if _setting(provider, *names) or not names else "no-key"
        )
    return {name: value for name, value in (("api_base", _base(provider, vendor)), ("api_key", key)) if value}


def _reasoning_options(
    provider: Provider, route: Route, vendor: str, listed: ListPrice | None
) -> dict[str, Any]:
    level, known = route.reasoning, listed.reasoning if listed else ()
    if level is None:
        return {}
    if level not in (levels := provider.reasoning or known):
        fix = (
            f"Use one of: {', '.join(levels)}." if levels else "List its levels in the provider's reasoning."
        )
        raise ProviderFailure("unsupported", f"{route.model} has no reasoning level {level!r}. {fix}")
    if vendor == "ollama_chat":
        # litellm reads a level that it doesn't know as "off".
        return {"reasoning_effort": "high" if level in ("xhigh", "max") else level}
    if level in known:
        return {"reasoning_effort": level}
    return {"reasoning_effort": level, "allowed_openai_params": ["reasoning_effort"]}


def _fast_options(vendor: str, listed: ListPrice | None) -> dict[str, Any]:
    if not (listed and listed.fast):
        return {}
    if vendor == "anthropic":
        return {"speed": "fast"}
    return {"service_tier": "priority"} if vendor in _PRIORITY_VENDORS else {}
