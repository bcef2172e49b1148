"""Which of the changed lines that ran could be put back, removed or broken with no test failing."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from ...domain.bugs import cause
from ...domain.hunks import Hunk
from ...domain.lines import LineEvidence, LineStatus
from ...domain.verdict import Criteria, Judgement
from ...workspace.clock import time_limit
from ...workspace.threads import in_thread
from ..execution.cache import RoundCache
from ..execution.stage import Stage
from ..execution.trials import Round
from ..gate import Gate
from .changed import ChangedCode, FileCode
from .mutants import breaks, can_be_probed, empty_return, removal
from .reverting import Reverting, lines_of
from .statements import Statement
from .trying import Outcome, Trying, read_code

LEAST_BUDGET_S = 10
_TO_END_S = 0.5
"""Kept back from the budget, for ending the run that it cuts off."""

# A mutant that runs out of time may never end, or the machine may be busy.
_AFTER_REMOVAL: dict[Outcome, LineStatus] = {
    "passed": "removable",
    "failed": "noticed",
    "crashed": "noticed",
    "too_slow": "run",
}

OnProgress = Callable[[LineEvidence], None]


def wants_probes(judgement: Judgement, budget: float) -> bool:
    lines = judgement.lines
    if lines is None or lines.probes == "done" or judgement.verdict == "rejected":
        return False
    return budget > 0 and lines.total("unprobed") > 0


def budget_s(judgement: Judgement, budget: float) -> float:
    return max(LEAST_BUDGET_S, budget * sum(run.seconds for run in judgement.runs if run.step == "check"))


async def probe_lines(
    gate: Gate, criteria: Criteria, judgement: Judgement, budget: float, on_progress: OnProgress
) -> LineEvidence:
    """`budget` is in runs of the checks. What it does not reach stays `unprobed`."""
    assert judgement.lines
    probes = _Probes(judgement.lines.but(probes="due"), on_progress)
    try:
        with suppress(TimeoutError):
            async with time_limit(budget_s(judgement, budget) - _TO_END_S):
                await probes.run(gate, criteria, judgement.tree)
    except Exception as error:
        # The verdict has been given, and must not be lost over its marks.
        trouble = cause(error, gate.site.home, gate.site.repo.root)
        return probes.lines().but(probes="done", trouble=trouble)
    return probes.lines().but(probes="done")


class _Probes:
    def __init__(self, before: LineEvidence, on_progress: OnProgress) -> None:
        self.before, self.on_progress, self.told_at = before, on_progress, 0.0
        self.code = ChangedCode()
        self.statuses: dict[str, LineStatus] = {}
        self.reverting: dict[FileCode, Reverting] = {}
        self.revertible: dict[str, set[int]] = defaultdict(set)
        """By line, since a long statement, such as a table, can have several hunks."""

    async def run(self, gate: Gate, criteria: Criteria, tree: str) -> None:
        terms = await gate.conditions(criteria)
        self.code = await in_thread(read_code, terms, tree)
        self.statuses = {statement.id: "unprobed" for statement in self._waiting()}
        judged = await in_thread(lambda: RoundCache(terms).recall(Round, tree))
        known = [judged.trials[index].coverage if judged else None for index in range(len(criteria.checks))]
        async with Stage(terms, tree, [file.path for file in self.code.files]) as stage:
            if not await stage.build_up_to(0):
                return
            trying = Trying(stage, self.code, known)
            await trying.prepare()
            due = [
                (file, each)
                for file, each in self._all()
                if each.id in self.statuses and trying.test_count(each.id)
            ]
            # The budget may end first, so those that a test is least likely to hold come first.
            due.sort(key=lambda pair: (pair[1].node.kind == "return", trying.test_count(pair[1].id)))
            # Where all of the change can go unnoticed, it is no news that each part can.
            if not self.before.no_effect:
                await self._put_back(trying, due)
            await self._break(trying, await self._remove(trying, due))

    def _all(self) -> Iterator[tuple[FileCode, Statement]]:
        return ((file, statement) for file in self.code.files for statement in file.statements)

    def _waiting(self) -> Iterator[Statement]:
        for file in self.code.files:
            lines = self.before.statuses(file.path)
            for statement, changed in file.statements.items():
                if any(lines.get(line) == "unprobed" for line in changed) and can_be_probed(file, statement):
                    yield statement

    async def _put_back(self, trying: Trying, due: list[tuple[FileCode, Statement]]) -> None:
        hunks: dict[tuple[FileCode, Hunk], list[Statement]] = defaultdict(list)
        for file, statement in due:
            for hunk in dict.fromkeys(map(file.hunk_at, file.statements[statement])):
                hunks[file, hunk].append(statement)
        for (file, hunk), statements in hunks.items():
            if await self._revert(trying, file, hunk, statements) in (None, "passed"):
                continue
            # A line that was slipped in may stand right beside the one that the tests are about.
            for line in lines_of(hunk):
                there = [each for each in statements if line.new.stop in file.statements[each]]
                await self._revert(trying, file, line, there)

    async def _revert(
        self, trying: Trying, file: FileCode, hunk: Hunk, statements: list[Statement]
    ) -> Outcome | None:
        if file not in self.reverting:
            self.reverting[file] = await in_thread(Reverting, file)
        content = await in_thread(self.reverting[file].without, hunk, len(statements))
        if content is None or not statements:
            return None
        outcome = await trying.outcome(file, content, [each.id for each in statements])
        within = [each for each in statements if all(line - 1 in hunk.new for line in file.statements[each])]
        if outcome == "passed":
            self.revertible[file.path].update(line + 1 for line in hunk.new)
            self._set("revertible", *within)
        elif outcome == "failed" and len(statements) == 1:
            self._set("noticed", *statements)
        return outcome

    async def _remove(
        self, trying: Trying, due: list[tuple[FileCode, Statement]]
    ) -> list[tuple[FileCode, Statement]]:
        """Gives those that are still in doubt. That a removal crashes says little about the tests."""
        untried, crashed = [], []
        for file, statement in due:
            if self.statuses[statement.id] != "unprobed":
                continue
            edit = removal(statement)
            outcome = (
                await trying.outcome(file, edit.applied(file.source), [statement.id]) if edit else "unclear"
            )
            if outcome == "unclear":
                untried.append((file, statement))
                continue
            if outcome == "passed" and await self._is_shortcut(trying, file, statement):
                self._set("run", statement)
                continue
            self._set(_AFTER_REMOVAL[outcome], statement)
            if outcome == "crashed":
                crashed.append((file, statement))
        return [*untried, *crashed]

    async def _is_shortcut(self, trying: Trying, file: FileCode, statement: Statement) -> bool:
        """A test checks what it returns, and the code after it only comes to the same result."""
        if (edit := empty_return(statement)) is None:
            return False
        outcome = await trying.outcome(file, edit.applied(file.source), [statement.id])
        return outcome in ("failed", "crashed")

    async def _break(self, trying: Trying, due: list[tuple[FileCode, Statement]]) -> None:
        for file, statement in due:
            edits, survived = breaks(statement), 0
            for edit in edits:
                if await trying.outcome(file, edit.applied(file.source), [statement.id]) != "passed":
                    break
                survived += 1
            if edits and survived == len(edits):
                self._set("breakable", statement)
            elif self.statuses[statement.id] == "unprobed":
                self._set("run", statement)

    def _set(self, status: LineStatus, *statements: Statement) -> None:
        self.statuses |= {statement.id: status for statement in statements}
        if time.monotonic() - self.told_at >= 1:
            self.told_at = time.monotonic()
            self.on_progress(self.lines())

    def lines(self) -> LineEvidence:
        found: dict[str, dict[int, list[LineStatus]]] = defaultdict(lambda: defaultdict(list))
        for file, statement in self._all():
            if status := self.statuses.get(statement.id):
                for line in file.statements[statement]:
                    found[file.path][line].append(
                        "revertible" if line in self.revertible[file.path] else status
                    )
        return self.before.probed(found)
