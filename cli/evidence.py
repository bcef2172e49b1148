"""`twokey evidence`: write the record of a run, or check one."""

import asyncio
import sys
from pathlib import Path

import click

from ..coordinator.api.evidence import Signer, Verification, run_and_record, verify_file
from ..domain.errors import UserError
from ..domain.text import one_line
from .common import json_option, note, print_json, say
from .gate import config_with, timeout_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_EXIT_CODES = {"valid": 0, "not_passed": 1, "stale": 1, "invalid": 2}


@click.group()
def evidence() -> None:
    """Write and check self-hashed records of a command's run."""


@evidence.command(context_settings={"allow_interspersed_args": False})
@click.option("--id", "name", required=True, metavar="ID", help="A name for what the run shows.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: .twokey/evidence.")
@click.option("--sign-key", type=_FILE, metavar="KEY", help="An SSH private key to sign with.")
@click.option("--signer", metavar="NAME", help="Who signs, as an allowed-signers file names them.")
@timeout_option
@json_option
@click.argument("argv", nargs=-1, required=True)
def run(
    name: str,
    out: Path | None,
    sign_key: Path | None,
    signer: str | None,
    timeout: float | None,
    as_json: bool,
    argv: tuple[str, ...],
) -> None:
    """Run ARGV, without a shell, and print the path of its record. Exit 0 if it passed."""
    if bool(sign_key) != bool(signer):
        raise UserError("--sign-key and --signer go together. Give both, or neither.")
    if signer and not signer.isprintable():
        raise UserError("--signer holds a control character. Give a plain name.")
    config, signing = config_with(timeout), Signer(sign_key, signer) if sign_key and signer else None
    record = asyncio.run(
        run_and_record(name, argv, out, config.check_timeout_s, signing, config.secrets(), _relay)
    )
    if as_json:
        print_json(record)
    else:
        note(f"{name}: {record['verdict']} (exit {record['exit_code']})")
        say(record["record_path"])
    sys.exit(0 if record["verdict"] == "passed" else 1)


def _relay(chunk: bytes) -> None:
    click.echo(chunk, err=True, nl=False)


@evidence.command()
@click.argument("record", type=click.Path(path_type=Path))
@click.option("--allowed-signers", type=_FILE, help="Require a signature by someone in this OpenSSH file.")
@json_option
def verify(record: Path, allowed_signers: Path | None, as_json: bool) -> None:
    """Check a record, without running its command.

    Exit 0 if it is intact and passed, 1 if it did not pass or is stale, 2 if it is altered or unreadable.
    """
    found = verify_file(record, allowed_signers)
    problems = [f"The record {problem}." for problem in found.problems]
    if as_json:
        confirmed = bool(allowed_signers and found.signer)
        print_json(found._asdict() | {"problems": problems, "signer_confirmed": confirmed})
    elif found.status == "invalid":
        raise UserError(f"{record}: {problems[0]} Write a new one with `twokey evidence run`.")
    else:
        for line in (
            *(problems or ["The record is intact, and its run passed."]),
            *_facts(found, allowed_signers),
        ):
            say(line)
    sys.exit(_EXIT_CODES[found.status])


def _facts(found: Verification, allowed_signers: Path | None) -> list[str]:
    facts = [f"  command: {one_line(found.command or '')}"]
    if not found.compared:
        facts.append(
            "  files: not compared with today's; that needs a record with a tree, and its repository"
        )
    if found.signer is None:
        return [*facts, "  signer: none, so whoever wrote the record could have rewritten it"]
    doubt = "" if allowed_signers else " (unconfirmed: give --allowed-signers)"
    return [*facts, f"  signer: {one_line(found.signer)}{doubt}"]
