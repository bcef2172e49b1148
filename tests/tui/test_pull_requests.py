"""An issue in the box, and its pull request on the board, through the real `gh`."""

import pytest

from support.board import FIXES, agents, board
from support.delegations import child
from support.github import PROJECT, github_for, job, thread
from support.repos import QUICK_CHECK, commit
from support.tui import SMALL

pytestmark = pytest.mark.agents


@pytest.fixture
def github(shop, tmp_path, monkeypatch):
    with github_for(shop, tmp_path, monkeypatch) as server:
        yield server


def test_an_issue_becomes_a_pull_request_whose_red_ci_goes_back_with_one_key(shop, home, github):
    github.issue = {"title": "total() is wrong for small prices", "body": "Try [0.334] * 3."}
    github.checks, github.threads = [job("lint", "FAILURE")], [thread("Name it better.")]
    github.log = "NEWS is missing\n"
    agents(home, child(attempts=[FIXES, child({"NEWS": "Rounds once.\n"})]))
    commit(shop, {"twokey.toml": f'checks = ["{QUICK_CHECK}"]'})
    with board(SMALL) as ui:
        ui.paste(f"{PROJECT}/issues/7")
        ui.press("ctrl+s")
        ui.see("Approve: total() is wrong", "> Try [0.334] * 3.")
        ui.press("a")
        ui.see("1 to review")
        ui.press("enter", "a", "P")
        ui.see("Round at the end", "^s go ahead")
        ui.press("y")
        ui.see("PR: CI failed: lint")
        ui.press("escape")
        ui.see("PR: CI failed: lint", "P fix the PR")
        ui.press("P")
        ui.see("> NEWS is missing")
        ui.press("y")
        ui.see("1 to review")
        ui.press("enter", "a")
        ui.see(", and push")
        assert "Name it better." in ui.newest().lanes[0].last.brief.text
