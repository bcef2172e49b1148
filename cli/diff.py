"""`diff` and `shell`: read or try a delegation's files, also while a child still works on them."""

import math
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from ..coordinator.api import refuse_in_child
from ..coordinator.api.review import (
    LiveView,
    ReviewSession,
    SoFar,
    change_of,
    masked_patch,
    patch,
    patch_for_programs,
    throwaway_copy,
)
from ..domain.errors import UserError
from ..domain.text import some
from .common import (
    id_argument,
    json_option,
    note,
    open_client,
    print_json,
    read_only_state,
    reporting_refusals,
    say,
    watched,
)

_NOT_FOUND, _NOT_RUNNABLE = 127, 126


@click.command()
@id_argument
@click.option("--lane", metavar="NAME", help="One lane's work instead, whatever became of it.")
@click.option("--attempt", type=click.IntRange(1), metavar="N", help="That lane's Nth attempt, not its last.")
@click.option("--exact", is_flag=True, help="Mask no secret and decrypt no file.")
@json_option
def diff(name: str, lane: str | None, attempt: int | None, exact: bool, as_json: bool) -> None:
    """Print the change as a patch that `git apply` takes.

    While an agent works, it is the files so far, which nothing has checked.
    """
    client = open_client()
    d = read_only_state(client, name)
    repo, session = client.repo_holding(d), ReviewSession(client, d)
    with reporting_refusals(client, d.id, as_json):
        live = LiveView(client).refresh(d, lane) if attempt is None else None
        base, tree = (live.base, live.tree) if live else change_of(repo, d, lane, attempt)
    if live:
        _note_unverified(live)
    to_terminal = sys.stdout.isatty() and not as_json
    text = patch(repo, base, tree, form="binary") if exact else _readable(session, base, tree, to_terminal)
    if as_json:
        found = {"id": d.id, "base": base, "tree": tree, "live": live is not None}
        print_json({**found, "patch": text.decode(errors="replace")})
    elif not text:
        note("Nothing has changed.")
    elif to_terminal:
        say(text.decode(errors="backslashreplace").removesuffix("\n"))
    else:
        click.echo(text, nl=False)
    if watched() and not (as_json or live):
        _mark_opened(session, base, tree)


def _note_unverified(live: SoFar) -> None:
    note(f"These are the files so far, unverified. Still at work: {some(live.running)}.")
    if live.left_out:
        note(f"Too large to show before the work is handed back: {some(live.left_out)}.")
    if live.trouble:
        note(live.trouble)


def _readable(session: ReviewSession, base: str, tree: str, to_terminal: bool) -> bytes:
    if to_terminal:
        return masked_patch(patch(session.repo, base, tree, form="textconv"), session.secrets)
    text, decrypted = patch_for_programs(session.repo, base, tree)
    masked = masked_patch(text, session.secrets)
    if decrypted:
        note(f"Shown decrypted: {some(decrypted)}. For `git apply`, add --exact.")
    if masked != text:
        note("A secret is masked in this patch. For `git apply`, add --exact.")
    return masked


def _mark_opened(session: ReviewSession, base: str, tree: str) -> None:
    session.load_notes()
    paths = frozenset(file.path for file in session.changes(base, tree))
    session.notes = session.notes.but(opened={**session.notes.opened, tree: paths})
    with suppress(OSError):
        session.save_notes()


class _Shell(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            advice = "Put -- before a command, as in `twokey shell last -- ls -l`."
            raise UserError(f"{error.format_message()} {advice}") from None


@click.command(cls=_Shell)
@id_argument
@click.argument("argv", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
@click.option("--lane", metavar="NAME", help="One lane's files, not the whole change.")
@json_option
def shell(name: str, argv: tuple[str, ...], lane: str | None, as_json: bool) -> None:
    """Open a shell, or run one command, in a throwaway copy of the change.

    The copy is prepared as for a check. Nothing done there reaches the change, and an agent that is at
    work goes on. The exit code is the command's.
    """
    client = open_client()
    refuse_in_child(client.folder)
    d = client.get(client.resolve(name))
    repo = client.repo_holding(d)
    with reporting_refusals(client, d.id, as_json):
        live = LiveView(client, largest=math.inf).refresh(d, lane)
        base, tree = (live.base, live.tree) if live else change_of(repo, d, lane)
    if live:
        _note_unverified(live)
    with throwaway_copy(client.site_of(d), d, base, tree, lambda line: note(line.text)) as copy:
        if copy.warning:
            note(copy.warning)
        if not argv:
            note("This is a copy of the work, outside the sandbox. `exit` deletes it, with any edits.")
        code = _run(argv or [os.environ.get("SHELL") or "sh"], copy.folder, copy.env, as_json)
    if as_json:
        print_json({"id": d.id, "base": base, "tree": tree, "exit_code": code})
    sys.exit(code)


def _run(argv: Sequence[str], folder: Path, env: dict[str, str], as_json: bool) -> int:
    """As a shell would: the terminal's signals are the command's, and ours are passed on to it."""
    try:
        process = subprocess.Popen(argv, cwd=folder, env=env, stdout=2 if as_json else None)
    except OSError as error:
        note(f"twokey: Can't run {argv[0]!r}: {error.strerror}. For a pipeline, write -- sh -c 'COMMAND'.")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE

    def pass_on(number: int, frame: object) -> None:
        if number not in (signal.SIGINT, signal.SIGQUIT) or not watched():
            process.send_signal(number)

    numbers = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        code = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return code if code >= 0 else 128 - code
