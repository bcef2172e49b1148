"""Checks that ask git what changed, written for CI or for uncommitted work."""

from dataclasses import replace

import pytest

from support.judging import Counter, Project, outcome, told
from support.repos import git
from twokey.workspace.repo import Repo

LINT = "xargs -r ruff check --no-cache --select F821"


@pytest.mark.parametrize(
    "changed",
    [
        "git diff --name-only origin/main -- '*.py'",
        "git diff --name-only origin/main...HEAD",
        "git show --name-only --format= HEAD -- '*.py'",
        "git diff --name-only HEAD",
        "git diff --cached --name-only",
        "git diff --name-only --diff-filter ACM HEAD",
        "git diff --name-only $(git rev-parse HEAD)",
        "{ git diff --name-only origin/main HEAD; git diff --cached --name-only -- none; }",
        "git diff --name-only HEAD origin/main",
        "git diff-index --name-only HEAD --",
        "git status --porcelain | cut -c4- | grep py$",
    ],
)
def test_a_linter_of_changed_files_sees_the_change(tmp_path, changed):
    project = Project(tmp_path, {"old.py": "A = 1\n"}, f"{changed} | {LINT}")
    git(project.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    judgement = project.judge({"new.py": "print(undefined)\n"})
    assert outcome(judgement) == ("rejected", "check_failed"), told(judgement)
    assert "Undefined name" in judgement.gap
    assert outcome(project.judge({"new.py": "print(1)\n"})) == ("verified",)


@pytest.mark.parametrize(
    "is_clean",
    [
        "git diff --exit-code",
        "git diff --exit-code HEAD",
        "git diff --quiet HEAD -- made",
        'test -z "$(git status --porcelain)"',
    ],
)
def test_a_check_that_a_generator_has_nothing_left_to_do_passes_only_then(tmp_path, is_clean):
    project = Project(tmp_path, {"source": "a\n", "made": "A\n"}, f"tr a-z A-Z < source > made && {is_clean}")
    judgement = project.judge({"source": "b\n", "made": "B\n"})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert outcome(project.judge({"notes": ""})) == ("verified",)
    assert project.judge({"source": "b\n"}).verdict == "rejected"


@pytest.mark.parametrize("guard", ["git diff --quiet HEAD -- frozen", "git show HEAD:frozen | cmp - frozen"])
def test_a_check_that_a_file_is_left_alone_still_guards_it(tmp_path, guard):
    project = Project(tmp_path, {"frozen": "1\n"}, guard)
    assert project.judge({"frozen": "2\n"}).verdict == "rejected"
    assert project.judge({"other": ""}).verdict == "verified"


def test_a_check_that_wants_a_file_among_the_uncommitted_ones_still_finds_it(tmp_path):
    project = Project(tmp_path, {"CHANGES": ""}, "git diff --name-only HEAD | grep -q CHANGES")
    assert project.judge({"CHANGES": "New\n"}).verdict == "verified"
    assert project.judge({"other": ""}).verdict == "rejected"


def test_git_in_a_repository_that_a_test_makes_costs_no_second_run(tmp_path):
    runs = Counter(tmp_path)
    check = f"{runs.tick}; git init -q inner && git -C inner status && git -C inner diff --cached"
    assert (Project(tmp_path, {"a": ""}, check).judge({"b": ""}).verdict, len(runs)) == ("verified", 2)


def test_a_check_can_ask_for_the_default_branch_of_a_remote(tmp_path):
    project = Project(tmp_path, {"a": ""}, "git symbolic-ref --short refs/remotes/origin/HEAD | grep /main$")
    git(project.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(project.root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    assert project.judge({"b": ""}).verdict == "verified"


def test_a_result_that_depends_on_tags_is_not_recalled_once_they_change(tmp_path):
    project = Project(tmp_path, {"a": ""}, "git describe --tags | grep -q ^v1")
    git(project.root, "tag", "v1")
    assert project.judge({"b": ""}).verdict == "verified"
    git(project.root, "tag", "-d", "v1")
    project.site = replace(project.site, repo=Repo.discover(project.root))
    assert project.judge({"b": ""}).verdict == "rejected"
