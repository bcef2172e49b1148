"""What the commands share."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..domain.errors import Refusal, TwokeyError, UserError
from ..domain.text import visible

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..domain.delegation import Delegation
    from ..domain.events import Settled
    from ..domain.terms import Origin

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")
id_argument = click.argument("name", metavar="ID")

_LISTS = ("--check", "--lane", "--only", "--scope", "--tag", "--accept", "--dismiss", "--reopen")


_INSTEAD_OF_ARGUMENT = ("--issue", "--each")


class TakesLists(click.Command):
    """Reads `--only a b` as `--only a --only b`, which is what a shell's glob produces.

    Only after the command's own argument, which a list before it would swallow.
    """

    def could_be_argument(self, word: str, listing: str) -> bool:
        """Asked of a word that follows a list's option while the argument is still to come."""
        return True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.params if isinstance(param, click.Option)]
        flags = {name for each in options if each.is_flag for name in (*each.opts, *each.secondary_opts)}
        lists = {name for each in options if each.multiple for name in each.opts if name in _LISTS}
        spelt, listing, takes_value, has_argument = [], "", False, len(options) == len(self.params)
        for word in args:
            if takes_value:
                takes_value = False
            elif word.startswith("-") and word != "-":
                listing = word if word in lists else ""
                has_argument = has_argument or word.partition("=")[0] in _INSTEAD_OF_ARGUMENT
                takes_value = word not in flags and "=" not in word and word[:2] in ("--", word)
            elif not has_argument and (not listing or self.could_be_argument(word, listing)):
                listing, has_argument = "", True
            elif listing == "--check" and len(word.split()) < 2:
                # Far more often the rest of a command without quotes than a command of its own.
                raise click.UsageError(
                    f"{word!r} follows a check. Put each command in quotes, or give each its own --check.",
                    ctx,
                )
            elif listing:
                spelt.append(listing)
            spelt.append(word)
        return super().parse_args(ctx, spelt)


def open_client(origin: "Origin" = "cli") -> "Client":
    from ..coordinator.api import Client
    from ..domain.home import Home

    try:
        client = Client(Home.find(), Path.cwd(), origin)
    except FileNotFoundError:
        raise UserError("The current folder no longer exists. Go to your repository and try again.") from None
    if origin == "cli":
        client.tell = note
    return client


def read_only_state(client: "Client", name: str) -> "Delegation":
    """For a command that only reads. Seeing to a dead runner takes a write, which a bad disk refuses."""
    delegation = client.resolve(name)
    try:
        return client.get(delegation)
    except (OSError, TwokeyError) as error:
        d = client.store.load(delegation)
        note(f"This is the last stored state, and may be out of date. {error}")
        return d


def say(text: str = "") -> None:
    click.echo(visible(text))


def note(text: str) -> None:
    # A closed pipe ends the commentary, never the work.
    with suppress(OSError):
        click.echo(visible(text), err=True)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def watched() -> bool:
    """Whether a person is at the terminal, though stdout may go to a pager or a file."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(lines: Sequence[str]) -> None:
    """Show the lines and ask the last one. Anything but yes ends the command."""
    for line in lines[:-1]:
        note(line)
    try:
        yes = click.confirm(visible(lines[-1]), default=False, err=True)
    except click.Abort:
        yes = False
    if not yes:
        raise Refusal("Nothing was changed.")


def agreed(answer: "Settled") -> None:
    """Pass on the runner's answer; a refusal ends the command."""
    if not answer.ok:
        raise (UserError if answer.misuse else Refusal)(answer.message)
    if answer.message:
        note(answer.message)


def print_report(d: "Delegation", as_json: bool) -> None:
    from ..coordinator.api.reports import report
    from .printing import print_text_report

    if as_json:
        print_json(report(d))
    else:
        print_text_report(d, open_client())


def print_reports(states: Sequence["Delegation"], as_json: bool) -> None:
    from ..coordinator.api.reports import report

    if as_json:
        print_json([report(d) for d in states])
        return
    for number, d in enumerate(states):
        if number:
            say()
        print_report(d, as_json)


@contextmanager
def reporting_refusals(client: "Client", delegation: str, as_json: bool) -> Iterator[None]:
    """A script gets the report after a refusal too: it holds the state, tree or verdict behind it."""
    try:
        yield
    except Refusal:
        if as_json:
            print_report(client.get(delegation), as_json)
        raise


def finish(d: "Delegation", as_json: bool) -> None:
    """Print the report, and exit with 0 only if the work is verified."""
    from ..coordinator.api.reports import succeeded

    print_report(d, as_json)
    sys.exit(0 if succeeded(d) else 1)
