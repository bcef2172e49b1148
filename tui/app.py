"""The app: the board, and whichever screen was asked for on top of it."""

from typing import TYPE_CHECKING

from rich.console import Console

from .board.screen import BoardScreen
from .navigator import Navigator
from .shell import Shell

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..domain.plan import Plan


class TwokeyApp(Shell):
    def __init__(
        self,
        client: "Client",
        *,
        review: str | None = None,
        replay: str | None = None,
        plan: "Plan | None" = None,
        banner: str = "",
    ) -> None:
        super().__init__(client, Navigator, banner)
        self._review, self._replay, self._plan = review, replay, plan

    def get_default_screen(self) -> BoardScreen:
        self.board = BoardScreen(self.client)
        return self.board

    def on_mount(self) -> None:
        board = self.board
        board.select(self._review or self._replay)
        if self._review:
            board.go.review(self._review)
        elif self._replay:
            board.go.replay(self._replay)
        elif self._plan:
            board.go.with_agents(lambda: board.go.compose(self._plan, board.select, approve=True))

    def run_or_raise(self) -> None:
        """Textual would print a crash with its local variables, which may hold secrets."""
        self.error_console = Console(quiet=True)
        self.rescue_on_signals()
        self.run()
        # There is no public way to get at it, which is why Textual's version is capped.
        if self._exception:
            raise self._exception
