"""What the drafting and the hardening screen share: following the run, and answering its questions."""

from typing import TYPE_CHECKING, TypeVar

from textual.content import Content
from textual.widgets import Static

from ...coordinator.api.feeds import Feed
from ...coordinator.api.hardening import awaits_revision, holds, is_held
from ...domain.delegation import Delegation
from ...domain.planning import Question
from ...domain.requests import Answer, Cancel
from ...domain.text import count, one_line, some
from ...domain.words import headline
from ..base import Page, key
from ..board import actions
from ..board.cards import Tile
from ..dialogs import Choose, Confirm, Prompt
from ..literal import ACCENT, BAD, BUSY, GOOD, MUTED, WARN, joined, line, lines
from ..signs import spent_on
from ..wording import in_keys
from .entries import ASKS
from .sheet import LedgerSheet

if TYPE_CHECKING:
    from ...coordinator.api import Client

R = TypeVar("R")

_POLL_S, _RESTING_POLL_S = 0.1, 0.3


class PlanningPage(Page[R]):
    DEFAULT_CSS = "PlanningPage > Static { padding: 0 1; height: auto; max-height: 4; }"
    BINDINGS = [
        key("enter", "answer", "answer", "Answer what the planner asks"),
        key("r", "resume", "resume", "Go on from where it stopped"),
        key("l", "log", "log", "Read this agent's log"),
        key("o", "route", "agent", "Choose which agent does this step next time"),
        key("x", "cancel", "cancel", "Stop. It can be resumed"),
    ]

    def __init__(self, client: "Client", feed: Feed, heading: str) -> None:
        super().__init__(client, f"{heading}: {feed.state.plan.goal}")
        self.feed, self.d = feed, feed.state
        self.sheet, self.banner = LedgerSheet(), Static()

    @property
    def lane_name(self) -> str | None:
        """The lane that the keys act on."""
        raise NotImplementedError

    def draw(self, d: Delegation) -> None:
        raise NotImplementedError

    def ready_words(self) -> Content:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.shell.watched = self.feed.id
        self._followed(True)

    @property
    def _goes_on(self) -> bool:
        """Its runner stays a moment longer than the work does."""
        return self.d.busy and not self.d.ending

    def on_unmount(self) -> None:
        if self._goes_on:
            self.shell.watched = None

    def _followed(self, changed: bool) -> None:
        if changed:
            self.d = d = self.feed.state
            style = BUSY if d.busy else WARN
            if d.ending == "completed":
                style = GOOD
            spent = spent_on(d)
            self.set_top(status=joined(line(headline(d), style, 40), (spent, MUTED), by=" · "))
            self.banner.update(self._standing(d))
            self.draw(d)
            self.refresh_keys()
        pause = _POLL_S if self.d.busy else _RESTING_POLL_S
        self.set_timer(pause, lambda: self.call(self.feed.poll, self._followed))

    def _standing(self, d: Delegation) -> Content:
        planning = d.planned
        if d.ending == "completed":
            return self.ready_words()
        if planning.waiting and d.ending != "discarded":
            return joined((f"? {headline(d).capitalize()}. ", WARN), hint("enter", "answers"))
        if d.busy:
            return line("● It goes on if you leave. The board shows it too.", MUTED)
        if is_held(planning) and not d.ending:
            labels = some(point.label for point in holds(planning))
            ways = (hint("d", "dismisses one"), hint("r", "has the agents try again"))
            return joined((f"✘ Held back by {labels}.", BAD), *ways, by="  ")
        problem = one_line(in_keys(planning.halt or d.interruption or f"It is {headline(d)}."), 230)
        way = hint("e", "edits the plan") if awaits_revision(planning) else hint("r", "resumes")
        return joined((f"✘ {problem} ", BAD), way)

    @property
    def _tile(self) -> Tile | None:
        lanes = (lane for lane in self.d.lanes if lane.name == self.lane_name)
        return next((Tile(self.feed, self.d, lane) for lane in lanes), None)

    def why_not(self, action: str) -> str | None:
        d = self.d
        if action == "answer" and not d.planned.waiting:
            return "Nothing waits for an answer."
        if action == "resume" and (d.busy or d.ending == "completed" or (d.planned.waiting and not d.ending)):
            return "It has not stopped short."
        if action == "cancel" and not self._goes_on:
            return "Nothing is running."
        if action == "route" and d.ending == "completed":
            return "It is finished."
        return "No agent has run this." if action in ("log", "route") and not self._tile else None

    def action_log(self) -> None:
        if tile := self._tile:
            self.go.log(self.feed, tile.lane.name)

    def action_route(self) -> None:
        if tile := self._tile:
            actions.route(self, tile)

    def action_resume(self) -> None:
        actions.resume(self, self.d)

    def action_cancel(self) -> None:
        dialog = Confirm("Stop here?", "What is done is kept, and r goes on from it.", yes="Stop")
        self.push(dialog, lambda _: self.request(self.client, self.d.id, Cancel()))

    def action_answer(self) -> None:
        question = self.d.planned.waiting
        if question is None:
            return
        if question.kind == "probes":
            self._approve_probes(question)
            return
        empty = (
            "Enter approves it. Or say what is wrong."
            if question.kind == "request"
            else "Enter alone lets it assume."
        )
        message = lines(f"• {item}" for item in question.items)
        prompt = Prompt(ASKS[question.kind], message, placeholder=empty, allow_empty=True)
        self.push(prompt, lambda text: self._send(Answer(to=question, text=text)))

    def _send(self, answer: Answer) -> None:
        self.request(self.client, self.d.id, answer)

    def _approve_probes(self, question: Question) -> None:
        def one_by_one(left: tuple[str, ...], approved: tuple[str, ...]) -> None:
            if not left:
                self._send(Answer(to=question, commands=approved))
                return

            def go_on(yes: bool | None) -> None:
                if yes is not None:
                    self.call_later(one_by_one, left[1:], (*approved, left[0]) if yes else approved)

            self.app.push_screen(Confirm("Run this probe?", left[0], yes="Run", no="Skip"), go_on)

        commands = question.items
        options: list[tuple[str, tuple[tuple[str, ...], tuple[str, ...]]]] = [
            ("Decide one by one", (commands, ())),
            (f"Run {count(len(commands), 'command')}", ((), commands)),
            ("Run none", ((), ())),
        ]
        dialog = Choose("Probes", options, lines(f"$ {command}" for command in commands))
        self.push(dialog, lambda chosen: one_by_one(*chosen))


def hint(name: str, does: str) -> Content:
    return joined((name, f"bold {ACCENT}"), (f" {does}", MUTED))
