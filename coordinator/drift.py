"""How far a waiting result's branch has moved on. It is cheap enough for a board that asks about dozens."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..domain.change import touched
from ..domain.delegation import Delegation
from ..domain.errors import TwokeyError
from ..workspace.commits import tip_of
from ..workspace.git import name
from ..workspace.repo import Repo
from ..workspace.trees import Conflict, edits, merge
from .landing.target import usual_branch


class Drift(NamedTuple):
    behind: int = 0
    """The commits that the branch has gained."""
    conflicts: tuple[str, ...] = ()
    """The files that would not merge."""


def drifts(delegations: Iterable[Delegation]) -> dict[str, Drift]:
    """A repository that is gone or can't be read gives no drift: that must not stop a report."""
    found: dict[str, Drift] = {}
    tips: dict[tuple[Repo, str | None], str | None] = {}
    for d in delegations:
        found[d.id] = Drift()
        if d.candidate is None or d.ending:
            continue
        place = (Repo(Path(d.proposal.repo), Path(d.proposal.git_dir)), usual_branch(d))
        with suppress(TwokeyError, OSError):
            if place not in tips:
                tips[place] = tip_of(*place)
            repo, tip, base = place[0], tips[place], d.candidate.base
            if (
                tip
                and tip != base
                and (behind := _gained(repo, base, tip))
                and not started_elsewhere(repo, d, tip)
            ):
                found[d.id] = Drift(
                    behind, _conflicts(repo, base, tip, d.candidate.tree, touched(d.candidate.files))
                )
    return found


def drift(d: Delegation) -> Drift:
    return drifts([d])[d.id]


def started_elsewhere(repo: Repo, d: Delegation, tip: str) -> bool:
    """Whether it was started with `--from` a commit that its branch doesn't have."""
    proposal = d.proposal
    given = proposal.base != proposal.head and not (proposal.from_worktree or proposal.stacked_on)
    return given and not d.landings and _gained(repo, tip, proposal.base) > 0


@lru_cache(maxsize=1024)
def _gained(repo: Repo, base: str, tip: str) -> int:
    return int(repo.objects.text("rev-list", "--count", f"{base}..{tip}"))


@lru_cache(maxsize=64)
def _moved_paths(repo: Repo, base: str, tip: str) -> tuple[frozenset[str], frozenset[str]]:
    """The files that the branch changed, and their folders."""
    files = frozenset(name(edit.path) for edit in edits(repo, base, tip))
    return files, _folders_of(files)


def _folders_of(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(str(folder) for path in paths for folder in PurePosixPath(path).parents)


@lru_cache(maxsize=1024)
def _conflicts(repo: Repo, base: str, tip: str, tree: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    files, folders = _moved_paths(repo, base, tip)
    if files.isdisjoint(paths) and folders.isdisjoint(paths) and files.isdisjoint(_folders_of(paths)):
        return ()
    try:
        merge(repo, base, tip, tree)
    except Conflict as conflict:
        return conflict.paths
    return ()
