"""The tools that start, follow and stop runs."""

import asyncio
from collections.abc import Sequence

from ..coordinator.api import Client, Query
from ..coordinator.api.plans import Options
from ..coordinator.api.review import changes, patch, whole_change
from ..domain.errors import Refusal, UserError
from ..domain.requests import Allow, Cancel, Request, Requeue, Steer
from ..domain.text import one_line, some
from ..domain.words import lane_status
from . import parameters as p
from .results import RunRef, brief_result, combined, result, runs_of, status_of, verdict_of, whole_verdict
from .tasks import plan_for
from .tool import Answer, Call, Tool

_LONGEST_DIFF = 40_000
_MOST_DELEGATIONS, _MOST_RUNS = 20, 100


def find(client: Client, run_id: str) -> list[RunRef]:
    """One run; or, for a delegation's id, all of its runs."""
    name, _, lane = run_id.partition(":")
    try:
        d = client.get(client.resolve(name))
        return [RunRef(d.id, lane)] if lane and d.named(lane) else runs_of(d)
    except UserError as error:
        cause = str(error).partition(" `twokey")[0]
        raise UserError(f"Unknown run_id {run_id!r}. {cause} list_runs gives the ids.") from None


def _one(client: Client, run_id: str) -> RunRef:
    runs = find(client, run_id)
    if len(runs) != 1:
        raise UserError(f"{run_id!r} has {len(runs)} runs. Name one: {some(map(str, runs))}.")
    return runs[0]


def _answer(client: Client, runs: Sequence[RunRef], batch: bool) -> Answer:
    states = {each: client.get(each) for each in dict.fromkeys(run.delegation for run in runs)}
    results = [result(states[run.delegation], run.lane, len(runs)) for run in runs]
    wholes = [combined(d) for d in states.values()]
    if not batch and len(results) == 1:
        return {**results[0], "combined": wholes[0]}
    if len(wholes) == 1:
        return {
            "verdict": wholes[0]["verdict"],
            "delegation_id": runs[0].delegation,
            "combined": wholes[0],
            "runs": results,
        }
    return {"delegations": wholes, "runs": results}


async def _after_waiting(call: Call, runs: Sequence[RunRef], timeout_s: float, batch: bool) -> Answer:
    def pending() -> str:
        states = {each: call.client.get(each) for each in {run.delegation for run in runs}}
        going = [(states[run.delegation], run.lane) for run in runs]
        return some(
            f"{name}: {lane_status(d.meant(name))}" for d, name in going if status_of(d, name) == "running"
        )

    await call.wait(pending, timeout_s)
    return await asyncio.to_thread(_answer, call.client, runs, batch)


async def spawn_agent(call: Call, given: p.Spawn) -> Answer:
    """Hand one task (`prompt`) or several independent ones (`tasks`) to other coding agents.

    Each works in its own checkout, and twokey then runs its `checks` and holds its claim against the diff.
    A rejected child is sent back by itself. Waits up to timeout_s, unless `background`. Returns `verdict`
    (verified, needs_review, unverified or rejected), `status`, `run_id`, `findings` and the child's `output`,
    which is only a claim; a batch returns `runs`. Nothing is committed or written to the user's files.
    """
    client = call.client
    proposal = await asyncio.to_thread(lambda: client.propose(plan_for(given), Options(start=given.start)))
    d = await asyncio.to_thread(lambda: client.get(client.start(proposal)))
    answer = await _after_waiting(
        call, runs_of(d), 0 if given.background else given.timeout_s, bool(given.tasks)
    )
    warnings = [text.replace("--from worktree", 'from: "worktree"') for text in proposal.warnings]
    return {**answer, "warnings": warnings} if warnings else answer


async def wait_for_agent(call: Call, given: p.Waiting) -> Answer:
    """Block until a run (`run_id`) or all of several (`run_ids`) have ended, and return their results.

    Call it once with every id. On expiry the status is `running` and the child goes on: call it again.
    """
    ids = [*filter(None, [given.run_id]), *given.run_ids]
    if not ids:
        raise UserError("Give `run_id`, or `run_ids` for several.")
    runs = await asyncio.to_thread(lambda: [run for each in ids for run in find(call.client, each)])
    for each in {run.delegation for run in runs}:
        if (await asyncio.to_thread(call.client.get, each)).proposal.kind == "harden":
            raise UserError(
                f"{each} is a hardening. Call harden_plan with that delegation_id to wait for it."
            )
    return await _after_waiting(call, list(dict.fromkeys(runs)), given.timeout_s, bool(given.run_ids))


