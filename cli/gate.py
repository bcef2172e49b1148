"""`twokey gate`: done or not done, by the exit codes of some commands."""

import asyncio
import sys
import textwrap
from pathlib import Path

import click

from ..coordinator.api.evidence import (
    Criterion,
    Outcome,
    from_commands,
    from_json,
    from_profile,
    is_done,
    profiles,
    run_criteria,
)
from ..coordinator.api.evidence import self_test as run_self_test
from ..domain.documents import MAX_BYTES, validate
from ..domain.errors import UserError
from ..domain.home import Home
from ..domain.project import PROJECT_FILE
from ..domain.settings import Config, load_config
from ..domain.text import one_line, some
from .common import json_option, note, print_json, say

_QUOTE = "Each argument is one whole command, so quote it: twokey gate 'make test'."

timeout_option = click.option(
    "--timeout",
    type=float,
    metavar="S",
    help="Seconds for a command; check_timeout_s of the config if left out.",
)


def config_with(timeout: float | None) -> Config:
    config = load_config(Home.find().config_file)
    if timeout is None:
        return config
    return config.but(
        check_timeout_s=validate(Config, {"check_timeout_s": timeout}, "--timeout").check_timeout_s
    )


class _Gate(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        starts_with_command = bool(args) and not args[0].startswith("-")
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if starts_with_command and not error.possibilities:
                raise UserError(f"There is no option {error.option_name}. {_QUOTE}") from None
            raise


@click.command(cls=_Gate)
@click.argument("commands", nargs=-1, metavar="[CMD]...")
@click.option("--profile", metavar="NAME", help="Run a profile of twokey.toml or operator-profile.yaml.")
@click.option("--stdin", "from_stdin", is_flag=True, help='Read {"criteria": [...]} from standard input.')
@click.option(
    "--declare-partial", "partial", metavar="TEXT", help="Say what is left. The result is never done."
)
@click.option("--self-test", is_flag=True, help="Check that the gate itself works on this machine.")
@timeout_option
@json_option
def gate(
    commands: tuple[str, ...],
    profile: str | None,
    from_stdin: bool,
    partial: str | None,
    self_test: bool,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Run checks in the current folder. Exit 0 if done, 1 if not.

    Each CMD is one shell command, so quote it. With none, the default profile runs.
    """
    if self_test:
        if commands or from_stdin or profile is not None or partial is not None:
            raise UserError("--self-test runs no criteria of yours. Give it alone.")
        sys.exit(0 if _self_test(as_json) else 1)
    if partial is not None and not partial.strip():
        raise UserError("--declare-partial is empty. Say what is left to do.")
    criteria = _criteria(commands, profile, from_stdin)
    outcomes = asyncio.run(run_criteria(criteria, config_with(timeout), None if as_json else _show))
    done = is_done(outcomes, partial)
    if as_json:
        declared = {} if partial is None else {"partial": partial}
        print_json({"done": done, "results": [outcome._asdict() for outcome in outcomes], **declared})
    else:
        if partial is not None:
            say(f"  declared partial: {one_line(partial)}")
        passed = sum(outcome.passed for outcome in outcomes)
        say(f"DONE-GATE: {'DONE' if done else 'NOT-DONE'} ({passed}/{len(outcomes)} criteria)")
    if not all(outcome.passed for outcome in outcomes) and len(commands) > 1 and " " not in "".join(commands):
        note(_QUOTE)
    sys.exit(0 if done else 1)


def _criteria(commands: tuple[str, ...], profile: str | None, from_stdin: bool) -> list[Criterion]:
    here = Path.cwd()
    criteria = from_commands(commands, here)
    if from_stdin:
        criteria += from_json(sys.stdin.buffer.read(MAX_BYTES + 1), here)
    if profile is not None or not (commands or from_stdin):
        criteria = from_profile(profile, here) + criteria
    if not criteria:
        others = profiles(here)
        fix = f"give --profile ({some(others)})" if others else f"list some under [checks] in {PROJECT_FILE}"
        raise UserError(f"There are no criteria. Name a command, as in twokey gate 'make test', or {fix}.")
    return criteria


def _show(outcome: Outcome) -> None:
    command = outcome.cmd.replace("\n", "\\n")
    say(f"  [{'OK ' if outcome.passed else 'FAIL'}] (exit {outcome.exit_code}) {command}")
    if outcome.tail and not outcome.passed:
        note(textwrap.indent(outcome.tail, "      "))


def _self_test(as_json: bool) -> bool:
    held = asyncio.run(run_self_test())
    ok = all(held.values())
    if as_json:
        print_json({"ok": ok, "results": [{"name": name, "passed": each} for name, each in held.items()]})
    else:
        for name, each in held.items():
            say(f"  [{'OK ' if each else 'FAIL'}] {name}")
        say(f"self-test {'OK' if ok else 'FAILED'}")
    return ok
