"""Giving a checkout the user's ignored files: copies of some, links to others."""

import os
import shutil
from pathlib import Path

from ..domain.project import Preparation


def place(root: Path, folder: Path, preparation: Preparation) -> list[str]:
    """The paths that were placed. One that the user lacks, or that the tree has, is passed over."""
    placed = []
    for path in (*preparation.copies, *preparation.links):
        source, target = root / path, folder.resolve() / path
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
