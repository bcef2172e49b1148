"""A delegation's standing above its lanes: what the board and a replay both show."""

from collections.abc import Sequence

from textual.containers import Vertical

from ...coordinator.api.feeds import Feed
from ...domain.delegation import Delegation
from ...domain.text import count, one_line
from ...domain.words import headline
from ..canvas import Canvas
from ..literal import ACCENT, MUTED, WARN
from ..signs import spent_on, state_sign
from ..spans import Row, spread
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


def _next_step(d: Delegation) -> Row:
    if d.ending:
        return ()
    if d.standing_consent:
        return (("commits once verified", ACCENT),)
    if d.state == "interrupted":
        return (("r", f"bold {ACCENT}"), (" resumes", MUTED))
    if d.verdict == "rejected" and (failures := unknown_failures(d)):
        return ((f"{len(failures)} failed before: ", WARN), ("m", f"bold {ACCENT}"), (" marks", MUTED))
    return () if d.busy else (("enter", f"bold {ACCENT}"), (" opens", MUTED))


def _standing(feed: Feed, width: int) -> list[Row]:
    d = feed.state
    sign, style = state_sign(d.state, d.verdict)
    facts = filter(None, (origin(d), spent_on(d), d.id))
    status: Row = ((f"{sign} ", style), (one_line(headline(d)), style))
    if d.busy and d.progress and d.verdict is None:
        status = (("all lanes: ", MUTED), *step_row(d.progress[-1], feed.now, min(60, width * 2 // 3)))
    return [
        spread(((one_line(d.plan.goal, 400), "bold"),), ((" · ".join(facts), MUTED),), width),
        spread(status, _next_step(d) if feed.live else (), width),
    ]


class StatusLines(Canvas):
    DEFAULT_CSS = "StatusLines { height: 2; padding: 0 1; }"
    feeds: Sequence[Feed] = ()

    def rows(self, width: int, height: int) -> list[Row]:
        if len(self.feeds) > 1:
            lanes = [lane for feed in self.feeds for lane in feed.state.lanes]
            going = f"{sum(lane.active for lane in lanes)} of {count(len(lanes), 'lane')} to go"
            return [((f"{len(self.feeds)} delegations are running", "bold"),), ((going, MUTED),)]
        return _standing(self.feeds[0], width) if self.feeds else []


class LanesView(Vertical):
    def __init__(self) -> None:
        self.standing, self.grid = StatusLines(), LaneGrid()
        super().__init__(self.standing, self.grid)

    def show(self, feeds: Sequence[Feed]) -> None:
        self.standing.feeds = feeds
        self.standing.redraw()
        self.grid.show([tile for feed in feeds for tile in tiles_of(feed, mixed=len(feeds) > 1)])
