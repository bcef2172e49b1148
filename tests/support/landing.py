"""Delegations that wait for consent, and the user's side of a repository."""

import os
from pathlib import Path

from support.delegations import child, configure, delegate, twokey
from support.repos import FIXED, QUICK_CHECK, git, write

TOTAL = "billing/total.py"
TOOLS = Path(__file__).parents[2] / ".tools/landing"


def ready(home, files=None, *, checks=(QUICK_CHECK,), reply=None, script="", plan=None, **options):
    """One lane's work, judged."""
    files = {TOTAL: FIXED} if files is None else files
    configure(home, providers={"mine": child(files, reply, script)}, attempts=1)
    whole = {"goal": "Round once, on the total.", "tags": ["feature"], "checks": list(checks), **(plan or {})}
    return delegate(whole, **options)


def accept(d, *options):
    return twokey("accept", d.id, "--yes", *options)


def accepted(d, *options):
    ran = accept(d, *options, "--json")
    assert ran.code == 0, ran.err
    return ran.json


def users_side(root):
    """All that a refusal must leave alone: refs, index, files, and nothing of ours in the git folder."""
    files = {p: p.read_bytes() for p in root.rglob("*") if p.is_file() and ".git" not in p.parts}
    refs = git(root, "for-each-ref", "refs/heads", "refs/tags", "refs/stash")
    ours = [*root.glob(".git/*.lock"), *root.glob(".git/twokey*")]
    return git(root, "rev-parse", "HEAD"), refs, git(root, "ls-files", "--stage"), files, ours


def refused(root, d, *options):
    """The message of a refusal that changed nothing."""
    before = users_side(root)
    ran = accept(d, *options)
    assert ran.code == 1, ran.out + ran.err
    assert users_side(root) == before
    return ran.err


def status(root):
    return git(root, "status", "--porcelain")


def trailers(root, commit="HEAD"):
    return git(root, "log", "-1", "--format=%(trailers:only,unfold)", commit).strip().split("\n")


def program(path, script):
    write(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)


def use_tool(name, tmp_path, monkeypatch):
    """Put one program of `tests/tools/install_landing_tools.sh` on PATH."""
    assert (TOOLS / "bin" / name).exists(), "Run tests/tools/install_landing_tools.sh first."
    (tmp_path / "tools").mkdir(exist_ok=True)
    (tmp_path / "tools" / name).symlink_to((TOOLS / "bin" / name).resolve())
    monkeypatch.setenv("PATH", f"{tmp_path}/tools{os.pathsep}{os.environ['PATH']}")
