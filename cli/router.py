"""`twokey router`: the choice and why, the records, pins, and replaying recorded outcomes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..coordinator.api.routing import pin_name, wish_words
from ..domain.dial import DIALS, SETTINGS, Dial
from ..domain.documents import validate
from ..domain.errors import Refusal, UserError
from ..domain.home import Home
from ..domain.settings import Pin, load_config
from ..domain.tags import normal_tags
from ..domain.text import count, dollars, one_line, some
from .common import TakesLists, json_option, note, open_client, print_json, say
from .options import POSITIVE, route_options, wish_of

_tags_option = click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="A kind of work. Repeat for more."
)
_routing_option = click.option(
    "--routing",
    type=click.Choice(DIALS, case_sensitive=False),
    help="Spend least, or solve most. Default: balanced, unless the config sets it.",
)


@click.group()
def router() -> None:
    """See and steer how routes are chosen."""


@router.command(cls=TakesLists)
@_tags_option
@route_options
@click.option("--attempts", type=click.IntRange(min=1), help="Attempts allowed. Default: the config's.")
@_routing_option
@click.option("--weak-checks", is_flag=True, help="For a lane whose checks run no tests.")
@json_option
def explain(
    tags: tuple[str, ...],
    attempts: int | None,
    routing: Dial | None,
    weak_checks: bool,
    as_json: bool,
    **fixed: Any,
) -> None:
    """Show which route a lane would take, and why."""
    from ..coordinator.api.routing import EXPLANATION_COLUMNS, cells, need_in
    from ..coordinator.api.routing import explain as explain_choice

    client = open_client()
    config = client.config
    wish = wish_of(fixed)
    need = replace(need_in(client.folder, config), tags=tags, wish=wish, weak_checks=weak_checks)
    need = replace(need, dial=routing, attempts_left=attempts or config.attempts_at(routing))
    found = explain_choice(client.store, config, need, attempts)
    if as_json:
        return print_json(found.as_json())
    _table(found.summary)
    say("")
    _table([EXPLANATION_COLUMNS, *map(cells, found.rows)], right=(1, 2, 3, 4))
    return say("\n".join(["", *found.notes, found.key]))


@router.command()
@click.option("--tag", help="Count passes on this kind of work only.")
@json_option
def stats(tag: str | None, as_json: bool) -> None:
    """Show each route's record, and the spend."""
    from ..coordinator.api.routing import STATS_COLUMNS
    from ..coordinator.api.routing import stats as route_stats

    client, tags = open_client(), normal_tags([tag or ""])
    if tag is not None and len(tags) != 1:
        raise UserError(f"--tag takes one tag, but got {tag!r}. Give one, such as bugfix.")
    found = route_stats(client.store, client.config, tags[0] if tags else None)
    if as_json:
        return print_json(found.as_json())
    if not found.routes:
        return say(
            "No route has a record yet. Every verified or rejected attempt of `twokey run` adds to one."
        )
    if found.advice:
        say("\n".join([*found.advice, ""]))
    _table([STATS_COLUMNS, *(route.cells() for route in found.routes)], right=(1, 2, 3, 4, 5, 6))
    footer = [
        f"Passes are those on {found.tag}." if found.tag else "",
        f"Not tried yet: {some(key.route.label for key in found.untried)}." if found.untried else "",
        f"{found.spend_words}." if found.days else "",
    ]
    return say("\n".join(["", *filter(None, footer)])) if any(footer) else None


@router.command()
@json_option
def pins(as_json: bool) -> None:
    """List the pins."""
    saved = load_config(Home.find().config_file).pins
    if as_json:
        print_json([pin.model_dump() for pin in saved])
    elif saved:
        _table([(" + ".join(pin.tags) or "all work", wish_words(pin)) for pin in saved])
    else:
        say("There are no pins. Add one: twokey router pin --tag frontend --provider NAME")


@router.command(cls=TakesLists)
@_tags_option
@route_options
@json_option
def pin(tags: tuple[str, ...], as_json: bool, **fixed: Any) -> None:
    """Fix route fields for all work that has these tags. With no tag: for all work."""
    from ..coordinator.api.routing import save_pin

    if click.get_current_context().get_parameter_source("provider") == click.core.ParameterSource.ENVIRONMENT:
        fixed["provider"] = None
    new = validate(Pin, {"tags": tags, **wish_of(fixed).fixed}, "The pin")
    save_pin(Home.find(), new)
    if as_json:
        print_json(new.model_dump())
    else:
        say(f"Saved the {pin_name(new)}: {wish_words(new)}.")


