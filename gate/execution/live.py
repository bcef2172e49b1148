"""Noticing a failing test while its check still runs."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..runners.reading import plain
from ..runners.runner import Watch

_POLL_S = 0.25
_MOST_TOLD = 3
_LONGEST_LINE = 2000
_PRINTED = re.compile(
    r"^--- FAIL: (\S+)|^test (\S+) \.\.\. FAILED|^not ok \d+ (?:- )?([^#]+)$"
    r"|^ ?FAIL +(\S+\.[cm]?[jt]sx?)|^ ❯ (\S+\.[cm]?[jt]sx?) \(.*failed"
)


class LiveFailures:
    """The names are for showing only. The verdict goes by the runner's report."""

    def __init__(self, watch: Watch, tell: Callable[[str], None]) -> None:
        self._watch, self._tell = watch, tell
        self._told: set[str] = set()
        self._unfinished = b""
        self._read_up_to: dict[Path, int] = {}

    def hear(self, chunk: bytes) -> None:
        *lines, self._unfinished = (self._unfinished[-_LONGEST_LINE:] + chunk).split(b"\n")
        for line in lines:
            may_tell = b"FAIL" in line or b"failed" in line or line.startswith(b"not ok")
            if may_tell and (match := _PRINTED.match(plain(line[:_LONGEST_LINE].decode(errors="replace")))):
                self._saw(next(filter(None, match.groups())))

    async def follow_logs(self) -> None:
        while len(self._told) < _MOST_TOLD:
            await asyncio.sleep(_POLL_S)
            for log in self._watch.logs.glob("*.jsonl"):
                with suppress(OSError):
                    self._read_on(log)

    def _read_on(self, log: Path) -> None:
        start = self._read_up_to.get(log, 0)
        with log.open("rb") as file:
            file.seek(start)
            whole, newline, _ = file.read().rpartition(b"\n")
        self._read_up_to[log] = start + len(whole + newline)
        for line in whole.splitlines():
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                if b'"fail' in line and (entry := json.loads(line))["status"] in ("failed", "failing"):
                    self._saw(
                        "::".join(filter(None, (self._watch.relative(str(entry["file"])), entry["name"])))
                    )

    def _saw(self, name: str) -> None:
        if name not in self._told and len(self._told) < _MOST_TOLD:
            self._told.add(name)
            self._tell(name)
