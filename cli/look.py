"""`show` and `wait`: a delegation's report."""

import math
import sys

import click

from ..coordinator.api.reports import succeeded
from ..domain.errors import UserError
from ..domain.text import some
from .common import (
    id_argument,
    json_option,
    note,
    open_client,
    print_report,
    print_reports,
    read_only_state,
)


@click.command()
@id_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a delegation's report. Exits with 0 whatever its verdict."""
    client = open_client()
    print_report(read_only_state(client, name), as_json)


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting after this long.")
@json_option
def wait(names: tuple[str, ...], timeout: float | None, as_json: bool) -> None:
    """Block until these delegations are neither queued nor running.

    Exits with 0 only if all are verified. With several IDs, the JSON is a list of reports.
    """
    if timeout is not None and math.isnan(timeout):
        raise UserError("--timeout is not a number. Give seconds, or leave it out.")
    client = open_client()
    ids = [client.resolve(name) for name in names]
    in_time = client.wait(ids, timeout, probes=True)
    states = [client.get(each) for each in ids]
    if not in_time:
        note(f"Still going after {timeout:g} s: {some(d.id for d in states if d.busy)}.")
    if len(states) > 1:
        print_reports(states, as_json)
    else:
        print_report(states[0], as_json)
    sys.exit(0 if in_time and all(map(succeeded, states)) else 1)
