"""Sending work back, with the user's comments, on the same route or another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from ...coordinator.api.review import ReviewSession
from ...coordinator.api.routing import need_of
from ...domain.change import touched
from ...domain.lane import LaneState
from ...domain.requests import Comment, Requeue
from ...domain.route import Wish
from ...domain.scope import in_scope
from ...domain.text import count, some
from ...domain.words import lane_status
from ..base import Dialog, key
from ..literal import ACCENT, MUTED, WARN, joined, line, lines
from ..signs import route_words
from ..text_fields import TextBox
from ..ticks import Tick
from .margin import COMMENT_SIGN, where
from .subject import Subject


def comments_for(
    lane: LaneState, lanes: Sequence[LaneState], comments: Sequence[Comment]
) -> tuple[Comment, ...]:
    """A comment goes to the lane that changed its file, else to those that may change it, else to all."""

    def owners(path: str) -> Sequence[LaneState]:
        changed = [each for each in lanes if path in touched(each.files)]
        return changed or [each for each in lanes if in_scope(path, each.spec.scope)] or lanes

    return tuple(comment for comment in comments if lane in owners(comment.path))


class SendBackScreen(Dialog[list[Requeue]]):
    AUTO_FOCUS = "TextArea"
    DEFAULT_CSS = """
    SendBackScreen #dialog { padding: 0 1; }
    SendBackScreen #dialog > KeyBar { margin-top: 0; }
    SendBackScreen VerticalScroll { height: auto; max-height: 28vh; scrollbar-background: $surface; }
    SendBackScreen TextArea { height: 6; }
    SendBackScreen .buttons #route { dock: left; margin: 0; max-width: 46; }
    """
    BINDINGS = [
        key("ctrl+s", "send", "send", "Send the work back"),
        key("ctrl+o", "route", "other agent", "Choose another provider, model or reasoning"),
        key("ctrl+r", "fresh", "start over", "Start again, without this work", show=False),
    ]

    def __init__(self, session: ReviewSession, subject: Subject, lanes: Sequence[LaneState]) -> None:
        super().__init__(
            f"Send back {lanes[0].name}" if len(lanes) == 1 < len(subject.d.lanes) else "Send back"
        )
        self.session, self.subject, self.lanes = session, subject, lanes
        self.wish: Wish | None = None
        everyone = [
            *lanes,
            *(x for x in subject.d.leading if x.spec.name not in {y.spec.name for y in lanes}),
        ]
        self.comments = {lane.name: comments_for(lane, everyone, session.notes.comments) for lane in lanes}
        blamed = subject.d.combine_failure or subject.judgement
        stuck = [x for x in lanes if x.needs_user or (blamed and x.name in blamed.lanes)]
        meant = [x for x in lanes if self.comments[x.name]] or stuck or lanes
        self.ticks = {
            x.name: Tick(joined(line(x.name), (lane_status(x), MUTED), by=" · "), x in meant) for x in lanes
        }
        self._feedback = TextBox(session.notes.feedback, "What should be different?")
        self._feedback.border_title = "Feedback"
        self._fresh = Tick("Start over, without this work", hotkey="^r")
        self._route = Button(self._route_label(), id="route", compact=True)

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            if len(self.lanes) > 1:
                yield from self.ticks.values()
            yield Static(lines(self._going_along()))
        yield self._feedback
        yield self._fresh
        with Horizontal(classes="buttons"):
            yield self._route
            yield Button("Send", "primary", id="send", compact=True)
            yield Button("Cancel", id="back", compact=True)

    def _going_along(self) -> Iterator[Content]:
        comments = list(dict.fromkeys(each for own in self.comments.values() for each in own))
        if comments:
            yield line(f"With your {count(len(comments), 'comment')}:", MUTED)
        else:
            yield line("To point at a line, comment on it first with c.", MUTED)
        for each in comments:
            yield joined((COMMENT_SIGN, ACCENT), line(where(each), MUTED), line(each.text, width=200), by=" ")
        candidate = self.subject.d.candidate
        if candidate and candidate.patched:
            yield line(
                f"! The agent won't see your patch of {some(candidate.patched, 3)}; e offers it again later.",
                WARN,
            )
        if candidate and (candidate.left_out or self.session.notes.left_out):
            yield line("! The agent continues from all its work, with what you left out.", WARN)

    @property
    def chosen(self) -> list[LaneState]:
        return [lane for lane in self.lanes if self.ticks[lane.name].value]

    def _route_label(self) -> Content:
        if self.wish is None:
            last = self.lanes[0].last if len(self.lanes) == 1 else None
            return line(f"Agent: {route_words(last.route, 35) if last else 'as before'}", width=42)
        fixed = (self.wish.provider, self.wish.model, self.wish.reasoning, "fast" if self.wish.fast else None)
        return line(f"New agent: {' · '.join(filter(None, fixed)) or 'auto'}", width=42)

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.run_action(event.button.id or "back")

    def why_not(self, action: str) -> str | None:
        return "Tick a lane first." if action in ("send", "route") and not self.chosen else None

    def action_fresh(self) -> None:
        self._fresh.toggle()

    def action_route(self) -> None:
        def routed(wish: Wish) -> None:
            self.wish = wish
            self._route.label = self._route_label()
            self._route.refresh(layout=True)

        need = need_of(self.subject.d, self.chosen[0])
        need = replace(need, wish=self.wish or need.wish, attempts_left=self.subject.d.terms.attempts)
        self.go.route(need, routed)

    def unsent(self) -> str:
        text = self._feedback.text.strip()
        return "" if text == self.session.notes.feedback.strip() else text

    def _keep_feedback(self) -> None:
        self.session.notes = self.session.notes.but(feedback=self._feedback.text)
        self.call(self.session.save_notes)

    def action_back(self) -> None:
        self._keep_feedback()
        self.close()

    def action_send(self) -> None:
        self._keep_feedback()
        common = Requeue(feedback=self._feedback.text.strip(), fresh=self._fresh.value, wish=self.wish)
        self.close([common.but(lane=lane.name, comments=self.comments[lane.name]) for lane in self.chosen])
