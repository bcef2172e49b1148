"""What a tool is: a function from checked parameters to a JSON object."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..coordinator.api import Client
from ..domain.base import UserModel

Answer = dict[str, Any]

_POLL_S = 0.1
_PROGRESS_S = 5


@dataclass(frozen=True)
class Call:
    client: Client
    progress: Callable[[float, float | None, str | None], Awaitable[None]]

    async def wait(self, pending: Callable[[], str], timeout_s: float) -> None:
        """Until `pending` has nothing left to name, or the time is up. What it names is sent as progress."""
        started = time.monotonic()
        told, told_at = "", started
        while (news := await asyncio.to_thread(pending)) and (now := time.monotonic()) - started < timeout_s:
            if news != told or now - told_at >= _PROGRESS_S:
                told, told_at = news, now
                await self.progress(now - started, timeout_s, news)
            await asyncio.sleep(_POLL_S)


class Tool(NamedTuple):
    """It is named after `run`, whose docstring is its description. A plain function runs in a thread."""

    run: Callable[[Call, Any], Answer | Awaitable[Answer]]
    parameters: type[UserModel]
    read_only: bool = False
