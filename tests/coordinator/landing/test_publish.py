"""Pushing and pull requests, against a bare repository and stand-ins for `gh` and `glab`."""

import os

import pytest

from support.delegations import client, configure, delegate
from support.landing import accept, accepted, program, ready, refused
from support.repos import git
from support.shop_plans import file_plan, writer
from twokey.coordinator.report import report


@pytest.fixture
def remote(shop, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(shop, "remote", "add", "origin", str(tmp_path / "remote.git"))
    git(shop, "push", "-q", "origin", "main")
    return tmp_path / "remote.git"


def test_nothing_is_pushed_until_asked_and_a_failed_push_can_be_tried_again(shop, home, remote):
    d = ready(home)
    made = accepted(d)["commit"]
    assert git(remote, "rev-parse", "main") == d.base
    program(remote / "hooks/pre-receive", "echo Frozen.; exit 1")
    failed = accept(d, "--push")
    assert failed.code == 1 and "Frozen." in failed.err and f"Committed {made[:10]}" in failed.err
    (remote / "hooks/pre-receive").unlink()
    assert "Pushed to origin/main" in accept(d, "--push").out
    assert git(remote, "rev-parse", "main") == made


def test_what_cannot_be_published_is_refused_before_the_commit(shop, home, remote):
    d = ready(home)
    assert "gh or glab" in refused(shop, d, "--pr")
    git(shop, "remote", "remove", "origin")
    assert "no remote" in refused(shop, d, "--push")


@pytest.mark.parametrize(
    ("forge", "options", "expected"),
    [
        ("gh", [], ["pr", "create", "--head=BRANCH", "--base=main"]),
        ("glab", ["--branch", "fix"], ["mr", "create", "--source-branch=BRANCH", "--target-branch=main"]),
    ],
)
def test_a_pull_request_comes_from_a_branch_of_its_own(
    shop, home, remote, tmp_path, monkeypatch, forge, options, expected
):
    address = "https://forge.invalid/shop/pull/7"
    program(tmp_path / "bin" / forge, f"printf '%s\\0' \"$@\" > {tmp_path}/arguments; echo {address}")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    d = ready(home)

    ran = accept(d, "--pr", "-m", "--web $(true)", "-m", "Why.", *options)

    assert ran.code == 0 and address in ran.out, ran.err
    d = client().get(d.id)
    branch, arguments = d.landings[0].branch, (tmp_path / "arguments").read_text().split("\0")
    assert {each.replace("BRANCH", branch) for each in expected} | {"--title=--web $(true)"} < set(arguments)
    assert git(remote, "rev-parse", branch, "main") == f"{d.commit}\n{d.base}"
    assert (git(shop, "rev-parse", "main"), report(d)["pull_request"]) == (d.base, address)


def test_pushing_one_lane_again_commits_no_other(shop, home, remote):
    configure(home, {"mine": writer()})
    d = delegate(file_plan("a", "b"))
    program(remote / "hooks/pre-receive", "exit 1")
    assert f"accept {d.id} --lane a --push`" in accept(d, "--lane", "a", "--push").err
    (remote / "hooks/pre-receive").unlink()
    assert accept(d, "--lane", "a", "--push").code == 0
    assert git(remote, "diff", "--name-only", d.base, "main") == "a/out.txt"
