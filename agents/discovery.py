"""What could serve as a provider on this machine. It starts no program and spends nothing."""

import json
import os
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ..domain.settings import Provider
from ..domain.text import count
from .programs.catalog import PROGRAMS, why_missing
from .programs.program import Program
from .registry import offer_of

_OLLAMA_PORT = 11434
_OLLAMA_PATIENCE_S = 1.5
_MOST_OLLAMA_MODELS = 4


@dataclass(frozen=True)
class Found:
    name: str
    provider: Provider
    """With one model: the program's own choice, or the vendor's usual one."""
    label: str
    ready: bool
    costs_money: bool
    detail: str = ""
    """How it is paid for, or else what is missing and how to get it."""
    choices: tuple[str, ...] = ()
    """The models to give the router instead."""
    may_work: bool = False
    """It isn't ready only for want of a sign-in, which may be in a keychain that we can't see."""

    def routed(self) -> "Found":
        """With the choice of model left to the router, where there is one."""
        return self.with_models(self.choices) if self.choices else self

    def with_models(self, models: tuple[str, ...]) -> "Found":
        return replace(self, provider=self.provider.but(models=models))


_APIS = (
    # Name, label, key, and models from cheap to strong, of which the second is the usual one.
    ("openai", "OpenAI API", "OPENAI_API_KEY", ("gpt-6-luna", "gpt-6.2-sol", "gpt-6.2-astra")),
    (
        "anthropic",
        "Anthropic API",
        "ANTHROPIC_API_KEY",
        ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"),
    ),
    (
        "gemini",
        "Gemini API",
        "GEMINI_API_KEY",
        ("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"),
    ),
)


def discover() -> list[Found]:
    """Agent programs, API keys, Ollama and the embedded model, in that order, ready or not."""
    return [*map(_program, PROGRAMS), *(_api(*api) for api in _APIS), *_ollama(), _embedded()]


def _program(program: Program) -> Found:
    provider = Provider(kind=program.kind, command=program.command if program.kind == "acp" else ())
    installed, sign_in = why_missing(provider) is None, program.signed_in(os.environ)
    if not installed:
        detail = f"Not installed. Run: {program.install}"
    elif doubt := program.doubt(os.environ):
        sign_in, detail = None, doubt
    elif sign_in is None:
        detail = f"No sign-in found. Run: {program.sign_in}"
    else:
        detail = "Uses your subscription" if sign_in == "subscription" else "Billed by the token"
    ready = installed and sign_in is not None
    label = program.title if program.tested else f"{program.title} (untried)"
    return Found(program.name, provider, label, ready, True, detail, program.choices, installed)


def _api(vendor: str, label: str, key: str, names: tuple[str, ...]) -> Found:
    models, ready = tuple(f"{vendor}/{name}" for name in names), bool(os.environ.get(key, "").strip())
    detail = f"Billed by the token, with {key}" if ready else f"No key. Export {key}"
    return Found(
        f"{vendor}-api", Provider(kind="litellm", models=models[1:2]), label, ready, True, detail, models
    )


def _ollama() -> list[Found]:
    if (host := os.environ.get("OLLAMA_HOST", "127.0.0.1").strip()) == "":
        return []
    address, names = _ollama_address(host), None
    if address:
        names = _ollama_models(address)
    models = tuple(f"ollama_chat/{name}" for name in (names or ())[:_MOST_OLLAMA_MODELS])
    if names is None:
        detail = "Not running. Get it from ollama.com, then run: ollama serve"
    else:
        detail = f"Free, {count(len(names), 'model')}" if names else "No model yet. Run: ollama pull qwen3"
    provider = Provider(kind="litellm", models=models[:1] or ("ollama_chat/qwen3",), api_base=address)
    return [
        Found("ollama", provider, "Ollama", bool(names), False, detail, models if len(models) > 1 else ())
    ]


def _ollama_address(host: str) -> str | None:
    try:
        parts = urlsplit(host if "://" in host else f"http://{host}")
        port = "" if parts.port or "://" in host else f":{_OLLAMA_PORT}"
    except ValueError:
        return None
    # The variable also tells the server where to listen, so it often holds the address that means "all".
    return f"{parts.scheme}://{parts.netloc.replace('0.0.0.0', '127.0.0.1')}{port}{parts.path.rstrip('/')}"


def _ollama_models(address: str) -> list[str] | None:
    """Those that chat on the user's own machine, newest first. None if Ollama doesn't answer."""
    from http.client import HTTPException
    from urllib.request import ProxyHandler, build_opener

    try:
        with build_opener(ProxyHandler({})).open(f"{address}/api/tags", timeout=_OLLAMA_PATIENCE_S) as answer:
            names = [str(model["name"]) for model in json.load(answer)["models"]]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return None
    return [name for name in names if "embed" not in name and not name.endswith("cloud")]


def _embedded() -> Found:
    provider = Provider(kind="local")
    ready = offer_of(provider, "default").missing is None
    detail = "Free and small: for tiny jobs only" if ready else "Reinstall twokey with its `local` extra"
    return Found("local", provider, "Embedded model", ready, False, detail)
