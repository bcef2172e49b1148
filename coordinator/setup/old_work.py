"""What delegations that have ended still hold in each repository."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...store import summaries
from ...workspace import held_work
from ...workspace.repo import Repo
from ..client import Client


@dataclass(frozen=True)
class OldWork:
    repo: str
    delegations: tuple[str, ...]
    size: int
    freed: bool
    kept: str = ""
    """Why it was not freed, though that was asked for."""


def old_work(client: Client, free: bool) -> Iterator[OldWork]:
    for git_dir, newest in client.store.read(summaries.newest_by_repository).items():
        if os.path.isdir(git_dir):
            root = client.store.load(newest).proposal.repo
            if found := _in_repository(client, Repo(Path(root), Path(git_dir)), free):
                yield found


def _in_repository(client: Client, repo: Repo, free: bool) -> OldWork | None:
    old: list[tuple[str, str]] = []
    staying: set[str] = set()
    running = False
    for key, objects in held_work.held(repo).items():
        needed = set(objects)
        # Refs that this history doesn't know may belong to another data folder.
        with suppress(UserError):
            d = client.store.load(key)
            running = running or d.busy
            if d.ending and not d.busy and not (client.home.data / "desks" / key / "patch").exists():
                needed = _needed_after_the_end(d)
        old += [(key, object_id) for object_id in objects if object_id not in needed]
        staying |= needed
    if not old or not (size := held_work.size_of(repo, (each for _, each in old), staying)):
        return None
    delegations = tuple(dict.fromkeys(key for key, _ in old))
    if free and running:
        # A running lane may be about to use the same objects.
        return OldWork(str(repo.root), delegations, size, False, "something is running there")
    if free:
        held_work.free(repo, old, staying)
    return OldWork(str(repo.root), delegations, size, free)


def _needed_after_the_end(d: Delegation) -> set[str]:
    """What landed can still be shown and undone."""
    if not d.landings:
        return {d.proposal.head}
    trees = [lane.tree for lane in d.lanes] + [d.candidate.tree if d.candidate else None]
    commits = [d.base, d.proposal.head, *(landing.commit for landing in d.landings)]
    return {name for name in trees + commits if name}
