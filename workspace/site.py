"""One machine's means for one repository: a pool of checkouts, and the jails to run things in."""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from ..domain.attempt import SandboxLevel
from ..domain.home import CHILD_MARK, Home
from ..domain.project import Preparation
from ..domain.settings import Config
from .checkout import Checkout
from .environment import environment
from .guard import guard_env
from .locks import Lock, first_free, try_lock
from .placing import expanded
from .repo import Repo
from .sandbox import Jail, level_for
from .threads import in_thread
from .tree_files import TreeFiles


@dataclass(frozen=True)
class Site:
    repo: Repo
    home: Home
    config: Config

    @cached_property
    def level(self) -> SandboxLevel:
        return level_for(self.config.sandbox)

    @cached_property
    def key(self) -> str:
        """Names this repository in the data folder, without giving away its path."""
        return hashlib.sha256(os.fsencode(self.repo.git_dir)).hexdigest()[:12]

    @property
    def pool(self) -> Path:
        for folder in (self.home.checkouts.parent, self.home.checkouts):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home.checkouts / self.key

    def files(self, tree: str) -> TreeFiles:
        if tree not in self._files:
            self._files[tree] = TreeFiles(self.repo, tree)
        return self._files[tree]

    @cached_property
    def _files(self) -> dict[str, TreeFiles]:
        return {}

    def checkout_at(self, folder: str) -> Checkout:
        return Checkout(self.repo, Path(folder).parent)

    @asynccontextmanager
    async def lease(
        self,
        base: str,
        tree: str,
        preparation: Preparation,
        *,
        prefer: str | None = None,
        committed: bool = False,
    ) -> AsyncIterator["Lease"]:
        """A checkout that holds exactly `tree`, staged on `base` or else `committed` on top of it.

        `preparation.prepare` then makes it ready to run things.
        """
        checkout, lock = self._take(prefer)
        number, number_lock = first_free(self.home.folder("locks", "numbers"))

        def filled() -> Lease:
            repo, head = self.repo, base
            if committed and repo.tree_of(tree) != repo.tree_of(base):
                head = repo.scratch_commit(repo.tree_of(tree), base)
            checkout.fill(head, tree)
            self.files(base)
            return Lease(self, checkout, base, tree, expanded(repo.root, preparation), number)

        try:
            yield await in_thread(filled)
        finally:
            number_lock.release()
            lock.release()

    def _take(self, prefer: str | None) -> tuple[Checkout, Lock]:
        pool = self.pool
        preferred = [Path(prefer).parent] if prefer and Path(prefer).parent.parent == pool else []
        for slot in chain(preferred, (pool / f"{number:03}" for number in count())):
            if lock := try_lock(slot.with_suffix(".lock")):
                checkout = Checkout(self.repo, slot)
                if checkout.claim is None and (slot in preferred or not checkout.is_reserved):
                    return checkout, lock
                lock.release()
        raise AssertionError("the pool has no end")


@dataclass(frozen=True)
class Lease:
    site: Site
    checkout: Checkout
    base: str
    tree: str
    preparation: Preparation
    slot: int
    """A small number that nothing else running on this machine has: `TWOKEY_SLOT`."""

    @property
    def folder(self) -> Path:
        return self.checkout.folder

    def jail(self, *, read_only: bool = False, keys: bool = False) -> Jail:
        """Only an agent program gets provider `keys`; checks, setup and the built-in shell don't."""
        site, checkout = self.site, self.checkout
        env = environment(self, keys=keys, read_only=read_only)
        env |= guard_env(site.home, (checkout.stand_in, site.repo.git_dir), env) | {CHILD_MARK: "1"}
        if site.level == "landlock":
            env["TMPDIR"] = str(checkout.scratch)
        protected = [
            site.repo.root,
            site.repo.git_dir,
            site.home.data,
            site.home.checkouts,
            site.home.config_file,
            self.folder / ".git",
            *((site.repo.root / link).resolve() for link in self.preparation.links),
        ]
        return Jail(
            folder=self.folder,
            env=env,
            level=site.level,
            writable=(checkout.scratch,) if read_only else (checkout.scratch, self.folder),
            protected=tuple(protected),
            scratch=checkout.scratch,
            git_dir=None if read_only else checkout.stand_in,
        ).with_writable(*site.config.writable)
