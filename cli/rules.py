"""`twokey rules`: what recurring gaps suggest telling every child."""

import click

from ..coordinator.api.brief_rules import HOW_RULES_ARISE, BriefRule, decide, listed
from ..domain.text import count
from .common import json_option, open_client, print_json, say


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List this repository's proposed and adopted rules, or decide on one."""
    context.meta["rules.json"] = as_json
    if context.invoked_subcommand is None:
        context.invoke(list_rules, as_json=as_json)


def _wants_json(as_json: bool) -> bool:
    return as_json or click.get_current_context().meta["rules.json"]


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List the rules, as `twokey rules` alone does."""
    client = open_client()
    found = listed(client.store, client.repo.git_dir)
    if _wants_json(as_json):
        print_json([rule._asdict() for rule in found])
        return
    for rule in found:
        say(f"{rule.id}  {rule.status}, after {count(rule.delegations, 'delegation')}")
        say(f"  {rule.text}\n  Last seen in {rule.example_from}: {rule.example}\n")
    if not found:
        say(f"No rules yet. {HOW_RULES_ARISE}")
    elif found[0].status == "proposed":
        say(f"Decide with `twokey rules adopt {found[0].id}` or `twokey rules dismiss {found[0].id}`.")


@rules.command()
@click.argument("rule")
@click.option("-m", "--text", metavar="TEXT", help="Your own wording of the rule.")
@json_option
def adopt(rule: str, text: str | None, as_json: bool) -> None:
    """Put a rule into the briefs of later delegations."""
    client = open_client()
    decided = decide(client.store, client.repo.git_dir, rule, "adopted", text)
    _tell(decided, f"Adopted {decided.id}. Later briefs will say: {decided.text}", as_json)


@rules.command()
@click.argument("rule")
@json_option
def dismiss(rule: str, as_json: bool) -> None:
    """Turn down a proposed rule, or withdraw an adopted one."""
    client = open_client()
    decided = decide(client.store, client.repo.git_dir, rule, "dismissed")
    _tell(
        decided, f"Dismissed {decided.id}. It won't be proposed again, but you can still adopt it.", as_json
    )


def _tell(rule: BriefRule, message: str, as_json: bool) -> None:
    if _wants_json(as_json):
        print_json(rule._asdict())
    else:
        say(message)
