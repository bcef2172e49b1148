"""Who decides: the user's override, field by field; then a pin; then history."""

from collections.abc import Callable, Iterable, Sequence

from ..domain.base import nearest
from ..domain.errors import UserError
from ..domain.route import Wish
from ..domain.settings import Pin
from ..domain.text import some
from .pool import RouteOption


class NoRoute(UserError):
    """Nothing that is configured can take the work."""


def granted(options: Sequence[RouteOption], wish: Wish) -> list[RouteOption]:
    """The options that have every fixed field."""
    if not options:
        raise NoRoute("No provider is configured. Run `twokey agents` to add one.")
    left = list(options)
    for name, value in wish.fixed.items():
        having = [option for option in left if getattr(option.route, name) == value]
        if not having:
            raise NoRoute(_lack(left, name, str(value)))
        left = having
    return left


def preferring(options: list[RouteOption], wanted: Callable[[RouteOption], object]) -> list[RouteOption]:
    return [option for option in options if wanted(option)] or options


def pins_for(pins: Iterable[Pin], tags: Iterable[str]) -> list[Pin]:
    """Those that apply, with the most tags first; of equals, the one written last."""
    have = set(tags)
    matching = [pin for pin in pins if pin.fixed and have.issuperset(pin.tags)]
    return sorted(matching, key=lambda pin: len(pin.tags))[::-1]


def pinned(options: list[RouteOption], pin: Pin, wish: Wish) -> list[RouteOption] | None:
    """Narrowed by the pin's fields that `wish` leaves open. None if the pin can't apply."""
    left, applied = options, False
    for name, value in pin.fixed.items():
        if name in wish.fixed:
            continue
        if having := [option for option in left if getattr(option.route, name) == value]:
            left, applied = having, True
        elif name in ("provider", "model") and not (wish.provider or wish.model):
            return None
    return left if applied else None


def pin_name(pin: Pin) -> str:
    return f"pin for {' + '.join(pin.tags)}" if pin.tags else "pin for all work"


def wish_words(wish: Wish) -> str:
    """Its fixed fields, such as `provider codex, reasoning high, not fast`."""
    words = [f"{name} {value}" for name, value in wish.fixed.items() if name != "fast"]
    speed = [] if wish.fast is None else ["fast" if wish.fast else "not fast"]
    return ", ".join(words + speed) or "auto"


def _lack(options: list[RouteOption], name: str, value: str) -> str:
    providers = list(dict.fromkeys(option.route.provider for option in options))
    if name == "provider":
        return f"Unknown provider {value!r}. {nearest(value, providers)}"
    if name == "model":
        models = list(dict.fromkeys(option.route.model for option in options))
        return (
            f"The model {value!r} is not listed for {some(providers)}. {nearest(value, models)} "
            "To use another, add it to the provider's `models` in config.toml."
        )
    models = list(dict.fromkeys(f"{option.route.provider} · {option.route.model}" for option in options))
    if name == "fast":
        return f"There is no fast tier for {some(models)}. Leave fast out, or choose another model."
    levels = list(dict.fromkeys(filter(None, (option.route.reasoning for option in options))))
    fix = nearest(value, levels) if levels else "Leave it out, or list it in the provider's `reasoning`."
    return f"There is no reasoning level {value!r} for {some(models)}. {fix}"
