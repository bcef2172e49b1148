"""The test runner that a project's tox settings name."""

import configparser
import re
from typing import Any

from .folder import ProjectFolder

_UNITTEST = re.compile(r"-m unittest\b(.*)")
_DEFAULT_ARGUMENTS = re.compile(r"\{posargs(?::([^{}]*))?\}")


def uses_tox(folder: ProjectFolder) -> bool:
    return bool(_commands(folder))


def tox_runner(folder: ProjectFolder) -> str:
    """Empty if tox runs neither unittest nor pytest."""
    for command in _commands(folder):
        if re.search(r"\bpy\.?test\b", command):
            return "python -m pytest"
        if found := _UNITTEST.search(command):
            arguments = _DEFAULT_ARGUMENTS.sub(r"\1", found[1]).replace("{toxinidir}", ".")
            return " ".join(["python -m unittest", *([] if "{" in arguments else arguments.split())])
    return ""


def _commands(folder: ProjectFolder) -> list[str]:
    table = folder.table("tox.toml", "env_run_base") or folder.table(
        "pyproject.toml", "tool", "tox", "env_run_base"
    )
    if isinstance(commands := table.get("commands"), list):
        return [_joined(command) for command in commands if isinstance(command, list)]
    inside = folder.table("pyproject.toml", "tool", "tox").get("legacy_tox_ini", "")
    settings = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        settings.read_string(folder.text("tox.ini") or str(inside) or folder.text("setup.cfg"))
    except configparser.Error:
        return []
    return settings.get("testenv", "commands", fallback="").replace("\\\n", " ").strip().splitlines()


def _joined(command: list[Any]) -> str:
    """A table stands for the user's arguments, and may give their default."""
    words: list[Any] = []
    for part in command:
        default = part.get("default") if isinstance(part, dict) else part
        words += default if isinstance(default, list) else [default]
    return " ".join(word for word in words if isinstance(word, str))
