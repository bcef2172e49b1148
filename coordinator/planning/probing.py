"""Holding a plan against the repository: its files, and stage F's commands in a throwaway checkout."""

import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.plan import Lane, Plan
from ...domain.planning import Probe
from ...domain.terms import Terms
from ...domain.text import clip, some, storable
from ...planning.stages.grounding import is_a_mistake, ungrounded, unmatched
from ...planning.stages.result import checks_in, reviewed_plan
from ...workspace.preparation import prepare
from ...workspace.process import run_shell
from ...workspace.threads import in_thread
from ..runner.context import Run

_LONGEST_OUTPUT = 2000
_CANNOT_RUN = (126, 127)
_A_CHECK = "This check can run on the base."


def plan_problems(run: Run, plan: Plan) -> list[str]:
    """What is wrong with a model's plan, as far as can be told without running any of it."""
    d = run.state
    files = run.repo.files(d.base)
    return ungrounded(plan, d.proposal.plan, files, program_finder(run.repo.root, files, d.terms))


def program_finder(root: Path, files: Sequence[str], terms: Terms) -> Callable[[str], bool]:
    """Tells whether a check could start a program, by its name or its path."""
    preparation = terms.preparation
    folders = [*(str(root / link / "bin") for link in preparation.links), os.environ.get("PATH", os.defpath)]

    def can_run(program: str) -> bool:
        if terms.cluster or os.path.normpath(program) in files or ("/" in program and preparation.setup):
            return True
        look = ["/bin/sh", "-c", 'command -v -- "$0"', program]
        env, there = {"PATH": os.pathsep.join(folders)}, root if root.is_dir() else None
        return subprocess.run(look, cwd=there, env=env, capture_output=True, check=False).returncode == 0

    return can_run


def with_checks(d: Delegation, proposed: Sequence[Probe], confined: bool) -> tuple[Probe, ...]:
    """The plan's checks, then the planner's probes. `approved` is None for each that the user must see.

    The user's own checks run as the gate would run them. A model's commands need consent and a sandbox.
    """
    own = {check.run for check in checks_in(d.proposal.plan)}
    commission = d.planned.commission
    checks = [
        Probe(assumption=_A_CHECK, run=check.run, timeout_s=check.timeout_s)
        if not (check.exclusive or check.final)
        else Probe(assumption=_A_CHECK, run=check.run, approved=False, detail="It is exclusive or final.")
        for check in checks_in(reviewed_plan(d))
    ]

    def settled(probe: Probe) -> Probe:
        if probe.approved is not None:
            return probe
        if probe.run in own:
            return probe.but(approved=True)
        if not confined:
            return probe.but(approved=False, detail="There is no sandbox here. See `twokey doctor`.")
        return probe if commission.attended else probe.but(approved=commission.run_probes)

    return tuple(map(settled, (*checks, *proposed)))


async def run_probes(run: Run, probes: Sequence[Probe]) -> tuple[Probe, ...]:
    files = await in_thread(run.repo.files, run.state.base)
    plan = reviewed_plan(run.state)
    looks = await in_thread(lambda: [_look(plan, lane, files) for lane in plan.lanes if lane.scope])
    return (*looks, *[await _run(run, probe) for probe in probes])


def _look(plan: Plan, lane: Lane, files: Sequence[str]) -> Probe:
    """A path that matches nothing is a new file, unless nothing in the plan accounts for the whole scope."""
    probe = Probe(assumption=f"The scope of {lane.name} fits the repository.", result="passed")
    new = unmatched(lane.scope, files)
    if not new:
        return probe
    if is_a_mistake(lane, new, f"{plan.goal_of(lane)} {plan.background}"):
        return probe.but(result="failed", detail=f"No file matches {some(new)}, and no step creates it.")
    return probe.but(detail=f"No file matches {some(new)} yet.")


async def _run(run: Run, probe: Probe) -> Probe:
    if not (probe.approved and probe.run):
        return probe.but(result="not_run", detail=probe.detail or "The user did not approve it.")
    d = run.state
    limit = d.terms.check_timeout_s
    async with run.executor.slot(), run.site.lease(d.base, d.base, d.terms.preparation) as lease:
        if (setup := await prepare(lease, limit)) and setup.code:
            return probe.but(result="not_run", detail=f"Setup failed with exit code {setup.code}.")
        ran = await run_shell(probe.run, lease.jail(), probe.timeout_s or limit)
    # A check is meant to fail before the work is done. It only has to start, and to end.
    is_check = probe.assumption == _A_CHECK
    holds = not (ran.timed_out or ran.code in _CANNOT_RUN) if is_check else ran.code == 0
    ending = "It timed out." if ran.timed_out else f"Exit code {ran.code}."
    output = clip(storable(ran.output).replace(f"{lease.folder}/", "").strip(), _LONGEST_OUTPUT)
    return probe.but(result="passed" if holds else "failed", detail=f"{ending}\n{output}".strip())
