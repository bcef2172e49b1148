"""Running the checks on one tree, in a clean checkout."""

import asyncio
import math
import posixpath
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property

from ...domain.activity import Line, Tell
from ...domain.text import clip, mask, storable
from ...domain.verdict import CheckRun, GateStep
from ...workspace.git import argument
from ...workspace.locks import hold_one
from ...workspace.preparation import prepare
from ...workspace.process import Finished, run_shell
from ...workspace.site import Lease
from ...workspace.stand_in import move_head
from ...workspace.threads import in_thread
from ..evidence.records import record_run
from ..lines.changed import ChangedCode
from ..lines.measuring import Measuring
from ..runners.reading import can_narrow, from_root, plain, read_reports, start_watching
from ..runners.results import Case, Report
from ..runners.runner import Selection, Watch
from ..runners.swapping import restored
from ..test_files.paths import is_code, is_test_path
from .git_use import GitUse, git_use, trace_git
from .live import LiveFailures
from .narrowing import leading_linters
from .trials import Conditions, Round, Trial

OnStep = Callable[[GateStep], None]

_KEPT_OUTPUT = 20_000
_KEPT_NAMES = 200
_CONTROL = "twokey-control"


def unwatched(step: GateStep) -> None:
    pass


def untold(line: Line) -> None:
    pass


