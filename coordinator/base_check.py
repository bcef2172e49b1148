"""The checks on a proposal's base, for the approval. The run that follows finds them in the gate's cache."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from ..domain.activity import Line
from ..domain.events import Entry, Opened
from ..domain.fold import apply
from ..domain.home import Home
from ..domain.settings import Config
from ..domain.terms import Proposal
from ..domain.verdict import BaseResult
from ..gate.gate import Gate
from ..workspace.repo import Repo
from ..workspace.site import Site
from .lanes.criteria import lane_criteria

_TICK_S = 0.1


async def base_result(
    home: Home, config: Config, proposal: Proposal, tell: Callable[[Line], None]
) -> BaseResult:
    d = apply(None, Entry(0, "", 0, Opened(proposal=proposal)))
    gate = Gate(Site(Repo(Path(proposal.repo), Path(proposal.git_dir)), home, config))
    first = (lane_criteria(d, lane, d.base) for lane in d.plan.lanes if not lane.after)
    distinct = {criteria.checks: criteria for criteria in first}
    results = [await gate.base_result(criteria, tell) for criteria in distinct.values()]
    runs = {run.command: run for result in results for run in result.runs}
    findings = dict.fromkeys(found for result in results for found in result.findings)
    return BaseResult(runs=tuple(runs.values()), findings=tuple(findings))


def try_base(
    home: Home, config: Config, proposal: Proposal, tell: Callable[[Line], None], stop: Callable[[], bool]
) -> BaseResult | None:
    """None if `stop` came true first. The checks have then been ended."""

    async def unless_stopped() -> BaseResult | None:
        task = asyncio.ensure_future(base_result(home, config, proposal, tell))
        while not (task.done() or stop()):
            await asyncio.wait([task], timeout=_TICK_S)
        return task.result() if task.done() else None

    return asyncio.run(unless_stopped())
