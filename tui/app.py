"""The app: which screen opens first."""

from typing import TYPE_CHECKING

from .shell import Shell

if TYPE_CHECKING:
    from ..coordinator.client import Client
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
