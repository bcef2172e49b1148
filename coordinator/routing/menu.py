"""What the route menu offers at each of its steps."""

from dataclasses import replace
from typing import NamedTuple

from ...domain.route import ROUTE_FIELDS, Wish
from ...router.authority import NoRoute
from .choosing import Ranked, Routing


class MenuItem(NamedTuple):
    value: str | bool | None
    """None leaves the field to the router."""
    record: str = ""
    cost: str = ""
    note: str = ""
    ready: bool = True


def value_words(value: str | bool | None) -> str:
    return value if isinstance(value, str) else {None: "auto", True: "on", False: "off"}[value]


def items(routing: Routing, wish: Wish, field: str) -> list[MenuItem]:
    """Auto, then every value that goes with the fields before this one, best first."""
    earlier = wish.but(**dict.fromkeys(ROUTE_FIELDS[ROUTE_FIELDS.index(field) :]))
    rows = routing.ranked(replace(routing.need, wish=earlier))
    if field == "fast":
        rows += routing.ranked(replace(routing.need, wish=earlier.but(fast=True)))
    groups: dict[str | bool, list[Ranked]] = {}
    for row in rows:
        if earlier.allows(row.route) and (value := getattr(row.route, field)) is not None:
            groups.setdefault(value, []).append(row)
    if field == "fast" and True not in groups:
        groups = {}
    picked = getattr(rows[0].route, field) if rows and rows[0].eligible else None
    auto = MenuItem(None, note="" if picked is None else f"now {value_words(picked)}")
    return [auto, *(_item(routing, value, group) for value, group in groups.items())]


def with_field(routing: Routing, wish: Wish, field: str, value: str | bool | None) -> Wish:
    """Later fields go back to auto where they no longer fit."""
    later = ROUTE_FIELDS[ROUTE_FIELDS.index(field) + 1 :]
    changed = wish.but(**{field: value}, **dict.fromkeys(later))
    for name in later:
        kept = changed.but(**{name: getattr(wish, name)})
        if any(kept.allows(option.route) for option in routing.pool.options):
            changed = kept
    return changed


def outcome(routing: Routing, wish: Wish) -> tuple[str, str]:
    """The route that would run and why; or no route, and why not."""
    try:
        choice = routing.choice(replace(routing.need, wish=wish))
    except NoRoute as error:
        return "", str(error)
    return choice.route.label, choice.reason


def _item(routing: Routing, value: str | bool, rows: list[Ranked]) -> MenuItem:
    best = rows[0]
    counts = {row.score.option.key: routing.record(row.score.option).overall for row in rows}.values()
    passed, tried = sum(each.passed for each in counts), sum(each.tried for each in counts)
    record = f"{passed:,} of {tried:,} passed" if tried else "no record yet"
    return MenuItem(value, record, best.cost, best.obstacle or "ready", ready=not best.obstacle)
