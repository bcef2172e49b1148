"""Giving a checkout the user's ignored files: copies of some, links to others."""

import glob
import os
import shutil
from pathlib import Path

from ..domain.project import PROJECT_FILE, Preparation


def expanded(root: Path, preparation: Preparation) -> Preparation:
    """With each glob replaced by the paths that it matches in the user's checkout."""
    copies, links = (
        tuple(dict.fromkeys(path for entry in entries for path in _matches(root, entry) or [entry]))
        for entries in (preparation.copies, preparation.links)
    )
    return preparation.but(copies=copies, links=links)


def unmatched(root: Path, preparation: Preparation) -> list[str]:
    """A warning for each entry that gives a checkout nothing."""
    return [
        f"`{key}` in {PROJECT_FILE} names {entry}, which matches nothing in your checkout."
        for key, entries in (("copy", preparation.copies), ("link", preparation.links))
        for entry in entries
        if not _matches(root, entry)
    ]


def _matches(root: Path, entry: str) -> list[str]:
    if os.path.lexists(root / entry):
        return [entry]
    # As in a scope, brackets mean themselves.
    found = glob.glob(entry.replace("[", "[[]"), root_dir=root, recursive=True, include_hidden=True)
    # What lies inside installed packages is theirs, unless the entry names that folder.
    foreign = {".git", "node_modules", ".venv"} - set(entry.split("/")[:-1])
    return sorted(path.rstrip("/") for path in found if foreign.isdisjoint(path.split("/")[:-1]))


def place(root: Path, folder: Path, preparation: Preparation) -> list[str]:
    """The paths that were placed. One that the user lacks, or that the tree has, is passed over."""
    placed = []
    for path in (*preparation.copies, *preparation.links):
        source, target = root / path, Path(os.path.normpath(folder.resolve() / path))
        if not source.exists() or os.path.lexists(target) or target.resolve() != target:
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            continue
        if path in preparation.links:
            link(source, target, root, folder)
        elif source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)
        if not path.startswith("../"):
            placed.append(path)
    return placed


def link(source: Path, target: Path, root: Path, folder: Path) -> None:
    """In `node_modules`, a workspace package is a link into the user's source. Ours must lead to ours."""
    if not source.is_dir() or not (source.name in ("node_modules", ".bin") or source.name.startswith("@")):
        target.symlink_to(source)
        return
    target.mkdir()
    for entry in source.iterdir():
        real = entry.resolve()
        own = real.relative_to(root) if real.is_relative_to(root) else None
        if own and entry.is_symlink() and "node_modules" not in own.parts and (folder / own).exists():
            (target / entry.name).symlink_to(folder / own)
        elif entry.name not in (".cache", ".vite", ".vite-temp", ".tmp"):
            link(entry, target / entry.name, root, folder)
