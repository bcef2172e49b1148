"""One consent for several results, which then land in order."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Button, Static

from ...coordinator.api import Drift
from ...coordinator.api.landing import Queued, QueueResult, land_in_turn, line_up
from ...coordinator.api.review import ReviewSession
from ...domain.delegation import Delegation
from ...domain.lane import Progress
from ...domain.requests import Accept, Update
from ...domain.text import count, some
from ..base import Dialog, key
from ..literal import BAD, BUSY, GOOD, MUTED, WARN, Part, joined, line, lines
from ..ticks import Tick
from ..wording import in_keys
from .headline import running
from .margin import totals

if TYPE_CHECKING:
    from ...coordinator.api import Client


_POLL_S = 0.5


class Waiting(NamedTuple):
    queued: Queued
    drift: Drift
    comments: int
    """The user's, which landing leaves unsent."""

    @property
    def id(self) -> str:
        return self.queued.delegation.id

    @property
    def doubted(self) -> bool:
        return not self.queued.obstacle and self.queued.delegation.verdict != "verified"


def lined_up(client: "Client", ids: Sequence[str]) -> list[Waiting]:
    """With what the user has done to each in its review. It blocks."""
    queue = line_up(client, ids, Accept(tree="", reviewed=True))
    drifts, waiting = client.drifts(each.delegation for each in queue), []
    for each in queue:
        d, session = each.delegation, ReviewSession(client, each.delegation)
        session.load_notes()
        notes, request = session.notes, each.request.but(reviewed=d.verdict != "verified")
        queued = each._replace(request=request)
        if notes.left_out:
            queued = queued._replace(obstacle="You left parts of it out. Accept it from its review.")
        elif notes.message:
            subject = notes.message.partition("\n")[0]
            queued = queued._replace(request=request.but(message=notes.message), subject=subject)
        waiting.append(Waiting(queued, drifts[d.id], len(notes.comments)))
    return waiting


class QueueScreen(Dialog[str]):
    """Dismisses with the first result that is left waiting."""

    AUTO_FOCUS = "#commit"
    DEFAULT_CSS = """
    QueueScreen #dialog { width: 100; padding: 0 1; }
    QueueScreen #dialog > KeyBar { margin-top: 0; }
    QueueScreen VerticalScroll { height: auto; max-height: 72vh; scrollbar-background: $surface; }
    QueueScreen Horizontal { height: 1; }
    """
    BINDINGS = [
        key("ctrl+s,y", "commit", "go ahead", "Commit them in this order, each verified on top of the last"),
        key("B", "update", "resolve conflicts", "Send the conflicts back to their agents"),
        key("r", "tick('reviewed')", "reviewed", "Say that you have reviewed the findings", show=False),
        key("p", "tick('push')", "push", "Push after each commit", show=False),
        key("down,j,pagedown", "slide(1)", "down", "Scroll down", show=False),
        key("up,k,pageup", "slide(-1)", "up", "Scroll up", show=False),
        key("escape", "back", "close", "Close this. Commits that you have consented to go on"),
    ]

    def __init__(self, client: "Client", queue: list[Waiting]) -> None:
        places = some(dict.fromkeys(each.queued.where for each in queue if each.queued.where))
        title = f"Consent: commit {count(sum(not each.queued.obstacle for each in queue), 'change')}"
        super().__init__(f"{title} on {places}" if places else title)
        self.client, self.queue = client, queue
        self.turns: dict[str, QueueResult] | None = None
        """None until consent is given."""
        self._steps: dict[str, list[Progress]] = {}
        self.ticks = {
            "push": Tick("Push", all(each.queued.delegation.following_up for each in queue), hotkey="p"),
            "reviewed": Tick(("I have read those that are not verified", WARN), hotkey="r"),
        }
        self._list, self._button = Static(), Button("Commit", "primary", id="commit", compact=True)

    def body(self) -> ComposeResult:
        self.ticks["reviewed"].display = any(each.doubted for each in self.queue)
        yield VerticalScroll(self._list, can_focus=False)
        yield Horizontal(*self.ticks.values(), classes="asking")
        yield Horizontal(self._button, Button("Cancel", compact=True), classes="buttons asking")

    def on_mount(self) -> None:
        self._present()
        self.set_interval(_POLL_S, self._look)

    @property
    def _landing(self) -> Waiting | None:
        turns = self.turns
        return next((each for each in self.queue if turns is not None and each.id not in turns), None)

    def _look(self) -> None:
        def seen(d: Delegation) -> None:
            self._steps = {d.id: [each for each in d.progress if each.step.status == "running"]}
            self._present()

        if now := self._landing:
            self.call(lambda: self.client.get(now.id), seen, failed=lambda _: None, latest="look")

    def _present(self) -> None:
        turns, now = self.turns, self._landing
        rows: list[Part] = []
        for each in self.queue:
            if turns is None:
                rows += _offered(each)
            else:
                rows += _outcome(each, turns.get(each.id), landing=each is now)
            if each is now:
                rows += _doing(self._steps.get(each.id, []))
        self._list.update(lines(rows))
        self.refresh_keys()

    @property
    def _done(self) -> bool:
        return self.turns is not None and len(self.turns) == len(self.queue)

    @property
    def _to_update(self) -> list[str]:
        """Of those that conflict in one file only the first, as the others would conflict with it again."""
        taken: set[str] = set()
        ids = []
        for turn in (self.turns or {}).values():
            if turn.conflicts and taken.isdisjoint(turn.conflicts):
                taken.update(turn.conflicts)
                ids.append(turn.id)
        return ids

    def why_not(self, action: str) -> str | None:
        if action == "update":
            return None if self._done and self._to_update else "No commit has met a conflict yet."
        if action in ("commit", "tick") and self.turns is not None:
            return "You have consented already."
        if action == "commit" and all(each.queued.obstacle for each in self.queue):
            return "None of these can be committed now."
        if action == "commit" and self.ticks["reviewed"].display and not self.ticks["reviewed"].value:
            return "Some are not verified. Once you have read them, tick the box with r."
        return None

    def on_checkbox_changed(self) -> None:
        self.refresh_keys()

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.app.run_action("commit" if event.button is self._button else "back", self)

    def action_tick(self, name: str) -> None:
        self.ticks[name].toggle()

    def action_slide(self, by: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=3 * by, animate=False)

    def action_commit(self) -> None:
        push, notify = self.ticks["push"].value, self.app.notify
        queue = [each.queued._replace(request=each.queued.request.but(push=push)) for each in self.queue]
        turns: dict[str, QueueResult] = {}

        def land() -> None:
            for turn in land_in_turn(self.client, queue):
                turns[turn.id] = turn
                self.call_later(self._present)
            landed = sum(turn.landed for turn in turns.values())
            if landed == len(queue):
                notify(f"Committed {count(landed, 'change')}.")
            elif not self.is_attached:
                notify(f"Committed {landed} of {len(queue)}. The rest still wait.", severity="warning")

        self.turns = turns
        self.query(".asking").set(display=False)
        self._present()
        self.call(land, lambda _: self.close() if all(turn.landed for turn in turns.values()) else None)

    def action_update(self) -> None:
        for id in (ids := self._to_update):
            self.request(self.client, id, Update())
        self.close(ids[0])

    def action_back(self) -> None:
        self.close(next((turn.id for turn in (self.turns or {}).values() if not turn.landed), None))


