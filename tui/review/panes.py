"""The three panes, following a delegation as it moves. Nothing here changes it."""

from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from ...coordinator.api.review import FileMention, ReviewSession
from ...domain import words
from ...domain.delegation import Delegation
from ...domain.requests import Request
from ...domain.text import count
from ...domain.verdict import CheckRun
from ..base import key, pane
from ..literal import MUTED, WARN, joined, line
from ..log_rows import log_rows
from ..signs import lane_sign, spent_on
from ..upkeep import Target, Upkeep
from .chips import Chips
from .claim import claim_entries, run_passage
from .diff import DiffPane
from .headline import headline
from .margin import Margin
from .picks import Picks
from .plan import plan_entries
from .reader import Reader
from .report import ReportView
from .sheet import Sheet
from .subject import Position, Subject, stops, subject_at
from .targets import InDiff, Passage
from .watching import Watching

if TYPE_CHECKING:
    from ...coordinator.api import Client
    from ...coordinator.api.feeds import Feed

SIDE_BY_SIDE_FROM = 120
POLL_S = 0.2
_STACKED_WIDTH = 34
DIFF = 2


class Panes(Upkeep):
    CSS_PATH = "review.tcss"
    AUTO_FOCUS = ""
    BINDINGS = [
        key("z", "zoom", "zoom", "Let this pane fill the screen, or put it back"),
        key("1", "pane(0)", "plan", "Go to the plan", show=False),
        key("2", "pane(1)", "claim", "Go to the claim", show=False),
        key("3", "pane(2)", "diff", "Go to the diff", show=False),
        key("tab", "turn(1)", "next pane", "Go to the next pane", show=False),
        key("shift+tab", "turn(-1)", "previous pane", "Go to the previous pane", show=False),
    ]

    def __init__(self, client: "Client", feed: "Feed", lane: str | None = None) -> None:
        super().__init__(client)
        self.feed, self.session = feed, ReviewSession(client, feed.state)
        self.session.load_notes()
        self.place = Position(lane)
        self.subject = subject_at(feed.state, self.place)
        self.plan, self.claim = pane(Sheet(id="plan"), "Plan"), pane(Sheet(id="claim"), "Claim")
        self.diff, self.report = pane(DiffPane(self, self.session)), ReportView()
        self._headline, self._lanes, self._tabs = Static(id="headline"), Chips("lanes"), Chips("tabs")
        self._current = DIFF if self.subject.readable or self._live else 1
        self._zoomed = self._polling = False
        self._said = Content()
        self._side = Container(self.plan, self.claim, id="side")
        self.watching = Watching(self, lambda: self.subject, self._heard)

    def body(self) -> ComposeResult:
        yield from (self._headline, self._lanes, self._tabs)
        yield Horizontal(self._side, self.diff, self.report, id="panes")

    def on_mount(self) -> None:
        self.present()
        self.action_pane(self._current)
        self.set_interval(POLL_S, self._tick)
        self._tick()

    @property
    def _live(self) -> bool:
        return self.feed.live and self.subject.under_way

    @property
    def target(self) -> Target:
        return Target(self.d, self.subject.lane, self.watching.outside)

    def _heard(self) -> None:
        if self._live:
            self.diff.present(self.subject, self.watching.unfinished)
            self.annotate()
        self._present_headline()
        self.refresh_keys()

    @property
    def d(self) -> Delegation:
        return self.subject.d

    def ask(self, request: Request) -> None:
        self.request(self.client, self.feed.id, request)

    def answered(self) -> None:
        self.feed.poll()
        self.call_later(self.catch_up)

    def _tick(self) -> None:
        def polled(_: object) -> None:
            self._polling = False
            self.catch_up()

        if not self.feed.live:
            self.catch_up()
        elif not self._polling:
            self.watching.tick()
            self._polling = True
            self.call(self.feed.poll, polled, failed=polled)

    def catch_up(self) -> None:
        if self.feed.state.seq != self.d.seq:
            self.present()
        elif self.subject.judging or self._at_work:
            self._present_headline(layout=False)

    def _present_headline(self, layout: bool = True) -> None:
        subject, notes = self.subject, list(self.watching.notes())
        if (lane := subject.lane) and self._at_work and (said := self.feed.lines(lane.name)):
            notes.append(joined(*log_rows(said[-1], 200, wrap=False)[0]).rstrip())
        if self.can_pick and (left_out := self.picks.left_out):
            notes.append(line(f"leaving out all or part of {count(len(left_out), 'file')}", WARN))
        text = headline(subject, self.feed.now, notes)
        self._headline.set_class(subject.judging or self._at_work, "-moving")
        if not text.is_same(self._said):
            self._said = text
            self._headline.update(text, layout=layout)

    @property
    def _at_work(self) -> bool:
        return bool(self.subject.lane and self.subject.latest and self.subject.lane.status == "working")

    def move_to(self, place: Position) -> None:
        self.place = place
        self.present()
        for sheet in (self.plan, self.claim):
            sheet.scroll_home(animate=False)

    def present(self) -> None:
        before, subject = self.subject, subject_at(self.feed.state, self.place)
        self.subject = subject
        d = subject.d
        status = words.headline(d) if self.feed.live else f"replay · {words.headline(d)}"
        if not subject.latest:
            status = "an earlier attempt; . goes on"
        cost = spent_on(d) or None
        self.set_top(line(d.plan.goal, width=300), joined(line(status, MUTED, 40), cost, by=" · "))
        self._present_lanes(subject)
        self.plan.show(plan_entries(subject))
        self.claim.show(claim_entries(subject))
        self.claim.border_subtitle = line(f"agent: {subject.attempt.route.label}") if subject.attempt else ""
        self.diff.present(subject, self.watching.unfinished)
        self.annotate()
        self._present_report(subject)
        readable = subject.readable or self._live
        if self._current and readable != (before.readable or (self.feed.live and before.under_way)):
            self.action_pane(DIFF if readable else 1)
        self._arrange()
        self.refresh_keys()

    def _present_lanes(self, subject: Subject) -> None:
        d, known, attempt = subject.d, stops(subject.d), subject.attempt
        labels = [
            joined(lane_sign(d.lane(n)), line(n, width=24), by=" ") if n else line("Combined") for n in known
        ]
        total = len(subject.lane.attempts) if subject.lane else 0
        tries = f"attempt {attempt.number}" if attempt and total > 1 else ""
        if tries and not subject.latest:
            tries += f" of {total}"
        self._lanes.display = len(known) > 1
        self._lanes.show(labels, known.index(subject.place.lane), line("← → lane", MUTED))
        self.claim.border_title = joined("Claim", tries, by=" · ")

    @property
    def can_pick(self) -> bool:
        subject = self.subject
        return self.feed.live and bool(subject.candidate) and not (subject.d.ending or subject.comparison)

    @property
    def picks(self) -> Picks:
        notes = self.session.notes
        return Picks(notes.left_out if notes.picked_from == self.subject.tree else {})

    def annotate(self) -> None:
        comments = self.session.notes.comments if self.feed.live else ()
        margin = Margin(self.subject.findings, comments, self.subject.lines)
        self.diff.annotate(margin, self.picks if self.can_pick else None)
        self._present_headline()

    def note(self, **changes: object) -> None:
        self.session.notes = self.session.notes.but(**changes)
        self.call(self.session.save_notes)

    def on_diff_pane_opened(self) -> None:
        tree, opened, paths = self.subject.tree, self.session.notes.opened, self.diff.opened
        if before := self.subject.compared_with:
            # What is new completes a file only for someone who has seen the rest.
            paths = paths - (
                {file.path for file in before.files} - opened.get(before.tree or "", frozenset())
            )
        if tree and self.feed.live and not (self.d.ending or self.subject.place.resolution):
            self.note(opened={**opened, tree: opened.get(tree, frozenset()) | paths})

    def _present_report(self, subject: Subject) -> None:
        text, tree = subject.report, subject.tree
        if text is not None and tree and text != self.report.text:
            self.report.show(text)
            self.call(lambda: self.session.references(tree, text), self.report.resolved, latest="references")

    @property
    def _panes(self) -> tuple[Widget, ...]:
        return self.plan, self.claim, self.diff if self.subject.report is None else self.report

    def on_screen_resume(self) -> None:
        self.diff.view.repaint()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        panes, reporting = self._panes, self.subject.report is not None
        narrow = self.app.size.width < SIDE_BY_SIDE_FROM
        alone = narrow or self._zoomed or reporting
        lost_focus = any(each.has_focus_within for each in (self.diff, self.report) if each not in panes)
        for each in (self.plan, self.claim, self.diff, self.report):
            each.display = each is panes[self._current] or (each in panes and not alone)
        # A class on the screen itself would have every widget styled again.
        self._side.display = self.plan.display or self.claim.display
        self._side.set_class(alone, "-alone")
        self._side.set_class(not alone and self._plan_is_short, "-stacked")
        self.report.set_class(narrow, "-narrow")
        self._tabs.display = alone and not self._zoomed
        self._lanes.display = len(stops(self.d)) > 1 and not (self._zoomed and narrow)
        pressing = sum(finding.level != "note" for finding in self.subject.findings)
        names = ("Plan", f"Claim ▲{pressing}" if pressing else "Claim", "Report" if reporting else "Diff")
        self._tabs.show([Content(f"{n} {name}") for n, name in enumerate(names, 1)], self._current)
        if lost_focus:
            self._focus()

    @property
    def _plan_is_short(self) -> bool:
        """Then it goes above the claim, and the diff gets its columns."""
        texts = (row for entry in self.plan.entries for row in joined(entry.text).plain.split("\n"))
        return sum(len(text) // _STACKED_WIDTH + 1 for text in texts) <= self.app.size.height // 2

    def _focus(self) -> None:
        third = self.diff.view if self.subject.report is None else self.report.answer
        self.set_focus((self.plan, self.claim, third)[self._current], scroll_visible=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        lineage = self.focused.ancestors_with_self if self.focused else []
        self._current = next((n for n, each in enumerate(self._panes) if each in lineage), self._current)

    def on_chips_clicked(self, event: Chips.Clicked) -> None:
        if event.chips is self._tabs:
            self.action_pane(event.number)
        else:
            self.move_to(Position(stops(self.d)[event.number]))

    def on_sheet_opened(self, event: Sheet.Opened) -> None:
        self.follow(event.target)

    def follow(self, target: object) -> None:
        tree = self.subject.tree
        match target:
            case CheckRun():
                self.follow(run_passage(target))
            case Passage(title, text):
                self.app.push_screen(Reader(self.client, title, text))
            case InDiff(path, number) if path in self.diff.document.numbers:
                self.action_pane(DIFF)
                self.diff.go_to(path, number)
            case InDiff(path, number) | FileMention(path, number) if tree:
                self.open(
                    lambda: self.session.text(tree, path),
                    lambda text: Reader(self.client, path, text, line=number or 0),
                )

    def action_pane(self, number: int) -> None:
        self._current = number
        self._arrange()
        self._focus()

    def action_turn(self, step: int) -> None:
        """Tab also stops at a pane's own list."""
        reporting = self.subject.report is not None
        inner = (
            (self.report.answer, self.report.references) if reporting else (self.diff.files, self.diff.view)
        )
        order: list[Widget] = [self.plan, self.claim, *(each for each in inner if each.display)]
        at = order.index(self.focused) if self.focused in order else self._current
        following = order[(at + step) % len(order)]
        self.action_pane(min(order.index(following), DIFF))
        self.set_focus(following, scroll_visible=False)

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def action_back(self) -> None:
        if self._zoomed:
            self.action_zoom()
        else:
            self.close()
