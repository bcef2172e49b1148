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
from .git import LOCATING_VARIABLES
from .guard import guard_env
from .locks import Lock, first_free, try_lock
from .repo import Repo
from .sandbox import Jail, level_for
from .threads import in_thread

KEEP_VENV = {"UV_NO_SYNC": "1"}
"""`uv run` would point the user's own environment, where that is linked in, at a checkout of ours."""

_NOT_INHERITED = frozenset(
    {
        *LOCATING_VARIABLES,
        *("OLDPWD", "INIT_CWD", "_"),
        # Our own settings for litellm would change a project that uses it.
        *("LITELLM_MODE", "LITELLM_OFFLINE_MODE"),
        # Bytecode kept outside a checkout would outlive its occupant, and could pass for the next one's.
        "PYTHONPYCACHEPREFIX",
    }
)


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
        return self.home.folder("checkouts", self.key)

    def checkout_at(self, folder: str) -> Checkout:
        return Checkout(self.repo, Path(folder).parent)

    @asynccontextmanager
    async def lease(
        self, base: str, tree: str, preparation: Preparation, *, prefer: str | None = None
    ) -> AsyncIterator["Lease"]:
        """A checkout that holds exactly `tree`. `preparation.prepare` then makes it ready to run things."""
        checkout, lock = self._take(prefer)
        number, number_lock = first_free(self.home.folder("locks", "numbers"))
        try:
            await in_thread(checkout.fill, base, tree)
            yield Lease(self, checkout, base, tree, preparation, number)
        finally:
            number_lock.release()
            lock.release()

    def _take(self, prefer: str | None) -> tuple[Checkout, Lock]:
        pool = self.pool
        preferred = [Path(prefer).parent] if prefer and Path(prefer).parent.parent == pool else []
        for slot in chain(preferred, (pool / f"{number:03}" for number in count())):
            if lock := try_lock(slot.with_suffix(".lock")):
                checkout = Checkout(self.repo, slot)
                if checkout.claim is None:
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

    @property
    def path(self) -> str:
        """PATH, led by the programs of linked folders."""
        folders = (self.folder / link / "bin" for link in self.preparation.links)
        return os.pathsep.join([*map(str, filter(Path.is_dir, folders)), os.environ.get("PATH", os.defpath)])

    def jail(self, *, read_only: bool = False, keys: bool = False) -> Jail:
        """Only an agent program gets provider `keys`; checks, setup and the built-in shell don't."""
        site, checkout = self.site, self.checkout
        protected = [
            site.repo.root,
            site.repo.git_dir,
            site.home.data,
            site.home.config_file,
            self.folder / ".git",
            *((site.repo.root / link).resolve() for link in self.preparation.links),
        ]
        return Jail(
            folder=self.folder,
            env=self._env(keys),
            level=site.level,
            writable=(checkout.scratch,) if read_only else (checkout.scratch, self.folder),
            protected=tuple(protected),
            scratch=checkout.scratch,
            git_dir=None if read_only else checkout.stand_in,
        )

    def _env(self, keys: bool) -> dict[str, str]:
        site = self.site
        dropped = _NOT_INHERITED if keys else _NOT_INHERITED | site.config.key_names()
        env = {name: value for name, value in os.environ.items() if name not in dropped}
        env |= guard_env(site.home, (self.checkout.stand_in, site.repo.git_dir), env)
        env |= {"PWD": str(self.folder), "TWOKEY_SLOT": str(self.slot), CHILD_MARK: "1"}
        env["PATH"] = self.path
        if ".venv" in self.preparation.links:
            env |= KEEP_VENV
        if site.level == "landlock":
            env["TMPDIR"] = str(self.checkout.scratch)
        return env
