"""Bindings, from which the footer, the help and the command palette all follow."""

from typing import Any, NamedTuple

from textual import actions
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

_PREFIX = "twokey."
_NAMES = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "equals_sign": "=",
    "comma": ",",
    "full_stop": ".",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "left_curly_bracket": "{",
    "right_curly_bracket": "}",
    "less_than_sign": "<",
    "greater_than_sign": ">",
    "exclamation_mark": "!",
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
}


def key(
    keys: str, action: str, label: str, tooltip: str, *, show: bool = True, priority: bool = False
) -> Binding:
    """`label` is a word or two for the footer, and `tooltip` a sentence for help and palette."""
    return Binding(keys, action, label, show=show, priority=priority, id=_PREFIX + action, tooltip=tooltip)


def key_name(name: str) -> str:
    return _NAMES.get(name, name).replace("ctrl+", "^")


def why_not(node: DOMNode, action: str) -> str | None:
    """Why an action can't run now. A screen or widget says so by having `why_not(action)`."""
    destination, name, _ = actions.parse(action)
    target = (
        {"app": node.app, "screen": node.screen}[destination] if destination in ("app", "screen") else node
    )
    asked = getattr(target, "why_not", None)
    return asked(name) if asked else None


class KeyOffer(NamedTuple):
    """One action that a screen has now, with all its keys."""

    node: DOMNode
    binding: Binding
    keys: tuple[str, ...]
    why_not: str | None

    @property
    def in_footer(self) -> bool:
        wanted = getattr(self.node, "in_footer", None)
        return self.binding.show and not self.why_not and (wanted is None or wanted(self.binding.action))

    async def run(self) -> None:
        await self.node.app.run_action(self.binding.action, self.node)


def offers(screen: Screen[Any]) -> list[KeyOffer]:
    found: dict[tuple[int, str], KeyOffer] = {}
    for node, binding, _, _ in screen.active_bindings.values():
        if not (binding.id or "").startswith(_PREFIX):
            continue
        known = found.get(place := (id(node), binding.action))
        offer = known or KeyOffer(node, binding, (), why_not(node, binding.action))
        found[place] = offer._replace(keys=(*offer.keys, key_name(binding.key)))
    return list(found.values())
