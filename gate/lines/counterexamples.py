"""Running the tests that a reviewer attached to its doubts, in a throwaway checkout."""

import re
from collections.abc import Sequence, Set
from pathlib import PurePosixPath

from ...domain.counterexample import Counterexample
from ...domain.text import clip
from ...domain.verdict import Criteria
from ...workspace.threads import in_thread
from ..execution.cache import RoundCache
from ..execution.stage import Stage
from ..execution.trials import Round, Trial
from ..gate import Gate
from ..runners.results import Case
from ..runners.swapping import written
from ..test_files.paths import is_code, is_runner_config, is_test_path
from .trying import choosing, loading, read_code, replay_for

MOST = 5
LONGEST = 20_000
_PATIENCE_S, _SLOWER = 10, 2
_KEPT_OUTPUT = 2000
_ITS_OWN_FAULT = re.compile(r"fixture '\w+' not found")


async def run_counterexamples(
    gate: Gate, criteria: Criteria, tree: str, tests: Sequence[Counterexample]
) -> list[Counterexample]:
    """Each with its outcome. Only a test that ran and failed shows anything: one that can't load doesn't."""
    if not tests:
        return []
    terms = await gate.conditions(criteria)
    judged = await in_thread(lambda: RoundCache(terms).recall(Round, tree))
    tracked = set(await in_thread(gate.site.repo.files, tree))
    async with Stage(terms, tree, [test.path for test in tests[:MOST] if not _refusal(test)]) as stage:
        if judged is None:
            judged = await stage.round()
        elif not await stage.build_up_to(0):
            judged = Round()
        running = _Running(stage, judged, tracked)
        ran = [await running.run(test) for test in tests[:MOST]]
    return [*ran, *(test.but(output=f"Only the first {MOST} tests are run.") for test in tests[MOST:])]


class _Running:
    def __init__(self, stage: Stage, judged: Round, tracked: Set[str]) -> None:
        self.stage, self.judged, self.tracked = stage, judged, tracked
        self.started = 0
        """How many of the checks have run here, since one may build what the next needs."""

    async def run(self, test: Counterexample) -> Counterexample:
        if refusal := _refusal(test):
            return test.but(output=refusal)
        said = "No check reports its tests one by one."
        for index, before in enumerate(self.judged.trials):
            for path in self._places(test.path, before) if before.cases else ():
                trial = await self._trial(index, path, test.code)
                # A linter may have stopped the check over the test's style.
                if not (trial.reports or trial.run.passed) and (runner := await self._runner(index, path)):
                    trial = await self._trial(index, path, test.code, runner)
                if trial.run.timed_out:
                    return test.but(output="It ran out of time.")
                if cases := [case for case in trial.cases.values() if self._is_of(case, path, test.code)]:
                    return _concluded(test, cases)
                said = clip(trial.run.output, _KEPT_OUTPUT) if trial.failing else "No check picked it up."
        return test.but(output=said)

    def _places(self, wanted: str, before: Trial) -> list[str]:
        """Where a check runs only the files that it names, the test takes the place of one of them."""
        path = PurePosixPath(wanted)
        if wanted in self.tracked:
            path = path.with_name(re.sub(r"^(test[-_]?)?", r"\1doubt_", path.name))
        files = sorted({case.file for case in before.cases.values()} & self.tracked)
        hosts = [file for file in files if PurePosixPath(file).with_stem("_") == path.with_stem("_")]
        return [str(path), *([wanted] if wanted in hosts else hosts[:1])]

    async def _trial(self, index: int, path: str, code: str, command: str | None = None) -> Trial:
        assert self.stage.lease
        for earlier in range(self.started, index):
            await self.stage.trial(earlier)
        self.started = max(self.started, index + 1)
        folder = (self.stage.lease.folder / path).parent
        if folder.resolve() == folder and not folder.is_file():
            folder.mkdir(parents=True, exist_ok=True)
        limit_s = _PATIENCE_S + _SLOWER * self.judged.trials[index].run.seconds
        with written(self.stage.lease.folder, {path: code}):
            env = choosing(self.stage, [path]) | loading(path)
            return await self.stage.trial(index, env, command=command, limit_s=limit_s)

    async def _runner(self, index: int, path: str) -> str | None:
        """The command with which the check starts its test runner."""
        self.stage.measured = await in_thread(read_code, self.stage.terms, self.stage.tree)
        trial = await self.stage.trial(index, choosing(self.stage, [path]) | loading(path))
        self.stage.measured = None
        return replay_for(path, trial.coverage) if trial.coverage else None

    def _is_of(self, case: Case, path: str, code: str) -> bool:
        if case.file == path or case.file in self.tracked:
            return case.file == path
        # Go and cargo name a package, not a file.
        is_new = all(case.id not in trial.cases for trial in self.judged.trials)
        return is_new and any(part and part in code for part in case.name.split("::"))


def _refusal(test: Counterexample) -> str:
    path = PurePosixPath(test.path)
    is_inside = not path.is_absolute() and not {"..", ".git"} & set(path.parts) and test.path.isprintable()
    is_test = is_code(test.path) and is_test_path(test.path) and not is_runner_config(test.path)
    if not (is_inside and is_test and len(test.path) < 200):
        return "Its path is not that of a test in the repository."
    return f"It is longer than {LONGEST:,} characters." if len(test.code) > LONGEST else ""


def _concluded(test: Counterexample, cases: Sequence[Case]) -> Counterexample:
    failed = [case for case in cases if case.status == "failed"]
    output = clip("\n".join(case.detail for case in failed), _KEPT_OUTPUT)
    if any(case.name and not _ITS_OWN_FAULT.search(case.detail) for case in failed):
        return test.but(outcome="failed", output=output)
    if failed or not any(case.status == "passed" and case.name for case in cases):
        return test.but(output=output or "It holds no test that ran.")
    return test.but(outcome="passed")
