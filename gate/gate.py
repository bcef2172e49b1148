"""The gate: judges a tree against frozen criteria."""

import asyncio
from collections.abc import Callable, Mapping
from itertools import combinations

from ..domain.attempt import Handback
from ..domain.change import touched
from ..domain.scope import in_scope
from ..domain.text import clip, some
from ..domain.verdict import CheckRun, Criteria, Finding, GateStep, Judgement, Mark
from ..workspace.preparation import prepare
from ..workspace.process import run_shell
from ..workspace.site import Site
from ..workspace.trees import Conflict, combine


def _unwatched(step: GateStep) -> None:
    pass


class Gate:
    def __init__(self, site: Site) -> None:
        self.site = site

    async def warm(self, criteria: Criteria) -> tuple[str, ...]:
        return ()

    async def judge(
        self, criteria: Criteria, handback: Handback, on_step: Callable[[GateStep], None] = _unwatched
    ) -> Judgement:
        paths, findings, marks = touched(handback.files), list(handback.findings), []
        if criteria.read_only and paths:
            findings.append(
                Finding(kind="read_only_write", level="reject", message=f"Changed {some(paths)}.")
            )
        if not (paths or criteria.read_only or criteria.may_be_empty):
            findings.append(Finding(kind="no_change", level="reject", message="Nothing changed."))
        for path in paths:
            if not in_scope(path, criteria.scope):
                message = f"{path} is outside the scope."
                findings.append(Finding(kind="out_of_scope", level="reject", message=message, path=path))
        if handback.claim and handback.claim.files is not None:
            for path in sorted({*paths, *handback.claim.files}):
                agree = path in paths and path in handback.claim.files
                marks.append(Mark(subject="file", text=path, status="confirmed" if agree else "contradicted"))
                if not agree:
                    message = f"The claim and the diff differ on {path}."
                    findings.append(
                        Finding(kind="claim_mismatch", level="review", message=message, path=path)
                    )
        runs = await self._run(criteria, handback.tree, on_step)
        findings += [
            Finding(kind="check_failed", level="reject", message=f"`{run.command}` failed.\n{run.output}")
            for run in runs
            if not run.passed
        ]
        return Judgement(
            tree=handback.tree,
            verdict="verified" if criteria.checks or criteria.read_only else "unverified",
            runs=tuple(runs),
            marks=tuple(marks),
            verified=tuple(f"`{run.command}` passes" for run in runs if run.passed),
        ).with_findings(findings)

    async def failing_subset(self, criteria: Criteria, trees: Mapping[str, str]) -> tuple[str, ...]:
        for size in range(2, len(trees)):
            for lanes in combinations(trees, size):
                try:
                    tree = await asyncio.to_thread(
                        combine, self.site.repo, criteria.base, [trees[n] for n in lanes]
                    )
                except Conflict:
                    return lanes
                if not all(run.passed for run in await self._run(criteria, tree, _unwatched)):
                    return lanes
        return tuple(trees)

    async def _run(
        self, criteria: Criteria, tree: str, on_step: Callable[[GateStep], None]
    ) -> list[CheckRun]:
        runs: list[CheckRun] = []
        if not criteria.checks:
            return runs
        async with self.site.lease(criteria.base, tree, criteria.preparation) as lease:
            await prepare(lease, criteria.check_timeout_s)
            for check in criteria.checks:
                on_step(GateStep(name=check.run, status="running"))
                ran = await run_shell(check.run, lease.jail(), check.timeout_s or criteria.check_timeout_s)
                on_step(GateStep(name=check.run, status="failed" if ran.code else "passed"))
                runs.append(
                    CheckRun(
                        command=check.run,
                        tree=tree,
                        passed=not ran.code,
                        exit_code=ran.code,
                        seconds=ran.seconds,
                        timed_out=ran.timed_out,
                        output=clip(ran.output, 20_000),
                    )
                )
        return runs
