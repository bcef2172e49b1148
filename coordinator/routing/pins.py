"""Keeping pins and the dial in the user's config."""

from collections.abc import Iterable
from typing import Any

from ...domain.base import fold_key, listify
from ...domain.dial import Dial
from ...domain.documents import validate
from ...domain.errors import UserError
from ...domain.home import Home
from ...domain.settings import Config, Pin
from ...domain.tags import normal_tags
from ...router.authority import granted
from ..setup.config_file import editing_config
from .provider_options import options_of


def save_pin(home: Home, pin: Pin) -> None:
    """Replaces any pin with the same tags. Raises UserError for one that names no route."""
    import tomlkit

    pin = validate(Pin, {**pin.fixed, "tags": pin.tags}, "The pin")
    if not pin.fixed:
        raise UserError("A pin must fix something. Give a provider, a model, a reasoning level or fast.")
    with editing_config(home) as document:
        _remove(document, pin.tags)
        config = validate(Config, tomlkit.loads(tomlkit.dumps(document)).unwrap(), str(home.config_file))
        granted(options_of(config, level=pin.reasoning), pin.wish)
        key, entry = _key(document, "pins"), {"tags": list(pin.tags), **pin.fixed}
        if isinstance(document.get(key), list):
            document[key].append(entry)
        else:
            lone = [document.pop(key).unwrap()] if key in document else []
            document[key] = [*lone, entry]


def save_dial(home: Home, dial: Dial) -> None:
    with editing_config(home) as document:
        document[_key(document, "routing")] = dial


def remove_pin(home: Home, tags: Iterable[str]) -> bool:
    """Whether there was one with exactly these tags."""
    with editing_config(home) as document:
        return _remove(document, normal_tags(tags))


def _remove(document: dict[str, Any], tags: tuple[str, ...]) -> bool:
    key = _key(document, "pins")
    pins = listify(document.get(key, []))
    if not isinstance(pins, list):
        return False
    found = [index for index, entry in enumerate(pins) if _tags_of(entry) == set(tags)]
    if found and len(found) == len(pins):
        del document[key]
    else:
        for index in reversed(found):
            del pins[index]
    return bool(found)


def _tags_of(entry: object) -> set[str] | None:
    tags = listify(entry.get(_key(entry, "tags"), [])) if isinstance(entry, dict) else None
    return set(normal_tags(map(str, tags))) if isinstance(tags, list) else None


def _key(table: dict[str, Any], name: str) -> str:
    return next((key for key in table if fold_key(key) == name), name)
