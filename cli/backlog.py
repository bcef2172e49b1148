"""`run --each`: one delegation for each item of a list, after one approval."""

import sys
import time
from collections.abc import Sequence

from ..coordinator.api import Client
from ..coordinator.api.plans import Options, read_backlog
from ..coordinator.api.reports import succeeded
from ..coordinator.api.routing import proposal_outlooks
from ..domain.errors import Refusal, UserError
from ..domain.plan import Plan
from ..domain.terms import Proposal
from ..domain.text import count, dollars, one_line
from ..domain.words import headline
from .common import confirm, note, print_reports, say
from .printing import note_proposal
from .work import STDIN, read_input

_EVERY_S = 0.2


def read_list(file: str) -> list[Plan]:
    backlog = read_backlog(read_input(file), STDIN if file == "-" else file)
    if backlog.ticked:
        note(f"Left out: {count(backlog.ticked, 'ticked item')}.")
    return backlog.plans


def run_backlog(
    client: Client, plans: Sequence[Plan], options: Options, *, asks: bool, background: bool, as_json: bool
) -> None:
    proposals = [_propose(client, plan, options) for plan in plans]
    for number, proposal in enumerate(proposals, 1):
        note(f"{number:>3}. {one_line(proposal.plan.goal, 200)}")
    warnings = dict.fromkeys(warning for proposal in proposals for warning in proposal.warnings)
    note_proposal(proposals[0].but(warnings=tuple(warnings)))
    most = dollars(sum(proposal.terms.budget_usd for proposal in proposals))
    tasks = count(len(proposals), "task")
    note(f"expected total: {_expected_cost(client, proposals, options)}, and at most {most} for {tasks}")
    if asks:
        confirm([f"Start {tasks}?"])
    ids = client.start_all(proposals)
    if not background:
        _watch(client, ids)
        client.wait(ids, probes=True)
    states = [client.get(each) for each in ids]
    if as_json:
        print_reports(states, as_json)
    else:
        for d in states:
            say(f"{d.id}  {headline(d)}  {one_line(d.plan.goal, 100)}")
        say(
            f"\nNext: twokey wait {' '.join(ids)}"
            if background
            else "\nNext: twokey  or  twokey accept --all"
        )
    sys.exit(0 if background or all(map(succeeded, states)) else 1)


def _propose(client: Client, plan: Plan, options: Options) -> Proposal:
    try:
        return client.propose(plan, options)
    except UserError as error:
        raise UserError(f"Nothing was started. The item {one_line(plan.goal, 60)!r}: {error}") from None


def _expected_cost(client: Client, proposals: Sequence[Proposal], options: Options) -> str:
    dial = options.routing or client.config.routing
    outlooks = [
        outlook
        for proposal in proposals
        for outlook in proposal_outlooks(client.store, client.config, proposal, attempts=options.attempts)
        if outlook.dial == dial
    ]
    if not outlooks:
        return "free"
    total = outlooks[0]._replace(
        billed_usd=sum(each.billed_usd for each in outlooks),
        covered_usd=sum(each.covered_usd for each in outlooks),
        known=all(each.known for each in outlooks),
    )
    return total.cost


def _watch(client: Client, ids: Sequence[str]) -> None:
    busy = list(ids)
    try:
        while busy:
            time.sleep(_EVERY_S)
            for d in [d for d in map(client.get, busy) if not d.busy]:
                busy.remove(d.id)
                note(f"[{len(ids) - len(busy)} of {len(ids)}] {d.id}: {headline(d)}")
    except KeyboardInterrupt:
        raise Refusal(
            f"Stopped watching. Still going: {' '.join(busy)}. `twokey cancel ID` stops one."
        ) from None
