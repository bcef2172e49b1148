"""How the checks do before any change, shown at approval as soon as it is known."""

import asyncio
import threading
from collections.abc import Sequence
from typing import Any

from textual.containers import HorizontalGroup
from textual.widgets import Label

from ...coordinator.api.setup import Site, try_project
from ...domain.project import Project
from ...domain.terms import Proposal
from ...domain.text import count
from ...domain.verdict import CheckRun
from ..base import Page
from ..literal import BAD, BUSY, GOOD, MUTED, Part, joined, line, lines
from ..prose import Paragraph, label


class BaseTrial(HorizontalGroup):
    """Approval never waits for it, and leaving the screen ends it."""

    def __init__(self, page: Page[Any]) -> None:
        self.page, self._result = page, Paragraph("")
        super().__init__(Label(label("Right now")), self._result)
        self.display = self.untried = False
        self._tried: object = None
        self._stop = threading.Event()

    def follow(self, proposal: Proposal | None, *, run: bool = False) -> None:
        project = _project(proposal) if proposal else None
        self.display = bool(project and project.checks["default"])
        self.untried = self.display and not run
        if proposal is None or project is None or not self.display:
            return
        if not run:
            self._result.update(line("Not tried. k runs the checks before any change.", MUTED))
        elif self._tried != (proposal.base, project):
            self._tried = (proposal.base, project)
            self._start(proposal, project)
        self.page.refresh_keys()

    def _start(self, proposal: Proposal, project: Project) -> None:
        self._stop.set()
        self._stop = stop = threading.Event()
        client = self.page.client

        async def trial() -> list[CheckRun]:
            task = asyncio.create_task(try_project(Site(client.repo, client.home, client.config), project))
            while not (task.done() or stop.is_set()):
                await asyncio.wait([task], timeout=0.1)
            return task.result() if task.done() else []

        self._result.update(line("… trying the checks. You need not wait.", BUSY))
        self.page.call(
            lambda: asyncio.run(trial()),
            lambda runs: self._result.update(lines(results(runs))),
            failed=lambda reason: self._result.update(line(f"✘ {reason}", BAD)),
            latest="trial",
        )

    def on_unmount(self) -> None:
        self._stop.set()


def _project(proposal: Proposal) -> Project:
    plan, preparation = proposal.plan, proposal.terms.preparation
    checks = dict.fromkeys(check for lane in plan.lanes for check in plan.checks_of(lane))
    return Project().but(
        setup=(preparation.setup,) if preparation.setup else (),
        copies=preparation.copies,
        links=preparation.links,
        checks={"default": tuple(checks)},
    )


def results(runs: Sequence[CheckRun]) -> list[Part]:
    return [_result(run) for run in runs]


def _result(run: CheckRun) -> Part:
    command = line(run.command, width=60)
    if run.passed:
        passed = count(run.tests_passed, "test passes", "tests pass") if run.tests_passed else "passes"
        return joined(("✔ ", GOOD), command, (f"  {passed}", MUTED))
    why = run.output.strip().rpartition("\n")[2] or f"exit {run.exit_code}"
    if run.timed_out:
        why = "timed out"
    elif run.failing:
        why = count(len(run.failing), "test fails", "tests fail")
    return joined(("✘ ", BAD), command, "  ", line(why, MUTED, 200))
