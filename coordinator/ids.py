"""Finding the delegation that a user means."""

import re
from collections.abc import Callable

from ..domain.errors import UserError
from ..domain.text import some
from ..store.store import Store
from ..store.summaries import Query
from ..workspace.repo import Repo


def find_delegation(store: Store, repo: Callable[[], Repo], text: str) -> str | None:
    """By a unique prefix of its id, by a commit that it made, or as `last`. An id needs no `repo`."""
    if text == "last":
        if found := store.search(Query(git_dir=str(repo().git_dir), limit=1)):
            return found[0].id
        raise UserError("This repository has no delegation yet. Start one with `twokey` or `twokey run`.")
    plain = re.fullmatch("[0-9a-f]+", text.lower())
    ids = (store.starting_with(text.lower()) if plain else []) or _makers_of(store, repo, text)
    if len(ids) > 1:
        raise UserError(f"{text!r} could be {some(ids)}. Give more of the id.")
    return ids[0] if ids else None


def _makers_of(store: Store, repo: Callable[[], Repo], revision: str) -> list[str]:
    """By the commit's id, or else by its trailer, which survives a rebase."""
    try:
        commit = repo().find_commit(revision) if revision and "\0" not in revision else None
    except UserError:
        return []
    if commit is None:
        return []
    message = repo().objects.text("cat-file", "commit", commit)
    trailers = re.findall(r"^Twokey-Id: ([0-9a-f]+)$", message, re.MULTILINE)
    return next(filter(None, map(store.starting_with, (commit, *reversed(trailers)))), [])
