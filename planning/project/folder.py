"""A repository's files, and the programs that this machine has for it."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...workspace.git import Git, fields

_MOST_BYTES = 200_000
_STARTS_TOOL = re.compile(
    r"(?:^|&&)[ \t@]*(uv|poetry|pdm|pipenv|pnpm|yarn|bun|cargo|go) (?!.*\|\|)", re.MULTILINE
)


@dataclass(frozen=True)
class ProjectFolder:
    root: Path

    def has(self, name: str) -> bool:
        return (self.root / name).exists()

    def text(self, name: str) -> str:
        """The start of a file. One that is missing or unreadable has nothing to suggest."""
        try:
            with (self.root / name).open("rb") as file:
                return file.read(_MOST_BYTES).decode("utf-8-sig", "replace")
        except OSError:
            return ""

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """A table inside a TOML or JSON file, or an empty one."""
        parse: Callable[[str], Any] = json.loads if name.endswith(".json") else tomllib.loads
        try:
            found = parse(self.text(name))
        except (ValueError, RecursionError):
            return {}
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    @cached_property
    def tracked(self) -> frozenset[str]:
        return frozenset(fields(Git(self.root).attempt("ls-files", "-z").out))

    @cached_property
    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole is one entry, which ends in a slash."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return fields(Git(self.root).attempt("ls-files", "-z", *options).out)

    @cached_property
    def venv(self) -> str | None:
        """The user's virtual environment, if it is inside the repository."""
        return next(
            (name for name in (".venv", "venv", "env") if os.path.lexists(self.root / name / "bin/python")),
            None,
        )


def installed(program: str) -> bool:
    return shutil.which(program) is not None


def needs_missing_tool(script: str, brought: Container[str] = ()) -> bool:
    """Whether one of its lines starts a package manager or toolchain that this machine lacks."""
    return any(not (installed(tool) or tool in brought) for tool in _STARTS_TOOL.findall(script))
