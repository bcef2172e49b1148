"""The review screen: the three panes, and every decision that can be made on them."""

from ...domain.requests import Allow, MarkKnown, Resume, Select, Undo
from .. import upkeep
from ..base import Page, key
from ..choosing import ChooseSome
from ..dialogs import Confirm
from ..discarding import ask_to_discard
from ..literal import line
from .accepting import Accepting
from .browsing import MARK_KEYS, Browsing
from .decision import undo_words
from .options import REPLAY, obstacle, old_failures, undoable
from .panes import Panes
from .reworking import Reworking


class ReviewScreen(Accepting, Reworking, Browsing, inherit_bindings=False):
    # Listed here so that the decisions come first in the footer.
    BINDINGS = [
        key("a", "accept", "accept", "Accept the change, or the parts that you picked"),
        key("r", "send_back", "send back", "Send the work back with your comments, or answer the agent"),
        *upkeep.KEYS[:3],
        key("c", "comment", "comment", "Comment on this line or file"),
        *MARK_KEYS,
        key("t", "send_marks", "get tests", "Send the marked lines, and any failing example, back"),
        key("m", "follow_up", "follow up", "Ask a follow-up question about a report"),
        key("b", "compare", "compare", "Compare the contenders of a best-of lane"),
        key("A", "allow", "allow", "Allow files outside the scope, and check again"),
        key("R", "resume", "resume", "Go on after an interruption, or bring discarded work back"),
        key("u", "undo", "undo", "Undo what you accepted"),
        key("d", "discard", "discard", "Discard the work; it stays recoverable"),
        key("space", "pick", "leave out", "Leave this hunk or file out, or take it again"),
        key("x", "pick_all", "all or none", "Leave every file out, or take all again", show=False),
        key("e", "edit", "edit file", "Patch the result in your editor"),
        key("L", "lanes", "some lanes", "Choose the lanes to accept"),
        key("M", "known", "mark known", "Excuse tests that failed before any change"),
        key(
            "exclamation_mark",
            "shell",
            "shell",
            "Patch the result in a shell; your edits are checked too",
            show=False,
        ),
        key(
            "X",
            "restore",
            "restore",
            "Go back to the agents' work, without your patch or picks",
            show=False,
        ),
        key("p", "revise", "revise", "Revise the plan and dispatch again", show=False),
        *upkeep.KEYS[3:],
        *Browsing.BINDINGS,
        *Panes.BINDINGS,
        *Page.BINDINGS,
    ]

    def why_not(self, action: str) -> str | None:
        if reason := obstacle(action, self.subject, live=self.feed.live):
            return reason
        if action in upkeep.ACTIONS:
            return upkeep.cannot(action, self.target) if self.feed.live else REPLAY
        if action in ("pick", "comment", "edit") and not self.diff.document.sections:
            return "There is no file on screen."
        if action in ("pick", "comment", "edit") and not self.diff.display:
            return "Go to the diff first, with 3."
        if action in ("pick", "pick_all") and self.picks_are_behind:
            return "Your picks are being carried over to this result."
        return super().why_not(action)

    def action_allow(self) -> None:
        lane = self.subject.out_of_scope[0][0]
        paths = [path for name, path in self.subject.out_of_scope if name == lane]
        message = f"The ticked files join the scope of lane {lane}, and its work is checked again."
        choose = ChooseSome("Allow files", message, [(line(path), path) for path in paths], paths)
        self.push(choose, lambda ticked: self.ask(Allow(lane=lane, paths=ticked)))

    def action_known(self) -> None:
        tests = old_failures(self.subject)
        message = "These failed before any change. The ticked ones no longer count against this delegation."
        choose = ChooseSome("Known failures", message, [(line(test), test) for test in tests], tests)
        self.push(choose, lambda ticked: self.ask(MarkKnown(tests=ticked)))

    def action_restore(self) -> None:
        message = "The result becomes the agents' own work again. A patch of yours is kept."
        request = Select(lanes=self.d.selected)
        self.push(
            Confirm("Restore the result?", message, yes="Restore", no="Keep", danger=True),
            lambda _: self.request(self.client, self.feed.id, request, lambda: self.note(cut=frozenset())),
        )

    def action_discard(self) -> None:
        ask_to_discard(self, self.d, self.subject.lane, self.ask, wary=True)

    def action_resume(self) -> None:
        self.ask(Resume())

    def action_undo(self) -> None:
        landings = undoable(self.d)
        title = f"Undo all {len(landings)} landings?" if landings[1:] else "Undo the change?"
        steps = (undo_words(self.d, landing) for landing in reversed(landings))
        dialog = Confirm(title, "\n".join(steps), yes="Undo", no="Keep", danger=True)
        self.push(dialog, lambda _: self.ask(Undo()))
