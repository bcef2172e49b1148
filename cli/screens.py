"""The commands that open the TUI."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ..domain.errors import UserError
from .common import id_argument, interactive, open_client

if TYPE_CHECKING:
    from ..coordinator.api import Client


def need_terminal(instead: str) -> None:
    if not interactive():
        raise UserError(f"This opens a screen, so it needs a terminal. Without one, use {instead}.")


def open_app(client: "Client | None" = None, **opening: Any) -> None:
    from ..tui.app import TwokeyApp

    client = client or open_client("tui")
    # A bad config or history is one plain message, before the screen takes over.
    client.store.secrets = client.config.secrets()
    app = TwokeyApp(client, **opening)
    # What start-up has made lives as long as the app, so no collection need ever look at it.
    gc.freeze()
    gc.enable()
    app.run_or_raise()
    if app.return_code:
        sys.exit(app.return_code)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Imports make no garbage, so the search for it waits until `open_app` has built the app."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def board() -> None:
    with _uncollected():
        client = open_client("tui")
        client.repo.head()
        need_terminal("the commands that `twokey --help` lists")
        open_app(client)


@click.command()
@id_argument
def review(name: str) -> None:
    """Open plan, claim and verified diff side by side."""
    client = open_client("tui")
    delegation = client.resolve(name)
    need_terminal(f"`twokey show {delegation}` and `twokey diff {delegation}`")
    open_app(client, review=delegation)
