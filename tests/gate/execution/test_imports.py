"""A check tests the checkout, whichever copy of the project its environment holds."""

import json
import shutil
import venv

import pytest

from support.changes import PY_BUG, PY_FIX, UNIT_HEAD, UNIT_ODD, T
from support.judging import Project, kinds, told
from twokey.domain.project import Preparation

SOURCE = "src/calc/__init__.py"
FINDER = """import sys
from importlib.util import spec_from_file_location

class Finder:
    def find_spec(self, name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "calc" else None

sys.meta_path.append(Finder())
"""


def by_path(packages, root):
    (packages / "calc.pth").write_text(f"{root}/src\n")


def by_finder(packages, root):
    (packages / "calc_finder.py").write_text(FINDER.format(str(root / SOURCE)))
    (packages / "calc.pth").write_text("import calc_finder\n")


def by_copy(packages, root):
    shutil.copytree(root / "src/calc", packages / "calc")


def installed(tmp_path, install, source, check="python -m unittest discover -s tests"):
    files = {SOURCE: source, T: UNIT_HEAD + UNIT_ODD, ".gitignore": ".venv/\n"}
    project = Project(tmp_path, files, check, preparation=Preparation(links=(".venv",)))
    venv.create(project.root / ".venv", symlinks=True)
    install(next(project.root.glob(".venv/lib/*/site-packages")), project.root)
    return project


@pytest.mark.parametrize("install", [by_path, by_finder, by_copy])
def test_the_users_own_fix_does_not_pass_for_the_lanes(tmp_path, install):
    project = installed(tmp_path, install, PY_BUG)
    assert project.judge({SOURCE: PY_FIX}).verdict == "verified"
    (project.root / SOURCE).write_text(PY_FIX)
    assert kinds(project.judge({"NOTES.md": ""})) == {"check_failed"}


def test_a_package_that_the_change_deletes_is_not_found_in_the_users_checkout(tmp_path):
    judgement = installed(tmp_path, by_finder, PY_FIX).judge({SOURCE: None})
    assert judgement.verdict == "rejected"
    assert "No module named 'calc'" in judgement.gap


def test_a_check_that_sets_its_own_python_path_is_still_read(tmp_path):
    check = "PYTHONPATH=tests .venv/bin/python -m unittest test_calc"
    judgement = installed(tmp_path, by_path, PY_BUG, check).judge({SOURCE: PY_FIX})
    assert (judgement.verdict, judgement.runs[0].runner) == ("verified", "unittest"), told(judgement)


def test_the_projects_programs_on_path_are_the_checkouts(tmp_path, monkeypatch):
    project = Project(tmp_path, {"bin/greet": ""}, "greet | grep -q hello")
    (project.root / "bin/greet").chmod(0o700)
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=":")
    assert project.judge(project.tree({"bin/greet": "echo hello\n"}, mode="100755")).verdict == "verified"


@pytest.mark.runners
def test_workspace_packages_behind_a_linked_node_modules_are_the_checkouts(tmp_path):
    check = "node -e " + json.dumps("process.exit(require('@shop/calc') + require('other') - 3)")
    files = {"packages/calc/index.js": "module.exports = 1;\n", ".gitignore": "node_modules/\n"}
    project = Project(tmp_path, files, check, preparation=Preparation(links=("node_modules",)))
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/calc").symlink_to("../../packages/calc")
    (project.root / "node_modules/other.js").write_text("module.exports = 1;\n")
    judgement = project.judge({"packages/calc/index.js": "module.exports = 2;\n"})
    assert judgement.verdict == "verified", told(judgement)


def test_a_path_that_reaches_the_repository_through_a_link_leads_to_the_change(tmp_path, monkeypatch):
    project = Project(tmp_path, {"bin/tool": "exit 0\n"}, ". tool")
    (tmp_path / "alias").symlink_to(project.root)
    monkeypatch.setenv("PATH", str(tmp_path / "alias/bin"), prepend=":")
    assert project.judge({"bin/tool": "exit 1\n"}).verdict == "rejected"
    assert project.judge({"bin/tool": "true\n"}).verdict == "verified"
