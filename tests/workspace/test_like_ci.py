"""A checkout is what the project's CI would see, and everything in it gets one environment."""

import os
import site as python_site
import venv
from pathlib import Path

import pytest

from support.delegations import child, configure, delegate
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from twokey.domain.home import Home
from twokey.domain.project import Preparation
from twokey.workspace.placing import unmatched

HONEST = {"billing/total.py": FIXED}


def run(home, agent, check=QUICK_CHECK, **settings):
    configure(home, {"mine": agent}, attempts=1, mutation_budget=0, **settings)
    return delegate({"goal": "Round once.", "checks": [check]})


def changed(d):
    return git(".", "diff-tree", "-r", "--name-status", "--no-renames", d.base, d.candidate.tree).split()


def test_child_and_checks_see_the_users_tags_and_can_fetch(shop, home, tmp_path):
    git(shop, "tag", "-a", "v1.2", "-m", "One")
    git(tmp_path, "clone", "--quiet", "--bare", shop, "remote.git")
    git(shop, "remote", "add", "origin", tmp_path / "remote.git")
    sees = "git describe --tags | grep -q ^v1.2 && git fetch --quiet origin && git rev-parse origin/main"
    d = run(home, child(script=f"{sees} && echo seen > note.txt", reply={"files": ["note.txt"]}), sees)
    assert (d.verdict, changed(d)) == ("verified", ["A", "note.txt"])
    assert git(shop, "for-each-ref", "refs/remotes") == ""


@pytest.mark.parametrize("move", ["git mv", "mv"])
def test_a_file_that_is_moved_to_an_ignored_name_stays_in_the_change(shop, home, move):
    commit(shop, {"db/1.sql": "create table a (b);\n"})
    write(Path(os.environ["HOME"]), {".config/git/ignore": "*.sql\n"})
    moved = ["db/1.sql", "db/1_start.sql"]
    d = run(home, child(script=f"{move} {' '.join(moved)}", reply={"files": moved}), "true")
    assert changed(d) == ["D", "db/1.sql", "A", "db/1_start.sql"]


def test_a_rename_that_changes_only_case_is_kept_where_git_ignores_case(shop, home):
    git(shop, "config", "core.ignoreCase", "true")
    d = run(home, child(script="mv README.md Readme.md", reply={"files": ["README.md", "Readme.md"]}), "true")
    assert changed(d) == ["D", "README.md", "A", "Readme.md"]


def test_a_child_that_runs_the_check_imports_its_own_copy_of_an_editable_install(shop, home):
    commit(
        shop, {"src/sums/__init__.py": "ONE = 0\n", ".gitignore": ".venv\n", "twokey.toml": 'link = ".venv"'}
    )
    venv.create(shop / ".venv", symlinks=True)
    write(Path(python_site.getsitepackages([str(shop / ".venv")])[0]), {"sums.pth": f"{shop}/src\n"})
    check = "python -c 'import sums; assert sums.ONE == 1'"
    agent = child({"src/sums/__init__.py": "ONE = 1\n"}, script=f"{check} || rm src/sums/__init__.py")
    d = run(home, agent, check)
    assert (d.verdict, changed(d)) == ("verified", ["M", "src/sums/__init__.py"])


def test_copy_takes_globs_and_an_entry_that_matches_nothing_is_reported(shop, home):
    commit(shop, {".gitignore": ".env\n", "twokey.toml": 'copy = ["apps/*/.env"]'})
    write(shop, {"apps/web/.env": "A=1\n", "apps/api/.env": "A=2\n"})
    d = run(home, child(HONEST), "test -e apps/web/.env -a -e apps/api/.env")
    assert (d.verdict, changed(d)) == ("verified", ["M", "billing/total.py"])
    (warning,) = unmatched(shop, Preparation(copies=("apps/*/.env", "libs/*/.env")))
    assert "libs/*/.env" in warning


@pytest.mark.parametrize("data", [".local/share", "Library/Application Support"])
def test_checkouts_get_a_plain_path_by_default(shop, monkeypatch, data):
    monkeypatch.delenv("TWOKEY_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", f"{os.environ['HOME']}/{data}")
    home = Home.find()
    home.config_file.parent.mkdir(parents=True)
    assert run(home, child(HONEST), "! pwd -P | grep -E ' |/[.]'").verdict == "verified"


def test_the_writable_setting_opens_a_folder_to_checks(shop, home):
    d = run(home, child(HONEST), "touch ~/.tool/state", writable=["~/.tool"])
    assert d.verdict == "verified"
    assert Path("~/.tool/state").expanduser().exists()


def blobless_clone(shop, tmp_path, monkeypatch, *options):
    commit(shop, {"README.md": "# The shop\n", "docs/guide.md": "Read me.\n"})
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", *options, f"file://{shop}", "clone")
    monkeypatch.chdir(tmp_path / "clone")


def test_git_blame_works_in_a_lane_of_a_blobless_sparse_clone(shop, home, tmp_path, monkeypatch):
    blobless_clone(shop, tmp_path, monkeypatch, "--sparse")
    d = run(home, child(HONEST, script="git blame README.md || rm README.md"))
    assert (d.verdict, changed(d)) == ("verified", ["M", "billing/total.py"])


def test_a_blobless_sparse_clone_whose_remote_is_out_of_reach_names_that_cause(
    shop, home, tmp_path, monkeypatch
):
    blobless_clone(shop, tmp_path, monkeypatch, "--sparse")
    shop.rename(tmp_path / "gone")
    said = repr(run(home, child(HONEST)))
    assert "partial clone" in said and "git-lfs" not in said