def get_status(call: Call, given: p.OneRun) -> Answer:
    """A run's result so far, without waiting. Don't call it in a loop: use wait_for_agent."""
    return _answer(call.client, find(call.client, given.run_id), False)


def list_runs(call: Call, given: p.Nothing) -> Answer:
    """This repository's recent runs, newest first, whoever started them."""
    client = call.client
    found = client.search(Query(git_dir=str(client.repo.git_dir), limit=_MOST_DELEGATIONS))
    states = [client.get(each.id) for each in found if each.kind == "work"]
    runs = [
        {
            **brief_result(d, run.lane),
            "state": d.state,
            "goal": one_line(d.plan.goal_of(d.meant(run.lane).spec), 120),
        }
        for d in states
        for run in runs_of(d)
    ]
    return {"runs": runs[:_MOST_RUNS]}


def cancel(call: Call, given: p.OneRun) -> Answer:
    """Stop a run and all its processes. Its work is kept. A run that has already ended is left as it is."""
    client = call.client
    runs = find(client, given.run_id)
    d = client.get(runs[0].delegation)
    if any(status_of(d, run.lane) == "running" for run in runs) or (d.planning and d.busy):
        client.perform(d.id, Cancel(lane=None if runs == runs_of(d) else runs[0].lane))
    if not any(lane.active for lane in client.get(d.id).lanes):
        client.wait([d.id], 5)
    return _answer(client, runs, False)


def get_diff(call: Call, given: p.Diff) -> Answer:
    """What a run really changed, as a unified diff read from git and not from the child's claim."""
    client = call.client
    d = client.get(find(client, given.run_id)[0].delegation)
    repo = client.repo_holding(d)
    if ":" not in given.run_id and (whole := whole_change(repo, d)):
        (base, tree), verdict = whole, whole_verdict(d)
    else:
        lane = d.meant(_one(client, given.run_id).lane)
        if lane.last is None or lane.tree is None:
            raise Refusal(f"{given.run_id} has handed nothing back yet. Use wait_for_agent first.")
        base, tree, verdict = lane.last.base, lane.tree, verdict_of(d, [lane], lane.verdict)
    text = patch(repo, base, tree, given.paths).decode(errors="replace")
    if given.paths and not text:
        changed = some((file.path for file in changes(repo, base, tree)), 20) or "nothing"
        raise UserError(f"No change is in {some(given.paths)}. Name files or folders; it changed {changed}.")
    end = given.offset + _LONGEST_DIFF
    more = {"next_offset": end, "total_characters": len(text)} if end < len(text) else {}
    return {
        "verdict": verdict,
        "delegation_id": d.id,
        "base": base,
        "tree": tree,
        "diff": text[given.offset : end],
        **more,
    }


async def requeue(call: Call, given: p.SendBack) -> Answer:
    """Send a run back with feedback, answer its question or objection, or redirect it while it runs.

    It goes on from its files and conversation, unless `fresh` or another route is given.
    Waits as spawn_agent does.
    """
    run = await asyncio.to_thread(_send_back, call.client, given)
    return await _after_waiting(call, [run], 0 if given.background else given.timeout_s, False)


def _send_back(client: Client, given: p.SendBack) -> RunRef:
    run = _one(client, given.run_id)
    lane = client.get(run.delegation).meant(run.lane)
    requests: list[Request] = [Steer(lane=run.lane, text=given.feedback, scope=given.scope)]
    if not (lane.listening and given.feedback) or given.fresh or given.fixed:
        wish = given.wish if given.fixed else None
        requests = [Allow(lane=run.lane, paths=given.scope)] * bool(given.scope)
        requests += [
            Requeue(lane=run.lane, feedback=given.feedback, fresh=given.fresh, wish=wish, by_caller=True)
        ]
    for request in requests:
        if not (answer := client.perform(run.delegation, request)).ok:
            raise Refusal(answer.message)
    return run


TOOLS = (
    Tool(spawn_agent, p.Spawn),
    Tool(wait_for_agent, p.Waiting, read_only=True),
    Tool(get_status, p.OneRun, read_only=True),
    Tool(list_runs, p.Nothing, read_only=True),
    Tool(cancel, p.OneRun),
    Tool(get_diff, p.Diff, read_only=True),
    Tool(requeue, p.SendBack),
)
