"""`verify`: the whole gate on work that already exists."""

import re

import click

from .common import TakesLists, finish, json_option, open_client
from .run import carry_out


class _Verify(TakesLists):
    def could_be_argument(self, word: str, listing: str) -> bool:
        if listing == "--check":
            return " " not in word
        return bool(re.search(r"\.\.|[~^/@]|^(?:HEAD|main|master)$", word))


@click.command(cls=_Verify)
@click.argument("span", metavar="[RANGE]", required=False)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A command that must pass. Repeatable.")
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="The kind of work, such as bugfix. Repeatable."
)
@json_option
def verify(span: str | None, checks: tuple[str, ...], tags: tuple[str, ...], as_json: bool) -> None:
    """Judge work that you or any agent already did. It needs no agent and commits nothing.

    RANGE is A..B, A...B, or A against your files. Without it: your files against the commit where this
    branch left the default one. Exits with 0 only if the work is verified.
    """
    client = open_client()
    finish(carry_out(client, client.propose_verify(span, checks, tags), False, as_json), as_json)
