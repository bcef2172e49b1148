"""Real bug fixes from real releases, with the user's own checkout installed editable."""

import os
import venv

import pytest

from support.judging import Project, kinds, told
from support.upstream import BUGFIXES, pip, tools
from twokey.domain.project import Preparation

pytestmark = pytest.mark.runners
OWN_ENVIRONMENT = dict(os.environ)
"""From before the tests' isolation, since pip needs its settings to download."""


@pytest.mark.parametrize("change", BUGFIXES, ids=str)
def test_a_real_fix_is_verified_and_its_tests_alone_are_rejected(tmp_path, monkeypatch, change):
    with monkeypatch.context() as registry:
        for name, value in OWN_ENVIRONMENT.items():
            registry.setenv(name, value)
        base, files, python = change.base, change.files, tools()
    # Not `python -m pytest`, which would find a flat layout in the current folder.
    check = f"python -P -m pytest -q tests/{f'test_{change.module}.py' if change.module else ''}"
    project = Project(tmp_path, base, check, tags=("bugfix",), preparation=Preparation(links=(".venv",)))
    venv.create(project.root / ".venv", symlinks=True)
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    (packages / "tools.pth").write_text(f"{next(python.parents[1].glob('lib/*/site-packages'))}\n")
    pip(
        project.root / ".venv/bin/python",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "-e",
        project.root,
    )

    fixed = project.judge(files)
    assert fixed.verdict == "verified" and fixed.newly_passing, told(fixed)
    # One of the bugs is an endless loop.
    unfixed = project.judge(change.tests_alone, check_timeout_s=10 + 4 * fixed.runs[0].seconds)
    assert unfixed.verdict == "rejected" and "FAILED tests/" in unfixed.gap, told(unfixed)
    assert kinds(unfixed) & {"check_failed", "check_timeout"}
