"""Finding a repository's delegations again after it was moved or renamed."""

import os

from ..domain.events import Moved
from ..store import summaries
from ..store.store import Store
from ..workspace.repo import Repo


def follow_move(store: Store, repo: Repo) -> None:
    """A delegation belongs here if its old place is gone and this repository has its refs."""
    with store.reading() as db:
        gone = [place for place in summaries.git_dirs(db) if not os.path.isdir(place)]
    if not gone:
        return
    refs = repo.objects.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/twokey")
    held = {ref.partition("/")[0] for ref in refs.split()}
    for place in gone if held else ():
        for each in reversed(store.search(summaries.Query(git_dir=place, limit=-1))):
            if each.id in held:
                store.append(each.id, Moved(repo=str(repo.root), git_dir=str(repo.git_dir)))
