"""What every agent is: brief and folder in, typed events out, then a reply."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..domain.activity import Fault, FaultKind, Line, Session, Usage
from ..domain.brief import Brief
from ..domain.home import Home
from ..domain.route import Route
from ..domain.settings import Price, Provider
from ..workspace.sandbox import Jail

Emit = Callable[[Line | Usage | Session], None]
"""Call it on the event loop's thread, as things happen: a run can be cancelled at any moment."""


@dataclass(frozen=True)
class Job:
    brief: Brief
    route: Route
    provider: Provider
    home: Home
    lane: str
    attempt: int
    jail: Jail
    """For an agent program: with provider keys, the provider's `env` and its `writable` folders."""
    shell: Jail
    """For commands that twokey runs on a model's behalf: no provider keys."""
    session: str | None = None
    """The conversation to continue with `brief.follow_up`. If that fails, start anew with `brief.text`."""
    has_fallback: bool = True
    """Whether another route takes over after a failure at the start. If none does, waiting is better."""

    @property
    def folder(self) -> Path:
        return self.jail.folder


@dataclass(frozen=True)
class Reply:
    text: str = ""
    """The child's last message."""
    data: dict[str, Any] | None = None
    """Its reply, if it gave that through a schema or a tool. Otherwise the reply is read from `text`."""
    crash: str = ""
    """How its program failed, if that ended with an error."""


class ProviderFailure(Exception):
    def __init__(self, kind: FaultKind, message: str, resets_at: float | None = None) -> None:
        super().__init__(message)
        self.fault = Fault(kind=kind, message=message, resets_at=resets_at)


@dataclass(frozen=True)
class Abilities:
    """What one model of a provider can do, and whether it can run now."""

    reasoning: tuple[str, ...] = ()
    """The levels that it accepts, lowest first."""
    fast: bool = False
    price: Price | None = None
    subscription: bool = False
    missing: str | None = None
    """Why it can't run, with the fix."""


class Agent(Protocol):
    """A module with these two functions. Importing it is cheap: heavy libraries load inside `run`."""

    def offer(self, provider: Provider, model: str) -> Abilities:
        """Starts no program and makes no request."""

    async def run(self, job: Job, emit: Emit) -> Reply:
        """Raises ProviderFailure. Cancelling it ends all of its processes."""
