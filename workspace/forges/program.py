"""Running a forge's program: within limits, never prompting, and with failures that name their cure."""

import json
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...domain.errors import Refusal
from ...domain.text import clip

TIMEOUT_S = 120
LARGEST_REPLY = 16 * 2**20
_LOG_TAIL = 2**20
_QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GLAB_CHECK_UPDATE": "false",
    "CLICOLOR_FORCE": "0",
    "NO_COLOR": "1",
}
_RATE_LIMITED = re.compile(r"rate limit|HTTP 429|\b429 (?:Too Many|\{|Retry)", re.IGNORECASE)
_SIGNED_OUT = re.compile(r"auth login|HTTP 401|401 Unauthorized|Bad credentials", re.IGNORECASE)


class ForgeUnavailable(Refusal):
    """The forge will answer no request for now, whatever it is about."""


@dataclass(frozen=True)
class ForgeProgram:
    name: str
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def text(self, purpose: str, *args: str, stdin: str = "") -> str:
        """`purpose` completes "could not …"."""
        reply = bytearray()
        for chunk in self._output(purpose, args, stdin):
            reply += chunk
            if len(reply) > LARGEST_REPLY:
                limit = f"{LARGEST_REPLY // 2**20} MB"
                raise Refusal(f"{self.name} could not {purpose}: it is over the limit of {limit}.")
        return reply.decode(errors="replace")

    def tail(self, purpose: str, *args: str) -> str:
        """The end of an output of any length."""
        kept = b""
        for chunk in self._output(purpose, args, ""):
            kept = (kept + chunk)[-_LOG_TAIL:]
        return kept.decode(errors="replace")

    def pages(self, purpose: str, *args: str) -> list[Any]:
        """With `--paginate`, the programs print one JSON document after another."""
        text, decoder, pages = self.text(purpose, *args).strip(), json.JSONDecoder(), []
        while text:
            page, end = decoder.raw_decode(text)
            pages.append(page)
            text = text[end:].lstrip()
        return pages

    @contextmanager
    def reading(self, purpose: str) -> Iterator[None]:
        """Around the reading of replies, which a proxy or an old server may give in another shape."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Refusal(
                f"{self.name} could not {purpose}: the reply is not in the expected form. "
                f"Check `{self.name} auth status`, and that {self.name} is up to date."
            ) from None

    def _output(self, purpose: str, args: tuple[str, ...], stdin: str) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode())
            given.seek(0)
            try:
                process = subprocess.Popen(
                    [self.name, *args],
                    cwd=self.folder,
                    env={**os.environ, **_QUIET, **self.env},
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise ForgeUnavailable(
                    f"{self.name} could not start: {error.strerror}. Install it."
                ) from None
            with process, _time_limit(process):
                assert process.stdout
                while chunk := process.stdout.read(_LOG_TAIL):
                    yield chunk
                process.wait()
            if process.returncode == -signal.SIGKILL:
                raise ForgeUnavailable(f"{self.name} could not {purpose} in {TIMEOUT_S} s. Try again later.")
            if process.returncode:
                errors.seek(0)
                raise self._failure(purpose, errors.read(_LOG_TAIL).decode(errors="replace").strip())

    def _failure(self, purpose: str, said: str) -> Refusal:
        lead, detail = f"{self.name} could not {purpose}", clip(said, 2000)
        if _RATE_LIMITED.search(said):
            return ForgeUnavailable(f"{lead}: the forge's rate limit is used up. Try again later.\n{detail}")
        if _SIGNED_OUT.search(said):
            return ForgeUnavailable(
                f"{lead}: it is not signed in there. Run `{self.name} auth login`.\n{detail}"
            )
        return Refusal(f"{lead}:\n{detail}")


@contextmanager
def _time_limit(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    def stop() -> None:
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(TIMEOUT_S, stop)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        stop()
