"""Starting, reading and steering delegations from any process. Any call may block."""

import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.activity import Line
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.events import Opened, Requested, Settled
from ..domain.home import CHILD_MARK, Home
from ..domain.lane import LaneState
from ..domain.plan import FOLLOW_UP_LANE, Plan
from ..domain.requests import Accept, Cancel, Reject, Request, TakeOver
from ..domain.terms import Origin, Proposal
from ..domain.verdict import BaseResult
from ..domain.words import lane_reason
from ..store.summaries import Query, Summary
from ..workspace.repo import Repo
from ..workspace.site import Site
from .child_guard import refuse_in_child
from .lookup import Lookup
from .runner import ownership
from .runner.minder import Minder
from .runner.waiting import Wait, wake

if TYPE_CHECKING:
    from .proposal import Options

_POLL_S = 0.05
_START_NO_CHILD = (
    *("accept", "undo", "select", "amend", "allow", "mark_known"),
    *("reject", "cancel", "reroute", "weigh"),
)


class Client(Lookup):
    def __init__(self, home: Home, folder: Path, origin: Origin = "cli", caller: str | None = None) -> None:
        super().__init__(home, folder)
        self.origin, self.caller = origin, caller

    @cached_property
    def _minder(self) -> Minder:
        return Minder(self.store, self.folder, self.launch)

    def get(self, delegation: str) -> Delegation:
        """Its state, after recovering it from a dead runner or starting one that it waits for."""
        d = self.store.load(delegation)
        if not d.busy or os.environ.get(CHILD_MARK):
            return d
        self._writable_store()
        self._minder.mind(delegation, self._last_good_config)
        return self.store.load(delegation)

    def search(self, query: Query) -> list[Summary]:
        for summary in self.store.search(Query(state=("queued", "running"))):
            self.get(summary.id)
        return self.store.search(query)

    def propose(self, plan: Plan, options: "Options | None" = None) -> Proposal:
        from .proposal import Options, propose

        refuse_in_child(self.folder)
        site = Site(self.repo, self.home, self.config)
        return propose(site, self.store, plan, options or Options(), self.origin).but(caller=self.caller)

    def propose_rerun(
        self, delegation: str, options: "Options | None" = None, plan: Plan | None = None
    ) -> Proposal:
        """The same plan at today's HEAD."""
        from .proposal import Options, propose

        refuse_in_child(self.folder)
        d = self.get(delegation)
        if d.proposal.kind != "work":
            raise UserError(f"{d.id} only made a plan, so it can't be rerun. Run that plan instead.")
        if d.proposal.existing:
            raise UserError(f"{d.id} only judged work that was there. Run `twokey verify` again instead.")
        plan = plan or d.plan
        if d.following_up:
            plan = plan.but(lanes=tuple(lane for lane in plan.lanes if lane.name != FOLLOW_UP_LANE))
        proposal = propose(self.site_of(d), self.store, plan, options or Options(), self.origin, d)
        return proposal.but(rerun_of=d.id)

    def propose_verify(
        self,
        revisions: str | None = None,
        checks: Sequence[str] = (),
        tags: Sequence[str] = (),
        options: "Options | None" = None,
    ) -> Proposal:
        """To judge a range as `git diff` reads it. With none: the user's files, since the branch began."""
        from .existing_work import propose_existing
        from .proposal import Options

        refuse_in_child(self.folder)
        site = Site(self.repo, self.home, self.config)
        proposal = propose_existing(
            site, self.store, revisions, checks, tags, options or Options(), self.origin
        )
        return proposal.but(caller=self.caller)

    def try_base(
        self,
        proposal: Proposal,
        tell: Callable[[Line], None] = lambda line: None,
        stop: Callable[[], bool] = lambda: False,
    ) -> BaseResult | None:
        """What its checks give before any change. `tell` hears setup's output; `stop` ends it, with None."""
        from .base_check import try_base

        return try_base(self.home, self.config, proposal, tell, stop)

    def open(self, proposal: Proposal) -> str:
        """Record an approved proposal. `launch` or `serve` then sets it going."""
        refuse_in_child(self.folder)
        delegation = os.urandom(5).hex()
        for object_id in filter(None, (proposal.base, proposal.existing)):
            Repo(Path(proposal.repo), Path(proposal.git_dir)).keep(delegation, object_id)
        self._writable_store().append(delegation, Opened(proposal=proposal))
        return delegation

    def launch(self, delegation: str) -> None:
        self._minder.spawn(delegation)

    def serve(self, delegation: str, *, probes: bool = True) -> None:
        """Be its runner, in this thread, if it wants one. That includes its line probes."""
        d = self.store.load(delegation)
        if ownership.wants_runner(d):
            config, wait = self.config, Wait(self.tell)
            at_rest = partial(self._minder.start_next, d.proposal.git_dir, config)
            ownership.serve(
                self._writable_store(), config, d.id, probes=probes, at_rest=at_rest, held_up=wait.on
            )

    def start(self, proposal: Proposal) -> str:
        delegation = self.open(proposal)
        self.launch(delegation)
        return delegation

    def start_all(self, proposals: Sequence[Proposal]) -> list[str]:
        """A backlog. Its delegations start in this order, as the ceiling leaves room."""
        delegations = [self.open(proposal.but(in_backlog=True)) for proposal in proposals]
        for git_dir in {proposal.git_dir for proposal in proposals}:
            self._minder.start_next(git_dir, self.config)
        return delegations

    def run(self, proposal: Proposal) -> Delegation:
        delegation = self.open(proposal)
        self.serve(delegation)
        self.wait([delegation])
        return self.get(delegation)

    def ask(self, delegation: str, request: Request) -> int:
        """Record a request, without seeing to a runner. Its `seq` finds the answer."""
        refuse_in_child(self.folder)
        d = self.get(delegation)
        if isinstance(request, Cancel | Reject):
            wake(d)
        # Whatever else is broken, a child can be stopped, and work that nothing can reach discarded.
        if not (isinstance(request, Cancel) and d.driven):
            self.config  # noqa: B018 (it raises if a runner could not read it)
        if not (isinstance(request, Cancel) or request == Reject()):
            self.repo_holding(d)
        return self._writable_store().append(delegation, Requested(request=request)).seq

    def request(self, delegation: str, request: Request) -> int:
        seq = self.ask(delegation, request)
        if ownership.wants_runner(self.store.load(delegation)):
            self.launch(delegation)
        return seq

    def perform(self, delegation: str, request: Request) -> Settled:
        # A command does such work itself, so that hooks, signing and ssh have the user's terminal.
        # Where lanes wait for a runner, it would become theirs, and not return until they end.
        d = self.get(delegation)
        frees_lanes = any(lane.status == "waiting" for lane in d.lanes)
        if self.origin == "cli" and request.do in _START_NO_CHILD and not (d.busy or frees_lanes):
            seq = self.ask(delegation, request)
            self.serve(delegation, probes=False)
        else:
            seq = self.request(delegation, request)
        try:
            return self.answer(delegation, seq)
        except KeyboardInterrupt:
            if isinstance(request, Accept) and request.if_verified:
                self._withdraw(delegation, seq)
            raise

    def _withdraw(self, delegation: str, seq: int) -> None:
        """Consent that still waits for the gate ends with the command that gave it."""
        d = self.store.load(delegation)
        if d.verdict is None and any(ask.seq == seq for ask in d.pending):
            self.store.append(delegation, Settled(request=seq, ok=False, message="It was withdrawn."))

    def take_over(self, delegation: str, name: str) -> LaneState:
        """Stop the lane's child, and wait until its folder is ready for the user."""
        if not (answer := self.perform(delegation, TakeOver(lane=name))).ok:
            raise (UserError if answer.misuse else Refusal)(answer.message)
        wait = Wait(self.tell)
        while True:
            d = self.get(delegation)
            lane = next((each for each in d.named(name) if each.open), d.meant(name))
            if lane.status == "by_hand" and lane.last and lane.last.checkout:
                return lane
            if not d.busy or lane.status not in ("queued", "by_hand"):
                raise Refusal(f"The folder of lane {lane.name} could not be opened. {lane_reason(lane)}")
            wait.on(d)
            time.sleep(_POLL_S)

    def answer(self, delegation: str, seq: int) -> Settled:
        wait = Wait(self.tell)
        while True:
            d = self.get(delegation)
            if settled := next(ask.settled for ask in d.asks if ask.seq == seq):
                return settled
            wait.on(d)
            time.sleep(_POLL_S)

    def wait(self, delegations: Sequence[str], timeout: float | None = None, *, probes: bool = True) -> bool:
        """Until none is queued, running or probing its lines; False if the time ran out first."""
        deadline, wait = time.monotonic() + (float("inf") if timeout is None else timeout), Wait(self.tell)
        for delegation in delegations:
            while (d := self.get(delegation)).busy or (probes and self.is_probing(d)):
                if time.monotonic() >= deadline:
                    return False
                wait.on(d, expected=True)
                time.sleep(_POLL_S)
        return True
