"""The client's side of an ACP connection. Importing this takes over a second."""

import asyncio
from typing import Any

from acp.connection import Connection
from acp.exceptions import RequestError

from ..protocol import ProviderFailure
from .acp_watcher import AcpWatcher
from .faults import kind_of
from .link import Event, ProgramLink, tolerating
from .turn import Turn

_SIGN_IN_NEEDED = -32000


class Peer:
    """Messages stay plain data, so that a field or method from another version does no harm."""

    def __init__(self, link: ProgramLink, turn: Turn, watcher: AcpWatcher) -> None:
        self._link, self._turn, self.watcher = link, turn, watcher
        # The library only logs what its tasks raise, and a failure has to end the turn.
        self._broken: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self.listening = False
        """Until the prompt goes out, updates only replay the conversation so far."""
        self.connection = Connection(self._serve, self)
        link.on_complaint = watcher.complaint

    async def send(self, message: Event) -> None:
        self._link.send(message)

    async def receive(self) -> Event | None:
        try:
            message = await self._link.receive()
        except Exception as error:
            self._break(error)
            return None
        # The library would stop reading at an error that is no object, and the agent's words would be lost.
        if message and not isinstance(message.get("error") or {}, dict):
            message["error"] = {"message": str(message["error"])}
        return message

    async def close(self) -> None:
        self.listening = False

    def _break(self, error: Exception) -> None:
        if not self._broken.done():
            self._broken.set_result(error)

    async def ask(self, method: str, **params: Any) -> Event:
        request = asyncio.ensure_future(self.connection.send_request(method, params))
        try:
            await asyncio.wait([request, self._broken], return_when=asyncio.FIRST_COMPLETED)
        finally:
            request.cancel()
            (answer,) = await asyncio.gather(request, return_exceptions=True)
        if self._broken.done():
            raise self._broken.result()
        if isinstance(answer, RequestError):
            raise self._declined(answer)
        if isinstance(answer, BaseException):
            raise await self._link.died()
        return answer if isinstance(answer, dict) else {}

    def _declined(self, error: RequestError) -> ProviderFailure:
        details = error.data.get("details") if isinstance(error.data, dict) else error.data
        message = f"{error} {details or ''}"
        # Gemini CLI passes the HTTP status on as the code.
        kind = kind_of(message, error.code if isinstance(error.code, int) and error.code > 0 else None)
        return self._turn.failure(
            message, "auth" if kind == "error" and error.code == _SIGN_IN_NEEDED else kind
        )

    async def _serve(self, method: str, params: Any, is_notification: bool) -> Event | None:
        try:
            with tolerating(self._turn, params):
                if method == "session/request_permission":
                    return {"outcome": self.watcher.permission(params)}
                if method == "session/update" and self.listening and not self._broken.done():
                    self.watcher.update(params["update"])
        except Exception as error:
            self._break(error)
        if is_notification:
            return None
        raise RequestError.method_not_found(method)
