"""The tools that start, follow and stop runs."""

import asyncio

from ..coordinator.api import Client, Query
from ..coordinator.api.plans import Options
from ..coordinator.api.reports import marks_request
from ..coordinator.api.review import changes
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.requests import Allow, Cancel, Reject, Request, Requeue, Resume, Steer
from ..domain.terms import Proposal
from ..domain.text import one_line, some
from . import parameters as p
from .results import RunRef, brief_result, runs_of, status_of, verdict_of, whole_verdict
from .runs import after_waiting, answer_for, find, find_one
from .starting_points import change_named, readable_diff, starting_point
from .tasks import plan_for
from .tool import Answer, Call, Tool

_LONGEST_DIFF = 40_000
_SETTLING_S = 5
_MOST_DELEGATIONS, _MOST_RUNS = 20, 100


async def spawn_agent(call: Call, given: p.Spawn) -> Answer:
    """Hand one task (`prompt`) or several (`tasks`) to other coding agents.

    Each works in its own checkout, and twokey then runs its `checks` and holds its claim against the diff.
    A rejected child is sent back by itself. Waits up to timeout_s, unless `background`. Returns `verdict`
    (verified, needs_review, unverified or rejected), `status`, `run_id`, `findings`, `lines` (changed
    lines that no test ran or would miss) and the child's `output`, which is only a claim; a batch returns
    `runs`. Nothing is committed or written to the user's files.
    """
    proposal = await asyncio.to_thread(_proposal, call.client, given)
    return await _started(call, proposal, 0 if given.background else given.timeout_s, batch=bool(given.tasks))


def _proposal(client: Client, given: p.Spawn) -> Proposal:
    only_reads = all(lane.read_only for lane in plan_for(given).lanes)
    start, background = starting_point(client, given.start, only_reads=only_reads)
    return client.propose(plan_for(given, background), Options(start=start))


async def verify(call: Call, given: p.Verify) -> Answer:
    """Judge work that already exists, such as your own edits or a branch. No agent runs.

    twokey runs the checks on a clean checkout and looks for weakened tests. Returns `verdict`, `findings`,
    and `lines`: the changed lines that no test ran (`not_run`) or would miss (`unnoticed`).
    Nothing is committed or written to the user's files.
    """
    proposal = await asyncio.to_thread(call.client.propose_verify, given.range, given.checks, given.tags)
    return await _started(call, proposal, 0 if given.background else given.timeout_s, batch=False)


async def _started(call: Call, proposal: Proposal, timeout_s: float, *, batch: bool) -> Answer:
    client = call.client
    d = await asyncio.to_thread(lambda: client.get(client.start(proposal)))
    answer = await after_waiting(call, runs_of(d), timeout_s, batch)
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
    return await after_waiting(call, list(dict.fromkeys(runs)), given.timeout_s, bool(given.run_ids))


def get_status(call: Call, given: p.OneRun) -> Answer:
    """A run's result so far, without waiting. Don't call it in a loop: use wait_for_agent."""
    return answer_for(call.client, find(call.client, given.run_id), False)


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


async def cancel(call: Call, given: p.Stop) -> Answer:
    """Stop a run and all its processes. Its work is kept, and requeue brings it back.

    The other runs of its batch go on to a result without it. A run that has already ended is left as it is,
    unless you give `drop`.
    """
    runs = await asyncio.to_thread(_stop, call.client, given)
    return await asyncio.to_thread(answer_for, call.client, runs, False)


def _stop(client: Client, given: p.Stop) -> list[RunRef]:
    runs = find(client, given.run_id)
    d = client.get(runs[0].delegation)
    lane = None if runs == runs_of(d) else runs[0].lane
    running = any(status_of(d, run.lane) == "running" for run in runs) or bool(d.planning and d.busy)
    dropped = _to_drop(d, lane, given.drop) if lane and (running or given.drop) else []
    for name in dropped:
        _perform(client, d.id, Reject(lane=name))
    if running and not dropped:
        client.perform(d.id, Cancel(lane=lane))
    if not any(each.active for each in client.get(d.id).lanes):
        client.wait([d.id], _SETTLING_S, probes=False)
    return runs


