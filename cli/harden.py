"""`harden` has independent agents try to break a plan, and `weigh` decides on what they find."""

from pathlib import Path
from typing import Any, get_args

import click

from ..coordinator.api.hardening import HELPERS, helpers_for, points, propose_hardening
from ..coordinator.api.plans import TEXT_SUFFIXES, plan_from
from ..domain.errors import UserError
from ..domain.planning import Commission, Weight
from ..domain.requests import Weigh
from ..domain.route import Wish
from ..domain.text import some
from .common import (
    TakesLists,
    agreed,
    finish,
    id_argument,
    json_option,
    note,
    open_client,
    print_report,
    reporting_refusals,
)
from .options import wish_of
from .planning import conduct, limits_of, planning_options
from .printing import note_proposal
from .work import issue_option, read_work

_SETTLING_S = 2


@click.command(cls=TakesLists)
@click.argument("work", metavar="PLAN_OR_GOAL", required=False)
@issue_option
@click.option("--light", is_flag=True, help="Take your plan as it is, and run only the independent agents.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="DIR", help="The bundle's folder.")
@click.option(
    "--yes", "-y", is_flag=True, help="Approve the reframed request and the planner's probes, unseen."
)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A check for the plan. Repeatable.")
@click.option(
    "--helper",
    "helpers",
    multiple=True,
    type=click.Choice([*HELPERS, "none"]),
    help="A helper for stage A, instead of those that the request suggests. Repeatable.",
)
@click.option("--critic", metavar="PROVIDER", help="Fix the independent agents' provider.")
@click.option(
    "--rounds", type=click.IntRange(0), default=2, metavar="N", help="How often H may reopen a stage (2)."
)
@planning_options
@json_option
def harden(work: str | None, light: bool, output: Path | None, as_json: bool, **given: Any) -> None:
    """Have independent agents try to break a plan, and write the bundle.

    Takes what `run` takes: text, `-` for stdin, a Markdown file or a plan file.

    The route options fix the planner's route; with --light, which has no planner, that of the independent
    agents. The same command goes on with a run that stopped. Exits with 0 only if the plan is code-ready.
    """
    named = tuple(name for name in HELPERS if name in given["helpers"])
    if light and named:
        raise UserError("--light has no stage A for a helper to serve. Give one of --light and --helper.")
    client = open_client()
    client.repo.head()
    plan, file = read_work(client, work, given["issue"])
    is_plan_file = file is not None and file.suffix.lower() not in TEXT_SUFFIXES
    from_plan = light or is_plan_file or any(lane.steps for lane in plan.lanes)
    if file and output and file.resolve() == output.resolve() / "plan.toml":
        raise UserError(f"The new bundle would replace {work} itself. Give -o another folder.")
    if given["checks"]:
        plan = plan_from({**plan.model_dump(), "checks": given["checks"]}, "The options")
    wish, critic = wish_of(given), Wish(provider=given["critic"] or None)
    commission = Commission(
        from_plan=from_plan,
        light=light,
        planner=Wish() if light else wish,
        critics=wish.overridden(critic) if light else critic,
        attended=not given["yes"],
        run_probes=given["yes"],
        rounds=given["rounds"],
    )
    helpers = dict.fromkeys(named, "you asked for it") if given["helpers"] else helpers_for(plan, commission)
    proposal = propose_hardening(client, plan, commission.but(helpers=(*helpers,)), limits_of(given), output)
    note_proposal(proposal)
    for name, reason in helpers.items():
        note(f"helper: {name}, because {reason}")
    finish(conduct(client, proposal, given, same_folder=output is not None), as_json)


@click.command(cls=TakesLists)
@id_argument
@click.option(
    "--accept", "accepted", multiple=True, metavar="LABEL…", help="Make these findings constraints."
)
@click.option("--dismiss", "dismissed", multiple=True, metavar="LABEL…", help="Drop these, and their rules.")
@click.option("--reopen", "open", multiple=True, metavar="LABEL…", help="Take back the decision on these.")
@json_option
def weigh(name: str, as_json: bool, **labels: tuple[str, ...]) -> None:
    """Accept or dismiss a hardening's findings, by labels such as D1. The bundle and its plan follow."""
    client = open_client()
    d = client.get(client.resolve(name))
    if d.proposal.kind != "harden":
        raise UserError(f"{d.id} is not a hardening. Give the id that `twokey harden` printed.")
    if not any(labels.values()):
        raise UserError(f"Give --accept or --dismiss with labels that `twokey show {d.id}` lists.")
    ids = {point.label: point.id for step in d.planned.steps.values() for point in points(d.planned, step)}
    weights: dict[str, Weight] = {}
    for weight in get_args(Weight):
        for label in map(str.upper, labels[weight]):
            if label not in ids:
                raise UserError(f"{d.id} has no finding {label}. It has {some(ids, 20) or 'none'}.")
            if weights.setdefault(label, weight) != weight:
                raise UserError(f"{label} has two decisions. Give it one.")
    with reporting_refusals(client, d.id, as_json):
        for label, weight in weights.items():
            agreed(client.perform(d.id, Weigh(finding=ids[label], weight=weight)))
    client.wait([d.id], _SETTLING_S)
    print_report(client.get(d.id), as_json)
