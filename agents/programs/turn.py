"""One run of an agent program, as twokey sees it: what it says and does, spends, and fails at."""

import json
import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from ...domain.activity import FaultKind, Line, LineKind, Session
from ...domain.claim import find_claim
from ...domain.text import one_line
from ..limits import wait_in
from ..protocol import Emit, Job, ProviderFailure, Reply
from .catalog import on_subscription, program_of
from .faults import kind_of, reset_time
from .journals import Journal
from .meter import Meter

PROMPTS = Path(__file__).with_name("prompts")
_SHOWN_OUTPUT_LINES = 6
_LONGEST_MESSAGE = 600
_MOST_RETRIES = 10
_LONGEST_STARTUP_WAIT_S = 5
LONGEST_WAIT_S = 60

Speech = Literal["text", "thinking"]


class CannotContinue(Exception):
    """The program no longer has the conversation."""


@dataclass(frozen=True)
class ProgramConversation:
    id: str
    folder: str
    cost: float = 0
    """So far, for an agent that reports only a running total."""

    @classmethod
    def read(cls, token: str | None) -> Self | None:
        try:
            return cls(**json.loads(token or ""))
        except (ValueError, TypeError):
            return None

    @classmethod
    def of(cls, job: Job) -> Self | None:
        """A conversation is full of its folder's paths, so it can't go on in another."""
        found = cls.read(job.session)
        return found if found and found.folder == str(job.folder) else None


class Turn:
    def __init__(self, job: Job, emit: Emit, earlier: ProgramConversation | None) -> None:
        self.job, self.earlier, self._emit = job, earlier, emit
        self.program = program_of(job.provider)
        self.title = self.program.title if self.program else Path(job.provider.command[0]).name
        self.model = None if job.route.model == "default" else job.route.model
        self.meter = Meter(emit, job.provider.price, estimated=on_subscription(job.provider))
        self.meter.model, self.meter.fast = self.model, job.route.fast
        self.journal = Journal(job.folder, "")
        self.answered = False
        """Whether the model has been heard from."""
        self.acted = False
        self.conversation = earlier
        """The one to go on with after this turn."""
        self.retries = 0
        self._message: list[str] = []
        self._closing: list[str] = []
        """The last messages with no tool call between them, which together are the answer."""
        self._spoke_last = False
        self._kind: Speech = "text"
        self._pending = ""

    @property
    def prompt(self) -> str:
        if self.earlier is None:
            return self.job.brief.text
        return self.job.brief.follow_up or (PROMPTS / "continue.md").read_text(encoding="utf-8")

    def again(self) -> "Turn":
        """The turn that takes this one up after a passing failure."""
        job = self.job
        if self.answered:
            job = replace(job, brief=job.brief.but(follow_up=None))
        turn = Turn(job, self._emit, self.conversation)
        turn.acted = self.acted
        return turn

    def opened(self, journal: Journal) -> None:
        """Call before the prompt goes out, if the conversation is an earlier one."""
        self.journal = journal
        if self.earlier:
            for key, spend in journal.news():
                self.meter.skip(key, spend)
            journal.failures.clear()

    def hear_of_failures(self) -> None:
        while self.journal.failures:
            self.retrying(self.journal.failures.pop(0))

    def count_spending(self) -> None:
        for key, spend in self.journal.news():
            self.meter.count(key, spend)

    def remember(self, cost: float) -> None:
        if self.journal.session:
            self.conversation = ProgramConversation(self.journal.session, str(self.job.folder), cost)
            self._emit(Session(token=json.dumps(vars(self.conversation))))

    def _heard(self) -> None:
        self.retries = 0
        if not self.answered:
            self.answered = True
            # Only now is the brief sure to be in the conversation, so that a follow-up alone makes sense.
            self.remember(self.earlier.cost if self.earlier else 0)

    def say(self, kind: Speech, piece: str) -> None:
        """A part of a message, cut anywhere. It is shown line by line."""
        if not isinstance(piece, str):
            raise TypeError("a message is text")
        self._heard()
        if kind != self._kind:
            self._end_line()
        self._kind = kind
        if kind == "text":
            self._message.append(piece)
        *whole, self._pending = (
            (self._pending + piece).split("\n") if "\n" in piece else [self._pending + piece]
        )
        for line in whole:
            self._show(line)

    def end_message(self) -> None:
        self._end_line()
        if (message := "".join(self._message)).strip():
            self._closing = [*self._closing, message] if self._spoke_last else [message]
            self._spoke_last = True
        self._message.clear()

    def _end_line(self) -> None:
        line, self._pending = self._pending, ""
        self._show(line)

    def _show(self, line: str) -> None:
        if line.startswith("{") and (claim := find_claim(line)):
            line = claim.summary or claim.decision
        for part in filter(str.strip, line.split("\n")):
            self._emit(Line(self._kind, part))

    def tool(self, kind: LineKind, subject: str, added: int = 0, removed: int = 0) -> None:
        self._heard()
        self.end_message()
        self.acted, self._spoke_last = True, False
        self._emit(Line(kind, subject.replace(f"{self.job.folder}{os.sep}", ""), added, removed))

    def output(self, text: str) -> None:
        """The end of what a command printed."""
        for line in text.rstrip().rsplit("\n", _SHOWN_OUTPUT_LINES)[-_SHOWN_OUTPUT_LINES:]:
            if line.strip():
                self._emit(Line("output", line))

    def notice(self, text: str) -> None:
        self._emit(Line("notice", one_line(text, _LONGEST_MESSAGE)))

    def retrying(self, message: str, kind: FaultKind | None = None, wait_s: float | None = None) -> None:
        """The program met an error and means to try again. Raises if that is not worth waiting for.

        While another route could take over at no cost, it gets one quick retry: enough to refresh a
        sign-in or get over a blip. After that, its own patience applies.
        """
        kind, wait_s = kind or kind_of(message), wait_in(message) if wait_s is None else wait_s
        self.retries += 1
        patient = self.is_worth_waiting(kind)
        allowed = _MOST_RETRIES if patient and kind != "auth" else 1
        if wait_s is None:
            slow = not patient and kind in ("rate_limit", "auth")
        else:
            slow = not self.acted and wait_s > (LONGEST_WAIT_S if patient else _LONGEST_STARTUP_WAIT_S)
        if kind == "usage_limit" or self.retries > allowed or slow:
            resets_at = time.time() + wait_s if wait_s and kind == "rate_limit" else None
            raise self.failure(message, kind, resets_at)
        self.notice(f"{self.title} is retrying: {message}")

    def is_worth_waiting(self, kind: FaultKind) -> bool:
        return self.acted or (kind == "rate_limit" and not self.job.has_fallback)

    def failure(
        self, message: str, kind: FaultKind | None = None, resets_at: float | None = None
    ) -> ProviderFailure:
        kind = kind or kind_of(message)
        if kind in ("usage_limit", "rate_limit"):
            resets_at = resets_at or reset_time(message)
        said = f"{self.title}: {one_line(message, _LONGEST_MESSAGE)}"
        said += "" if said.endswith((".", "?", "!")) else "."
        if kind == "auth" and self.program:
            said += f" {doubt}." if (doubt := self.program.doubt(self.job.jail.env)) else ""
            said += f" Check its key, or sign in with `{self.program.sign_in}`."
        return ProviderFailure(kind, said, resets_at)

    def reply(self, structured: dict[str, Any] | None = None) -> Reply:
        self.end_message()
        return Reply("\n\n".join(self._closing), structured)
