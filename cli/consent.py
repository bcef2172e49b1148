"""`accept` and `undo`: the two commands that change the user's repository."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ..domain.errors import Refusal, UserError
from ..domain.text import clip, some
from .common import (
    TakesLists,
    agreed,
    confirm,
    id_argument,
    json_option,
    note,
    open_client,
    print_report,
    print_reports,
    reporting_refusals,
    say,
    watched,
)

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..coordinator.api.landing import Offer
    from ..domain.events import Settled
    from ..domain.requests import Accept

_SHORTEST_TREE = 7
_LONGEST_EDITS = 20_000
yes_option = click.option("--yes", "-y", is_flag=True, help="Don't ask first. Needed without a terminal.")


@click.command(cls=TakesLists)
@click.argument("names", metavar="ID...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Take all verified changes of this repository.")
@yes_option
@click.option("--tree", metavar="ID", help="Refuse unless the change is this git tree.")
@click.option("--message", "-m", "paragraphs", metavar="MSG", multiple=True, help="The commit message.")
@click.option("--lane", "lanes", metavar="L…", multiple=True, help="Take these lanes; the rest stay open.")
@click.option("--only", metavar="PATH…", multiple=True, help="Take these files or folders, verified anew.")
@click.option("--reviewed", is_flag=True, help="Take a change that needs review or is unverified.")
@click.option("--override", metavar="REASON", help="Take a rejected change. The commit records why.")
@click.option("--if-verified", is_flag=True, help="Wait for the gate, and commit only if it verifies.")
@click.option("--branch", metavar="NAME", help="Commit on this branch, making it if it is new.")
@click.option("--apply", is_flag=True, help="Write the change into your files, uncommitted.")
@click.option("--push", is_flag=True, help="Push the branch afterwards.")
@click.option("--pr", is_flag=True, help="Push, and open a pull request with gh or glab.")
@json_option
def accept(
    names: Sequence[str],
    everything: bool,
    yes: bool,
    tree: str | None,
    paragraphs: Sequence[str],
    lanes: Sequence[str],
    only: Sequence[str],
    as_json: bool,
    **choices: Any,
) -> None:
    """Commit a delegation's change.

    Several land oldest first, each verified on top of the one before. One that can't land is left waiting
    and the rest go on. Then the JSON is a list of reports, and the exit code is 0 only if all landed.
    """
    from ..coordinator.api.landing import narrowed, unopened
    from ..domain.requests import Accept

    request = Accept(tree="", message="\n\n".join(paragraphs) if paragraphs else None, **choices)
    if everything == bool(names):
        raise UserError("Say what to accept: either IDs, such as `last`, or --all.")
    if everything or len(names) > 1:
        if tree or paragraphs or lanes or only or request.override or request.apply or request.if_verified:
            raise UserError(
                "Several changes take only --reviewed, --branch, --push and --pr. For the rest, name one."
            )
        _accept_several(names, request.but(hook_edits=yes), yes, as_json)
        return
    client, delegation = _open(names[0])
    _refuse_misuse(client, delegation, request, tree)
    if "" in only:
        raise UserError("--only was given an empty path. Name a file or folder, or leave --only out.")
    with _reporting(client, delegation, as_json):
        _refuse_unasked(yes)
        with narrowed(client, delegation, request, lanes, only, tree) as offer:
            request = request.but(unopened=unopened(client, offer), hook_edits=yes and tree is None)
            _pass_on(_consent(client, offer, request, asking=not yes), as_json)


def _accept_several(names: Sequence[str], request: "Accept", yes: bool, as_json: bool) -> None:
    from ..coordinator.api import refuse_in_child
    from ..coordinator.api.landing import land_in_turn, line_up, queue_question, verified_waiting

    client = open_client()
    refuse_in_child(client.folder)
    ids = [client.resolve(name) for name in names] or verified_waiting(client)
    for delegation in ids[:1]:
        _refuse_misuse(client, delegation, request, None)
    queue, waiting = line_up(client, ids, request), []
    if not queue:
        note("No verified change is waiting in this repository.")
    try:
        if queue and not yes:
            _refuse_unasked(yes)
            if lines := queue_question(queue):
                confirm(lines)
        for turn in land_in_turn(client, queue):
            tell = say if turn.landed and not as_json else note
            tell(f"{turn.id}: {turn.message}")
            if not turn.landed:
                waiting.append(turn.id)
    finally:
        if as_json:
            print_reports([client.get(each.delegation.id) for each in queue], as_json)
    if waiting:
        raise Refusal(
            f"{len(queue) - len(waiting)} of {len(queue)} landed. Left waiting: {some(waiting, 20)}."
        )


def _consent(client: "Client", offer: "Offer", request: "Accept", *, asking: bool) -> "Settled":
    """A formatter costs one more question, about its own edits, and not another command."""
    from ..coordinator.api.landing import after_hooks, consented, question

    request = request.but(tree=offer.tree)
    if asking and (lines := question(client, offer, request)):
        confirm(lines)
    answer = client.perform(offer.delegation.id, request)
    if answer.ok or not asking or not (again := after_hooks(client, offer)):
        return answer
    offer, edits = again
    try:
        consented(offer.delegation, request.but(tree=offer.tree))
    except Refusal:
        return answer
    note(
        f"A commit hook made these edits, and the gate has judged the result:\n{clip(edits, _LONGEST_EDITS)}"
    )
    return _consent(client, offer, request, asking=True)


@click.command()
@id_argument
@yes_option
@json_option
def undo(name: str, yes: bool, as_json: bool) -> None:
    """Take an accepted change back, with a commit that reverts it."""
    from ..coordinator.api.landing import undo_question
    from ..domain.requests import Undo

    client, delegation = _open(name)
    with _reporting(client, delegation, as_json):
        lines = undo_question(client.get(delegation))
        _refuse_unasked(yes)
        if not yes:
            confirm(lines)
        _pass_on(client.perform(delegation, Undo()), as_json)


def _open(name: str) -> tuple["Client", str]:
    from ..coordinator.api import refuse_in_child

    client = open_client()
    refuse_in_child(client.folder)
    return client, client.resolve(name)


def _refuse_misuse(client: "Client", delegation: str, request: "Accept", tree: str | None) -> None:
    from ..coordinator.api.landing import is_branch_name

    if request.apply and (request.branch or request.push or request.pr or request.message):
        raise UserError("--apply makes no commit, so it can't go with -m, --branch, --push or --pr.")
    if request.if_verified and (request.reviewed or request.override):
        raise UserError("--if-verified takes only a verified change. Leave out --reviewed and --override.")
    if request.override is not None and not request.override.strip():
        raise UserError("--override needs a reason, which goes into the commit. Say why.")
    if request.message is not None and not request.message.strip():
        raise UserError("The commit message is empty. Write one, or leave out -m for a drafted one.")
    if tree is not None and len(tree) < _SHORTEST_TREE:
        raise UserError(
            f"--tree needs at least {_SHORTEST_TREE} characters of the id that `twokey show` gives."
        )
    repo = client.repo_of(client.get(delegation))
    if request.branch is not None and not is_branch_name(repo, request.branch):
        raise UserError(f"{request.branch!r} is not a valid branch name. Choose another.")


def _refuse_unasked(yes: bool) -> None:
    if not (yes or watched()):
        raise Refusal("There is no terminal to ask in, so nothing was changed. Pass --yes to go ahead.")


def _pass_on(answer: "Settled", as_json: bool) -> None:
    if answer.ok and not as_json:
        say(answer.message)
    else:
        agreed(answer)


@contextmanager
def _reporting(client: "Client", delegation: str, as_json: bool) -> Iterator[None]:
    with reporting_refusals(client, delegation, as_json):
        yield
    if as_json:
        print_report(client.get(delegation), as_json)
