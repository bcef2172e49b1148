"""The part of a client that only looks: at history, the config and the repository."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..domain.delegation import Delegation
from ..domain.errors import TwokeyError, UserError
from ..domain.home import Home
from ..domain.settings import Config, load_config
from ..domain.text import storable
from ..store.store import Store
from ..workspace.repo import Repo
from ..workspace.site import Site
from .drift import Drift, drift, drifts
from .ids import find_delegation
from .runner import ownership
from .setup.moved_repository import follow_move


class Lookup:
    def __init__(self, home: Home, folder: Path) -> None:
        self.home, self.folder = home, folder
        self._config: tuple[object, Config] | None = None
        self.tell: Callable[[str], None] = lambda text: None
        """Hears what a call is waiting for, once that has taken a second."""

    @cached_property
    def store(self) -> Store:
        return Store(self.home, tell=lambda text: self.tell(text))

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
        if (found := find_delegation(self.store, lambda: self.repo, text)) is None:
            raise UserError(f"There is no delegation {text!r}. `twokey history` lists them.")
        if not os.path.isdir(self.store.load(found).proposal.git_dir):
            with suppress(UserError):
                follow_move(self.store, self.repo)
        return found

    def load(self, delegation: str) -> Delegation:
        """Its state as history has it, which changes nothing."""
        return self.store.load(delegation)

    def head(self) -> tuple[int, int]:
        """Grows whenever an event or some output is stored."""
        return self.store.head()

    def is_probing(self, d: Delegation) -> bool:
        return ownership.is_probing(self.home, d)

    def drift(self, d: Delegation) -> Drift:
        return drift(d)

    def drifts(self, delegations: Iterable[Delegation]) -> dict[str, Drift]:
        return drifts(delegations)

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
