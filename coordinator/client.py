"""Starting, reading and steering delegations from any process. Any call may block."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.delegation import Delegation
from ..domain.errors import TwokeyError, UserError
from ..domain.events import Opened, Requested, Settled
from ..domain.home import CHILD_MARK, Home
from ..domain.plan import Plan
from ..domain.requests import Accept, Cancel, Reject, Request
from ..domain.settings import Config, load_config
from ..domain.terms import Origin, Proposal
from ..domain.text import some, storable
from ..store.store import Store
from ..store.summaries import Query, Summary
from ..workspace.repo import Repo
from ..workspace.site import Site
from .child_guard import refuse_in_child
from .runner import ownership
from .runner.launch import Launch
from .setup.moved_repository import follow_move

if TYPE_CHECKING:
    from .proposal import Options

_POLL_S = 0.05
_ORPHANED_S = 5
_START_NO_CHILD = (
    "accept",
    "undo",
    "select",
    "amend",
    "allow",
    "mark_known",
    "reject",
    "cancel",
    "reroute",
    "weigh",
)


class Client:
    def __init__(self, home: Home, folder: Path, origin: Origin = "cli", caller: str | None = None) -> None:
        self.home, self.folder, self.origin, self.caller = home, folder, origin, caller
        self._config: tuple[object, Config] | None = None
        self._launches: dict[str, Launch] = {}

    @cached_property
    def store(self) -> Store:
        return Store(self.home)

    @cached_property
    def repo(self) -> Repo:
        repo = Repo.discover(self.folder)
        for path in map(str, (repo.root, repo.git_dir, self.home.data)):
            if storable(path) != path:
                raise UserError(f"The path {path} is not valid UTF-8, so history can't hold it. Rename it.")
        # Whatever is wrong with history is told by the first call that needs it.
        with suppress(TwokeyError):
            if self.home.history.exists():
                follow_move(self.store, repo)
        return repo

    @property
    def config(self) -> Config:
        path = self.home.config_file
        stamp = (status.st_mtime_ns, status.st_size, status.st_ino) if (status := _status(path)) else None
        if self._config is None or self._config[0] != stamp:
            self._config = (stamp, load_config(path))
        return self._config[1]

    def repo_of(self, d: Delegation) -> Repo:
        if not Path(d.proposal.git_dir).is_dir():
            raise UserError(
                f"The repository of {d.id} is no longer at {d.proposal.repo}. Run this in its new place."
            )
        return Repo(Path(d.proposal.repo), Path(d.proposal.git_dir))

    def repo_holding(self, d: Delegation) -> Repo:
        """For what needs its work, which a fresh clone in the same place doesn't have."""
        repo = self.repo_of(d)
        newest = next((lane.tree for lane in d.lanes if lane.tree), d.base)
        if repo.objects.attempt("cat-file", "-e", newest).code:
            raise UserError(
                f"{d.proposal.repo} no longer holds the work of {d.id}: it was cloned anew, or its"
                f" refs/twokey/ were deleted. Start over with `twokey rerun {d.id}`."
            )
        return repo

    def site_of(self, d: Delegation) -> Site:
        return Site(self.repo_of(d), self.home, self.config)

    def resolve(self, text: str) -> str:
        """The delegation named by a unique prefix of its id, by a commit that it made, or by `last`."""
        if text == "last":
            if found := self.store.search(Query(git_dir=str(self.repo.git_dir), limit=1)):
                return found[0].id
            raise UserError("This repository has no delegation yet. Start one with `twokey` or `twokey run`.")
        plain = re.fullmatch("[0-9a-f]+", text.lower())
        ids = (self.store.starting_with(text.lower()) if plain else []) or self._makers_of(text)
        if len(ids) > 1:
            raise UserError(f"{text!r} could be {some(ids)}. Give more of the id.")
        if not ids:
            raise UserError(f"There is no delegation {text!r}. `twokey history` lists them.")
        if not os.path.isdir(self.store.load(ids[0]).proposal.git_dir):
            with suppress(UserError):
                follow_move(self.store, self.repo)
        return ids[0]

    def _makers_of(self, revision: str) -> list[str]:
        """By the commit's id, or else by its trailer, which survives a rebase."""
        try:
            commit = self.repo.find_commit(revision) if revision and "\0" not in revision else None
        except UserError:
            return []
        if commit is None:
            return []
        trailers = re.findall(
            r"^Twokey-Id: ([0-9a-f]+)$", self.repo.objects.text("cat-file", "commit", commit), re.M
        )
        return next(filter(None, map(self.store.starting_with, (commit, *reversed(trailers)))), [])

    def get(self, delegation: str) -> Delegation:
        """Its state, after recovering it from a dead runner or starting one that it waits for."""
        d = self.store.load(delegation)
        if not d.busy or os.environ.get(CHILD_MARK):
            return d
        d = ownership.recover_if_dead(self._writable_store(), self._last_good_config, delegation)
        if ownership.wants_runner(d):
            self._see_to_runner(d)
        return self.store.load(delegation)

    def _see_to_runner(self, d: Delegation) -> None:
        launch = self._launches.get(d.id)
        if launch and not launch.alive and self._has_started(d.id, launch):
            launch = None
        if launch and (failure := launch.failure):
            with ownership.owning(self.store, d.id) as free:
                if free and ownership.wants_runner(self.store.load(d.id)):
                    self._launches.pop(d.id, None)
                    ownership.interrupt(self.store, self._last_good_config, d.id, failure)
        elif not (launch and launch.alive) and time.time() - d.updated_at > _ORPHANED_S:
            self.launch(d.id)

    def _has_started(self, delegation: str, launch: Launch) -> bool:
        """If it has, its end says nothing about a request that came later."""
        return any(
            entry.event.type == "runner_started" for entry in self.store.entries(delegation, launch.after)
        )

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
        proposal = propose(self.site_of(d), self.store, plan or d.plan, options or Options(), self.origin, d)
        return proposal.but(rerun_of=d.id)

    def open(self, proposal: Proposal) -> str:
        """Record an approved proposal. `launch` or `serve` then sets it going."""
        refuse_in_child(self.folder)
        delegation = os.urandom(5).hex()
        Repo(Path(proposal.repo), Path(proposal.git_dir)).keep(delegation, proposal.base)
        self._writable_store().append(delegation, Opened(proposal=proposal))
        return delegation

    def launch(self, delegation: str) -> None:
        # Asking also reaps those that have ended, which a board or a server would otherwise collect.
        kept = {name: each for name, each in dict(self._launches).items() if each.alive or each.failure}
        self._launches = {
            **kept,
            delegation: Launch(self.home, self.folder, delegation, self.store.head()[0]),
        }

    def serve(self, delegation: str) -> None:
        """Be its runner, in this thread, if it wants one."""
        if ownership.wants_runner(self.store.load(delegation)):
            ownership.serve(self._writable_store(), self.config, delegation)

    def start(self, proposal: Proposal) -> str:
        delegation = self.open(proposal)
        self.launch(delegation)
        return delegation

    def run(self, proposal: Proposal) -> Delegation:
        delegation = self.open(proposal)
        self.serve(delegation)
        self.wait([delegation])
        return self.get(delegation)

    def ask(self, delegation: str, request: Request) -> int:
        """Record a request, without seeing to a runner. Its `seq` finds the answer."""
        refuse_in_child(self.folder)
        d = self.get(delegation)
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
        if self.origin == "cli" and request.do in _START_NO_CHILD and not self.get(delegation).busy:
            seq = self.ask(delegation, request)
            self.serve(delegation)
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

    def answer(self, delegation: str, seq: int) -> Settled:
        while not (settled := next(ask.settled for ask in self.get(delegation).asks if ask.seq == seq)):
            time.sleep(_POLL_S)
        return settled

    def wait(self, delegations: Sequence[str], timeout: float | None = None) -> bool:
        """Until none is queued or running; False if the time ran out first."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while delegations := [each for each in delegations if self.get(each).busy]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_S)
        return True

    @property
    def _last_good_config(self) -> Config:
        """For watching and recovering, which a file that is being edited must not stop."""
        with suppress(UserError):
            return self.config
        return self._config[1] if self._config else Config()

    def _writable_store(self) -> Store:
        self.store.secrets = self._last_good_config.secrets()
        return self.store


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None
