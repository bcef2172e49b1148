"""The app: the board, and whichever screen was asked for on top of it."""

from typing import TYPE_CHECKING

from .board import opening
from .board.screen import BoardScreen
from .shell import Shell
from .terminal import RESTORE_TITLE, SAVE_TITLE, send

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
        super().__init__(client, banner)
        self._review, self._replay, self._plan = review, replay, plan

    def get_default_screen(self) -> BoardScreen:
        self.board = BoardScreen(self.client)
        return self.board

    def on_mount(self) -> None:
        send(self, SAVE_TITLE)
        board = self.board
        board.select(self._review or self._replay)
        if self._review:
            opening.review(board, self._review)
        elif self._replay:
            opening.replay(board, self._replay)
        elif self._plan:
            opening.with_agents(board, lambda: opening.compose(board, self._plan, board.select))

    async def _shutdown(self) -> None:
        send(self, RESTORE_TITLE)
        await super()._shutdown()
