"""Proposing, trying and saving a repository's settings."""

import os
import shutil
import sys
import venv

import pytest

from support.delegations import twokey
from support.repos import commit, make_repo, write
from twokey.coordinator.api.setup import propose_project, save_project
from twokey.domain.plan import Check
from twokey.domain.project import Project, load_project
from twokey.planning.project.proposal import suggest_checks

PACKAGE = {"package.json": '{"scripts": {"test": "vitest"}}'}
PYTHON = {"tests/test_a.py": ""}
IGNORED = "node_modules/\n.venv/\n.env*\n_version.py\nbuilt.js\nscratch.py\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves only git, make, npm and Python on PATH, and gives a way to add a program by name."""
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.path.dirname(sys.executable)}")

    def add(*names):
        for name in names:
            (folder / name).touch(mode=0o755)

    add("make", "npm")
    return add


def project_with(tmp_path, tracked, ignored=()):
    root = make_repo(tmp_path / "project", {**tracked, ".gitignore": IGNORED})
    write(root, dict.fromkeys(ignored, ""))
    return root


@pytest.mark.parametrize(
    ("tracked", "ignored", "expected"),
    [
        (
            {**PACKAGE, "pnpm-lock.yaml": "", "Makefile": "test:\n"},
            ["node_modules/a/.env", ".env", "apps/web/.env.local"],
            {
                "setup": "pnpm install --frozen-lockfile",
                "copy": [".env", "apps/web/.env.local"],
                "checks": "pnpm test",
            },
        ),
        (PACKAGE, ["node_modules/a"], {"link": "node_modules", "checks": "npm test"}),
        (
            {**PYTHON, "uv.lock": ""},
            [".venv/bin/python"],
            {"setup": "uv sync --frozen", "checks": "uv run pytest"},
        ),
        (
            {**PYTHON, "manage.py": "", "requirements.txt": "", "web/package-lock.json": ""},
            [".venv/bin/python"],
            {"setup": "npm ci --prefix web", "link": ".venv", "checks": "python manage.py test"},
        ),
        (
            {**PYTHON, "manage.py": "", "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = s\n"},
            [],
            {"checks": "python -m pytest"},
        ),
        (
            {**PYTHON, "requirements.txt": ""},
            [],
            {
                "setup": ["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt pytest"],
                "checks": ".venv/bin/python -m pytest",
            },
        ),
        ({"README.md": ""}, [], {}),
        ({"Cargo.toml": "", "go.mod": ""}, [], {"checks": ["cargo test", "go test ./..."]}),
        ({"Makefile": "check := 1\ntest: build\n\t./run\n"}, [], {"checks": "make test"}),
        ({"package.json": "[1"}, [], {}),
        ({"package.json": '{"scripts": 3}'}, [], {}),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, [], {}),
        (
            {"package.json": '\ufeff{"scripts": {"test": "jest", "lint": "x"}, "dependencies": {"a": "1"}}'},
            [],
            {"setup": "npm install --no-package-lock", "checks": ["npm test", "npm run lint"]},
        ),
        (
            {"package.json": '{"scripts": {"test": "run typecheck", "typecheck": "x", "lint": "x --fix"}}'},
            [],
            {"checks": "npm test"},
        ),
        (
            {**PYTHON, "uv.lock": "", "pyproject.toml": "[project.optional-dependencies]\nci = ['pytest>8']"},
            [],
            {"setup": "uv sync --frozen --extra ci", "checks": "uv run pytest"},
        ),
        (
            {
                **PYTHON,
                "tox.ini": "[testenv]\ncommands =\n  {envpython} -m unittest \\\n  {posargs:discover t}\n",
            },
            [],
            {"checks": "python -m unittest discover t"},
        ),
        (
            {**PYTHON, "tox.toml": "[env_run_base]\ncommands = [['coverage', 'run', '-m', 'unittest']]"},
            [],
            {"checks": "python -m unittest"},
        ),
        (
            {
                "a/__init__.py": "from ._version import version",
                "a/built.ts": "",
                "a/b.js": "import './built'",
            },
            ["a/_version.py", "a/built.js", "a/scratch.py"],
            {"copy": "a/_version.py"},
        ),
    ],
)
def test_the_proposal_follows_lock_files_and_ignored_files(tmp_path, install, tracked, ignored, expected):
    install("pnpm", "uv", "cargo", "go")
    root = project_with(tmp_path, tracked, ignored)
    project = propose_project(root)
    assert project == Project.model_validate(expected)
    save_project(root, project)
    assert load_project(root) == project


