"""The user's key: consent to the one tree that was on screen."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.notifications import Notification
from textual.widgets import Button, Static

from ...coordinator.api.landing import (
    Offer,
    after_hooks,
    draft_message,
    on_own_edits,
    redrafted,
    usual_branch,
)
from ...coordinator.api.review import ReviewSession
from ...domain.candidate import Candidate
from ...domain.events import Settled
from ...domain.requests import Accept
from ...domain.text import one_line
from ...domain.verdict import Verdict
from ..base import Dialog, key
from ..literal import ACCENT, BAD, BUSY, WARN, Part, joined, line, lines, literal
from ..text_fields import LineInput, TextBox
from ..ticks import Tick
from ..upkeep import Outside
from ..wording import in_keys
from .cautions import about_subject, cautions, hook_edit
from .headline import headline
from .subject import Subject, offered

if TYPE_CHECKING:
    from ...coordinator.api.feeds import Feed

_LONGEST_HOOK_EDIT = 200


def _name(*parts: Part) -> Static:
    return Static(joined(*parts), classes="name")


class ConsentScreen(Dialog[bool]):
    """Dismisses with True once consent has been taken."""

    AUTO_FOCUS = "#commit"
    DEFAULT_CSS = """
    ConsentScreen #dialog { width: 84; height: 34; padding: 0 1; }
    ConsentScreen #dialog > KeyBar { margin-top: 0; }
    ConsentScreen #facts { height: auto; max-height: 45%; scrollbar-background: $surface; }
    ConsentScreen TextArea { height: 1fr; min-height: 3; }
    ConsentScreen Horizontal { height: 1; }
    ConsentScreen Input { width: 1fr; }
    ConsentScreen ToastHolder { display: none; }
    ConsentScreen #notice { max-height: 2; text-overflow: ellipsis; }
    ConsentScreen .name { width: 11; }
    """
    BINDINGS = [
        key("ctrl+s,y", "commit", "go ahead", "Give your consent to this change"),
        key("m", "focus_on('TextArea')", "message", "Edit the commit message"),
        key("d", "redraft", "redraft", "Replace your message with a fresh draft; ctrl+z in it undoes that"),
        key("b", "focus_on('#branch')", "branch", "Name another branch, or a new one"),
        key("r", "tick('reviewed')", "reviewed", "Say that you have reviewed the findings", show=False),
        key("p", "tick('push')", "push", "Push after committing", show=False),
        key("P", "tick('pr')", "pull request", "Push, and open a pull request", show=False),
        key("w", "tick('apply')", "apply", "Write the files into your checkout, uncommitted", show=False),
    ]

    def __init__(
        self,
        feed: "Feed",
        session: ReviewSession,
        subject: Subject,
        opened: Collection[str],
        outside: Outside,
    ) -> None:
        super().__init__("Consent")
        self.feed, self.session, self.subject = feed, session, subject
        assert subject.tree, "consent is to a tree"
        self.shown_tree, self._drift = subject.tree, outside.drift
        self.unopened = tuple(file.path for file in subject.files if file.path not in opened)
        self._facts, self._answer = Static(), Static()
        self._notice = Static(id="notice")
        self._message = TextBox(session.notes.message or "")
        self._message.border_title = "Commit message; twokey adds its trailers"
        onto = usual_branch(subject.d) or "the detached HEAD"
        self._branch = LineInput(
            placeholder=f"{one_line(onto)}, or type another or a new one", id="branch", compact=True
        )
        self._override = LineInput(placeholder="why it should land anyway", id="override", compact=True)
        own_edits = on_own_edits(subject.d, Candidate(tree=subject.tree, base=subject.base, lanes=()))
        self.ticks = {
            "push": Tick("Push", subject.d.following_up, hotkey="p"),
            "pr": Tick("Pull request", hotkey="P"),
            "apply": Tick("Only write the files", own_edits, hotkey="w"),
            "reviewed": Tick(("I have read the change and its findings", WARN), hotkey="r"),
        }
        self._button = Button("Commit", "primary", id="commit", compact=True)
        self._draft = session.notes.draft if session.notes.message else ""
        self._toast: Notification | None = None
        self._drafted_for: Candidate | None = None
        self._outdated = bool(session.notes.message) and session.notes.outdated
        self._drafting = self._sending = self._stale = False

    def body(self) -> ComposeResult:
        yield VerticalScroll(self._answer, self._facts, id="facts")
        yield self._message
        yield self._notice
        yield Horizontal(_name("Branch ", ("b", f"bold {ACCENT}")), self._branch, id="onto")
        yield Horizontal(_name("Options"), self.ticks["push"], self.ticks["pr"], self.ticks["apply"])
        yield Horizontal(_name(("Required", WARN)), self.ticks["reviewed"], id="reviewing")
        yield Horizontal(_name(("Override", BAD)), self._override, id="overriding")
        yield Horizontal(self._button, Button("Cancel", compact=True), classes="buttons")

    def on_mount(self) -> None:
        self._answer.display = self._notice.display = False
        self._present()
        self._redraft()
        self.set_interval(0.2, self._follow)
        self.set_interval(0.1, self._show_toast)
        if self._verdict == "rejected" and not self._retry:
            self.call_after_refresh(self._override.focus)

    @property
    def _verdict(self) -> Verdict | None:
        return self.subject.judgement.verdict if self.subject.judgement else None

    @property
    def _retry(self) -> Candidate | None:
        """With no reason given, consent is to the change as it was before its landing failed."""
        return None if self._override.value.strip() else self.subject.d.retryable

    def _show_toast(self) -> None:
        """In a row of its own, since anywhere else it would hide something that consent is given to."""
        toast = self.shell.latest_warning
        if toast is not self._toast:
            self._toast, self._notice.display = toast, toast is not None
            if toast:
                style = BAD if toast.severity == "error" else WARN
                self._notice.update(joined(line(toast.title), line(toast.message, style), by=": "))

    def _follow(self) -> None:
        """The review screen underneath keeps the feed fresh."""
        if self._sending or not (self.feed.state.seq != self.subject.d.seq or self.subject.judging):
            return
        now = offered(self.feed.state)
        self._stale = now is None or now.tree != self.shown_tree
        if now and not self._stale:
            before, self.subject = self.subject, now
            # Marks arrive after the verdict, and must not take back what the user has ticked.
            if (now.findings, now.judgement is None) != (before.findings, before.judgement is None):
                self.ticks["reviewed"].value = False
                self._redraft()
        self._present()

    def _redraft(self) -> None:
        def drafted(text: str) -> None:
            edited, self._drafting = self._edited, False
            if edited and self._draft and text != self._draft:
                self._outdated = True
            if (now := redrafted(edited, self._draft, text) if edited else text) != self._message.text:
                self._message.text = now
            self._draft = text
            self._present()

        def failed(reason: str) -> None:
            self._drafting = False
            self.notify(reason, severity="error")

        self._drafting, self._drafted_for = True, self._retry
        d = self.subject.d.but(candidate=self._retry) if self._retry else self.subject.d
        self.call(lambda: draft_message(d, self.session.repo), drafted, failed=failed, latest="draft")

    @property
    def _edited(self) -> str | None:
        return self._message.text if self._message.text.strip() not in ("", self._draft.strip()) else None

    def action_redraft(self) -> None:
        self._message.replace(self._draft, (0, 0), self._message.document.end)
        self._message.move_cursor((0, 0))
        self._outdated = False
        self._present()

    def on_text_area_changed(self) -> None:
        self._message.border_subtitle = line(about_subject(self._message.text), WARN)
        self.refresh_keys()

    def _present(self) -> None:
        verdict, applies = self._verdict, self.ticks["apply"].value
        self._facts.update(lines(self._warnings()))
        self.query_one("#reviewing").display = verdict in ("needs_review", "unverified")
        self.query_one("#overriding").display = verdict == "rejected"
        self._message.disabled = self._branch.disabled = applies
        self.query_one("#dialog").border_title = line(f"Consent: {self._destination()}")
        verb = "Write the files" if applies else "Commit"
        self._button.label = verb + {None: " if it verifies", "rejected": " anyway"}.get(verdict, "")
        self._button.variant = "error" if verdict == "rejected" else "primary"
        if self._retry:
            self._button.label, self._button.variant = "Verify and land again", "primary"
        self._button.refresh(layout=True)
        self.refresh_keys()

    def _destination(self) -> str:
        if self.ticks["apply"].value:
            return "write to your files, without a commit"
        named, usual = self._branch.value.strip(), usual_branch(self.subject.d) or "the detached HEAD"
        if self.ticks["pr"].value:
            return f"pull request from {named or f'{usual}, or from a new branch if that is the trunk'}"
        return f"commit to {named or usual}" + (", and push" if self.ticks["push"].value else "")

    def _warnings(self) -> Iterator[Content]:
        subject = self.subject
        if self._stale:
            yield line(
                "The change is no longer the one that you saw. Press esc and read it again.", f"bold {BAD}"
            )
            return
        yield headline(subject, self.feed.now, findings=False)
        yield from cautions(subject, self.session, self._drift, self.unopened, outdated=self._outdated)

    def on_checkbox_changed(self, event: Tick.Changed) -> None:
        ticks = self.ticks
        if event.value and event.checkbox is ticks["apply"]:
            ticks["push"].value = ticks["pr"].value = False
        elif event.value and event.checkbox in (ticks["push"], ticks["pr"]):
            ticks["apply"].value = False
        self._present()

    def on_input_changed(self) -> None:
        if self._retry != self._drafted_for:
            self._redraft()
        self._present()

    def on_input_submitted(self) -> None:
        self._button.focus()

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.run_action("commit" if event.button is self._button else "back")

    def why_not(self, action: str) -> str | None:
        if action == "redraft" and self._message.text == self._draft:
            return "This is the draft already."
        if action != "commit":
            return None
        if self._sending:
            return "Your consent is being carried out."
        if self._stale:
            return "The change is no longer the one that you saw. Press esc and read it again."
        if self._verdict == "rejected" and not (self._retry or self._override.value.strip()):
            return "This change is rejected. Give a reason to override it."
        if self._verdict in ("needs_review", "unverified") and not self.ticks["reviewed"].value:
            return "This change is not verified. Once you have read it, tick the box with r."
        if self._drafting and self._draft:
            return "The commit message is being drafted."
        if self._draft and not self._message.text.strip() and not self.ticks["apply"].value:
            return "Write a commit message first."
        return None

    def action_focus_on(self, selector: str) -> None:
        self.query_one(selector).focus()

    def action_tick(self, name: str) -> None:
        self.ticks[name].toggle()

    def unsent(self) -> str:
        message = None if self._edited == self.session.notes.message else self._edited
        return "" if self._sending else "\n\n".join(filter(None, (message, self._override.value.strip())))

    def _keep_message(self) -> str | None:
        """The message if the user has edited it. It is kept, whatever becomes of this consent."""
        edited, notes = self._edited, self.session.notes
        if (edited, self._draft) != (notes.message, notes.draft) and (edited or notes.message):
            self.session.notes = notes.but(message=edited, draft=self._draft, outdated=self._outdated)
            self.call(self.session.save_notes)
        return edited

    def action_back(self) -> None:
        self._keep_message()
        self.close(False)

    def action_commit(self) -> None:
        ticked, verdict = {name: tick.value for name, tick in self.ticks.items()}, self._verdict
        request = Accept(
            tree=self.shown_tree,
            message=self._keep_message() or (self._draft if verdict else None) or None,
            reviewed=ticked["reviewed"] and verdict in ("needs_review", "unverified"),
            override=self._override.value.strip() if verdict == "rejected" else None,
            branch=None if ticked["apply"] else self._branch.value.strip() or None,
            apply=ticked["apply"],
            push=ticked["push"],
            pr=ticked["pr"],
            if_verified=verdict is None,
            unopened=self.unopened,
        )
        if before := self._retry:
            # Its findings were reviewed for the first consent.
            reviewed = before.judgement is not None and before.judgement.verdict != "verified"
            request = request.but(tree=before.tree, override=None, reviewed=reviewed)
        if request.if_verified:
            self.request(self.session.client, self.feed.id, request)
            self.close(True)
            return
        self._sending = self._answer.display = True
        self._answer.update(
            line("◐ Landing it. Hooks run now, and the checks again if the branch has moved.", BUSY)
        )
        notify = self.app.notify

        offer = Offer(self.subject.d, self.shown_tree, tuple(self.subject.files))

        def perform() -> tuple[Settled, tuple[Offer, str] | None]:
            answer = self.session.client.perform(self.feed.id, request)
            if answer.ok or not self.is_attached:
                notify(in_keys(answer.message), severity="information" if answer.ok else "warning", timeout=8)
            self.feed.poll()
            return answer, None if answer.ok else after_hooks(self.session.client, offer)

        self.call(perform, lambda found: self._answered(*found), failed=self._refused)

    def _answered(self, answer: Settled, hooked: tuple[Offer, str] | None) -> None:
        if answer.ok:
            self.close(True)
            return
        self._refused(in_keys(answer.message))
        if hooked and hooked[1].count("\n") <= _LONGEST_HOOK_EDIT:
            # With their edit on screen, the hooks' tree is the one that the user sees.
            self.shown_tree = hooked[0].tree
            self._answer.update(lines(hook_edit(hooked[1])))
        self._follow()

    def _refused(self, reason: str) -> None:
        self._sending = False
        self._answer.update(literal(reason, BAD))
        self.query_one("#facts").scroll_home(animate=False)
