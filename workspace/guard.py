"""The git guard: a lane may fetch, but not push, nor change a branch or tag of its own or the user's.

It comes in through the environment and applies by git folder, so the scratch repositories of a test
suite stay free to commit.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..domain.home import Home

_HOOK = """#!/bin/sh
[ "$1" = prepared ] || exit 0
while read -r old new ref; do
    case "$ref" in ORIG_HEAD | refs/remotes/*) continue ;; esac
    [ "$ref" = HEAD ] && [ "$new" = "$(git rev-parse HEAD)" ] && continue
    echo "twokey: a child may not commit, stash or change branches. Leave your edits in the files." >&2
    exit 1
done
"""
NO_PUSH = "[push]\n\trecurseSubmodules = twokey lets no child push\n"
"""Only `git push` reads this setting. It stops at the value and prints it, with `--no-verify` too."""


def guard_env(home: Home, git_dirs: Iterable[Path], env: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `env` so that git is guarded in these git folders."""
    config = _install(home.folder("guard"))
    number = int(given) if (given := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    added = {}
    for git_dir in git_dirs:
        literal = re.sub(r"([*?\[\\])", r"\\\1", str(git_dir)).replace("\n", "?")
        for pattern in (literal, f"{literal}/"):
            added[f"GIT_CONFIG_KEY_{number}"] = f"includeIf.gitdir:{pattern}.path"
            added[f"GIT_CONFIG_VALUE_{number}"] = str(config)
            number += 1
    return {**added, "GIT_CONFIG_COUNT": str(number)}


def quoted(path: Path) -> str:
    """As a value in a git config file."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _install(folder: Path) -> Path:
    config = f"[core]\n\thooksPath = {quoted(folder)}\n{NO_PUSH}"
    for name, text in (("reference-transaction", _HOOK), ("config", config)):
        path = folder / name
        if not path.exists() or path.read_text() != text:
            draft = folder / f"{name}.{os.urandom(4).hex()}"
            draft.write_text(text)
            draft.chmod(0o700)
            draft.replace(path)
    return folder / "config"
