"""The folder in which the user patches a candidate. It is never emptied before its snapshot is stored."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...workspace import preparation, trees
from ...workspace.checkout import Checkout, remove
from ...workspace.locks import first_free
from ...workspace.placing import expanded
from ...workspace.site import Lease
from .session import ReviewSession


@dataclass(frozen=True)
class PatchFolder:
    session: ReviewSession

    @property
    def _checkout(self) -> Checkout:
        return Checkout(self.session.repo, self.session.folder / "patch")

    @property
    def path(self) -> Path:
        return self.session.folder / "patch" / "work"

    @property
    def _record(self) -> Path:
        return self.session.folder / "patch" / "trees.json"

    def _held(self) -> list[str]:
        """The candidate that the folder was filled from, then each tree that it has held since."""
        return (
            list(json.loads(self._record.read_text())) if self._record.exists() and self.path.is_dir() else []
        )

    def _hold(self, held: list[str]) -> None:
        draft = self._record.with_suffix(".new")
        draft.write_text(json.dumps(list(dict.fromkeys(held))))
        draft.replace(self._record)

    def snapshot(self) -> str:
        """The folder as a tree, kept against `git gc`."""
        if not (held := self._held()):
            raise Refusal(f"The folder {self.path} is gone, so there is no patch to take.")
        tree = preparation.snapshot(self._checkout)
        self.session.repo.keep(self.session.delegation.id, tree)
        self._hold([*held, tree])
        return tree

    def leftovers(self, tree: str) -> tuple[str, ...]:
        """The files in which the folder holds edits of the user's that `tree` lacks."""
        if not self._held():
            return ()
        edited = self.snapshot()
        own = set(touched(self.session.changes(self._held()[0], edited)))
        return tuple(path for path in touched(self.session.changes(tree, edited)) if path in own)

    def open(self, base: str, tree: str, *, carry: bool = False) -> Path:
        """Make the folder hold `tree`, with the leftovers merged in if they are to be carried over."""
        held = self._held()
        edited = self.snapshot() if held else None
        if edited == tree or (carry and tree in held[:1]):
            return self.path
        wanted = tree
        if edited and carry:
            try:
                wanted = trees.merge(self.session.repo, held[0], tree, edited)
            except trees.Conflict as conflict:
                if tree in held:
                    return self.path
                raise Refusal(f"{conflict} Your edits stay in {self.path}.") from None
        self.session.client.home.folder("desks", self.session.delegation.id)
        remove(self._checkout.slot)
        self._checkout.fill(base, wanted)
        self._hold([tree, wanted])
        return self.path

    def make_runnable(self, d: Delegation, base: str) -> str | None:
        """Copy, link and set up as for a lane, once. Gives a warning if setup failed."""
        done = self._checkout.slot / "prepared"
        if done.exists():
            return None
        site = self.session.client.site_of(d)
        number, lock = first_free(site.home.folder("locks", "numbers"))
        try:
            needs = expanded(site.repo.root, d.terms.preparation)
            lease = Lease(site, self._checkout, base, self.snapshot(), needs, number)
            ran = asyncio.run(preparation.prepare(lease, d.terms.check_timeout_s))
        finally:
            lock.release()
        if ran and ran.code:
            return f"The setup command failed here, with exit code {ran.code}."
        done.touch()
        return None

    def put_away(self) -> None:
        """Free the disk, unless the folder holds edits that no snapshot had yet."""
        if (held := self._held()) and self.snapshot() in held:
            remove(self._checkout.slot)
