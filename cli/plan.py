"""`plan`: have a read-only planner draft a plan, or revise one after an objection."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from ..coordinator.api.hardening import (
    final_plan,
    is_ready,
    plan_diff,
    propose_draft,
    propose_revision,
    start_of,
)
from ..coordinator.api.plans import advise, plan_to_toml
from ..coordinator.api.reports import report
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.plan import Plan
from ..domain.planning import Commission
from .common import json_option, note, open_client, print_json, say
from .options import wish_of
from .planning import conduct, limits_of, planning_options
from .planning_report import whats_next
from .work import issue_option, read_work


@click.command()
@click.argument("goal", required=False)
@issue_option
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write the plan here.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@click.option("--revise", metavar="ID", help="Instead of a goal: revise the plan that an agent objects to.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing. The planner states what it assumed.")
@planning_options
@json_option
def plan(goal: str | None, output: Path | None, revise: str | None, as_json: bool, **given: Any) -> None:
    """Have a read-only planner study the repository and draft a plan. Nothing is run or changed.

    GOAL is what `run` takes: text, `-` for stdin, or a Markdown file.
    Prints the plan as TOML, unless -o is given. Exits with 0 only if the draft is valid.
    """
    if (goal is None and given["issue"] is None) == (revise is None):
        raise UserError('Give either a goal, as in `twokey plan "Round once."`, or --revise ID.')
    if output:
        _check_output(output, given["force"])
    client, options = open_client(), limits_of(given)
    commission = Commission(planner=wish_of(given), attended=not given["yes"])
    if revise is not None:
        proposal = propose_revision(client, client.get(client.resolve(revise)), None, commission, options)
    else:
        proposal = propose_draft(client, read_work(client, goal, given["issue"]).plan, commission, options)
    for warning in proposal.warnings:
        note(f"note: {warning}")
    d = conduct(client, proposal, given)
    drafted = final_plan(d) if is_ready(d) else None
    if drafted and output:
        _write(d, drafted, output)
    if as_json:
        print_json({**report(d), "file": str(output) if drafted and output else None})
    elif drafted and not output:
        say(plan_to_toml(drafted).rstrip())
    remarks = _remarks(d, drafted, output) if drafted else whats_next(d)
    for text in remarks:
        note(text)
    sys.exit(0 if drafted else 1)


def _check_output(path: Path, force: bool) -> None:
    if (
        path.is_dir()
        or not path.parent.is_dir()
        or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise UserError(f"Can't write {path}. Give -o a file in a folder that you can write to.")
    if path.is_file() and path.stat().st_size and not force:
        raise UserError(f"{path} exists. Give -o another name, or add --force.")


def _write(d: Delegation, drafted: Plan, path: Path) -> None:
    # JSON is also YAML, so each suffix gets a file that `run` reads back.
    as_data = path.suffix.lower() in (".json", ".yaml", ".yml")
    data = drafted.model_dump(mode="json", exclude_defaults=True)
    try:
        text = json.dumps(data, indent=2, ensure_ascii=False) + "\n" if as_data else plan_to_toml(drafted)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Refusal(
            f"Can't write {path}: {error.strerror}. `twokey show {d.id}` prints the plan."
        ) from None


def _remarks(d: Delegation, drafted: Plan, output: Path | None) -> list[str]:
    file = shlex.quote(str(output)) if output else "FILE"
    lead = "Next: read it, then" if output else "Next: save it as FILE, then"
    if revised := d.planned.commission.revises:
        diff = plan_diff(d.proposal.plan, drafted) or ["The planner would leave the plan as it is."]
        return [*diff, f"{lead} twokey requeue {revised} --plan {file}"]
    advice, start = advise(drafted), f" --from {start_of(d)}" if start_of(d) else ""
    way = f"{lead} twokey run {file}{start}  or  twokey harden {file} --light{start}"
    return [way] if advice.delegate else [f"Think twice. {advice.reason}", way]
