"""`run` and `rerun`: take a plan up to the point of consent."""

import os
import sys
from typing import Any

import click

from ..coordinator.api import Client
from ..coordinator.api.plans import linked, plan_from
from ..coordinator.api.reports import cost, size
from ..domain.delegation import Delegation
from ..domain.errors import UserError
from ..domain.plan import MAX_BEST_OF, Plan
from ..domain.terms import Proposal
from ..domain.words import headline
from .common import (
    TakesLists,
    confirm,
    finish,
    id_argument,
    json_option,
    note,
    open_client,
    print_report,
    watched,
)
from .options import options_of, start_options
from .printing import note_proposal
from .progress import following
from .work import issue_option, read_work

_no_check = click.option("--no-check", is_flag=True, help="Run no check. The result is `unverified` at best.")
_second_opinion = click.option(
    "--second-opinion/--no-second-opinion", default=None, help="Have another provider review the diff."
)


@click.command(cls=TakesLists)
@click.argument("work", metavar="TASK", required=False)
@issue_option
@click.option("--each", metavar="FILE", help="Start one delegation for each item of this Markdown list.")
@click.option("--yes", "-y", is_flag=True, help="Start an issue or a list without asking first.")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A command that must pass. Repeatable.")
@click.option("--scope", multiple=True, metavar="GLOB", help="What the agent may change. Repeatable.")
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="The kind of work, for the router. Repeatable."
)
@click.option(
    "--best-of", type=click.IntRange(1, MAX_BEST_OF), metavar="N", help="Run each lane on N routes."
)
@click.option("--by-hand", is_flag=True, help="Do the work yourself, in a folder that twokey names.")
@_no_check
@_second_opinion
@start_options
@json_option
def run(
    work: str | None, issue: str | None, each: str | None, yes: bool, as_json: bool, **given: Any
) -> None:
    """Have an agent do a task, and check its work. It never commits: `twokey accept` does.

    TASK is text in quotes, a Markdown file, a plan file, or `-` for stdin. The first line of a text is the
    goal, and the rest is background. Exits with 0 only if the result is verified.
    """
    if given["no_check"] and given["checks"]:
        raise UserError("--check and --no-check contradict each other. Give one of them.")
    if each is not None and (work is not None or issue is not None):
        raise UserError("--each takes all its tasks from the list. Leave out the other task.")
    client = open_client()
    client.repo.head()
    _refuse_scope_from_here(client, given["scope"])
    options, asks = options_of(given), watched() and not yes
    if each is not None:
        from .backlog import read_list, run_backlog  # It loads all of the router.

        plans = [_adjusted(plan, given) for plan in read_list(each)]
        run_backlog(client, plans, options, asks=asks, background=given["background"], as_json=as_json)
        return
    plan, file = read_work(client, work, issue)
    proposal = client.propose(adjusted := _adjusted(plan, given), options)
    if file:
        proposal = linked(proposal, file, adjusted=adjusted != plan or given["no_check"])
    note_proposal(proposal)
    if issue is not None and asks:
        confirm(["Hand this issue to an agent?"])
    finish(_see_through(client, proposal, given["background"], as_json), as_json)


def _refuse_scope_from_here(client: Client, scope: tuple[str, ...]) -> None:
    """A path that the shell completed in a subfolder would match nothing, and cost every attempt."""
    root = client.repo.root
    for glob in scope:
        if os.path.exists(client.folder / glob) and not os.path.exists(root / glob):
            meant = os.path.relpath(client.folder / glob, root)
            raise UserError(f"A scope starts at the repository's root. Write {meant} for {glob}.")


def _adjusted(plan: Plan, given: dict[str, Any]) -> Plan:
    if given["scope"] and len(plan.lanes) > 1:
        raise UserError(
            "--scope fits a single lane, and this plan has several. Set their scopes in the file."
        )
    whole = {key: given[key] for key in ("checks", "tags") if given[key]}
    each = {key: given[key] for key in ("scope", "best_of", "by_hand") if given[key]}
    if not (whole or each):
        return plan
    data = plan.model_dump()
    return plan_from({**data, **whole, "lanes": [{**lane, **each} for lane in data["lanes"]]}, "The options")


def carry_out(client: Client, proposal: Proposal, background: bool, as_json: bool) -> Delegation:
    """The state once only a person can move it on. In the background, the command ends here instead."""
    note_proposal(proposal)
    return _see_through(client, proposal, background, as_json)


def _see_through(client: Client, proposal: Proposal, background: bool, as_json: bool) -> Delegation:
    delegation = client.open(proposal)
    note(f"delegation: {delegation}")
    if background:
        client.launch(delegation)
        print_report(client.get(delegation), as_json)
        sys.exit(0)
    with following(client, delegation):
        client.serve(delegation)
        client.wait([delegation], probes=True)
    return client.get(delegation)


@click.command()
@id_argument
@_no_check
@_second_opinion
@start_options
@json_option
def rerun(name: str, as_json: bool, **given: Any) -> None:
    """Run a past plan again at today's HEAD, on the same or another route, and compare the two."""
    client = open_client()
    earlier = client.get(client.resolve(name))
    d = carry_out(client, client.propose_rerun(earlier.id, options_of(given)), given["background"], as_json)
    for label, each in (("then", earlier), ("now ", d)):
        routes = dict.fromkeys(lane.last.route.label for lane in each.leading or each.lanes if lane.last)
        note(
            f"{label}: "
            + " | ".join(filter(None, (each.id, headline(each), *routes, size(each), cost(each))))
        )
    if d.candidate and earlier.candidate:
        note(
            "The two results are "
            + ("the same tree." if d.candidate.tree == earlier.candidate.tree else "different.")
        )
    finish(d, as_json)
