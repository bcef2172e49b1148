"""What a delegation's runner holds: its state, its means, and the attempts under way."""

import asyncio
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...attempt.signals import Emit, Signals
from ...domain.activity import Line
from ...domain.attempt import Stopped
from ...domain.bugs import cause
from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...domain.events import BaseFailing, Entry, Event, LaneStopped, SessionOpened, Spent
from ...domain.fold import apply
from ...domain.settings import Config, load_config
from ...gate.gate import Gate
from ...store.output import Transcript
from ...store.store import Store
from ...workspace.clock import Stopwatch
from ...workspace.repo import Repo
from ...workspace.site import Site
from .executor import Executor, Local


class Run:
    """Only the holder of the delegation's lock may make one."""

    def __init__(self, store: Store, config: Config, delegation: str) -> None:
        self.store, self.config, self.id = store, config, delegation
        self.state = store.load(delegation)
        self.repo = Repo(Path(self.state.proposal.repo), Path(self.state.proposal.git_dir))
        self.site = Site(self.repo, store.home, config)
        self.tasks: dict[str, asyncio.Task[None]] = {}
        """Each lane that is queued or under way."""
        self.signals: dict[str, Signals] = {}
        """Each lane that is in an attempt."""
        self.interruption: str | None = None
        """Set it to make the runner store all work and leave."""
        self._clock, self._began_at = Stopwatch(), time.time()
        self._transcripts: list[Transcript] = []
        self._turn = threading.Lock()
        """A landing records from another thread, and an older state must not replace a newer one."""

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.site)

    @cached_property
    def executor(self) -> Executor:
        if address := self.state.terms.cluster:
            from ..cluster.executor import Cluster

            return Cluster(self.site, address)
        return Local(self.gate, self.state.terms)

    async def see_providers(self) -> None:
        """Call before choosing a route: on a cluster, the providers are those of today's workers."""
        self.config = await self.executor.routing(self.config)

    def reread_providers(self) -> None:
        """The user may have mended or added one while other lanes ran. A broken file changes nothing."""
        with suppress(UserError):
            now = load_config(self.store.home.config_file)
            providers = {**self.site.config.providers, **now.providers}
            self.site = replace(self.site, config=self.site.config.but(providers=providers))
            self.config = self.config.but(providers=now.providers, pins=now.pins)
            self.gate.site, self.store.secrets = self.site, self.site.config.secrets()

    def reread_config(self) -> None:
        """For a recheck, which a new `writable` folder or a longer time limit may be meant to cure."""
        self.config = load_config(self.store.home.config_file)
        self.site = replace(self.site, config=self.config)
        # A gate trusts the failures that it has seen on the base itself, and these may be cured by now.
        self.gate = Gate(self.site)
        if not self.state.terms.cluster:
            self.executor = Local(self.gate, self.state.terms)
        self.store.secrets = self.config.secrets()

    def record(self, *events: Event) -> None:
        if events:
            with self._turn:
                self.state = self.store.append(self.id, *events)

    def foresee(self, *events: Event) -> Delegation:
        """The state as it will be once these events are stored."""
        state = self.state
        for event in events:
            state = apply(state, Entry(state.seq, self.id, state.updated_at, event))
        return state

    def say(self, lane: str, text: str) -> None:
        """Add a notice to the output of a lane that is in no attempt."""
        attempt = max(1, len(self.state.lane(lane).attempts))
        transcript = Transcript(self.id, lane, attempt, self.store.secrets_of(self.state))
        transcript.add(Line("notice", text))
        with self.store.writing() as db:
            transcript.flush(db)

    def suspended_s(self) -> float:
        """For how long this runner has been suspended in all. It must be asked several times a second."""
        return time.time() - self._began_at - self._clock.seconds

    def cause(self, error: BaseException) -> str:
        return cause(error, self.store.home, self.repo.root)

    def refresh(self) -> None:
        """Take in the requests that clients have appended, and keep the clock going."""
        self.suspended_s()
        with self._turn:
            self.state = self.store.load(self.id)

    @contextmanager
    def attending(self, lane: str) -> Iterator[tuple[Emit, Signals]]:
        """The two channels of the lane's newest attempt."""
        transcript = Transcript(
            self.id, lane, len(self.state.lane(lane).attempts), self.store.secrets_of(self.state)
        )
        self._transcripts.append(transcript)
        self.signals[lane] = Signals()

        def emit(said: Event | Line) -> None:
            if isinstance(said, Line):
                transcript.add(said)
            else:
                self._note(said)

        try:
            yield emit, self.signals[lane]
        finally:
            del self.signals[lane]
            self.flush()
            self._transcripts.remove(transcript)

    def _note(self, event: Event) -> None:
        if isinstance(event, BaseFailing) and set(event.tests) <= set(self.state.base_failures):
            return
        self.record(event)
        if isinstance(event, SessionOpened):
            attempt = self.state.lane(event.lane).attempts[-1]
            # An agent program can continue its conversation only in the same folder.
            if attempt.checkout and not attempt.worker:
                self.site.checkout_at(attempt.checkout).reserve()
        if isinstance(event, Spent) and self.state.over_budget:
            for name, signals in self.signals.items():
                if self.state.lane(name).attempts[-1].usage.billed_usd:
                    signals.stop("over_budget")

    def flush(self) -> None:
        if waiting := [transcript for transcript in self._transcripts if transcript.waiting]:
            with self.store.writing() as db:
                for transcript in waiting:
                    transcript.flush(db)

    async def halt(self, lanes: Iterable[str], why: Stopped = "cancelled") -> None:
        """Stop these lanes, and wait until their work is stored."""
        lanes = list(lanes)
        tasks = [self.tasks[name] for name in lanes if name in self.tasks]
        for name in lanes:
            if name in self.signals:
                self.signals[name].stop(why)
            elif name in self.tasks:
                self.tasks[name].cancel()
        if tasks:
            await asyncio.wait(tasks)
        queued = [name for name in lanes if self.state.lane(name).status == "queued"]
        if why == "cancelled":
            self.record(*(LaneStopped(lane=n, reason="It was cancelled.", cancelled=True) for n in queued))
