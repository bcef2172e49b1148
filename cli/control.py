"""The commands that stop, redirect or restart a delegation, or have it judged again."""

from pathlib import Path
from typing import Any

import click

from ..coordinator.api import Client, refuse_in_child
from ..coordinator.api.plans import read_plan_file
from ..domain import requests as r
from ..domain.delegation import Delegation
from ..domain.documents import validate
from ..domain.errors import UserError
from ..domain.plan import Check, Plan
from ..domain.route import Wish
from .common import (
    TakesLists,
    agreed,
    confirm,
    finish,
    id_argument,
    json_option,
    note,
    open_client,
    print_report,
    reporting_refusals,
    watched,
)
from .options import background_option, budget_option, route_options, wish_of
from .progress import following

lane_option = click.option("--lane", metavar="NAME", help="Only this lane.")


def _found(name: str, lane: str | None) -> tuple[Client, str]:
    client = open_client()
    d = client.get(client.resolve(name))
    if lane is not None:
        d.named(lane)
    return client, d.id


def _perform(name: str, lane: str | None, request: r.Request, as_json: bool) -> None:
    client, delegation = _found(name, lane)
    with reporting_refusals(client, delegation, as_json):
        agreed(client.perform(delegation, request))
    if as_json:
        print_report(client.get(delegation), as_json)


def _run_on(client: Client, delegation: str, request: r.Request, background: bool, as_json: bool) -> None:
    """Make a request that sets lanes going, then run and exit as `run` does."""
    if background:
        with reporting_refusals(client, delegation, as_json):
            agreed(client.perform(delegation, request))
        print_report(client.get(delegation), as_json)
        return
    with reporting_refusals(client, delegation, as_json), following(client, delegation):
        seq = client.ask(delegation, request)
        client.serve(delegation)
        if not (answer := client.answer(delegation, seq)).ok:
            agreed(answer)
        client.wait([delegation], probes=True)
    finish(client.get(delegation), as_json)


@click.command()
@id_argument
@lane_option
@click.option("-m", "--message", default="", metavar="FEEDBACK", help="What the agent should do differently.")
@click.option("--fresh", is_flag=True, help="Start from the base, not from the last attempt's files.")
@click.option("--plan", type=click.Path(path_type=Path), metavar="FILE", help="A revised plan.")
@route_options
@budget_option
@background_option
@json_option
def requeue(name: str, lane: str | None, plan: Path | None, as_json: bool, **given: Any) -> None:
    """Send work back: the lanes that need you, or else all of them. Exits as `run` does."""
    wish = wish_of(given)
    client, delegation = _found(name, lane)
    request = r.Requeue(
        lane=lane,
        feedback=given["message"],
        fresh=given["fresh"],
        wish=wish if wish.fixed else None,
        budget_usd=given["budget"],
        plan=_on_fixed_routes(read_plan_file(plan), client.get(delegation)) if plan else None,
    )
    _run_on(client, delegation, request, given["background"], as_json)


def _on_fixed_routes(plan: Plan, d: Delegation) -> Plan:
    """What an option fixed is not in the file, and holds until the file says otherwise."""
    fixed = {lane.spec.name: lane.spec.wish for lane in d.lanes}
    lanes = (lane if lane.fixed else lane.overridden(fixed.get(lane.name, Wish())) for lane in plan.lanes)
    return plan.but(lanes=tuple(lanes))


@click.command()
@id_argument
@budget_option
@background_option
@json_option
def resume(name: str, budget: float | None, background: bool, as_json: bool) -> None:
    """Go on after a crash, a cancel, a limit or work done by hand. Finished lanes are not redone.

    Exits as `run` does.
    """
    _run_on(*_found(name, None), r.Resume(budget_usd=budget), background, as_json)


@click.command(cls=TakesLists)
@id_argument
@click.option("--check", "checks", multiple=True, metavar="CMD", help="Use this check instead. Repeatable.")
@background_option
@json_option
def recheck(name: str, checks: tuple[str, ...], background: bool, as_json: bool) -> None:
    """Judge the same work again, with today's twokey.toml. It uses no attempt. Exits as `run` does."""
    request = r.Recheck(checks=tuple(validate(Check, each, "--check") for each in checks))
    _run_on(*_found(name, None), request, background, as_json)


@click.command()
@id_argument
@background_option
@json_option
def update(name: str, background: bool, as_json: bool) -> None:
    """Bring a result up to date with its branch, and judge it again. It commits nothing.

    A conflict goes back to the agent to resolve. Exits as `run` does.
    """
    _run_on(*_found(name, None), r.Update(), background, as_json)


@click.command()
@id_argument
@click.option("--yes", "-y", is_flag=True, help="Send it without asking first.")
@background_option
@json_option
def follow(name: str, yes: bool, background: bool, as_json: bool) -> None:
    """Have the agent mend what its pull request's CI and reviewers found.

    The fix waits for `twokey accept ID --push`, as a new commit on that branch. Exits as `run` does.
    """
    from ..coordinator.api.forge import follow_request

    client, delegation = _found(name, None)
    refuse_in_child(client.folder)
    with reporting_refusals(client, delegation, as_json):
        request = follow_request(client, client.get(delegation))
        note(f"{request.feedback}\n")
        if watched() and not yes:
            confirm(["Send this to the agent?"])
    _run_on(client, delegation, request, background, as_json)


@click.command(cls=TakesLists)
@id_argument
@lane_option
@click.option("-m", "--message", required=True, metavar="TEXT", help="What to tell the agent.")
@click.option("--scope", multiple=True, metavar="GLOB", help="Further paths that it may change. Repeatable.")
@json_option
def steer(name: str, lane: str | None, message: str, scope: tuple[str, ...], as_json: bool) -> None:
    """Redirect a running agent, or answer its question. It goes on with its files and conversation."""
    if not message.strip():
        raise UserError("The message is empty. Say what the agent should do.")
    _perform(name, lane, r.Steer(lane=lane, text=message, scope=scope), as_json)


@click.command()
@id_argument
@lane_option
@json_option
def cancel(name: str, lane: str | None, as_json: bool) -> None:
    """Stop a delegation or one lane, with all its processes. Its work is kept."""
    _perform(name, lane, r.Cancel(lane=lane), as_json)


@click.command()
@id_argument
@lane_option
@json_option
def reject(name: str, lane: str | None, as_json: bool) -> None:
    """Discard a delegation, or drop one lane. Its work stays recoverable."""
    _perform(name, lane, r.Reject(lane=lane), as_json)