class Stage(AsyncExitStack):
    """A clean checkout of one tree, as a commit on the base. It is made when something first has to run."""

    def __init__(self, terms: Conditions, tree: str, changed: Sequence[str] = ()) -> None:
        super().__init__()
        self.terms, self.tree, self._changed = terms, tree, changed
        self.lease: Lease | None = None
        self._started, self._head = 0, ""
        self.limits_s: Sequence[float] = ()
        """For each check, a time limit that applies where it is shorter than the check's own."""
        self.measured: ChangedCode | None = None
        """The changed code, if the runs are to note which of its lines they reach."""
        self.tell: Tell = untold
        """Gets setup's output as it comes."""
        self.on_failure: Callable[[str], None] | None = None
        """Gets the name of a failing test as soon as one is seen."""

    async def round(
        self,
        on_step: OnStep = unwatched,
        expected_s: Sequence[float] = (),
        *,
        selection: Selection | None = None,
        last: int | None = None,
    ) -> Round:
        """Setup, then the checks up to `last`, with only the selected tests where the runner can do that."""
        setup = await self._set_up(on_step)
        if setup and not setup.passed:
            return Round(setup=setup, ended_at=time.time())
        assert self.lease
        trials, edited = [], dict[str, str]()
        untracked = await in_thread(self.lease.checkout.untracked) if selection is None else set()
        checks = self.terms.criteria.checks[: None if last is None else last + 1]
        first = leading_linters(self.terms.reaches[: len(checks) - 1]) if selection else 0
        for index, check in enumerate(checks[first:], first):
            step = GateStep(
                name=check.run, status="running", expected_s=expected_s[index] if expected_s else None
            )
            on_step(step)
            trial = await self._in_both_layouts(index, selection)
            if selection is None:
                before, edited = edited, await in_thread(self._edited)
                known, untracked = untracked, await in_thread(self.lease.checkout.untracked)
                made = self._like_tracked_source(untracked - known)
                trial = trial.but(edited=dict(edited.items() - before.items()), made=made)
            trials.append(trial)
            on_step(step.but(status="passed" if trial.run.passed else "failed"))
        refs = await in_thread(self.terms.refs) if any(trial.git.at_all for trial in trials) else None
        return Round(setup=setup, trials=tuple(trials), first=first, ended_at=time.time(), refs=refs)

    def _edited(self) -> dict[str, str]:
        """But for the reports that the checks are meant to write."""
        assert self.lease
        checks = self.terms.criteria.checks
        reports = [
            posixpath.normpath(name) for check in checks for name in (check.report, check.coverage) if name
        ]
        return {
            path: digest
            for path, digest in self.lease.checkout.edited().items()
            if not any(fnmatch(path, name) or fnmatch(path, f"{name}/*.xml") for name in reports)
        }

    def _like_tracked_source(self, paths: set[str]) -> tuple[str, ...]:
        def kind(path: str) -> tuple[str, str]:
            return posixpath.dirname(path), posixpath.splitext(path)[1]

        source = sorted(path for path in paths if is_code(path) and not is_test_path(path))
        tracked = set(map(kind, self.terms.base.paths)) if source else set()
        return tuple(path for path in source if kind(path) in tracked)[:_KEPT_NAMES]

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
            self.terms.site.lease(criteria.base, self.tree, preparation, committed=True)
        )
        self._head = (self.lease.checkout.stand_in / "HEAD").read_text().strip()
        if preparation.setup:
            on_step(GateStep(name="setup", status="running"))
        finished = await prepare(self.lease, criteria.check_timeout_s, self.tell)
        if preparation.setup:
            on_step(GateStep(name="setup", status="failed" if finished and finished.code else "passed"))
        if finished is None:
            return None
        run = self._run(preparation.setup or "", self._masked(finished), started, criteria.check_timeout_s)
        return run.but(step="setup")

    async def _in_both_layouts(self, index: int, selection: Selection | None) -> Trial:
        """A check that asks git for uncommitted changes finds none, so it also gets the change staged."""
        assert self.lease
        started = time.time()
        committed = await self.trial(index, selection=selection)
        asked = committed.git
        if not asked.uncommitted or self.tree == self.terms.base_tree:
            return committed
        if asked.history and not committed.run.passed:
            return committed
        stand_in = self.lease.checkout.stand_in
        move_head(stand_in, self.terms.criteria.base)
        staged = await self.trial(index, selection=selection)
        move_head(stand_in, self._head)
        if committed.run.passed and not staged.run.passed and asked.yes_or_no:
            is_about_its_own_output = self._rewrote_the_change(started) or await self._fails_at_any_edit(
                index
            )
            return committed if is_about_its_own_output else staged
        return committed if committed.run.passed and staged.run.passed else staged

    def _rewrote_the_change(self, since: float) -> bool:
        assert self.lease
        for path in self._changed:
            with suppress(OSError):
                if (self.lease.folder / argument(path)).stat().st_mtime > since:
                    return True
        return False

    async def _fails_at_any_edit(self, index: int) -> bool:
        """Whether an empty new file fails the check too. Then it wants a clean tree, which a commit is."""
        assert self.lease
        jail, limit_s = self.lease.jail(), self.terms.criteria.check_timeout_s
        await run_shell(f": > {_CONTROL} && git add --force {_CONTROL}", jail, limit_s)
        control = await self.trial(index)
        await run_shell(f"git rm --quiet --force {_CONTROL}", jail, limit_s)
        return not control.run.passed

    async def trial(
        self,
        index: int,
        env: Mapping[str, str] | None = None,
        *,
        command: str | None = None,
        limit_s: float | None = None,
        selection: Selection | None = None,
    ) -> Trial:
        """One run of a check. A `command` runs in its place, and is watched in the same way."""
        assert self.lease
        check, jail = self.terms.criteria.checks[index], self.lease.jail()
        watch = self._watch(index, command or check.run, dict(jail.env), selection)
        for name, value in (env or {}).items():
            watch.prepend(name, value)
        measuring = Measuring(watch, self.measured, check.coverage) if self.measured else None
        watch.seal()
        timeout_s = min([self.terms.timeout_s(check), *self.limits_s[index : index + 1], limit_s or math.inf])
        async with AsyncExitStack() as during:
            if check.exclusive:
                lock = self.terms.site.home.folder("locks") / "exclusive-check.lock"
                await during.enter_async_context(hold_one([lock]))
            during.enter_context(restored(watch.folder, watch.swaps))
            hear = None
            if self.on_failure:
                live = LiveFailures(watch, self._tell_failure)
                during.callback(asyncio.ensure_future(live.follow_logs()).cancel)
                hear = live.hear
            started = time.time()
            finished = self._masked(await run_shell(watch.command, jail.with_env(watch.env), timeout_s, hear))
        reports, git = await in_thread(self._read, watch, finished.output)
        narrowed = selection is not None and any(can_narrow(report.runner) for report in reports)
        run = self._run(check.run, finished, started, timeout_s)
        coverage = await in_thread(measuring.read, reports) if measuring else None
        return _counted(Trial(run=run, reports=reports, narrowed=narrowed, git=git, coverage=coverage))

    def _tell_failure(self, name: str) -> None:
        if self.on_failure:
            self.on_failure(storable(mask(name, self._secrets)))

    def _watch(self, index: int, command: str, env: dict[str, str], selection: Selection | None) -> Watch:
        assert self.lease
        self._started += 1
        watch = Watch(
            command,
            env,
            self.lease.folder,
            self.lease.checkout.scratch / f"probe-{self._started}",
            self.terms.reaches[index].script,
            self._suffixes,
            self.terms.criteria.checks[index].report,
            selection,
        )
        start_watching(watch)
        trace_git(watch)
        return watch

    def _read(self, watch: Watch, output: str) -> tuple[tuple[Report, ...], GitUse]:
        def masked(case: Case) -> Case:
            return case._replace(name=mask(case.name, self._secrets), detail=mask(case.detail, self._secrets))

        reports = (Report(runner, tuple(map(masked, cases))) for runner, cases in read_reports(watch, output))
        return tuple(reports), git_use(watch, self._head)

    @cached_property
    def _suffixes(self) -> frozenset[str]:
        return self.terms.base.suffixes | {posixpath.splitext(path)[1] for path in self._changed}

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
            output=clip(from_root(plain(finished.output), self.lease.folder), _KEPT_OUTPUT),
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