@router.command(cls=TakesLists)
@_tags_option
@json_option
def unpin(tags: tuple[str, ...], as_json: bool) -> None:
    """Remove the pin that has exactly these tags."""
    from ..coordinator.api.routing import remove_pin

    old = validate(Pin, {"tags": tags}, "The pin")
    if not remove_pin(Home.find(), old.tags):
        raise Refusal(f"There is no {pin_name(old)}. `twokey router pins` lists them.")
    if as_json:
        print_json({"tags": list(old.tags), "removed": True})
    else:
        say(f"Removed the {pin_name(old)}.")


@router.command()
@click.argument("path", metavar="CSV", type=click.Path(path_type=Path))
@click.option("--prices", metavar="CSV", type=click.Path(path_type=Path), help="List prices of the models.")
@click.option("--models", metavar="A,B,…", multiple=True, help="The pool. Default: every model in the file.")
@click.option(
    "--routing",
    type=click.Choice(DIALS, case_sensitive=False),
    default="balanced",
    show_default=True,
    help="Spend least, or solve most.",
)
@click.option("--attempts", type=click.IntRange(min=1), help="For each task. Default: 3, or 4 for best.")
@click.option("--value", type=POSITIVE, help="What a solved task is worth in dollars, in place of the dial.")
@click.option(
    "--shuffles", default=30, type=click.IntRange(min=1), show_default=True, help="Task orders to average."
)
@click.option(
    "--false-accept",
    default=0.0,
    type=click.FloatRange(0, 1),
    show_default=True,
    help="The share of failures that the gate lets through.",
)
@click.option("--seed", default=0, show_default=True, help="For the shuffles.")
@json_option
def replay(
    path: Path,
    prices: Path | None,
    models: tuple[str, ...],
    value: float | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Run the router over recorded outcomes, beside simpler ways to choose."""
    from ..coordinator.api.routing import Rules, compare, read_outcomes

    if math.isnan(settings["false_accept"]):
        raise UserError("--false-accept is not a number. Give a share from 0 to 1, such as 0.2.")
    outcomes = read_outcomes(path, prices)
    if models:
        names = [name.strip() for group in models for name in group.split(",") if name.strip()]
        outcomes = outcomes.only(names or [""])
    settings["attempts"] = settings["attempts"] or SETTINGS[settings["routing"]].attempts
    found = compare(outcomes, Rules(value_usd=value, **settings))
    if found["tasks_left_out"]:
        note(f"Left out {count(found['tasks_left_out'], 'task')} that not every model ran.")
    if prices and found["unpriced"]:
        note(f"{prices} has no price for {some(found['unpriced'])}; the median stands in.")
    (print_json if as_json else _print_replay)(found)


def _print_replay(found: dict[str, Any]) -> None:
    baselines, best, settings = found["baselines"], found["best_single"], found["settings"]
    named = {
        f"Router: {settings['routing']}": found,
        f"Best single: {best['model']}": best,
        f"Cheapest: {baselines['cheapest']['model']}": baselines["cheapest"],
        "Random, with retries": baselines["random"],
        "Most used, with retries": baselines["most_used"],
    }
    rows = [
        (
            name,
            f"{row['resolved']:.1%}",
            dollars(row["cost_usd"]),
            f"{row['cost_usd'] / best['cost_usd']:.0%}" if best["cost_usd"] else "–",
            f"{row['attempts']:.2f}",
        )
        for name, row in named.items()
    ]
    say(
        f"{count(found['tasks'], 'task')}, {count(len(found['models']), 'model')}, "
        f"up to {count(settings['attempts'], 'attempt')}, {count(settings['shuffles'], 'shuffle')}\n"
    )
    _table([("", "Resolved", "Cost a task", "Of best's cost", "Attempts"), *rows], right=(1, 2, 3, 4))
    gate = (
        f"lets {share:.0%} of failures through" if (share := settings["false_accept"]) else "is never wrong"
    )
    say(f"\nThis assumes a gate that {gate}. The router was tuned partly on SWE-bench and OpenHands results.")


def _table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    rows = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (
            cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(row)
        )
        say("  ".join(padded).rstrip())
