"""Spotting, without running a check, that no edit to the repository could make it start."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from ...workspace.environment import path_within
from ...workspace.git import ignore_rules
from ...workspace.placing import expanded
from ...workspace.process import run_shell
from ..evidence.standalone import open_jail
from .trials import Conditions

_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_PROGRAM = re.compile(r"[\w./+-]+")
_BUILT_IN = frozenset({"true", "false", "echo", "test", "set", "exit"})
_CHANGES_THE_SHELL = frozenset(
    {".", "source", "export", "eval", "exec", "alias", "command", "cd", "pushd", "umask", "ulimit", "trap"}
    | {"if", "for", "while", "until", "case", "time", "unset", "type", "hash", "read", "wait", "function"}
)
_INSTALLS_ON_PATH = re.compile(r"\b(?:pip[\d.x]*|tool|cargo|go|gem) install\b|\s(?:-g|--global)\b")
_PYTHON_TOOLS = ("pytest", "tox", "nox", "coverage", "mypy", "ruff", "flake8", "pylint", "black", "pyright")
"""Any other module might be one that the child is to write."""
_ASKING_S = 20


async def may_never_start(terms: Conditions) -> bool:
    """Only the commands themselves count. A child can edit a script that they run."""
    criteria = terms.criteria
    setup, path = criteria.preparation.setup, _search_path(terms)
    if path is None:
        return False
    if setup:
        # Setup may bring a program, and what it brings depends on files that a child can edit.
        if any(_lacks(words[0], path, terms) for words in list(_commands(setup))[:1]):
            return True
        if _INSTALLS_ON_PATH.search(setup):
            return False
    commands = [words for check in criteria.checks for words in _commands(check.run)]
    if any(_lacks(words[0], path, terms) for words in commands if not (setup and "/" in words[0])):
        return True
    modules = {(words[0], words[2]) for words in commands if _runs_foreign_module(words, terms)}
    return not setup and any([await _lacks_module(python, module, path) for python, module in modules])


def _commands(script: str) -> Iterator[list[str]]:
    """Those that must all start, up to the first that could change what the later ones mean."""
    if "||" in script:
        return
    for part in script.split("&&"):
        try:
            words = shlex.split(part)
        except ValueError:
            return
        sets_path = any(word.startswith(("PATH=", "PYTHONPATH=")) for word in words)
        words = list(dropwhile(_ASSIGNMENT.fullmatch, words))
        if sets_path or not words or not _PROGRAM.fullmatch(words[0]) or words[0] in _CHANGES_THE_SHELL:
            return
        if words[0] not in _BUILT_IN:
            yield words
        if re.search(r"[;\n&(]", part.replace(">&", "")):
            return


def _search_path(terms: Conditions) -> str | None:
    """As a checkout has it. None if it leads into the repository, where a child could put a program."""
    root = terms.site.repo.root
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    inside = [path for entry in entries if (path := path_within(root, entry))]
    if any(not path.parts or path.parts[0] in terms.base.tops for path in inside):
        return None
    links = expanded(root, terms.criteria.preparation).links
    return os.pathsep.join([*(str(root / link / "bin") for link in links), *entries])


def _lacks(program: str, path: str, terms: Conditions) -> bool:
    if "/" not in program or program.startswith("/"):
        return shutil.which(program, path=path) is None
    repo, file = terms.site.repo, os.path.normpath(program)
    preparation = expanded(repo.root, terms.criteria.preparation)
    given = tuple(f"{entry}/" for entry in (*preparation.copies, *preparation.links))
    # Any other ignored program may be one that an earlier command builds.
    is_installed = file.startswith((".venv/", "venv/", "node_modules/")) and not file.startswith(given)
    return is_installed and not repo.bare and bool(ignore_rules(repo.git, [file]))


def _runs_foreign_module(words: list[str], terms: Conditions) -> bool:
    if not (re.fullmatch(r"python[\d.]*", words[0]) and words[1:2] == ["-m"] and words[2:]):
        return False
    return words[2] in _PYTHON_TOOLS and words[2] not in terms.base.modules


async def _lacks_module(python: str, module: str, path: str) -> bool:
    ask = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    jail = open_jail(Path("/")).with_env({"PATH": path})
    return bool((await run_shell(shlex.join([python, "-c", ask]), jail, _ASKING_S)).code)