def _to_drop(d: Delegation, name: str, drop: bool | None) -> list[str]:
    """The lane and those that need it, the latest first. Unasked, only a lane at work that none needs."""
    staying, own = {lane.spec.name for lane in d.lanes if lane.open}, d.meant(name).spec.name
    if drop is False or d.planning or own not in staying:
        return []
    later = [each for each, earlier in reversed(d.plan.needs.items()) if own in earlier and each in staying]
    leaves_nothing = staying == {own, *later}
    if drop and leaves_nothing:
        raise Refusal(f"Without {name}, no run would be left. Cancel {d.id} itself instead.")
    if not drop and (later or leaves_nothing or not any(lane.active for lane in d.named(name))):
        return []
    return [*later, name]


def _perform(client: Client, delegation: str, request: Request) -> None:
    if not (answer := client.perform(delegation, request)).ok:
        raise Refusal(answer.message)


async def resume(call: Call, given: p.Resuming) -> Answer:
    """Have a run's delegation go on from where it stopped: after a timeout, an interruption or a cancel.

    Where later tasks wait because a run needs review, it lets them start from that run. Read it first.
    """
    runs = await asyncio.to_thread(find, call.client, given.run_id)
    d = await asyncio.to_thread(call.client.get, runs[0].delegation)
    if d.planning or d.ending == "discarded" or any(lane.status == "by_hand" for lane in d.lanes):
        raise Refusal(f"Only the user can resume {d.id}. A hardening goes on when you send its plan again.")
    await asyncio.to_thread(_perform, call.client, d.id, Resume())
    return await after_waiting(call, runs_of(d), 0 if given.background else given.timeout_s, False)


def get_diff(call: Call, given: p.Diff) -> Answer:
    """What a run really changed, as a unified diff read from git and not from the child's claim."""
    client = call.client
    d = client.get(find(client, given.run_id)[0].delegation)
    change = change_named(client, d, given.run_id)
    text = readable_diff(client, d, change, given.paths)
    if given.paths and not text:
        files = changes(client.repo_holding(d), change.base, change.tree)
        changed = some((file.path for file in files), 20) or "nothing"
        raise UserError(f"No change is in {some(given.paths)}. Name files or folders; it changed {changed}.")
    lane = d.lane(change.lane) if change.lane else None
    end = given.offset + _LONGEST_DIFF
    more = {"next_offset": end, "total_characters": len(text)} if end < len(text) else {}
    return {
        "verdict": verdict_of(d, [lane], lane.verdict) if lane else whole_verdict(d),
        "delegation_id": d.id,
        "base": change.base,
        "tree": change.tree,
        "diff": text[given.offset : end],
        **more,
    }


async def requeue(call: Call, given: p.SendBack) -> Answer:
    """Send a run back with feedback, answer its question or objection, or redirect it while it runs.

    It goes on from its files and conversation, unless `fresh` or another route is given.
    Waits as spawn_agent does.
    """
    run = await asyncio.to_thread(_send_back, call.client, given)
    return await after_waiting(call, [run], 0 if given.background else given.timeout_s, False)


def _send_back(client: Client, given: p.SendBack) -> RunRef:
    run = find_one(client, given.run_id)
    d = client.get(run.delegation)
    lane, feedback = d.meant(run.lane), given.feedback
    if given.marks:
        marked = marks_request(d)
        if marked is None or lane.name not in marked.to_lanes:
            raise Refusal(f"{run} has no marked line to send back. Leave out `marks`.")
        feedback = f"{feedback}\n\n{marked.to_lanes[lane.name]}".strip()
    if lane.listening and feedback and not (given.fresh or given.fixed):
        _perform(client, d.id, Steer(lane=run.lane, text=feedback, scope=given.scope))
        return run
    if given.scope:
        _perform(client, d.id, Allow(lane=run.lane, paths=given.scope))
    wish = given.wish if given.fixed else None
    _perform(
        client, d.id, Requeue(lane=run.lane, feedback=feedback, fresh=given.fresh, wish=wish, by_caller=True)
    )
    return run


TOOLS = (
    Tool(spawn_agent, p.Spawn),
    Tool(wait_for_agent, p.Waiting, read_only=True),
    Tool(get_status, p.OneRun, read_only=True),
    Tool(list_runs, p.Nothing, read_only=True),
    Tool(cancel, p.Stop),
    Tool(get_diff, p.Diff, read_only=True),
    Tool(requeue, p.SendBack),
    Tool(resume, p.Resuming),
    Tool(verify, p.Verify),
)
