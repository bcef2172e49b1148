"""Running a child to its end: steering, stalls and the time limit."""

import asyncio
from dataclasses import dataclass, field, replace

from ..agents.protocol import Job, ProviderFailure, Reply
from ..agents.registry import agent_for
from ..domain.activity import TOOL_KINDS, Fault, Line, Session, Usage
from ..domain.attempt import Order, Stopped
from ..domain.brief import Brief
from ..domain.bugs import cause
from ..domain.errors import TwokeyError
from ..domain.events import SessionOpened, Spent, Stalled, Steered
from ..domain.route import Route
from ..workspace.clock import TICK_S, Stopwatch
from ..workspace.site import Lease
from .signals import Emit, Signals, end


def job_for(lease: Lease, order: Order, route: Route, brief: Brief, session: str | None = None) -> Job:
    job = job_in(lease, order.lane, order.number, route, brief)
    return replace(job, session=session, has_fallback=order.has_fallback or route != order.route)


def job_in(lease: Lease, lane: str, attempt: int, route: Route, brief: Brief) -> Job:
    site = lease.site
    provider = site.config.provider(route.provider)
    jail = lease.jail(read_only=brief.read_only, keys=True)
    return Job(
        brief=brief,
        route=route,
        provider=provider,
        home=site.home,
        lane=lane,
        attempt=attempt,
        jail=jail.with_env(provider.env).with_writable(*provider.writable),
        shell=lease.jail(read_only=brief.read_only),
    )


@dataclass
class Ending:
    """How a child ended."""

    reply: Reply = field(default_factory=Reply)
    stopped: Stopped | None = None
    fault: Fault | None = None
    ran_tools: bool = False


class Child:
    def __init__(self, lease: Lease, order: Order, emit: Emit, signals: Signals) -> None:
        self._lease, self._order, self._emit, self._signals = lease, order, emit, signals
        self._session, self._recorded = order.session, False
        self._clock = Stopwatch()
        self._ending = Ending()
        self._heard_at, self._stalled = self._clock.seconds, False
        self._failure: Exception | None = None

    async def run(self) -> Ending:
        """All of its processes have ended by the time this returns."""
        brief, signals, ending = self._order.brief, self._signals, self._ending
        deadline = self._clock.seconds + self._order.timeout_s
        while True:
            if signals.messages:
                brief = self._steered(brief)
            if signals.stopped or self._clock.seconds >= deadline:
                ending.stopped = signals.stopped or "timed_out"
                break
            if await self._turn(brief, deadline) and (ending.fault or not signals.messages):
                break
        signals.listening = False
        if signals.stopped == "over_budget" and not ending.stopped:
            signals.stopped = None
        return ending

    def _steered(self, brief: Brief) -> Brief:
        text = "\n\n".join(self._signals.messages)
        self._signals.messages.clear()
        self._emit(Steered(lane=self._order.lane, text=text))
        self._emit(Line("notice", f"You: {text}"))
        steered = brief.continued(text)
        # A follow-up that the child never got to act on must not be lost.
        unheard = brief.follow_up and not self._ending.ran_tools
        return steered.but(follow_up=f"{brief.follow_up}\n\n{text}") if unheard else steered

    async def _turn(self, brief: Brief, deadline: float) -> bool:
        """Run the agent until it ends (True), or until a signal or the deadline cuts it short."""
        signals, stall_s = self._signals, self._lease.site.config.stall_s
        task = asyncio.ensure_future(self._agent(brief))
        try:
            while not (task.done() or signals.stopped or signals.messages or self._clock.seconds >= deadline):
                quiet = self._clock.seconds - self._heard_at
                if quiet >= stall_s and not self._stalled:
                    self._stalled = True
                    self._emit(Stalled(lane=self._order.lane))
                await signals.wait(task, min(deadline - self._clock.seconds, stall_s, TICK_S))
            ended = task.done()
        finally:
            await end(task)
        if self._failure:
            raise self._failure
        return ended

    async def _agent(self, brief: Brief) -> None:
        ending = self._ending
        try:
            job = job_for(self._lease, self._order, self._order.route, brief, self._session)
            ending.reply = await agent_for(job.provider).run(job, self._hear)
        except ProviderFailure as failure:
            ending.fault = failure.fault
        except TwokeyError as error:
            ending.fault = Fault(kind="launch", message=str(error))
        except Exception as error:
            # An adapter's own defect must not cost the child's work, or the other lanes.
            ending.fault = Fault(
                kind="error", message=cause(error, self._lease.site.home, self._lease.site.repo.root)
            )
        if ending.fault:
            ending.stopped = "provider_failed"

    def _hear(self, said: Line | Usage | Session) -> None:
        lane, self._heard_at = self._order.lane, self._clock.seconds
        try:
            if self._stalled:
                self._stalled = False
                self._emit(Stalled(lane=lane, stalled=False))
            if isinstance(said, Line):
                self._ending.ran_tools |= said.kind in TOOL_KINDS
                self._emit(said)
            elif isinstance(said, Usage):
                self._emit(Spent(lane=lane, usage=said))
            elif said.token != self._session or not self._recorded:
                self._session, self._recorded = said.token, True
                self._emit(SessionOpened(lane=lane, token=said.token))
        except Exception as error:
            # History can't be written. That is twokey's failure, not the provider's.
            self._failure = error
            raise
