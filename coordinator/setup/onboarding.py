"""Trying a repository's settings on HEAD, before any agent is paid."""

from ...domain.project import Project
from ...domain.text import clip, mask
from ...domain.verdict import BaseResult, CheckRun, Criteria
from ...gate.gate import Gate
from ...workspace.preparation import prepare
from ...workspace.process import Finished
from ...workspace.site import Site
from ...workspace.threads import in_thread


async def trial_of(site: Site, project: Project) -> BaseResult:
    """Run setup and the default checks on HEAD, as a delegation would. A failed setup ends the trial."""
    base, limit = await in_thread(site.repo.head), site.config.check_timeout_s
    preparation = project.preparation
    setup: tuple[CheckRun, ...] = ()
    if preparation.setup:
        async with site.lease(base, base, preparation) as lease:
            ran = await prepare(lease, limit)
        setup = (_setup_run(site, preparation.setup, await in_thread(site.repo.tree_of, base), ran),)
        if not setup[0].passed:
            return BaseResult(runs=setup)
    checks = project.checks.get("default", ())
    criteria = Criteria(base=base, checks=checks, preparation=preparation, check_timeout_s=limit)
    result = await Gate(site).base_result(criteria)
    return result.but(runs=(*setup, *result.runs))


def _setup_run(site: Site, command: str, tree: str, ran: Finished | None) -> CheckRun:
    run = CheckRun(command=command, step="setup", tree=tree, passed=True, exit_code=0)
    if ran is None:
        return run.but(output="Taken from the cache.")
    output = clip(mask(ran.output, site.config.secrets()), 20_000)
    return run.but(
        passed=not ran.code, exit_code=ran.code, seconds=ran.seconds, timed_out=ran.timed_out, output=output
    )
