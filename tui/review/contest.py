"""The contenders of a best-of lane, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import HorizontalScroll
from textual.content import Content
from textual.widgets import Static

from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.text import count, dollars
from ...domain.words import lane_status
from ..base import Dialog, key, pane
from ..literal import MUTED, joined, line, lines
from ..signs import clock, lane_sign, worked_s
from .claim import finding_entry
from .margin import totals


class Pick(NamedTuple):
    lane: str
    only_read: bool = False


class Card(Static, can_focus=True):
    DOUBLE_CLICKS = True
    ALLOW_SELECT = False

    def __init__(self, lane: LaneState, now: float) -> None:
        super().__init__(lines(_facts(lane, now)))
        self.lane = lane

    async def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            await self.screen.run_action("pick")


class ContestScreen(Dialog[Pick]):
    AUTO_FOCUS = ".-leading"
    DEFAULT_CSS = """
    ContestScreen #dialog { width: 140; padding: 0 1; }
    ContestScreen #dialog > KeyBar { margin-top: 0; }
    ContestScreen HorizontalScroll { height: auto; }
    ContestScreen Card { width: 1fr; min-width: 25; height: 18; max-height: 76vh; padding: 0 1; }
    """
    BINDINGS = [
        key("enter", "pick", "take this one", "Make this contender the one that lands"),
        key("v", "read", "read it", "Read this contender's change first"),
        key("right,l", "app.focus_next", "next", "Go to the next contender", priority=True),
        key("left,h", "app.focus_previous", "previous", "Go to the one before", show=False, priority=True),
    ]

    def __init__(self, d: Delegation, name: str) -> None:
        self.contenders = [lane for lane in d.lanes if lane.spec.name == name]
        super().__init__(f"Best of {len(self.contenders)}: {name}")
        self.d = d

    def body(self) -> ComposeResult:
        with HorizontalScroll(can_focus=False):
            for lane in self.contenders:
                card = pane(Card(lane, self.d.updated_at), lane.name)
                if lane.status == "landed" or lane in self.d.leading:
                    card.add_class("-leading")
                    picked = (
                        "landed" if not lane.open else "your pick" if lane.name in self.d.selected else "best"
                    )
                    card.border_subtitle = f"★ {picked}"
                yield card

    def on_descendant_focus(self) -> None:
        self.refresh_keys()

    def why_not(self, action: str) -> str | None:
        lane = self.focused.lane if isinstance(self.focused, Card) else None
        if action == "pick" and lane and (self.d.ending or not lane.open):
            return "This contest is over."
        if action == "pick" and lane and not (lane.verdict and lane.files):
            return f"{lane.name} has no judged change to take."
        return None

    def action_pick(self) -> None:
        if isinstance(self.focused, Card):
            self.close(Pick(self.focused.lane.name))

    def action_read(self) -> None:
        if isinstance(self.focused, Card):
            self.close(Pick(self.focused.lane.name, only_read=True))


def _facts(lane: LaneState, now: float) -> Iterator[Content | str]:
    sign, style = lane_sign(lane)
    pressing = [finding for finding in lane.findings if finding.level != "note"]
    yield line(f"{sign} {lane_status(lane).upper()}", f"bold {style}")
    yield line(lane.last.route.label if lane.last else "no route yet")
    yield ""
    facts = {
        "Size": totals(lane.files),
        "Tests": f"{lane.judgement.tests_passed:,} pass"
        if lane.judgement and lane.judgement.tests_passed
        else "not counted",
        "Cost": dollars(lane.usage.cost_usd).removeprefix("cost "),
        "Time": f"{clock(worked_s(lane, now))}, {count(len(lane.attempts), 'try', 'tries')}",
        "Gate": count(len(pressing), "finding") if pressing else "no findings",
    }
    yield from (joined((name.ljust(7), MUTED), value) for name, value in facts.items())
    yield ""
    yield from (joined(entry.sign, " ", entry.text) for entry in map(finding_entry, pressing[:3]))
    if lane.claim and lane.claim.summary:
        yield line(f"“{lane.claim.summary}”", MUTED, 200)