def _offered(each: Waiting) -> Iterator[Part]:
    queued, d = each.queued, each.queued.delegation
    sign = ("–", MUTED) if queued.obstacle else ("▲", WARN) if each.doubted else ("✔", GOOD)
    yield joined(sign, line(queued.subject, "bold", 200), by=" ")
    facts = [totals(d.candidate.files) if d.candidate else "", d.lines.summary if d.lines else ""]
    notes = [(" · ".join(filter(None, facts)), MUTED)]
    if queued.obstacle:
        notes.append((f"Stays waiting. {in_keys(queued.obstacle)}", WARN))
    if each.drift.conflicts:
        notes.append((f"Conflicts in {some(each.drift.conflicts)}, so it will be left waiting.", WARN))
    if queued.request.unopened:
        notes.append((f"Not opened: {some(queued.request.unopened, 8)}", WARN))
    notes += [(f"Open finding, {finding}", WARN) for finding in queued.findings]
    if each.comments:
        notes.append((f"{count(each.comments, 'comment')} of yours will not be sent.", WARN))
    yield from (joined("  ", line(text, style, 400)) for text, style in notes)


def _outcome(each: Waiting, turn: QueueResult | None, *, landing: bool) -> Iterator[Part]:
    subject = line(each.queued.subject, width=200)
    if turn is None:
        yield joined(("◐" if landing else "○", BUSY if landing else MUTED), subject, by=" ")
    elif turn.landed:
        yield joined(("◆ Committed:", GOOD), subject, by=" ")
    else:
        yield joined(("✘ Left waiting:", BAD), subject, by=" ")
        why = f"It conflicts in {some(turn.conflicts)}." if turn.conflicts else in_keys(turn.message)
        yield joined("  ", line(why, MUTED, 400))


def _doing(steps: Sequence[Progress]) -> Iterator[Part]:
    yield ("  Checking it again, on top of the last commit:" if steps else "  Committing it."), MUTED
    yield from (joined("  ", running(each, time.time())) for each in steps)
