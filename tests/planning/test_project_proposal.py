"""What is proposed for a repository, as projects really spell their settings."""

import shutil

import pytest

from support.repos import make_repo, write
from twokey.planning.project.proposal import propose_project, suggest_checks

POSARGS = "{replace = 'posargs', default = ['checks'], extend = true}"


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"tox.ini": "[testenv]\ncommands = python -m unittest -v  # not pytest\n"}, "-m unittest -v"),
        (
            {"tox.toml": f"[env_run_base]\ncommands = [['python', '-m', 'unittest', {POSARGS}]]"},
            "-m unittest checks",
        ),
    ],
)
def test_tox_settings_are_read_with_their_comments_and_defaults(tmp_path, files, check):
    assert suggest_checks(make_repo(tmp_path / "project", files))[0].endswith(check)


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"Makefile": "test: a\n\t@uv run pytest\n"}, ()),
        ({"Makefile": "test:\n\t./run\nlock:\n\tuv lock\n"}, ("make test",)),
        ({"package.json": '{"scripts": {"test": "tsc && pnpm -r test"}}'}, ()),
        (
            {"package.json": '{"scripts": {"test": "pnpm t"}, "devDependencies": {"pnpm": "9"}}'},
            ("npm test",),
        ),
    ],
)
def test_a_task_that_starts_a_missing_tool_is_not_proposed(tmp_path, monkeypatch, files, checks):
    root, programs = make_repo(tmp_path / "project", files), tmp_path / "programs"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    for name in ("make", "npm"):
        (programs / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(programs))
    assert suggest_checks(root) == checks


@pytest.mark.parametrize(
    "statement", ["from pkg._version import v", "from .._version import v", "from .. import _version"]
)
def test_a_generated_module_that_a_subpackage_imports_is_copied(tmp_path, statement):
    files = {".gitignore": "_version.py\nscratch.py\n", "pkg/__init__.py": "", "pkg/cli/main.py": statement}
    root = make_repo(tmp_path / "project", files)
    write(root, {"pkg/_version.py": "", "pkg/scratch.py": ""})
    assert propose_project(root).copies == ("pkg/_version.py",)
