"""The commands that look back."""

import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import click

from ..coordinator.api import Client, Query
from ..coordinator.api.export import markdown
from ..coordinator.api.reports import event_record, report
from ..domain.errors import UserError
from ..domain.text import dollars, one_line
from ..domain.verdict import WORST_FIRST
from ..domain.words import OUTCOME_WORDS, STATE_WORDS
from .common import id_argument, interactive, json_option, note, open_client, print_json, read_only_state, say
from .timeline import timeline

_KIND_WORDS = {"draft": "(draft)", "harden": "(hardening)"}
_DAY = click.DateTime(["%Y-%m-%d"])


def _moment(day: datetime, days_on: int = 0) -> float:
    """Scripts write `0001-01-01` and `9999-12-31` for no limit, and the system's clock has neither."""
    return (min(max(day, datetime(1971, 1, 1)), datetime(9000, 1, 1)) + timedelta(days_on)).timestamp()


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Only this repository.",
)
@click.option("--tag", help="Only work with this tag.")
@click.option("--provider", help="Only work that this provider had a part in.")
@click.option("--verdict", type=click.Choice(WORST_FIRST), help="Only this verdict.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="From this day on.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Up to and including this day.")
@click.option(
    "--limit",
    type=click.IntRange(0, 1 << 30),
    metavar="N",
    help="At most N; 0 for all. [50; all with --json]",
)
@json_option
def history(
    words: tuple[str, ...], since: datetime | None, until: datetime | None, as_json: bool, **given: Any
) -> None:
    """Search past delegations of all repositories, newest first.

    QUERY is words from goals, claims, objections, comments, files and findings, or a commit's id.
    """
    client = open_client()
    limit = given["limit"] if given["limit"] is not None else 0 if as_json else 50
    query = Query(
        text=" ".join(words),
        git_dir=given["repo"] and str(Client(client.home, given["repo"]).repo.git_dir),
        tag=given["tag"],
        provider=given["provider"],
        verdict=given["verdict"],
        since=_moment(since) if since else None,
        until=_moment(until, days_on=1) if until else None,
        limit=limit or -1,
    )
    found = client.search(query)
    if as_json:
        print_json([report(client.store.load(each.id)) for each in found])
        return
    for each in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.created_at))
        verdict = _KIND_WORDS.get(each.kind) or (OUTCOME_WORDS[each.verdict] if each.verdict else "")
        if each.is_answer and verdict:
            verdict = "(answer)"
        spent = "" if each.cost_usd is None else dollars(each.cost_usd)
        goal = f"{one_line(Path(each.repo).name, 20)}: {one_line(each.goal, 70)}"
        state = "undone" if each.undone else STATE_WORDS[each.state]
        say(f"{each.id}  {when}  {state:<11}  {verdict:<12} {spent:>6}  {goal}")
    if not found:
        note(
            "Nothing matches."
            if query != Query(limit=query.limit)
            else "No delegation yet. Start with `twokey`."
        )
    elif len(found) == limit and given["limit"] is None:
        note("These are the newest. --limit 0 lists all.")


@click.command()
@id_argument
@json_option
def replay(name: str, as_json: bool) -> None:
    """Play a delegation back on the board. It calls no model, runs no check and changes nothing.

    With no terminal it prints the timeline, and with --json the list of events.
    """
    client = open_client()
    delegation = client.resolve(name)
    if interactive() and not as_json:
        from .screens import open_app

        open_app(replay=delegation)
        return
    entries = client.store.entries(delegation)
    if as_json:
        print_json([event_record(entry) for entry in entries])
        return
    for at, text in timeline(client.store.load(delegation), entries):
        say(f"{at:8.1f} s  {one_line(text, 200)}")


@click.command()
@id_argument
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file."
)
@json_option
def export(name: str, output: Path | None, as_json: bool) -> None:
    """Print a report as Markdown: the result, what was verified, and what is still uncertain."""
    client = open_client()
    d = read_only_state(client, name)
    text = markdown(client, d)
    if output:
        try:
            output.write_text(text, encoding="utf-8")
        except OSError as error:
            raise UserError(f"Can't write {output}: {error.strerror}. Name another file.") from None
    if as_json:
        print_json({**report(d), "markdown": text})
    elif not output:
        click.echo(text, nl=False)
