"""Two runs side by side: their facts, each one's change, and how the two differ."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.content import Content

from ...coordinator.api import Summary
from ...coordinator.api.review import ReviewSession
from ...domain.change import FileChange, touched
from ...domain.delegation import Delegation
from ..base import Page, key, pane
from ..dialogs import Choose
from ..literal import MUTED, joined, line
from ..review.diff import DiffPane
from ..signs import date, state_sign
from .facts import FactSheet

if TYPE_CHECKING:
    from ...coordinator.api import Client

_MOST_OFFERED = 100


def compare(page: Page[Any], d: Delegation, listed: Sequence[Summary]) -> None:
    """A rerun is compared with its original. For any other, the user says with what."""

    def against(other: str | None) -> None:
        if other:
            page.open(lambda: page.client.get(other), lambda found: CompareScreen(page.client, d, found))

    others = [each for each in listed if each.id != d.id and each.git_dir == d.proposal.git_dir]
    others.sort(key=lambda each: each.goal != d.plan.goal)
    if d.proposal.rerun_of:
        against(d.proposal.rerun_of)
    elif others:
        options = [(_option(each), each.id) for each in others[:_MOST_OFFERED]]
        page.app.push_screen(Choose("Compare with", options), against)
    else:
        page.notify("No other run of this repository is listed. Press r to make one.", severity="warning")


def _option(run: Summary) -> Content:
    """Runs of one plan differ by who ran them."""
    sign, when = state_sign(run.state, run.verdict), (date(run.created_at), MUTED)
    return joined(sign, when, line(run.goal, "", 34), line(", ".join(run.providers), MUTED, 15), by=" ")


def _work(d: Delegation) -> tuple[str, str, Sequence[FileChange]] | None:
    """Its base, its tree and their difference."""
    if d.candidate:
        return d.candidate.base, d.candidate.tree, d.candidate.files
    last = next((lane.last for lane in d.lanes if lane.files), None)
    return (last.base, last.tree, last.files) if last and last.tree else None


class CompareScreen(Page[None]):
    CSS_PATH = "../review/review.tcss"
    DEFAULT_CSS = """
    CompareScreen FactSheet { height: auto; max-height: 45%; padding: 0 1; }
    CompareScreen DiffPane { height: 1fr; }
    """
    BINDINGS = [
        key("1", "show(0)", "earlier", "Show the earlier run's change"),
        key("2", "show(1)", "later", "Show the later run's change"),
        key("3", "show(2)", "difference", "Show how the later result differs from the earlier"),
        key("escape,q", "back", "back", "Go back"),
    ]

    def __init__(self, client: "Client", one: Delegation, other: Delegation) -> None:
        super().__init__(client, f"Compare: {one.plan.goal}")
        self.runs = sorted((one, other), key=lambda d: d.created_at)
        self.sheet, self.session = FactSheet(), ReviewSession(client, one)
        self.sheet.show(*self.runs)
        self.diff = DiffPane(self, self.session)

    def body(self) -> ComposeResult:
        yield pane(self.sheet, "Earlier, and later")
        yield pane(self.diff)

    def on_mount(self) -> None:
        self.action_show(2)

    def action_show(self, which: int) -> None:
        earlier, later = works = [_work(d) for d in self.runs]
        self.diff.border_title = ("The earlier change", "The later change", "From earlier to later")[which]
        if which < 2 and (work := works[which]):
            self._show(work[:2], work[2], "")
        elif which < 2 or not (earlier and later):
            self._show(None, (), "One of the runs changed nothing." if which == 2 else "It changed nothing.")
        else:
            # The runs may have different bases; what others committed in between is no part of this.
            theirs, trees = set(touched([*earlier[2], *later[2]])), (earlier[1], later[1])
            self.call(
                lambda: [file for file in self.session.changes(*trees) if file.path in theirs],
                lambda files: self._show(trees, files, "Both runs left these files the same."),
                latest="diff",
            )

    def _show(self, trees: tuple[str, str] | None, files: Sequence[FileChange], hint: str) -> None:
        self.diff.show(trees, files, hint)
        self.diff.view.focus()
