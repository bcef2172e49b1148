"""A past delegation in a few lines: its row in the list, and its facts."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from textual.geometry import Size

from ...coordinator.api import Summary
from ...domain.delegation import Delegation
from ...domain.lines import RAN
from ...domain.text import count, dollars, one_line, some
from ...domain.words import OUTCOME_WORDS, STATE_WORDS, headline, lane_status
from ..canvas import Canvas
from ..literal import MUTED
from ..signs import clock, cost, date, route_words, spent_on, state_sign, tests_words, worked_s
from ..spans import Row, fit, paragraph, spread

_LABEL, _GAP = 10, 2


def summary_rows(found: Summary, width: int) -> list[Row]:
    sign, style = state_sign(found.state, found.verdict)
    judged = found.verdict and found.state in ("awaiting_consent", "needs_attention")
    standing = OUTCOME_WORDS[found.verdict] if found.verdict and judged else STATE_WORDS[found.state]
    if found.is_answer and found.state == "completed":
        standing = "answered"
    right = fit((("undone" if found.undone else standing, style),), 13)
    if width >= 100:
        right += fit(((one_line(Path(found.repo).name, 13), MUTED),), 14)
        right += fit(((one_line(", ".join(found.providers), 13), MUTED),), 14)
    right += ((f"{cost(found.cost_usd):>7}  {date(found.created_at)[: 16 if width >= 100 else 10]}", MUTED),)
    return [spread(((f"{sign} ", style), (one_line(found.goal, 300), "")), right, width)]


def facts_of(d: Delegation, width: int, *, lanes: bool) -> dict[str, str]:
    """Every delegation has the same keys; a value may be empty."""
    attempts = [attempt for lane in d.lanes for attempt in lane.attempts]
    judgement = d.candidate.judgement if d.candidate else None
    files = d.candidate.files if d.candidate else [file for lane in d.leading for file in lane.files]
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    worked = sum(worked_s(lane, d.updated_at) for lane in d.lanes)
    standings = (f"{lane.name}: {lane_status(lane)}" for lane in d.lanes)
    routes = dict.fromkeys(route_words(attempt.route, width) for attempt in attempts)
    return {
        "Goal": d.plan.goal,
        "Outcome": headline(d),
        "Verdict": OUTCOME_WORDS[d.verdict] if d.verdict and d.ending and not d.is_answer else "",
        "Routes": "\n".join(routes),
        "Effort": f"{count(len(attempts), 'attempt')}, {clock(worked)}, {spent_on(d) or dollars(None)}",
        "Change": f"+{added:,} −{removed:,} in {some(file.path for file in files)}" if files else "",
        "Tests": tests_words(judgement) if judgement else "",
        "Lines": d.lines.summary if d.lines and d.lines.total(*RAN, "not_run") else "",
        "Findings": "\n".join(one_line(finding.message, 200) for finding in d.findings[:8]),
        "Lanes": some(standings, 12) if lanes else "",
        "Started": f"{date(d.created_at)} from {d.proposal.head[:7]}",
        "Id": d.id + (f", rerun of {d.proposal.rerun_of}" if d.proposal.rerun_of else ""),
    }


def table(runs: Sequence[Delegation], width: int, most: int) -> list[Row]:
    """Facts side by side, each wrapped to at most `most` rows."""
    share = (width - _LABEL + _GAP) // len(runs) - _GAP
    columns = [facts_of(d, share, lanes=any(len(each.lanes) > 1 for each in runs)) for d in runs]
    rows: list[Row] = []
    for label in columns[0]:
        values = [column[label] for column in columns]
        style = "bold" if len(set(values)) > 1 and label not in ("Started", "Id") else ""
        if label == "Goal" and len(values) > 1 and not style:
            continue
        cells = [paragraph(value or "none", style, share, most) for value in values] if any(values) else []
        for index, parts in enumerate(zip_longest(*cells, fillvalue=())):
            name = ("" if index else label).ljust(_LABEL)
            spans = (span for part in parts[:-1] for span in fit(part, share + _GAP))
            rows.append(((name, MUTED), *spans, *parts[-1]))
    return rows


class FactSheet(Canvas):
    _shown: Sequence[Delegation] = ()

    def show(self, *delegations: Delegation) -> None:
        self._shown = delegations
        self.redraw()

    def rows(self, width: int, height: int) -> list[Row]:
        """Long facts are cut before any is left out."""
        rows: list[Row] = []
        if not self._shown:
            return rows
        for most in (8, 4, 2, 1):
            if len(rows := table(self._shown, width, most)) <= height:
                break
        return rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(table(self._shown, width, 4)) if self._shown else 0
