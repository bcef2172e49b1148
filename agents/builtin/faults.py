"""What a failed request means, and how long to wait before the next."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import monotonic, time

from ...domain.activity import FaultKind
from ...domain.text import one_line
from ..limits import LONGEST_PASSING_S, limit_in, wait_in
from ..protocol import ProviderFailure
from .target import Endpoint

FIRST_WAIT_S = 0.5
PATIENCE_AT_START_S = 2.5
"""Short, because nothing is lost yet by moving on to another route."""
PATIENCE_S = 90.0
_RETRIES = 6

_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|input token count|prompt length"
    r"|maximum number of tokens|reduce the length|too large for model|token limit|input length",
    re.IGNORECASE,
)
_STALE_THINKING = re.compile(r"thinking.{0,80}(signature|modified|bound to)|signature.{0,40}thinking", re.I)
_USER_AFTER_TOOL = re.compile(r"role\W+user\W+after role\W+tool", re.IGNORECASE)
_BUSY = (429, 503, 529)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid")
_NO_TOOLS = re.compile(r"does not support tools|support tool use", re.I)
_MESSAGE = re.compile(r"""["'](?:message|error)["']:\s*(["'])(.+?)(?<!\\)\1""")
_WRAPPING = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception|Timeout)\w*(?::| -)\s*)+")
_NETWORK = ("TransportError", "ConnectionError", "TimeoutError", "APITimeoutError")
_FIXES: dict[FaultKind, str] = {
    "auth": "Check the provider's key.",
    "connection": "Check the network and the provider's api_base.",
    "unsupported": "Check the provider's models and api_base.",
}


class TooLong(ProviderFailure):
    def __init__(self, model: str) -> None:
        super().__init__(
            "unsupported",
            f"{model}: The task doesn't fit the context. "
            "Shorten it, use another model, or correct the provider's context_tokens.",
        )


class StaleThinking(ProviderFailure):
    """The vendor refuses thinking that it signed for a conversation that has changed since."""


class UserAfterTool(ProviderFailure):
    """The vendor wants the model to speak between a tool's result and the user."""


@dataclass(frozen=True)
class Trouble:
    kind: FaultKind
    message: str
    passing: bool = False
    """The same request may succeed later."""
    retry_after_s: float | None = None
    cut: bool = False
    too_long: bool = False
    raised_as: type[ProviderFailure] = ProviderFailure

    def failure(self, target: Endpoint) -> ProviderFailure:
        model = target.name
        if self.too_long:
            return TooLong(model)
        fix = "Its log is in the data folder, under local/." if target.embedded else _FIXES.get(self.kind, "")
        if _NO_TOOLS.search(self.message):
            fix = 'Give the provider edit_format = "whole-file".'
        resets_at = time() + self.retry_after_s if self.retry_after_s else None
        return self.raised_as(self.kind, f"{model}: {self.message.rstrip('.')}. {fix}".strip(), resets_at)


CUT = Trouble("connection", "The answer broke off", passing=True, cut=True)


def diagnose(error: Exception, *, begun: bool) -> Trouble:
    """`begun` says that part of the answer had arrived."""
    chain = list(_chain(error))
    text = " ".join(f"{link} {getattr(link, 'body', '')}" for link in chain)
    # litellm reports a failed connection as the server's own error 500.
    if any(kind.__name__ in _NETWORK for link in chain for kind in type(link).__mro__):
        return CUT if begun else Trouble("connection", f"No connection ({_said(error)})", passing=True)
    status = getattr(error, "status_code", None)
    if not isinstance(status, int):
        return Trouble("error", _said(error))
    message, wait = f"{_said(error)} (HTTP {status})", _retry_after(chain, text)
    limit = limit_in(text, wait)
    if status == 402 or limit == "usage_limit":
        # A short wait says nothing of when a day's quota returns.
        return Trouble(
            "usage_limit", message, retry_after_s=wait if (wait or 0) > LONGEST_PASSING_S else None
        )
    # litellm reports Anthropic's 529 as a 500.
    if status in _BUSY or "overloaded" in text.lower():
        return Trouble("rate_limit", message, passing=True, retry_after_s=wait)
    if status == 413 or _TOO_LONG.search(text):
        return Trouble("unsupported", message, too_long=True)
    if _STALE_THINKING.search(text):
        return Trouble("unsupported", message, raised_as=StaleThinking)
    if _USER_AFTER_TOOL.search(text):
        return Trouble("unsupported", message, raised_as=UserAfterTool)
    if status in (401, 403) or _BAD_KEY.search(text):
        return Trouble("auth", message)
    if status >= 500 or status in (408, 409):
        return Trouble("error", message, passing=True, retry_after_s=wait)
    return Trouble("unsupported", message)


@dataclass
class BackOff:
    """The waits between the tries of one request."""

    at_start: bool
    has_fallback: bool = True
    _tries: int = 0
    _cuts: int = 0
    _since: float = 0

    def wait_after(self, trouble: Trouble) -> float | None:
        """None means give up."""
        if self._tries == 0:
            self._since = monotonic()
        wait: float = FIRST_WAIT_S * 2**self._tries * random.uniform(0.8, 1)
        wait = max(wait, trouble.retry_after_s or 0)
        self._tries += 1
        self._cuts += trouble.cut
        hurried = self.at_start and (self.has_fallback or trouble.kind != "rate_limit")
        left = (PATIENCE_AT_START_S if hurried else PATIENCE_S) - (monotonic() - self._since)
        # Half an answer is paid for, so it is asked for again only once.
        return (
            wait if trouble.passing and self._tries <= _RETRIES and self._cuts < 2 and wait < left else None
        )


def _chain(error: BaseException) -> Iterator[BaseException]:
    found = [error]
    for link in found:
        yield link
        causes = (getattr(link, "original_exception", None), link.__cause__, link.__context__)
        found += [cause for cause in causes if isinstance(cause, BaseException) and cause not in found]


def _said(error: Exception) -> str:
    text = str(error)
    quoted = _MESSAGE.search(text)
    said = quoted[2] if quoted else _WRAPPING.sub("", re.split("Traceback|Handle with `", text)[0])
    return one_line(said, 400).rstrip(".") or type(error).__name__


def _retry_after(chain: list[BaseException], text: str) -> float | None:
    for link in chain:
        response = getattr(link, "response", None)
        for holder, name in ((link, "litellm_response_headers"), (link, "headers"), (response, "headers")):
            headers = {key.lower(): value for key, value in (getattr(holder, name, None) or {}).items()}
            if (seconds := _seconds(str(headers.get("retry-after", "")))) is not None:
                return seconds
    return wait_in(text)


def _seconds(value: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d*)?", value.strip()):
        return float(value)
    try:
        return max(0, parsedate_to_datetime(value).timestamp() - time())
    except ValueError:
        return None
