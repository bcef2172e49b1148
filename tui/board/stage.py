"""A delegation's standing above its lanes: what the board and a replay both show."""

from collections.abc import Sequence

from textual.containers import Vertical

from ...coordinator.api.feeds import Feed
from ...domain.delegation import Delegation
from ...domain.text import count, one_line
from ...domain.words import OUTCOME_WORDS, headline
from ..canvas import Canvas
from ..literal import ACCENT, MUTED, WARN
from ..signs import spent_on, state_sign
from ..spans import Row, spread
from ..upkeep import Outside
from .actions import unknown_failures
from .cards import step_row, tiles_of
from .grid import LaneGrid


def origin(d: Delegation) -> str:
    """Empty for the user's own work."""
    proposal = d.proposal
    if proposal.origin == "mcp":
        return one_line(f"MCP {proposal.caller or ''}")
    return {"draft": "drafting", "harden": "hardening"}.get(
        proposal.kind, "rerun" if proposal.rerun_of else ""
    )


def _press(name: str, does: str) -> Row:
    return ((name, f"bold {ACCENT}"), (f" {does}", MUTED))


def _next_step(d: Delegation, outside: Outside) -> Row:
    if outside.pull_request and outside.pull_request.needs_work:
        return _press("P", "fixes")
    if d.ending:
        return _press("enter", "reads") if d.is_answer else ()
    if d.standing_consent:
        return (("commits once verified", ACCENT),)
    if d.state == "interrupted":
        return _press("r", "resumes")
    if d.busy:
        return ()
    if outside.drift.conflicts:
        return _press("B", "updates")
    if any(lane.obstacle for lane in d.lanes):
        return _press("C", "tries again")
    if d.verdict == "rejected" and (failures := unknown_failures(d)):
        return ((f"{len(failures)} failed before: ", WARN), *_press("m", "marks"))
    return _press("enter", "opens")


def _standing(feed: Feed, outside: Outside, width: int) -> list[Row]:
    d = feed.state
    sign, style = state_sign(d.state, d.verdict)
    stacked = f"on top of {d.stacked_on}" if d.stacked_on else ""
    facts = filter(None, (origin(d), stacked, spent_on(d), d.id))
    status: Row = ((f"{sign} ", style), (one_line(headline(d)), style))
    if d.busy and d.progress and d.verdict is None:
        whose = "all lanes: " if d.lanes[1:] else ""
        status = ((whose, MUTED), *step_row(d.progress[-1], feed.now, min(60, width * 2 // 3)))
    elif news := outside.words(d.proposal.branch):
        status = ((one_line(news[0]), news[1]),)
        if outside.drift.behind and not outside.drift.conflicts and d.verdict:
            status = ((f"{sign} {OUTCOME_WORDS[d.verdict]}, ", style), *status)
    return [
        spread(((one_line(d.plan.goal, 400), "bold"),), ((" · ".join(facts), MUTED),), width),
        spread(status, _next_step(d, outside) if feed.live else (), width),
    ]


class StatusLines(Canvas):
    DEFAULT_CSS = "StatusLines { height: 2; padding: 0 1; }"
    feeds: Sequence[Feed] = ()
    outside = Outside()

    def rows(self, width: int, height: int) -> list[Row]:
        if len(self.feeds) > 1:
            lanes = [lane for feed in self.feeds for lane in feed.state.lanes]
            going = f"{sum(lane.active for lane in lanes)} of {count(len(lanes), 'lane')} to go"
            return [((f"{len(self.feeds)} delegations are running", "bold"),), ((going, MUTED),)]
        return _standing(self.feeds[0], self.outside, width) if self.feeds else []


class LanesView(Vertical):
    def __init__(self) -> None:
        self.standing, self.grid = StatusLines(), LaneGrid()
        super().__init__(self.standing, self.grid)

    def show(self, feeds: Sequence[Feed], outside: Outside | None = None) -> None:
        self.standing.feeds, self.standing.outside = feeds, outside or Outside()
        self.standing.redraw()
        self.grid.show([tile for feed in feeds for tile in tiles_of(feed, mixed=len(feeds) > 1)])