def test_a_tool_that_is_not_installed_is_never_proposed(tmp_path, install):
    root = project_with(tmp_path, {**PYTHON, **PACKAGE, "poetry.lock": "", "bun.lock": "", "Cargo.toml": ""})
    assert propose_project(root) == Project.model_validate({"checks": ["python -m pytest", "npm test"]})
    assert suggest_checks(root) == ("python -m pytest", "npm test")


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"tests/test_a.py": "import unittest"}, ("python -m unittest discover -s tests",)),
        ({"tests/test_a.py": "import unittest.mock\ndef test_a(): pass"}, ()),
        ({**PYTHON, "tox.ini": "[testenv]\ncommands = pytest"}, ("tox -e py",)),
    ],
)
def test_pytest_is_not_proposed_for_an_environment_that_lacks_it(tmp_path, install, files, checks):
    install("tox")
    root = project_with(tmp_path, files)
    venv.create(root / ".venv", symlinks=True)
    assert suggest_checks(root) == checks


def test_a_dependency_beside_the_repository_is_linked(tmp_path):
    root = project_with(tmp_path, {"Cargo.toml": 'a = { path = "../sums" }\nb = { path = "../gone" }'})
    write(tmp_path, {"sums/Cargo.toml": ""})
    assert propose_project(root).links == ("../sums",)


def test_saving_keeps_what_the_file_says_and_its_comments(shop):
    write(shop, {"twokey.toml": "# Ours.\nSetup = 'make deps'  # slow\n[checks]\nquick = ['true']\n"})
    project = propose_project(shop)
    project = project.but(
        copies=(".env",), checks={**project.checks, "db": (Check(run="x", exclusive=True),)}
    )
    save_project(shop, project)
    assert load_project(shop) == project
    assert (shop / "twokey.toml").read_text().startswith("# Ours.\nSetup = 'make deps'  # slow\n")


def test_init_runs_and_saves_only_when_told_to_and_never_saves_what_fails(shop):
    commit(shop, {"tests/test_total.py": None, "Makefile": "test:\n\ttest -e .env\n", ".gitignore": ".env\n"})
    unasked = twokey("init", "--json")
    assert unasked.json == {"project": unasked.json["project"], "tried": [], "saved": False}

    failing = twokey("init", "--yes")
    assert failing.code == 1 and "`make test` fails on HEAD" in failing.err
    assert not (shop / "twokey.toml").exists()

    write(shop, {".env": ""})
    passing = twokey("init", "--yes", "--json")
    assert [(run["command"], run["passed"]) for run in passing.json["tried"]] == [("make test", True)]
    assert load_project(shop) == Project.model_validate({"copy": ".env", "checks": "make test"})


def test_a_package_under_src_that_is_not_installed_is_put_on_the_path(tmp_path, monkeypatch):
    files = {"src/parcel/__init__.py": "", "tests/test_a.py": "import parcel\ndef test_a(): pass\n"}
    monkeypatch.chdir(root := project_with(tmp_path, files))
    assert twokey("init", "--yes").code == 0
    assert load_project(root).checks["default"] == (Check(run="PYTHONPATH=src python -m pytest"),)


def test_a_suite_that_cannot_be_loaded_is_never_said_to_work(shop):
    commit(shop, {"tests/test_total.py": "import not_installed\n"})
    ran = twokey("init", "--yes")
    assert ran.code == 1 and "No module named 'not_installed'" in ran.err
    assert "known_failures" not in ran.err and not (shop / "twokey.toml").exists()


def test_init_shows_why_a_setup_fails(shop):
    write(shop, {"twokey.toml": "setup = 'echo no registry; exit 3'\n"})
    ran = twokey("init", "--yes")
    assert ran.code == 1 and "  no registry" in ran.err


def test_init_copies_a_generated_file_and_otherwise_shows_the_import_error(shop):
    commit(shop, {"billing/__init__.py": "from ._version import version\n", ".gitignore": "_version.py\n"})
    missing = twokey("init", "--yes")
    assert missing.code == 1 and "billing._version" in missing.err and "known_failures" not in missing.err

    write(shop, {"billing/_version.py": "version = '1'\n"})
    assert twokey("init", "--yes").code == 0
    assert load_project(shop).copies == ("billing/_version.py",)
