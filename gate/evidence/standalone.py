"""The gate as a command: criteria run where the user stands, and judged by their exit codes."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...domain.base import Many, UserModel, nearest
from ...domain.documents import MAX_BYTES, decode, parse_document, validate
from ...domain.errors import UserError
from ...domain.plan import Check
from ...domain.project import PROFILE_FILE, PROJECT_FILE, load_project
from ...domain.settings import Config
from ...domain.text import mask
from ...workspace.process import TIMED_OUT, LaunchError, run_shell
from ...workspace.sandbox import Jail
from .records import TAIL


class Criterion(NamedTuple):
    check: Check
    folder: Path


class Outcome(NamedTuple):
    """The field names are those of `twokey gate --json`."""

    cmd: str
    passed: bool
    exit_code: int
    tail: str


class _Given(UserModel):
    criteria: Many[Check]


def open_jail(folder: Path, without: frozenset[str] = frozenset()) -> Jail:
    """No confinement, since the user typed the command; but none of its processes outlives it."""
    env = {name: value for name, value in os.environ.items() if name not in without}
    return Jail(folder, env | {"PWD": str(folder)})


def from_commands(commands: Sequence[str], folder: Path) -> list[Criterion]:
    return [Criterion(validate(Check, command, "A criterion"), folder) for command in commands]


def from_json(raw: bytes, folder: Path) -> list[Criterion]:
    source = "Standard input"
    if len(raw) > MAX_BYTES:
        raise UserError(f"{source} is over the limit of {MAX_BYTES / 1e6:g} MB. Make it smaller.")
    if not (text := decode(raw, source)).strip():
        raise UserError(f'{source} is empty. Send {{"criteria": ["COMMAND"]}}.')
    given = validate(_Given, parse_document(text, source, ".json"), source)
    return [Criterion(check, folder) for check in given.criteria]


def from_profile(name: str | None, folder: Path) -> list[Criterion]:
    """A profile's checks, which run beside the file that holds them. With no name, the default if any."""
    root = _project_root(folder)
    profiles = load_project(root).checks
    if name is not None and name not in profiles:
        fix = nearest(name, list(profiles)) if profiles else f"Add it under [checks] in {PROJECT_FILE}."
        raise UserError(f"There is no profile {name!r}. {fix}")
    return [Criterion(check, root) for check in profiles.get(name or "default", ())]


def profiles(folder: Path) -> list[str]:
    """The names of those that hold a check."""
    return [name for name, checks in load_project(_project_root(folder)).checks.items() if checks]


def _project_root(folder: Path) -> Path:
    for place in (folder, *folder.parents):
        if any((place / name).exists() for name in (PROJECT_FILE, PROFILE_FILE, ".git")):
            return place
    return folder


async def run_criteria(
    criteria: Sequence[Criterion], config: Config, on_outcome: Callable[[Outcome], object] | None = None
) -> list[Outcome]:
    """All of them, in order, whatever fails."""
    outcomes = []
    for criterion in criteria:
        outcomes.append(await _run(criterion, config))
        if on_outcome:
            on_outcome(outcomes[-1])
    return outcomes


async def _run(criterion: Criterion, config: Config) -> Outcome:
    check, jail = criterion.check, open_jail(criterion.folder, config.key_names())
    timeout_s = check.timeout_s or config.check_timeout_s
    try:
        finished = await run_shell(check.run, jail, timeout_s)
    except LaunchError as error:
        return Outcome(check.run, False, 127, str(error))
    output = finished.output.rstrip() + (f"\nStopped after {timeout_s:g} s." if finished.timed_out else "")
    return Outcome(
        check.run, not finished.code, finished.code, mask(output, config.secrets())[-TAIL:].lstrip("\n")
    )


def is_done(outcomes: Sequence[Outcome], partial: str | None = None) -> bool:
    return bool(outcomes) and partial is None and all(outcome.passed for outcome in outcomes)


async def self_test() -> dict[str, bool]:
    """Run criteria whose outcomes are known, and say for each property whether it held on this machine."""
    checks = (Check(run="true"), Check(run="echo no; exit 3"), Check(run="sleep 30", timeout_s=0.2))
    with tempfile.TemporaryDirectory(prefix="twokey-") as folder:
        good, bad, slow = await run_criteria([Criterion(check, Path(folder)) for check in checks], Config())
    return {
        "a passing criterion is done": is_done([good]),
        "one failing criterion is not done": not is_done([good, bad]),
        "a failure keeps its exit code and output": (bad.exit_code, bad.tail) == (3, "no"),
        "a timeout is exit 124, and not done": slow.exit_code == TIMED_OUT and not is_done([slow]),
        "no criteria is not done": not is_done([]),
        "a declared partial is not done": not is_done([good], "half"),
    }
