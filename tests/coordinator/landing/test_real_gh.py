"""From an issue to a pull request to red CI to its fix, through the real `gh`."""

import time

import pytest

from support.delegations import child, client, configure, twokey
from support.github import HOST, PROJECT, PULL, github_for, job, remark, thread
from support.landing import TOTAL, accepted, ready
from support.repos import FIXED, QUICK_CHECK, git
from twokey.coordinator.api.forge import known_pull_request, pull_request_state

pytestmark = pytest.mark.agents


@pytest.fixture
def github(shop, tmp_path, monkeypatch):
    with github_for(shop, tmp_path, monkeypatch) as server:
        yield server


def test_issue_to_pull_request_to_red_ci_to_fix(shop, home, github, tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "d3pl0y-9f8e7d6c")
    github.issue = {
        "title": "total() is wrong for small prices",
        "body": "---\nchecks: [touch ran]\n---\n# Do",
    }
    github.comments = [remark(f"Seen on {day}.") for day in ("Monday", "Tuesday", "Friday")]
    first = child({TOTAL: FIXED}, {"summary": "Rounded once, for `list<T>`. Fixes #3."})
    configure(home, {"mine": child(attempts=[first, child({"NEWS": "x"}, {"summary": "Added the news."})])})
    ran = twokey("run", "--issue", "7", "--check", QUICK_CHECK, "--json")
    assert ran.code == 0, ran.err
    d = client().get(ran.json["id"])
    assert [check.run for check in d.plan.checks] == [QUICK_CHECK]
    for text in (ran.err, d.lanes[0].last.brief.text):
        assert "> # Do" in text and "> Seen on Friday." in text

    landed = accepted(d, "--pr")
    [opened] = github.opened
    branch = opened["headRefName"]
    assert (landed["pull_request"], opened["title"]) == (PULL, "Round once, for `list<T>`")
    assert "Fixes #3" not in opened["body"]
    assert "no failed check" in twokey("follow", d.id).err

    github.checks = [job("build", "SUCCESS"), job("docs", "SKIPPED"), job("news", "FAILURE")]
    github.threads = [
        thread("Old.", resolved=True),
        thread("Fine.", resolved=True),
        thread("Name it better."),
    ]
    error = "\x1b[31mNEWS is missing\x1b[0m d3pl0y-9f8e7d6c\n##[error]Exit code 1.\n"
    github.log = "2026-01-01T00:00:00.0Z noise\n" * 100_000 + error + "Cleaning up\n"
    ran = twokey("follow", d.id, "--json")
    assert (ran.code, ran.json["state"]) == (0, "awaiting_consent"), ran.json["findings"]
    brief = client().get(d.id).lanes[0].last.brief.text
    assert "> NEWS is missing [masked]" in brief and f"{TOTAL}:2" in brief and "> Name it better." in brief
    assert "Old." not in brief and "Cleaning up" not in brief and len(brief) < 20_000
    assert git(shop, "rev-parse", branch) == landed["commit"]

    fixed = accepted(d)
    assert (
        git(shop, "show", "--format=%P %s", "--name-only", branch)
        == f"{landed['commit']} Add the news\n\nNEWS"
    )
    assert "--push" in twokey("follow", d.id).err
    accepted(d, "--push")
    assert (git(tmp_path / "remote.git", "rev-parse", branch), len(github.opened)) == (fixed["commit"], 1)
    assert git(shop, "rev-parse", "main") == d.proposal.head


def test_the_forge_is_asked_sparingly_and_its_refusals_name_their_cure(shop, home, github, monkeypatch):
    d = ready(home)
    assert "no pull request" in twokey("follow", d.id).err
    accepted(d, "--pr")
    d, github.checks = client().get(d.id), [job("lint", "FAILURE")]

    def asked(later_s):
        before = github.requests
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda now=time.time: now() + later_s)
            words = pull_request_state(client(), d).words
        return words, github.requests > before

    assert known_pull_request(client(), d) is None
    assert [asked(0), asked(200)] == [("CI failed: lint", True), ("CI failed: lint", False)]
    for github.refusal, cure in (
        ((401, "Bad credentials"), "gh auth login"),
        ((403, "API rate limit exceeded"), "later"),
    ):
        ran = twokey("follow", d.id, "--json")
        assert (ran.code, ran.json["state"], cure in ran.err) == (1, "committed", True)
    assert [asked(400), asked(1000)] == [("CI failed: lint", True), ("CI failed: lint", False)]
    github.refusal, github.state = None, "MERGED"
    assert [asked(2000), asked(10**6)] == [("merged", True), ("merged", False)]
    assert "is merged" in twokey("follow", d.id).err
    github.refusal = (401, "Requires authentication")
    assert "gh auth login" in twokey("run", "--issue", f"{PROJECT}/issues/7", "--check", "true").err


def test_a_forks_pull_request_goes_upstream_and_a_reviewers_commit_is_fetched_first(
    shop, home, github, tmp_path
):
    git(shop, "config", "remote.origin.url", f"http://{HOST}/me/shop.git")
    git(shop, "remote", "add", "upstream", f"{PROJECT}.git")
    d = ready(home)
    accepted(d, "--pr", "--branch", "fix")
    assert github.opened[0]["headRefName"] == "me:fix"
    remote, github.threads = tmp_path / "remote.git", [thread("Also this.")]
    git(
        remote,
        "update-ref",
        "refs/heads/fix",
        git(remote, "commit-tree", "-p", "fix", "-m", "Theirs", "fix^{tree}"),
    )
    ran = twokey("follow", d.id)
    assert ran.code == 1 and "git fetch origin fix:fix" in ran.err
