"""Freeing disk. History and snapshots stay, and so does any folder that holds the only copy of something."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...domain.errors import TwokeyError
from ...store.summaries import Query
from ...workspace.checkout import claim_in, remove
from ...workspace.installed import walk
from ...workspace.locks import is_held, try_lock
from ..client import Client
from ..review.patching import PatchFolder
from ..review.session import ReviewSession
from ..runner.context import Run
from ..runner.ownership import owning
from ..runner.recovery import free_folders

_CACHES = {
    "setup": "setup cache",
    "gate": "gate cache",
    "logs": "runner logs",
    "pull-requests": "forge cache",
}


@dataclass(frozen=True)
class Reclaimable:
    kind: str
    path: Path
    size: int
    kept: str = ""
    """Why it stays; empty for what is, or would be, removed."""


def clean_up(client: Client, dry_run: bool) -> list[Reclaimable]:
    data = client.home.data
    if data.exists() and os.statvfs(data).f_flag & os.ST_RDONLY:
        return [Reclaimable("checkouts", data, _size(data), "the disk is read-only")]
    # Searching recovers dead runners' delegations, which stores their lanes' files.
    # On a full disk that fails, and then nothing may stand in the way of freeing it.
    with suppress(TwokeyError, OSError):
        client.search(Query(state=("queued", "running")))
    return [
        *_checkouts(client, dry_run),
        *_caches(client, dry_run),
        *_patch_folders(client, dry_run),
    ]


def _taken(kind: str, path: Path, kept: str, dry_run: bool) -> Reclaimable:
    item = Reclaimable(kind, path, _size(path), kept)
    if not (kept or dry_run):
        remove(path)
    return item


def _checkouts(client: Client, dry_run: bool) -> Iterator[Reclaimable]:
    for slot in client.home.slots():
        if not dry_run:
            _store_leftovers(client, slot)
        lock = try_lock(slot.with_suffix(".lock"))
        try:
            kept = "in use" if lock is None else _unstored(slot)
            yield _taken("checkouts", slot, kept, dry_run)
        finally:
            if lock:
                lock.release()


def _unstored(slot: Path) -> str:
    claim = claim_in(slot)
    return f"holds work of {claim['delegation']} that has no snapshot" if claim else ""


def _store_leftovers(client: Client, slot: Path) -> None:
    if claim := claim_in(slot):
        delegation = claim["delegation"]
        with suppress(TwokeyError, OSError):
            client.store.load(delegation)
            with owning(client.store, delegation) as free:
                if free:
                    free_folders(Run(client.store, client.config, delegation))


def _caches(client: Client, dry_run: bool) -> Iterator[Reclaimable]:
    """Whatever uses them holds a checkout."""
    data = client.home.data
    in_use = any(is_held(slot.with_suffix(".lock")) for slot in client.home.slots())
    for name, kind in _CACHES.items():
        for path in sorted(data.glob(f"{name}/*")):
            yield _taken(kind, path, "something is running" if in_use else "", dry_run)


def _patch_folders(client: Client, dry_run: bool) -> Iterator[Reclaimable]:
    for slot in sorted(client.home.data.glob("desks/*/patch")):
        size, kept = _size(slot), "you may still be patching there"
        with suppress(TwokeyError):
            if (d := client.store.load(slot.parent.name)).ending:
                if not dry_run:
                    PatchFolder(ReviewSession(client, d)).put_away()
                kept = "" if dry_run or not slot.exists() else "it had new edits, which are stored now"
        yield Reclaimable("patch folders", slot, size, kept)


def _size(path: Path) -> int:
    total = 0
    with suppress(OSError):
        for _, status in walk(path.parent, path.name):
            total += status.st_blocks * 512
    return total
