"""The commands that look at a delegation and change nothing."""

import math
import sys
from contextlib import suppress

import click

from ..coordinator.api import Client
from ..coordinator.api.reports import report, succeeded
from ..coordinator.api.review import patch, whole_change
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.text import some
from ..domain.words import headline
from .common import (
    id_argument,
    json_option,
    note,
    open_client,
    print_json,
    print_report,
    reporting_refusals,
    say,
    watched,
)


@click.command()
@id_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a delegation's report. Exits with 0 whatever its verdict."""
    client = open_client()
    print_report(client.get(client.resolve(name)), as_json)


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
    in_time = client.wait(ids, timeout)
    states = [client.get(each) for each in ids]
    if not in_time:
        note(f"Still going after {timeout:g} s: {some(d.id for d in states if d.busy)}.")
    if as_json and len(states) > 1:
        print_json([report(d) for d in states])
    else:
        for number, d in enumerate(states):
            if number:
                say()
            print_report(d, as_json)
    sys.exit(0 if in_time and all(map(succeeded, states)) else 1)


@click.command()
@id_argument
@click.option("--lane", metavar="NAME", help="One lane's work instead, whatever became of it.")
@click.option("--attempt", type=click.IntRange(1), metavar="N", help="That lane's Nth attempt, not its last.")
@json_option
def diff(name: str, lane: str | None, attempt: int | None, as_json: bool) -> None:
    """Print the candidate as a patch that `git apply` takes."""
    client = open_client()
    d = client.get(client.resolve(name))
    repo = client.repo_holding(d)
    with reporting_refusals(client, d.id, as_json):
        whole = whole_change(repo, d) if lane is None and attempt is None else None
        base, tree = whole or _of_lane(d, lane, attempt)
    to_terminal = sys.stdout.isatty()
    text = patch(repo, base, tree, form="textconv" if to_terminal else "binary")
    if as_json:
        print_json({"id": d.id, "base": base, "tree": tree, "patch": text.decode(errors="replace")})
    elif not text:
        note("Nothing has changed.")
    elif to_terminal:
        say(text.decode(errors="backslashreplace").removesuffix("\n"))
    else:
        click.echo(text, nl=False)
    if watched() and not as_json:
        _mark_opened(client, d, base, tree)


def _mark_opened(client: Client, d: Delegation, base: str, tree: str) -> None:
    from ..coordinator.api.review import ReviewSession

    session = ReviewSession(client, d)
    session.load_notes()
    paths = frozenset(file.path for file in session.changes(base, tree))
    session.notes = session.notes.but(opened={**session.notes.opened, tree: paths})
    with suppress(OSError):
        session.save_notes()


def _of_lane(d: Delegation, name: str | None, number: int | None) -> tuple[str, str]:
    if d.planning:
        raise Refusal(f"{d.id} only makes a plan, and changes no file. See `twokey show {d.id}`.")
    if name is None and len({lane.spec.name for lane in d.lanes}) != 1:
        names = some(lane.name for lane in d.lanes)
        raise Refusal(f"{d.id} has no one result ({headline(d)}). Name a lane with --lane: {names}.")
    lane = d.meant(d.lanes[0].spec.name if name is None else name)
    if number and number > len(lane.attempts):
        raise UserError(f"Lane {lane.name!r} has {len(lane.attempts)} attempts. Name one of those.")
    attempts = [lane.attempts[number - 1]] if number else reversed(lane.attempts)
    for each in attempts:
        if each.tree:
            return each.base, each.tree
    raise Refusal(f"Lane {lane.name!r} has handed nothing back yet. `twokey wait {d.id}` waits for it.")
