"""The options of the commands that start work."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..coordinator.api.plans import Options
from ..domain.dial import DIALS
from ..domain.route import ROUTE_FIELDS, Wish

F = TypeVar("F", bound=Callable[..., Any])


class _Positive(click.ParamType):  # type: ignore[type-arg]
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = click.FLOAT.convert(value, param, ctx)
        if not 0 < number < math.inf:
            self.fail(f"{value} is not a number above 0.", param, ctx)
        return number


POSITIVE = _Positive()


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


budget_option = click.option(
    "--budget", type=POSITIVE, metavar="USD", help="The most that it may spend in all."
)
background_option = click.option("--background", is_flag=True, help="Return as soon as it has started.")


routing_option = click.option(
    "--routing", type=click.Choice(DIALS), help="Whether the router favours a low cost or a likely pass."
)


def route_options(command: F) -> F:
    decorate: Callable[[F], F] = _all_of(
        click.option(
            "--provider",
            envvar="TWOKEY_PROVIDER",
            help="Use this provider. The router picks what you leave open.",
        ),
        click.option("--model", help="Use this model."),
        click.option("--reasoning", metavar="LEVEL", help="Use this reasoning level."),
        click.option(
            "--fast/--no-fast", default=None, help="Use, or don't use, the vendor's paid speed tier."
        ),
    )
    return decorate(command)


def start_options(command: F) -> F:
    decorate: Callable[[F], F] = _all_of(
        route_options,
        routing_option,
        click.option("--attempts", type=click.IntRange(1), metavar="N", help="The most attempts for a lane."),
        budget_option,
        click.option("--timeout", type=POSITIVE, metavar="SECONDS", help="The time limit of an attempt."),
        click.option(
            "--from",
            "start",
            metavar="REF",
            help="Start from a commit, another delegation's change, or your `worktree`.",
        ),
        click.option(
            "--cluster", metavar="ADDRESS", help="Run attempts on the workers of this Dask scheduler."
        ),
        background_option,
    )
    return decorate(command)


def wish_of(given: dict[str, Any]) -> Wish:
    return Wish(**{name: given[name] for name in ROUTE_FIELDS if given[name] != ""})


def options_of(given: dict[str, Any]) -> Options:
    return Options(
        wish=wish_of(given),
        attempts=given["attempts"],
        budget_usd=given["budget"],
        timeout_s=given["timeout"],
        no_check=given.get("no_check", False),
        start=given["start"],
        cluster=given["cluster"],
        routing=given.get("routing"),
        second_opinion=given.get("second_opinion"),
    )
