"""The app: the board, and whichever screen was asked for on top of it."""

from typing import TYPE_CHECKING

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
