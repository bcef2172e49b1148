"""`ask`: research, or a review of a diff, as a read-only lane."""

import sys
from dataclasses import replace
from typing import Any

import click

from ..coordinator.api.plans import question_plan
from ..coordinator.api.reports import succeeded
from .common import finish, json_option, note, open_client, say
from .options import options_of, start_options
from .run import carry_out


@click.command()
@click.argument("question")
@click.option("--diff", metavar="RANGE", help="Review this diff: A..B, A...B, or A against your files.")
@start_options
@json_option
def ask(question: str, diff: str | None, as_json: bool, **given: Any) -> None:
    """Ask a read-only agent about the code or a diff, and print its whole answer.

    Nothing checks the answer. `twokey requeue ID -m TEXT` asks a follow-up.
    """
    client, options = open_client(), options_of(given)
    plan, start = question_plan(client.repo, question, diff)
    proposal = client.propose(plan, replace(options, start=options.start or start))
    d = carry_out(client, proposal, given["background"], as_json)
    last = d.lanes[0].last
    if as_json or last is None or not succeeded(d):
        if last and last.answer.strip() and not as_json:
            say(f"{last.answer.strip()}\n")
        finish(d, as_json)
        return
    say(last.answer)
    note(f"\nReport, unchecked. Follow up with: twokey requeue {d.id} -m TEXT")
    sys.exit(0)
