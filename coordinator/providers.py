"""Finding providers, adding them to the user's config, and describing those that are there."""

import os
from collections.abc import Iterable
from typing import Any

from filelock import FileLock

from ..agents.discovery import Found, discover
from ..agents.registry import offer_of
from ..domain.documents import parse_document, read_text, validate
from ..domain.errors import UserError
from ..domain.home import Home
from ..domain.settings import Config, Provider, load_config

__all__ = ["Found", "describe", "discover", "save_providers"]


def save_providers(home: Home, found: Iterable[Found]) -> list[str]:
    """Add those that the config doesn't have yet, and give their names. Comments stay as they are."""
    import tomlkit

    path = home.config_file.resolve()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home.folder("locks") / "config.lock"):
            present = load_config(path).providers
            new = {one.name: one.provider for one in found if one.name not in present}
            if not new:
                return []
            document = tomlkit.parse(read_text(path) if path.exists() else "")
            key = next((key for key in document if key.lower() == "providers"), "providers")
            providers = document.setdefault(key, tomlkit.table(is_super_table=True))
            for name, provider in new.items():
                providers[name] = _table(provider)
            text = tomlkit.dumps(document)
            validate(Config, parse_document(text, str(path)), str(path))
            draft = path.with_name(f".{path.name}.new")
            draft.touch()
            draft.chmod(path.stat().st_mode if path.exists() else 0o600)
            draft.write_text(text, encoding="utf-8")
            os.replace(draft, path)
    except OSError as error:
        raise UserError(f"Can't write {path}: {error.strerror}. Correct that and try again.") from None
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
