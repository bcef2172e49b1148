"""What `plan` and `harden` share: their options, running in the foreground, and asking the user."""

from typing import Any

import click

from ..coordinator.api import Client
from ..coordinator.api.hardening import unfinished
from ..coordinator.api.plans import Options
from ..domain.delegation import Delegation
from ..domain.planning import Question
from ..domain.requests import Answer, GoOn, Request
from ..domain.terms import Proposal
from ..domain.text import one_line
from .common import agreed, note, watched
from .options import POSITIVE, budget_option, route_options
from .planning_report import LEADS
from .progress import following


def planning_options(command: Any) -> Any:
    for option in (
        click.option("--fresh", is_flag=True, help="Start over, though an unfinished run could go on."),
        click.option("--answer", metavar="TEXT", help="Answer the question at which the last run stopped."),
        click.option("--from", "start", metavar="REF", help="Look at a commit, or at your `worktree`."),
        click.option("--timeout", type=POSITIVE, metavar="SECONDS", help="The time limit of an agent's run."),
        budget_option,
        click.option(
            "--attempts", type=click.IntRange(1), metavar="N", help="The planner's tries at a reply."
        ),
        route_options,
    ):
        command = option(command)
    return command


def limits_of(given: dict[str, Any]) -> Options:
    return Options(
        attempts=given["attempts"],
        budget_usd=given["budget"],
        timeout_s=given["timeout"],
        start=given["start"],
    )


def conduct(
    client: Client, proposal: Proposal, given: dict[str, Any], *, same_folder: bool = False
) -> Delegation:
    """Start it, or go on with the same unfinished one, until it ends or needs someone who isn't there."""
    assert proposal.commission
    earlier = None if given["fresh"] else unfinished(client, proposal, same_folder=same_folder)
    question = earlier.planned.waiting if earlier else None
    if given["answer"] is not None and (question is None or question.kind == "probes"):
        raise click.UsageError("No run of this request waits for an answer. Leave out --answer.")
    delegation = earlier.id if earlier else client.open(proposal)
    note(f"{'going on with' if earlier else 'delegation'}: {delegation}")
    requests: list[Request] = []
    if earlier:
        limits = {"budget_usd": given["budget"], "timeout_s": given["timeout"], "attempts": given["attempts"]}
        if given["answer"] is not None:
            requests.append(Answer(to=question, text=given["answer"]))
        requests += [GoOn(commission=proposal.commission, **limits)]
    d = _served(client, delegation, requests)
    while (question := d.planned.waiting) and d.state == "needs_attention" and watched():
        d = _served(client, delegation, [_put_to_user(question)])
    return d


def _served(client: Client, delegation: str, requests: list[Request]) -> Delegation:
    with following(client, delegation):
        asked = [client.ask(delegation, request) for request in requests]
        client.serve(delegation)
        for seq in asked:
            agreed(client.answer(delegation, seq))
        client.wait([delegation])
    return client.get(delegation)


def _put_to_user(question: Question) -> Answer:
    def typed(prompt: str) -> str:
        return str(click.prompt(prompt, default="", show_default=False, err=True)).strip()

    note(f"\n{LEADS[question.kind]}")
    if question.kind == "questions":
        answers = [
            (item, typed(f"  {one_line(item)}\n  Answer (Enter lets it assume)")) for item in question.items
        ]
        return Answer(to=question, text="\n".join(f"{item} {said}" for item, said in answers if said))
    if question.kind == "probes":
        commands = [item for item in question.items if _may_run(item)]
        return Answer(to=question, commands=tuple(commands))
    for item in question.items:
        note(f"  {item}")
    return Answer(to=question, text=typed("Enter approves it; or say what is wrong"))


def _may_run(command: str) -> bool:
    note("  $ " + command.replace("\n", "\n    "))
    return click.confirm("  Run it?", err=True)
