"""Finding a repository's delegations again after it was moved or renamed."""

import os

from ...domain.events import Moved
from ...store import summaries
from ...store.store import Store
from ...workspace.repo import Repo

_MOST_PLACES = 1000


def follow_move(store: Store, repo: Repo) -> None:
    """A delegation belongs here if its old place is gone and this repository has its refs."""
    newest = store.read(summaries.newest_by_repository)
    # A deleted repository stays gone, so every command pays for this first look.
    gone = {delegation: place for place, delegation in newest.items() if not os.path.isdir(place)}
    for found in _held(repo, [*gone][-_MOST_PLACES:]) if gone else ():
        held = _held(repo, [""])
        for each in reversed(store.search(summaries.Query(git_dir=gone[found], limit=-1))):
            if each.id in held:
                store.append(each.id, Moved(repo=str(repo.root), git_dir=str(repo.git_dir)))


def _held(repo: Repo, delegations: list[str]) -> set[str]:
    """Those of them whose refs are here. An empty name stands for all."""
    patterns = (f"refs/twokey/{each}" for each in delegations)
    refs = repo.objects.text("for-each-ref", "--format=%(refname:lstrip=2)", *patterns)
    return {ref.partition("/")[0] for ref in refs.split()}
