"""Line probes. They run after the runner has let go, so that nobody waits for them. A request ends them."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...attempt.signals import end
from ...domain.events import LinesProbed, Rested
from ...domain.lines import LineEvidence
from ...gate.lines.probes import probe_lines, wants_probes
from ...workspace.locks import locked
from ..lanes.criteria import candidate_criteria
from .context import Run
from .ownership import probes_lock_file

_TICK_S = 0.1


@contextmanager
def resting(run: Run, *, probes: bool) -> Iterator[None]:
    """Record that the runner rests. If probes are due, a lock shows for the block that they still run."""
    d = run.state
    judgement = d.candidate.judgement if d.candidate and d.ending in (None, "completed") else None
    if not (probes and judgement and judgement.lines and wants_probes(judgement, d.terms.mutation_budget)):
        run.record(Rested())
        yield
        return
    name = f"{d.id}-{os.urandom(4).hex()}"
    file = probes_lock_file(run.store.home, name)
    with locked(file):
        try:
            due = LinesProbed(tree=judgement.tree, lines=judgement.lines.but(probes="due"))
            run.record(due, Rested(probes_lock=name))
            yield
        finally:
            file.unlink(missing_ok=True)


async def probe(run: Run) -> None:
    d = run.state
    candidate = d.candidate
    if not (d.probes_lock and candidate and candidate.judgement and candidate.judgement.lines) or d.pending:
        return

    def is_wanted() -> bool:
        run.refresh()
        return run.state.probes_lock == d.probes_lock

    def store(lines: LineEvidence) -> None:
        if is_wanted():
            run.record(LinesProbed(tree=candidate.tree, lines=lines))

    criteria, budget = candidate_criteria(d, candidate), d.terms.mutation_budget
    task = asyncio.ensure_future(probe_lines(run.gate, criteria, candidate.judgement, budget, store))
    try:
        while not task.done() and run.interruption is None and is_wanted():
            await asyncio.wait([task], timeout=_TICK_S)
        if task.done():
            store(task.result())
    finally:
        await end(task)
