"""Patching the candidate in the user's editor or shell."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...coordinator.api.review import PatchFolder
from ...domain.candidate import Candidate
from ...domain.errors import TwokeyError
from ...domain.requests import Amend, Comment
from ...domain.text import some
from ..dialogs import Choose, Confirm
from ..editor import editor, hand_over, shell
from .panes import Panes

_TAKES_PLUS_LINE = re.compile(r"[gmn]?vim?|nano|pico|emacs(client)?|micro|kak|joe|hx")
_GREETING = 'echo "twokey: this is a copy of the result. Edit it, then exit to have it verified."; exec "$@"'


@dataclass
class Patching:
    screen: Panes
    candidate: Candidate
    at: Comment | None
    """Where the editor opens; None for a shell."""

    @property
    def folder(self) -> PatchFolder:
        return PatchFolder(self.screen.session)

    def start(self) -> None:
        self.screen.call(lambda: self.folder.leftovers(self.candidate.tree), self._ask_about)

    def _ask_about(self, leftovers: tuple[str, ...]) -> None:
        if not leftovers:
            self._open(False)
            return
        options = [("Carry them over", True), ("Start afresh; git keeps them under refs/twokey/", False)]
        message = f"Your earlier edits to {some(leftovers)} are not part of this result."
        self.screen.app.push_screen(Choose("Earlier edits", options, message), self._open)

    def _open(self, carry: bool | None) -> None:
        screen, candidate, notify = self.screen, self.candidate, self.screen.app.notify
        d = screen.d

        def fill() -> Path:
            path = self.folder.open(candidate.base, candidate.tree, carry=bool(carry))
            if self.at is None:
                if d.terms.preparation.setup:
                    notify("Setting the folder up for your shell…")
                if warning := self.folder.make_runnable(d, candidate.base):
                    notify(warning, severity="warning")
            return path

        if carry is not None:
            screen.call(fill, self._hand_over)

    def _command(self, path: Path) -> list[str]:
        if self.at is None:
            return ["sh", "-c", _GREETING, "sh", *shell()]
        argv, file = editor(), path / self.at.path
        file.parent.mkdir(parents=True, exist_ok=True)
        line = [f"+{self.at.line}"] if self.at.line and _TAKES_PLUS_LINE.fullmatch(Path(argv[0]).name) else []
        return [*argv, *line, str(file)]

    def _hand_over(self, path: Path) -> None:
        try:
            code = hand_over(self.screen.app, self._command(path), path)
        except (TwokeyError, OSError) as error:
            self.screen.notify(str(error), severity="error")
            return
        self.screen.call(
            self.folder.snapshot, lambda tree: self._collect(tree, failed=bool(code and self.at))
        )

    def _collect(self, tree: str, *, failed: bool) -> None:
        request = Amend(tree=tree, of=self.candidate.tree, how="patch")
        if tree == self.candidate.tree:
            later = " If your editor is still open, save there and press e again." if self.at else ""
            self.screen.notify(f"Nothing was changed.{later}")
        elif failed:
            message = "The editor ended with an error. Take its edits anyway? If not, e offers them again."
            confirm = Confirm("Take the edits?", message, yes="Take them", no="Not now")
            self.screen.push(confirm, lambda _: self.screen.ask(request))
        else:
            self.screen.ask(request)
