"""Landing several results with one consent: oldest first, each verified on top of the one before.

Each is an ordinary landing of its own, so a kill between two or within one leaves whole commits only.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...domain.delegation import Delegation
from ...domain.errors import TwokeyError
from ...domain.requests import Accept
from ...domain.text import count, one_line, some
from ...store.summaries import Query
from ...workspace import trees
from ...workspace.commits import tip_of
from ..client import Client
from .conditions import consented, earlier_landing, retried
from .message import draft_message
from .offer import destination, offer_of, open_findings, unopened
from .target import usual_branch


class Queued(NamedTuple):
    delegation: Delegation
    request: Accept
    """The consent to the tree that was shown. It names the unopened files."""
    subject: str
    findings: Sequence[str] = ()
    where: str = ""
    obstacle: str = ""
    """Why this consent would not land it."""


class QueueResult(NamedTuple):
    id: str
    landed: bool
    message: str
    conflicts: tuple[str, ...] = ()


def verified_waiting(client: Client) -> list[str]:
    """This repository's verified results that wait for consent, oldest first."""
    query = Query(git_dir=str(client.repo.git_dir), state=("awaiting_consent",), verdict="verified", limit=-1)
    return [each.id for each in reversed(client.search(query)) if each.kind == "work"]


def line_up(client: Client, ids: Iterable[str], request: Accept) -> list[Queued]:
    oldest_first = sorted(map(client.get, dict.fromkeys(ids)), key=lambda d: d.created_at)
    return [_queued(client, retried(d, request, None) or d, request) for d in oldest_first]


def _queued(client: Client, d: Delegation, request: Accept) -> Queued:
    try:
        offer = offer_of(client, d, request)
        request = request.but(tree=offer.tree)
        if earlier_landing(d, request):
            return Queued(d, request, f"{one_line(d.plan.goal, 100)}  (landed already)")
        consented(d, request)
        subject = draft_message(d, client.repo_holding(d)).partition("\n")[0]
        request = request.but(unopened=unopened(client, offer))
        return Queued(d, request, subject, open_findings(d), destination(client, d, request))
    except TwokeyError as error:
        return Queued(d, request, one_line(d.plan.goal, 100), obstacle=str(error))


def queue_question(queue: Sequence[Queued]) -> list[str]:
    """The lines of the prompt, the question last. Empty if nothing new would land."""
    lines = []
    for each in queue:
        lines.append(f"{each.delegation.id}  {each.subject}")
        if each.obstacle:
            lines.append(f"  Stays waiting. {each.obstacle}")
        if each.request.unopened:
            lines.append(f"  You have not opened: {some(map(one_line, each.request.unopened), 20)}")
        lines += [f"  Open finding, {finding}" for finding in each.findings]
    landing = [each for each in queue if each.where]
    if not landing:
        return []
    where = some(dict.fromkeys(each.where for each in landing))
    return [*lines, f"Commit {count(len(landing), 'change')} in this order on {where}{_then(landing[0])}?"]


def _then(queued: Queued) -> str:
    if queued.request.pr:
        return ", and open pull requests"
    return ", and push" if queued.request.push else ""


def land_in_turn(client: Client, queue: Iterable[Queued]) -> Iterator[QueueResult]:
    for each in queue:
        try:
            yield _land(client, each)
        except TwokeyError as error:
            yield QueueResult(each.delegation.id, False, str(error))


def _land(client: Client, queued: Queued) -> QueueResult:
    delegation = queued.delegation.id
    if queued.obstacle:
        return QueueResult(delegation, False, queued.obstacle)
    answer = client.perform(delegation, queued.request)
    conflicts = () if answer.ok else _conflicts(client, client.get(delegation), queued.request)
    return QueueResult(delegation, answer.ok, answer.message, conflicts)


def _conflicts(client: Client, d: Delegation, request: Accept) -> tuple[str, ...]:
    repo = client.repo_of(d)
    tip = tip_of(repo, request.branch or usual_branch(d))
    if tip is None or d.candidate is None or d.ending:
        return ()
    return trees.merge_with_markers(repo, d.candidate.base, tip, d.candidate.tree)[1]
