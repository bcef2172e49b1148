"""Rounds that need not be run again, kept on disk for every lane and process to share."""

import hashlib
import os
import time
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import TypeVar

from ... import __version__
from ...domain.base import Model
from ...workspace.locks import hold_one
from ...workspace.placing import expanded
from .trials import Conditions, Round

M = TypeVar("M", bound=Model)

KEPT_S = 24 * 3600
"""Much that a check depends on is outside the tree, and can't all be watched."""

_SETTINGS = ("PATH", "VIRTUAL_ENV", "PYTHONPATH", "PYTEST_ADDOPTS", "NODE_OPTIONS", "GOFLAGS", "RUSTFLAGS")


class RoundCache:
    def __init__(self, terms: Conditions) -> None:
        criteria = terms.criteria
        self._terms = terms
        self._folder = terms.site.home.folder("gate", terms.site.key)
        checks = [
            (check.run, check.report, check.coverage, terms.timeout_s(check)) for check in criteria.checks
        ]
        self._conditions = repr(
            (__version__, checks, criteria.preparation, terms.site.level, _environment(terms))
        )

    def _path(self, tree: str, kind: str) -> Path:
        # A check can compare a changed tree with HEAD, so there the base counts too.
        head = "" if tree == self._terms.base_tree else self._terms.criteria.base
        return (
            self._folder
            / hashlib.sha256(ascii((self._conditions, head, tree, kind)).encode()).hexdigest()[:32]
        )

    def turn(self, tree: str) -> AbstractAsyncContextManager[None]:
        """Held by whoever runs this tree, so that the others wait and then recall it."""
        return hold_one([self._path(tree, "lock")])

    def recall(self, model: type[M], tree: str) -> M | None:
        path = self._path(tree, model.__name__)
        with suppress(OSError, ValueError):
            if time.time() - path.stat().st_mtime < KEPT_S:
                value = model.model_validate_json(path.read_bytes())
                refs_moved = isinstance(value, Round) and value.refs and value.refs != self._terms.refs()
                return None if refs_moved else value
        return None

    def keep(self, value: Model, tree: str) -> None:
        """Failing to keep it costs only a run."""
        path = self._path(tree, type(value).__name__)
        draft = path.with_suffix(f".{os.urandom(4).hex()}")
        with suppress(OSError):
            draft.write_text(value.model_dump_json(), encoding="utf-8")
            draft.replace(path)

    @property
    def runs_collide(self) -> bool:
        """Whether two runs of these checks were seen to get in each other's way."""
        return self._collision_mark.exists()

    def note_collision(self) -> None:
        with suppress(OSError):
            self._collision_mark.touch()

    @property
    def _collision_mark(self) -> Path:
        commands = ascii([check.run for check in self._terms.criteria.checks])
        return self._folder / f"alone-{hashlib.sha256(commands.encode()).hexdigest()[:16]}"

    def forget_old(self) -> None:
        for path in self._folder.iterdir():
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > 2 * KEPT_S:
                    path.unlink()


def _environment(terms: Conditions) -> list[object]:
    """Changes when a package is installed, or a copied file edited."""
    root = terms.site.repo.root
    preparation = expanded(root, terms.criteria.preparation)
    shared = [root / path for path in (*preparation.copies, *preparation.links)]
    on_path = [Path(entry).parent for entry in os.environ.get("PATH", "").split(os.pathsep) if entry]
    venvs = [folder for folder in (*shared, *on_path) if os.path.exists(folder / "pyvenv.cfg")]
    watched = [*shared, *(path for venv in venvs for path in venv.glob("lib/*/site-packages"))]
    watched += [path for copy in preparation.copies for path in sorted((root / copy).rglob("*"))]
    return [
        *map(os.environ.get, _SETTINGS),
        *(path.stat().st_mtime_ns for path in watched if os.path.exists(path)),
    ]
