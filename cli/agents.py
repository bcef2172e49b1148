"""`twokey agents`: the providers in the config, and adding those found on this machine."""

from collections.abc import Sequence
from typing import Any

import click

from ..coordinator.api.setup import Found, describe, discover, own_program, save_providers, survey
from ..domain.base import nearest
from ..domain.errors import UserError
from ..domain.text import some
from .common import json_option, open_client, print_json, say


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List providers with their models and options, and the agents that could be added."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    config = open_client().config
    providers = [describe(name, provider) for name, provider in config.providers.items()]
    others = [one for one in survey(config).found if one.name not in config.providers]
    if as_json:
        fields = ("name", "label", "ready", "costs_money", "detail")
        found = [{name: getattr(one, name) for name in fields} for one in others]
        print_json({"providers": providers, "found": found})
        return
    say("Providers" if providers else "No provider is set up yet.")
    _table([_model_row(provider, model) for provider in providers for model in provider["models"]])
    for heading, ready in (("Ready to add, with `twokey agents add NAME`", True), ("Not ready", False)):
        if rows := [(one.name, one.label, one.detail) for one in others if one.ready == ready]:
            say(f"\n{heading}")
            _table(rows)
    say("\nAny other program: `twokey agents add NAME --command CMD`")


def _model_row(provider: dict[str, Any], model: dict[str, Any]) -> tuple[str, ...]:
    price = model["price"]
    if model["subscription"] or price is None:
        cost = "subscription" if model["subscription"] else "price unknown"
    else:
        cost = f"${price['input']:g} in, ${price['output']:g} out /Mtok" if any(price.values()) else "free"
    options = (cost, "/".join(model["reasoning"]), "fast" if model["fast"] else "")
    said = f"✘ {model['missing']}" if model["missing"] else " · ".join(filter(None, options))
    return provider["name"], model["model"], said


def _table(rows: Sequence[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


@agents.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--route", is_flag=True, help="Give the router several models to choose from.")
@click.option("--model", "models", multiple=True, help="Use this model instead. Repeat it for several.")
@click.option("--command", metavar="CMD", help="Add this program of your own, under NAME.")
@json_option
def add(
    names: tuple[str, ...], route: bool, models: tuple[str, ...], as_json: bool, command: str | None
) -> None:
    """Add agents that `twokey agents` found, or any other program, to your config."""
    if command is not None and len(names) > 1:
        raise UserError("--command goes with one NAME. Add the agents one at a time.")
    if models and (route or len(names) > 1):
        raise UserError("--model goes with one NAME and without --route. Add the agents one at a time.")
    if command is None:
        found = {one.name: one for one in discover()}
        chosen = [_usable(name.lower(), found) for name in names]
    else:
        chosen = [own_program(command, names[0])]
    chosen = [one.with_models(models) if models else one.routed() if route else one for one in chosen]
    home = open_client().home
    added = save_providers(home, chosen)
    if as_json:
        print_json({"added": added, "config": str(home.config_file)})
        return
    for one in chosen:
        if one.name not in added:
            say(f"{one.name} is in the config already, and stays as it is.")
        elif not one.ready:
            say(f"{one.name}: {one.detail}")
    if added:
        say(f"Added {some(added, len(added))} to {home.config_file}")


def _usable(name: str, found: dict[str, Found]) -> Found:
    if name not in found:
        own = f"For a program of your own, run `twokey agents add {name} --command {name}`."
        raise UserError(f"There is no agent {name!r}. {nearest(name, list(found))} {own}")
    if not (found[name].ready or found[name].may_work):
        raise UserError(f"{found[name].label} can't be added yet. {found[name].detail}")
    return found[name]
