"""Running the tests that cover a statement, on a checkout with one file altered."""

import json
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from ...workspace.trees import changes
from ..execution.stage import Stage
from ..execution.trials import Conditions, Trial
from ..syntax.change import read_change
from ..syntax.languages import grammar_of
from . import javascript, python
from .changed import ChangedCode, FileCode, changed_code
from .coverage import ANY_TEST, Coverage

Outcome = Literal["passed", "failed", "crashed", "unclear", "too_slow"]
"""`crashed` failed on a missing name or value. `unclear` reached no test, as when it doesn't compile."""

_CRASH = re.compile(r"\b(?:NameError|UnboundLocalError|AttributeError|TypeError|ReferenceError)\b")
_SLOWER, _PATIENCE_S = 2, 2.0
_ticks = count(1)


@dataclass(frozen=True)
class Control:
    """A check's run on the unaltered files, against which each probe is held."""

    trial: Trial
    coverage: Coverage


class Trying:
    def __init__(self, stage: Stage, code: ChangedCode, known: list[Coverage | None]) -> None:
        """`known` is what the gate's own run showed for each check, where that is still at hand."""
        assert stage.lease
        self.stage, self.code, self.known = stage, code, known
        self.folder = stage.lease.folder
        self.controls: dict[int, Control] = {}
        self.needs_earlier: set[int] = set()
        """The checks that test what an earlier one builds."""

    async def prepare(self) -> None:
        for index, known in enumerate(self.known):
            if known and not known.ran:
                continue
            tests = {test for each in known.ran.values() for test in each} if known else {ANY_TEST}
            control = await self._control(index, tests)
            if index and known and not (control.coverage.ran and control.trial.run.passed):
                await self._run_earlier(index)
                control = await self._control(index, tests)
                self.needs_earlier.add(index)
            if control.coverage.is_built:
                self.needs_earlier.add(index)
            self.controls[index] = control

    async def _control(self, index: int, tests: Collection[str]) -> Control:
        self.stage.measured = self.code
        trial = await self.stage.trial(index, choosing(self.stage, tests))
        self.stage.measured = None
        return Control(trial, trial.coverage or Coverage())

    async def _run_earlier(self, index: int) -> bool:
        return all([(await self.stage.trial(earlier)).run.passed for earlier in range(index)])

    def test_count(self, id: str) -> int:
        return sum(len(control.coverage.ran.get(id, ())) for control in self.controls.values())

    async def outcome(self, file: FileCode, content: bytes, ids: Collection[str]) -> Outcome:
        """Of the tests that run any of these statements, with `content` in the file's place."""
        outcome: Outcome = "unclear"
        with _altered(self.folder / file.path, content):
            for index, control in self.controls.items():
                if tests := {test for id in ids for test in control.coverage.ran.get(id, ())}:
                    outcome = await self._run(index, control, file, tests)
                    if outcome != "passed":
                        break
        return outcome

    async def _run(self, index: int, control: Control, file: FileCode, tests: set[str]) -> Outcome:
        if index in self.needs_earlier and not await self._run_earlier(index):
            return "unclear"
        env = choosing(self.stage, tests) | loading(file.path)
        if not control.trial.failing:
            env["TWOKEY_LINES_STOP"] = "1"
        command = replay_for(file.path, control.coverage)
        limit_s = _PATIENCE_S + _SLOWER * control.trial.run.seconds
        return _compared(await self.stage.trial(index, env, command=command, limit_s=limit_s), control.trial)


def read_code(terms: Conditions, tree: str) -> ChangedCode:
    """It runs git."""
    repo, base = terms.site.repo, terms.criteria.base
    return changed_code(repo, tree, read_change(repo, base, tree, changes(repo, base, tree)))


def replay_for(path: str, coverage: Coverage) -> str | None:
    grammar = grammar_of(path) or ""
    return coverage.replays.get("node" if grammar in javascript.GRAMMARS else grammar)


def choosing(stage: Stage, tests: Collection[str]) -> dict[str, str]:
    """The environment in which a runner leaves out its other tests, as far as it can."""
    assert stage.lease
    chosen = stage.lease.checkout.scratch / "chosen.json"
    chosen.write_text(json.dumps(sorted(tests)))
    return {"TWOKEY_LINES_CHOSEN": str(chosen)}


def loading(path: str) -> dict[str, str]:
    """What chooses the tests is part of a language's collector, which otherwise loads only to measure."""
    if grammar_of(path) in javascript.GRAMMARS:
        return {"NODE_OPTIONS": javascript.COLLECTOR}
    return {"TWOKEY_LINES_PYTHON": python.COLLECTOR} if grammar_of(path) == "python" else {}


def _compared(trial: Trial, control: Trial) -> Outcome:
    if trial.run.timed_out:
        return "too_slow"
    failures = [trial.cases[id] for id in trial.failing if id not in control.failing]
    if named := [case for case in failures if case.name]:
        return (
            "crashed"
            if all(_CRASH.search(case.detail[-500:] + case.detail[:200]) for case in named)
            else "failed"
        )
    if failures or (control.passing and not trial.passing):
        return "unclear"
    if trial.run.passed or trial.failing:
        return "passed"
    if not control.run.passed:
        return "unclear"
    return "crashed" if _CRASH.search(trial.run.output) else "failed"


@contextmanager
def _altered(path: Path, content: bytes) -> Iterator[None]:
    before = path.read_bytes()
    _write(path, content)
    try:
        yield
    finally:
        _write(path, before)


def _write(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    # Python takes a file of the same size, written in the same second, for unchanged.
    when = time.time() + next(_ticks)
    os.utime(path, (when, when))
