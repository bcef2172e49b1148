"""Running the checks on one tree, in a clean checkout."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property

from ...domain.text import clip, mask
from ...domain.verdict import CheckRun, GateStep
from ...workspace.locks import hold_one
from ...workspace.preparation import prepare
from ...workspace.process import Finished, run_shell
from ...workspace.site import Lease
from ...workspace.threads import in_thread
from ..evidence.records import record_run
from ..runners.reading import plain, read_reports, start_watching
from ..runners.results import Case, Report
from ..runners.runner import Watch
from .trials import Conditions, Round, Trial

OnStep = Callable[[GateStep], None]

_KEPT_OUTPUT = 20_000
_KEPT_NAMES = 200


def unwatched(step: GateStep) -> None:
    pass


class Stage(AsyncExitStack):
    """A clean checkout of one tree, which is made when something first has to run in it."""

    def __init__(self, terms: Conditions, tree: str, suffixes: frozenset[str] = frozenset()) -> None:
        super().__init__()
        self.terms, self.tree = terms, tree
        self.lease: Lease | None = None
        self._suffixes = terms.base.suffixes | suffixes
        self._started = 0
        self.limits_s: Sequence[float] = ()
        """For each check, a time limit that applies where it is shorter than the check's own."""

    async def round(self, on_step: OnStep = unwatched, expected_s: Sequence[float] = ()) -> Round:
        setup, trials = await self._set_up(on_step), []
        for index, check in enumerate(self.terms.criteria.checks if not setup or setup.passed else ()):
            expected = expected_s[index] if expected_s else None
            on_step(GateStep(name=check.run, status="running", expected_s=expected))
            trials.append(await self.trial(index))
            on_step(
                GateStep(
                    name=check.run,
                    status="passed" if trials[-1].run.passed else "failed",
                    expected_s=expected,
                )
            )
        return Round(setup=setup, trials=tuple(trials), ended_at=time.time())

    async def build_up_to(self, index: int) -> bool:
        """Run setup and the checks before this one, which may build what it needs. False if setup fails."""
        setup = await self._set_up(unwatched)
        if setup and not setup.passed:
            return False
        for earlier in range(index):
            await self.trial(earlier)
        return True

    async def _set_up(self, on_step: OnStep) -> CheckRun | None:
        criteria, started = self.terms.criteria, time.time()
        preparation = criteria.preparation
        self.lease = await self.enter_async_context(
            self.terms.site.lease(criteria.base, self.tree, preparation)
        )
        if preparation.setup:
            on_step(GateStep(name="setup", status="running"))
        finished = await prepare(self.lease, criteria.check_timeout_s)
        if finished is None:
            return None
        on_step(GateStep(name="setup", status="failed" if finished.code else "passed"))
        return self._run(
            preparation.setup or "", self._masked(finished), started, criteria.check_timeout_s
        ).but(step="setup")

    async def trial(
        self,
        index: int,
        env: Mapping[str, str] | None = None,
        *,
        command: str | None = None,
        limit_s: float | None = None,
    ) -> Trial:
        """One run of a check. A `command` runs in its place, and is watched in the same way."""
        assert self.lease
        check, jail = self.terms.criteria.checks[index], self.lease.jail()
        watch = self._watch(index, command or check.run, dict(jail.env))
        for name, value in (env or {}).items():
            watch.prepend(name, value)
        async with AsyncExitStack() as turn:
            if check.exclusive:
                await turn.enter_async_context(
                    hold_one([self.terms.site.home.folder("locks") / "exclusive-check.lock"])
                )
            started, timeout_s = (
                time.time(),
                min([self.terms.timeout_s(check), *self.limits_s[index : index + 1], limit_s or math.inf]),
            )
            finished = self._masked(await run_shell(watch.command, jail.with_env(watch.env), timeout_s))
        reports = await in_thread(self._reports, watch, finished.output)
        return _counted(Trial(run=self._run(check.run, finished, started, timeout_s), reports=reports))

    def _watch(self, index: int, command: str, env: dict[str, str]) -> Watch:
        assert self.lease
        self._started += 1
        check, logs = (
            self.terms.criteria.checks[index],
            self.lease.checkout.scratch / f"probe-{self._started}",
        )
        watch = Watch(
            command,
            env,
            self.lease.folder,
            logs,
            self.terms.reaches[index].script,
            self._suffixes,
            check.report,
        )
        start_watching(watch)
        return watch

    def _reports(self, watch: Watch, output: str) -> tuple[Report, ...]:
        def masked(case: Case) -> Case:
            return case._replace(name=mask(case.name, self._secrets), detail=mask(case.detail, self._secrets))

        return tuple(
            Report(runner, tuple(map(masked, cases))) for runner, cases in read_reports(watch, output)
        )

    @cached_property
    def _secrets(self) -> tuple[str, ...]:
        site = self.terms.site
        return tuple(site.config.secrets_in(site.repo.root, self.terms.criteria.preparation))

    def _masked(self, finished: Finished) -> Finished:
        return replace(finished, output=mask(finished.output, self._secrets))

    def _run(self, command: str, finished: Finished, started: float, timeout_s: float) -> CheckRun:
        assert self.lease
        return CheckRun(
            command=command,
            tree=self.tree,
            passed=not finished.code,
            exit_code=finished.code,
            seconds=finished.seconds,
            timed_out=finished.timed_out,
            output=clip(plain(finished.output).replace(f"{self.lease.folder}/", ""), _KEPT_OUTPUT),
            record=record_run(command, self.tree, self.terms.criteria.base, finished, started, timeout_s),
        )


def _counted(trial: Trial) -> Trial:
    run = trial.run.but(
        passed=trial.run.passed and not trial.failing,
        runner=", ".join(report.runner for report in trial.reports) or None,
        tests_passed=len(trial.passing),
        tests_skipped=len(trial.cases) - len(trial.passing) - len(trial.failing),
        failing=trial.failing[:_KEPT_NAMES],
    )
    return trial.but(run=run)
