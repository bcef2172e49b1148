"""`twokey doctor`."""

import click

from ..coordinator.api.setup import examine
from .common import json_option, open_client, print_json, say

_MARKS = {"ok": "✔", "info": "·", "warning": "!", "problem": "✘"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Say what is installed, signed in and sandboxed. Exit 1 if something needs fixing."""
    signs = examine(open_client())
    healthy = all(sign.status != "problem" for sign in signs)
    if as_json:
        print_json({"ok": healthy, "checks": [sign._asdict() for sign in signs]})
    else:
        width = max(len(sign.topic) for sign in signs)
        for sign in signs:
            say(f"{_MARKS[sign.status]} {sign.topic:{width}}  {sign.message}")
    if not healthy:
        raise click.exceptions.Exit(1)
