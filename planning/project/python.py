"""Installing and checking a Python project."""

import re
import shutil
import subprocess
from typing import NamedTuple

from .folder import ProjectFolder, installed
from .needs import Needs
from .tox import tox_runner, uses_tox


class _Manager(NamedTuple):
    tool: str
    install: str


_MANAGERS = {
    "uv.lock": _Manager("uv", "uv sync --frozen"),
    "poetry.lock": _Manager("poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"),
    "pdm.lock": _Manager("pdm", "pdm sync"),
    "Pipfile.lock": _Manager("pipenv", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements/dev.txt")
_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "tox.toml")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_?[^/]*|[^/]*_test|conftest)\.py$")
_MOST_TESTS_READ = 20
_SRC_PACKAGE = re.compile(r"src/(\w+)/__init__\.py")
_FINDS_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


def python_needs(folder: ProjectFolder) -> Needs:
    tests = _test_command(folder)
    for lock, manager in _MANAGERS.items():
        if lock in folder.tracked and installed(manager.tool):
            install = manager.install + _pytest_option(folder, manager.tool)
            command = tests.replace("python -m pytest", "pytest")
            return Needs(setup=(install,), checks=(f"{manager.tool} run {command}",) if tests else ())
    if folder.venv:
        # The linked folder's `bin` leads PATH.
        checks = _checks(folder, tests, "python", str(folder.root / folder.venv / "bin/python"))
        return Needs(links=(folder.venv,), checks=checks)
    if (files := [name for name in _REQUIREMENTS if name in folder.tracked]) and installed("python3"):
        return _own_venv(folder, files, tests)
    python = next(filter(installed, ("python", "python3")), None)
    return Needs(checks=_checks(folder, tests, python, python)) if python else Needs()


def _own_venv(folder: ProjectFolder, files: list[str], tests: str) -> Needs:
    wanted = [f"-r {name}" for name in files]
    if "pytest" in tests and not any("pytest" in folder.text(name) for name in files):
        wanted.append("pytest")
    setup = ("python3 -m venv .venv", f".venv/bin/pip install {' '.join(wanted)}")
    return Needs(setup, (), (f".venv/bin/{tests}",) if tests else ())


def _checks(folder: ProjectFolder, tests: str, name: str, python: str) -> tuple[str, ...]:
    """The tests as this interpreter can run them, if it can."""
    if "pytest" in tests and not _can_import(python, "pytest"):
        if uses_tox(folder) and installed("tox"):
            return ("tox -e py",)
        tests = _unittest(folder)
    package = min((found[1] for found in map(_SRC_PACKAGE.fullmatch, folder.tracked) if found), default="")
    if package and "pythonpath" not in _settings(folder) and not _can_import(python, package):
        name = f"PYTHONPATH=src {name}"
    return (name + tests.removeprefix("python"),) if tests else ()


def _settings(folder: ProjectFolder) -> str:
    return "".join(map(folder.text, _SETTINGS))


def _test_command(folder: ProjectFolder) -> str:
    """What the project runs, starting with `python`. Empty if it has no tests."""
    settings = _settings(folder)
    if folder.has("manage.py") and "DJANGO_SETTINGS_MODULE" not in settings:
        return "python manage.py test"
    if runner := tox_runner(folder):
        return runner
    if "pytest" in settings:
        return "python -m pytest"
    tasks = "".join(map(folder.text, ("Makefile", "justfile", "noxfile.py")))
    if "unittest" in tasks and "pytest" not in tasks and (command := _unittest(folder)):
        return command
    return "python -m pytest" if _test_files(folder) else ""


def _test_files(folder: ProjectFolder) -> list[str]:
    return sorted(filter(_TEST_FILE.search, folder.tracked), key=lambda path: (path.count("/"), path))


def _unittest(folder: ProjectFolder) -> str:
    """Empty unless every test is written for it: it would pass over the others in silence."""
    files = _test_files(folder)[:_MOST_TESTS_READ]
    texts = list(map(folder.text, files))
    if not any("unittest" in text for text in texts):
        return ""
    if any(re.search(r"^(?:import pytest|from pytest|def test)", text, re.MULTILINE) for text in texts):
        return ""
    place = files[0].rpartition("/")[0]
    if not place or folder.has(f"{place}/__init__.py"):
        return "python -m unittest"
    return f"python -m unittest discover -s {place}"


def _can_import(python: str, module: str) -> bool:
    try:
        # From the root folder, so that none of the repository's own modules is imported.
        asked = subprocess.run(
            [shutil.which(python) or python, "-c", _FINDS_MODULE, module],
            cwd="/",
            capture_output=True,
            timeout=20,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return asked.returncode == 0


def _pytest_option(folder: ProjectFolder, tool: str) -> str:
    """What the install needs when pytest is in an extra or a group that it leaves out."""

    def holding(*keys: str) -> list[str]:
        table = folder.table("pyproject.toml", *keys)
        return [name for name, packages in table.items() if re.search(r"'pytest(?![\w-])", repr(packages))]

    groups, extras = holding("dependency-groups"), holding("project", "optional-dependencies")
    if tool == "uv" and groups:
        usual = folder.table("pyproject.toml", "tool", "uv").get("default-groups", ["dev"])
        return "" if usual == "all" or any(name in usual for name in groups) else f" --group {groups[0]}"
    option = {"uv": "--extra", "poetry": "--extras", "pdm": "--group"}.get(tool)
    return f" {option} {extras[0]}" if option and extras and not groups else ""
