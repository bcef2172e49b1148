"""From a lane to a commit, in each kind of repository and with each kind of file."""

import os
import shutil

import pytest

from support.landing import TOTAL, accepted, ready, status
from support.repos import FIXED, SHOP, commit, git, make_repo, write

LFS = shutil.which("git-lfs")


def clone(shop, *options):
    commit(shop, {"README.md": "# Second\n"})
    git(shop.parent, "clone", "-q", *options, shop.as_uri(), "clone")
    return shop.parent / "clone"


def linked(shop):
    git(shop, "worktree", "add", "-qb", "topic/é", "../linked [1]")
    return shop.parent / "linked [1]"


def of_bare(shop):
    git(clone(shop, "--bare"), "worktree", "add", "-q", "../checkout", "main")
    return shop.parent / "checkout"


def split_index(shop):
    git(shop, "config", "core.splitIndex", "true")
    git(shop, "update-index", "--index-version=4", "--untracked-cache")
    return shop


def submodule(shop):
    outer = make_repo(shop.parent / "outer", {"a": ""})
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop), "inner")
    return outer / "inner"


def with_submodule(shop):
    library = make_repo(shop.parent / "library", {"lib.py": ""})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    commit(shop, {})
    return shop


KINDS = {
    "shallow": lambda shop: clone(shop, "--depth=1"),
    "sha256 on trunk": lambda shop: make_repo(
        shop.parent / "s", SHOP, "--object-format=sha256", "-b", "trunk"
    ),
    "linked worktree": linked,
    "worktree of a bare one": of_bare,
    "split index": split_index,
    "is a submodule": submodule,
    "has a submodule": with_submodule,
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_lands_when_started_in_a_subfolder_of(shop, home, monkeypatch, kind):
    root = KINDS[kind](shop)
    monkeypatch.chdir(root / "tests")
    d = ready(home, script="git log -1 && git status")
    tip = commit(root, {"moved": "on"})
    assert accepted(d)["commit"] == git(root, "rev-parse", "HEAD")
    assert git(root, "diff", "--name-only", tip) == TOTAL
    assert (status(root), (root / TOTAL).read_text()) == ("", FIXED)
    git(root, "fsck", "--no-dangling")


def test_it_lands_in_a_bare_repository(shop, home, monkeypatch):
    monkeypatch.chdir(root := clone(shop, "--bare"))
    d = ready(home)
    accepted(d)
    assert git(root, "rev-parse", "main^{tree}") == d.candidate.tree
    assert not (root / "billing").exists()


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_is_judged_whole_and_stays_sparse(shop, home, index):
    git(shop, "sparse-checkout", "set", index, "tests")
    d = ready(home, {TOTAL: FIXED, "tests/new.txt": "x"})
    accepted(d)
    assert git(shop, "rev-parse", "HEAD^{tree}") == d.candidate.tree
    assert (status(shop), (shop / "billing").exists(), (shop / "tests/new.txt").exists()) == ("", False, True)


def test_odd_names_modes_links_and_bytes_land_as_the_child_left_them(shop, home):
    commit(
        shop,
        {"was file": "x", "was folder/a": "x", "old name": "same\n" * 9, "run.sh": "", "gone/deep/a": ""},
    )
    files = {
        'a "quoted" [id]/-new\nline *.txt': "x\n",
        "日本語/:(top)é.txt": "dos\r\nlines\r\n",
        "image.bin": bytes(range(256)),
        "utf16.txt": "é\n".encode("utf-16"),
    }
    script = """
        chmod +x run.sh; ln -s billing/total.py link; mv 'old name' 'new name'
        rm -r gone 'was file' 'was folder'
        mkdir 'was file'; echo a > 'was file/a'; echo b > 'was folder'; echo latin > "$(printf 'caf\\351')"
    """
    d = ready(home, files, script=script, reply={"files": None}, checks=["test -x run.sh -a -L link"])
    assert set(files) < {file.path for file in d.candidate.files}
    accepted(d, "--reviewed")
    assert (status(shop), git(shop, "rev-parse", "HEAD^{tree}")) == ("", d.candidate.tree)
    for name, content in {**files, os.fsdecode(b"caf\xe9"): "latin\n", "was folder": "b\n"}.items():
        assert (shop / name).read_bytes() == (content.encode() if isinstance(content, str) else content)
    assert os.access(shop / "run.sh", os.X_OK) and os.readlink(shop / "link") == TOTAL
    assert not (shop / "gone").exists()


def test_line_endings_are_converted_as_the_users_git_would(shop, home):
    commit(shop, {"dos.txt": "kept\r\n", "unix.txt": "one\n"})
    git(shop, "config", "core.autocrlf", "true")
    write(shop, {"unix.txt": None})
    git(shop, "restore", "unix.txt")
    script = r"printf 'more\r\n' | tee -a dos.txt >> unix.txt"
    accepted(ready(home, {}, script=script, reply={"files": None}, checks=["grep -q more unix.txt"]))
    assert git(shop, "cat-file", "-s", "HEAD:unix.txt") == str(len("one\nmore\n"))
    assert git(shop, "cat-file", "-s", "HEAD:dos.txt") == str(len("kept\r\nmore\r\n"))
    assert (status(shop), (shop / "unix.txt").read_bytes()) == ("", b"one\r\nmore\r\n")


def rot13(shop):
    for way in ("clean", "smudge"):
        git(shop, "config", f"filter.kept.{way}", "tr a-z n-za-m")
    return "kept", "gjb"


def lfs(shop):
    git(shop, "lfs", "install", "--local")
    return "lfs", "oid sha256:"


@pytest.mark.parametrize(
    "install", [rot13, pytest.param(lfs, marks=pytest.mark.skipif(not LFS, reason="no git-lfs"))]
)
def test_a_filtered_file_is_plain_in_checkouts_and_stored_filtered(shop, home, monkeypatch, install):
    monkeypatch.setenv("PATH", os.path.dirname(LFS or "/none/") + os.pathsep + os.environ["PATH"])
    name, stored = install(shop)
    commit(shop, {".gitattributes": f"*.dat filter={name}\n", "a.dat": "one\n"})
    script = "grep -q one a.dat && echo two > a.dat"
    accepted(ready(home, {}, script=script, reply={"files": None}, checks=["grep -q two a.dat"]))
    assert stored in git(shop, "cat-file", "blob", "HEAD:a.dat")
    assert (status(shop), (shop / "a.dat").read_text()) == ("", "two\n")
