"""Proposing, trying and saving a repository's settings."""

import pytest

from support.delegations import twokey
from support.repos import commit, make_repo, write
from twokey.coordinator.setup.onboarding import propose_project, save_project
from twokey.domain.plan import Check
from twokey.domain.project import Project, load_project

PACKAGE = {"package.json": '{"scripts": {"test": "vitest"}}'}
PYTHON = {"tests/test_a.py": ""}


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
                "setup": ["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"],
                "checks": ".venv/bin/python -m pytest",
            },
        ),
        ({"README.md": ""}, [], {}),
    ],
)
def test_the_proposal_follows_lock_files_and_ignored_files(tmp_path, tracked, ignored, expected):
    root = make_repo(tmp_path / "project", {**tracked, ".gitignore": "node_modules/\n.venv/\n.env*\n"})
    write(root, dict.fromkeys(ignored, ""))
    project = propose_project(root)
    assert project == Project.model_validate(expected)
    save_project(root, project)
    assert load_project(root) == project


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


def test_init_shows_why_a_setup_fails(shop):
    write(shop, {"twokey.toml": "setup = 'echo no registry; exit 3'\n"})
    ran = twokey("init", "--yes")
    assert ran.code == 1 and "  no registry" in ran.err
