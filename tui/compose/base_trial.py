"""How the checks do before any change, shown at approval as soon as it is known."""

import threading
from typing import Any

from textual.containers import HorizontalGroup
from textual.widgets import Label

from ...domain.activity import Line
from ...domain.plan import Check
from ...domain.terms import Proposal
from ...domain.text import count
from ...domain.verdict import BaseResult, CheckRun
from ..base import Page
from ..literal import BAD, BUSY, GOOD, MUTED, WARN, Part, joined, line, lines
from ..prose import Paragraph, label
from ..wording import in_keys

_TRYING = ("… trying the checks. You need not wait.", BUSY)


class BaseTrial(HorizontalGroup):
    """Approval never waits for it, and leaving the screen ends it."""

    def __init__(self, page: Page[Any]) -> None:
        self.page, self._result = page, Paragraph("")
        super().__init__(Label(label("Checks today")), self._result)
        self.display = self.untried = False
        self._tried: object = None
        self._stop = threading.Event()

    def follow(self, proposal: Proposal | None, *, run: bool = False) -> None:
        checks = _checks(proposal) if proposal else ()
        self.display, self.untried = bool(checks), bool(checks) and not run
        if self.untried:
            self._show(line("Not tried. k runs the checks before any change.", MUTED))
        elif (
            proposal
            and checks
            and self._tried != (trial := (proposal.base, proposal.terms.preparation, checks))
        ):
            self._tried = trial
            self._start(proposal)
        self.page.refresh_keys()

    def _start(self, proposal: Proposal) -> None:
        self._stop.set()
        self._stop = stop = threading.Event()

        def tell(said: Line) -> None:
            self.call_later(
                lambda: None if stop.is_set() else self._show(_TRYING, line(said.text, MUTED, 60))
            )

        def ended(*parts: Part) -> None:
            stop.set()
            self._show(*parts)

        self._show(_TRYING)
        self.page.call(
            lambda: self.page.client.try_base(proposal, tell, stop.is_set),
            lambda found: ended(*results(found)) if found else None,
            failed=lambda reason: ended((f"✘ {reason}", BAD)),
            latest="trial",
        )

    def _show(self, *parts: Part) -> None:
        self._result.update(lines(parts))

    def on_unmount(self) -> None:
        self._stop.set()


def _checks(proposal: Proposal) -> tuple[Check, ...]:
    plan = proposal.plan
    return tuple(dict.fromkeys(check for lane in plan.lanes for check in plan.checks_of(lane)))


def results(found: BaseResult) -> list[Part]:
    notes: list[Part] = [(f"▲ {in_keys(each.message)}", WARN) for each in found.findings]
    if not notes and not all(run.passed for run in found.runs):
        notes = [("That is fine if the task is to make it pass.", MUTED)]
    return [*map(_result, found.runs), *notes]


def _result(run: CheckRun) -> Part:
    command = line(run.command, width=60)
    if run.passed:
        passed = count(run.tests_passed, "test passes", "tests pass") if run.tests_passed else "passes"
        return joined(("✔ ", GOOD), command, (f"  {passed}", MUTED))
    why = run.output.strip().rpartition("\n")[2] or f"fails with exit code {run.exit_code}"
    if run.timed_out:
        why = "timed out"
    elif run.failing:
        why = count(len(run.failing), "test fails", "tests fail")
    return joined(("✘ ", BAD), command, "  ", line(why, MUTED, 200))
