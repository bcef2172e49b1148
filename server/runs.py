"""Finding runs by their ids, waiting for them, and answering with their results."""

import asyncio
from collections.abc import Sequence

from ..coordinator.api import Client
from ..domain.errors import UserError
from ..domain.text import some
from ..domain.words import lane_status
from .results import RunRef, combined, result, runs_of, status_of
from .tool import Answer, Call


def find(client: Client, run_id: str) -> list[RunRef]:
    """One run; or, for a delegation's id, all of its runs."""
    name, _, lane = run_id.partition(":")
    try:
        d = client.get(client.resolve(name))
        return [RunRef(d.id, lane)] if lane and d.named(lane) else runs_of(d)
    except UserError as error:
        cause = str(error).partition(" `twokey")[0]
        raise UserError(f"Unknown run_id {run_id!r}. {cause} list_runs gives the ids.") from None


def find_one(client: Client, run_id: str) -> RunRef:
    runs = find(client, run_id)
    if len(runs) != 1:
        raise UserError(f"{run_id!r} has {len(runs)} runs. Name one: {some(map(str, runs))}.")
    return runs[0]


def answer_for(client: Client, runs: Sequence[RunRef], batch: bool) -> Answer:
    states = {each: client.get(each) for each in dict.fromkeys(run.delegation for run in runs)}
    results = [result(states[run.delegation], run.lane, len(runs)) for run in runs]
    wholes = [combined(d, client.drift(d)) for d in states.values()]
    if not batch and len(results) == 1:
        drift = {key: wholes[0][key] for key in ("behind", "conflicts")}
        return {**results[0], **drift, "combined": wholes[0]}
    if len(wholes) == 1:
        return {
            "verdict": wholes[0]["verdict"],
            "delegation_id": runs[0].delegation,
            "combined": wholes[0],
            "runs": results,
        }
    return {"delegations": wholes, "runs": results}


async def after_waiting(call: Call, runs: Sequence[RunRef], timeout_s: float, batch: bool) -> Answer:
    def pending() -> str:
        states = {each: call.client.get(each) for each in {run.delegation for run in runs}}
        going = [(states[run.delegation], run.lane) for run in runs]
        running = [
            f"{name}: {lane_status(d.meant(name))}" for d, name in going if status_of(d, name) == "running"
        ]
        if not running and any(map(call.client.is_probing, states.values())):
            return "trying which changed lines a test would miss"
        return some(running)

    await call.wait(pending, timeout_s)
    return await asyncio.to_thread(answer_for, call.client, runs, batch)
