"""What `plan` and `harden` share: running in the foreground, asking the user, and the text report."""

import sys
from typing import Any

import click

from ..coordinator.client import Client
from ..coordinator.planning.report import is_ready, next_command
from ..coordinator.planning.starting import unfinished
from ..coordinator.proposal import Options
from ..coordinator.report import cost
from ..domain.delegation import Delegation
from ..domain.planning import Question
from ..domain.requests import Answer, GoOn, Request
from ..domain.terms import Proposal
from ..domain.text import count, one_line
from ..domain.words import headline
from ..planning.plans import plan_to_toml
from ..planning.stages.findings import standing
from ..planning.stages.notes import who_ran
from ..planning.stages.result import final_plan
from ..planning.stages.steps import STAGES
from ..planning.stages.track import Standing, track
from .common import agreed, note, say
from .options import POSITIVE, budget_option, route_options
from .progress import following

_SIGNS = {"complete": "✔", "rejected": "✘", "blocked_by_agent_unavailable": "!", "in_progress": "…"}
_LEADS = {
    "questions": "The planner asks:",
    "request": "The request, as the planner understands it:",
    "probes": "The planner wants to run these in a sandboxed, throwaway checkout:",
}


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
        requests += [] if given["answer"] is None else [Answer(to=question, text=given["answer"])]
        requests += [GoOn(commission=proposal.commission, **limits)]
    d = _served(client, delegation, requests)
    while (question := d.planned.waiting) and d.state == "needs_attention" and _at_terminal():
        d = _served(client, delegation, [_put_to_user(question)])
    return d


def _at_terminal() -> bool:
    # Questions go to stderr, so that they still work when the plan is piped to a file.
    return sys.stdin.isatty() and sys.stderr.isatty()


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

    note(f"\n{_LEADS[question.kind]}")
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


def print_planning(d: Delegation) -> None:
    words = headline(d)
    say(words[:1].upper() + words[1:])
    say(" · ".join((d.id, one_line(d.plan.goal, 200), cost(d))))
    if d.proposal.bundle:
        say()
        for each in track(d):
            say(_stage_line(d, each))
        say(f"\nBundle: {d.proposal.bundle}")
    elif is_ready(d) and (plan := final_plan(d)):
        say(f"\n{plan_to_toml(plan).strip()}")
    for text in whats_next(d):
        say(text)


def _stage_line(d: Delegation, each: Standing) -> str:
    steps = [(part, d.planned.step(part.name)) for part in each.parts]
    ran = dict.fromkeys(who_ran(d, part, step) for part, step in steps if step.status != "pending")
    raised = sum(len(standing(d.planned, part.name)) for part in each.parts)
    broken = sum(bool(ref.problem) for _, step in steps for ref in step.product.references)
    facts = (
        each.status if each.status != "complete" else "",
        ", ".join(ran),
        count(raised, "finding") if raised else "",
        count(broken, "unresolved reference") if broken else "",
    )
    title = f"{_SIGNS.get(each.status, '·')} {each.stage} {STAGES[each.stage]:<13}"
    return f"  {title} {' | '.join(filter(None, facts))}"


def whats_next(d: Delegation) -> list[str]:
    planning = d.planned
    if command := next_command(d):
        return [f"Next: {command}"]
    if d.busy or d.ending in ("completed", "discarded"):
        return [f"Next: twokey wait {d.id}"] * d.busy
    if question := planning.waiting:
        ways = "--yes" if question.kind == "probes" else "--answer TEXT or --yes"
        items = (f"  - {item}" for item in question.items)
        return [_LEADS[question.kind], *items, f"Next: the same command in a terminal, or with {ways}"]
    problem = planning.halt or d.interruption
    return [*filter(None, [problem]), f"Next: twokey resume {d.id}" + " --budget USD" * d.over_budget]
