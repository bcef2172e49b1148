"""The choice, the runner-up, the evidence, and what it would escalate to."""

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from ...coordinator.api.routing import EXPLANATION_COLUMNS, Explanation, cells
from ..base import Dialog
from ..literal import MUTED, WARN, line, lines
from .columns import Table


class ExplainView(VerticalScroll):
    DEFAULT_CSS = """
    ExplainView { padding: 0 1; }
    ExplainView > Horizontal { height: auto; }
    ExplainView .name { width: 13; color: $text-muted; }
    ExplainView .said { width: 1fr; }
    ExplainView Table { margin: 1 0; }
    """

    def __init__(self, found: Explanation | str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self._found = found

    def show(self, found: Explanation | str) -> None:
        """Text says why there is no route."""
        self._found = found
        self.refresh(recompose=True)

    def compose(self) -> ComposeResult:
        found = self._found
        if isinstance(found, str):
            yield Static(line(found, WARN))
            return
        for label, text in found.summary:
            said = line(text, "bold" if label == "Choice" else "")
            yield Horizontal(Static(label, classes="name"), Static(said, classes="said"))
        yield _table(found)
        yield Static(lines([*(line(note, WARN) for note in found.notes), line(found.key, MUTED)]))


def _table(found: Explanation) -> Table:
    rows = [[(title, f"bold {MUTED}") for title in EXPLANATION_COLUMNS]]
    for row in found.rows:
        style = "bold" if row.route == found.choice.route else "" if row.eligible else MUTED
        rows.append([(text, style) for text in cells(row)])
    return Table(rows, right=(1, 2, 3, 4), spare=[EXPLANATION_COLUMNS.index("Time")])


class ExplainDialog(Dialog[None]):
    DEFAULT_CSS = """
    ExplainDialog > #dialog { width: 110; padding: 1 1 0 1; }
    ExplainDialog ExplainView { height: auto; max-height: 72vh; }
    """

    def __init__(self, found: Explanation) -> None:
        super().__init__("Why this route")
        self.found = found

    def body(self) -> ComposeResult:
        yield ExplainView(self.found)
