"""Proposing a drafting or a hardening, and finding one to continue."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.errors import Refusal, UserError
from ...domain.plan import Lane, Plan
from ...domain.planning import Commission
from ...domain.project import load_project
from ...domain.requests import GoOn
from ...domain.route import Wish
from ...domain.terms import Kind, Proposal
from ...domain.words import lane_reason
from ...planning.problems import scope_problems, wording_problems
from ...planning.prose import joined, listed
from ...planning.stages.grounding import check_fault
from ...planning.stages.helpers import suggest_helpers
from ...planning.stages.material import plan_text
from ...planning.stages.result import final_plan, start_of
from ...planning.stages.track import parent_provider
from ...planning.suggest import suggest_checks
from ...store.summaries import Query
from ..client import Client
from ..proposal import Options
from ..routing.choosing import Need, choose
from ..starting_point import WORKTREE
from .bundle import check_folder
from .probing import program_finder

_RECENT = 50
_UNFINISHED = ("queued", "running", "needs_attention", "interrupted", "cancelled")


def propose_draft(client: Client, plan: Plan, commission: Commission, options: Options) -> Proposal:
    proposal = _propose(client, "draft", plan, commission, options)
    _check_route(client, proposal, commission.planner)
    return proposal


def propose_revision(
    client: Client, d: Delegation, lane: str | None, commission: Commission, options: Options
) -> Proposal:
    """A draft that revises `d`'s plan, from the commit that its lanes start from."""
    lanes = [each for each in (d.named(lane) if lane else d.lanes) if each.needs_user and lane_reason(each)]
    if d.planning or not lanes:
        raise UserError(f"No lane of {d.id} has objected or stopped. Edit the plan yourself instead.")
    said = (
        joined(
            f"Lane {each.spec.name}: {lane_reason(each)}",
            listed("Its alternatives", each.claim.alternatives if each.claim else ()),
        )
        for each in lanes
    )
    names = tuple(dict.fromkeys(each.spec.name for each in lanes))
    commission = commission.but(from_plan=True, revises=d.id, lanes=names, objection=joined(*said).strip())
    there = Client(client.home, Path(d.proposal.repo), client.origin, client.caller)
    return propose_draft(there, d.plan, commission, replace(options, start=d.base))


def helpers_for(plan: Plan, commission: Commission) -> dict[str, str]:
    """Those that suit the request, each with the reason."""
    request = plan_text(plan).removeprefix("Goal: ") if commission.from_plan else plan.goal
    return {} if commission.light else suggest_helpers(request)


def propose_hardening(
    client: Client, plan: Plan, commission: Commission, options: Options, folder: Path | None = None
) -> Proposal:
    """An agent that can't start blocks its stage later. Only a route that doesn't exist is refused here."""
    drafter = _drafter(client, plan) if commission.from_plan else None
    commission = commission.but(parent_provider=drafter or commission.parent_provider)
    proposal = _propose(client, "harden", plan, commission, options)
    for wish in (commission.planner, commission.critics):
        if wish.fixed:
            _check_route(client, proposal, wish)
    words = "-".join(re.findall("[a-z0-9]+", plan.goal.lower()))[:40].strip("-") or "plan"
    folder = folder or client.home.folder("bundles") / f"{words}-{os.urandom(3).hex()}"
    folder = check_folder(client.folder / folder.expanduser())
    if options.start == WORKTREE and folder.is_relative_to(proposal.repo):
        raise UserError("The agents would see a bundle inside your worktree. Give -o a folder outside it.")
    return proposal.but(bundle=str(folder))


def _drafter(client: Client, plan: Plan) -> str | None:
    """The provider that drafted this plan, if one recently did."""
    query = Query(git_dir=str(client.repo.git_dir), state=("completed",), limit=_RECENT)
    drafts = (client.store.load(each.id) for each in client.store.search(query) if each.kind == "draft")
    return next(
        (parent_provider(d) for d in drafts if (own := final_plan(d)) and own.goal == plan.goal), None
    )


def _propose(client: Client, kind: Kind, plan: Plan, commission: Commission, options: Options) -> Proposal:
    """Only a plan that no planner will touch must be fit to run already. Its lanes aren't routed yet."""
    for problem in (*wording_problems(plan), *scope_problems(plan)) if commission.light else ():
        raise UserError(problem)
    unrouted = tuple(lane.but(by_hand=True, best_of=1) for lane in plan.lanes)
    lanes = unrouted if commission.light else (Lane(read_only=True, by_hand=True),)
    proposal = client.propose(plan.but(lanes=lanes), replace(options, wish=Wish()))
    root = client.repo.root
    checks = load_project(root).checks.get("default") or None if plan.checks is None else plan.checks
    can_run = program_finder(root, client.repo.files(proposal.base), proposal.terms)
    likely = tuple(command for command in suggest_checks(root) if not check_fault(command, can_run))
    return proposal.but(
        kind=kind,
        plan=plan.but(checks=checks),
        routes={},
        commission=commission.but(likely_checks=likely, hands_on_all=True),
    )


def _check_route(client: Client, proposal: Proposal, wish: Wish) -> None:
    if not proposal.terms.cluster:
        choose(client.store, client.config, Need(("planning",), proposal.git_dir, wish, read_only=True))


def unfinished(client: Client, proposal: Proposal, *, same_folder: bool) -> Delegation | None:
    """The newest run of the same request, on the same files, that has not reached its end."""

    def key(each: Proposal) -> tuple[object, ...]:
        assert each.commission
        commission = each.commission
        asked = (each.kind, each.plan, commission.light, commission.revises, commission.objection)
        return *asked, client.repo.tree_of(each.base), each.bundle if same_folder else None

    for summary in client.search(Query(git_dir=proposal.git_dir, state=_UNFINISHED, limit=_RECENT)):
        if summary.kind == proposal.kind and key((d := client.get(summary.id)).proposal) == key(proposal):
            return d
    return None


def begin(client: Client, proposal: Proposal) -> str:
    """Set it going in the background, or go on with the same run that is unfinished."""
    assert proposal.commission
    if (earlier := unfinished(client, proposal, same_folder=False)) is None:
        return client.start(proposal)
    if (
        not earlier.busy
        and not (answer := client.perform(earlier.id, GoOn(commission=proposal.commission))).ok
    ):
        raise Refusal(answer.message)
    return earlier.id


def propose_dispatch(client: Client, d: Delegation) -> Proposal:
    """The hardened plan as work, linked back to its bundle."""
    if (plan := final_plan(d)) is None:
        raise UserError(f"The plan of {d.id} is not code-ready. `twokey show {d.id}` says why.")
    there = Client(client.home, Path(d.proposal.repo), client.origin, client.caller)
    return there.propose(plan, Options(start=start_of(d))).but(hardened_by=d.id, bundle=d.proposal.bundle)
