"""The real program, by keys alone, in tmux."""

import os
import shutil
import signal

import pytest

from support.board import PLAN, TOTAL, agents
from support.delegations import NO_REPLY, child, client, delegate
from support.repos import FIXED, commit, git
from support.terminal import terminal
from twokey.store.summaries import Query

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")]

TASKS = """\
- Add feature-one, and say so in the changelog
- Add feature-two, and say so in the changelog
- Add feature-three
- Add feature-four, and say so in the changelog
- Add feature-five
"""
ADDS_OR_RESOLVES = r"""
if grep -q '^<<<<<<<' CHANGES.md; then
    grep -v -e '^<<<<<<<' -e '^=======' -e '^>>>>>>>' -e '^|||||||' CHANGES.md > new; mv new CHANGES.md
else
    name=$(grep -o 'feature-[a-z]*' "$TWOKEY_BRIEF" | head -1)
    echo "$name" >> "$name.txt"
    if grep -q 'say so in the changelog' "$TWOKEY_BRIEF"; then echo "- $name" >> CHANGES.md; fi
fi
"""


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
def test_five_pasted_tasks_land_in_25_keys_although_three_edit_the_same_lines(shop, home, size):
    agents(home, child(reply=NO_REPLY, script=ADDS_OR_RESOLVES))
    before = commit(shop, {"CHANGES.md": "# Changes\n", "twokey.toml": 'checks = ["test -f CHANGES.md"]'})
    with terminal(size) as ui:
        ui.see("Nothing is delegated")
        ui.paste(TASKS)
        ui.see("each item becomes a delegation")
        ui.press("C-s")
        ui.see("Approve: 5 tasks", "in all:")
        ui.press("a")
        for waiting in (5, 2):
            ui.see(f"  {waiting} to review")
            ui.press("c")
            ui.see(f"commit {waiting} changes")
            ui.press("Enter")
            ui.see("It conflicts in CHANGES.md", "B resolve conflicts")
            ui.press("B")
            ui.see("It conflicts with main in CHANGES.md")
            ui.see("verified, waits for your")
        ui.press("c")
        ui.see("commit 1 change")
        ui.press("Enter")
        ui.see("Committed 1 change.")
    assert len(ui.pressed) <= 25
    assert git(shop, "rev-list", "--count", f"{before}..") == "5" and git(shop, "status", "--porcelain") == ""
    logged = (shop / "CHANGES.md").read_text().splitlines()
    assert sorted(logged) == ["# Changes", "- feature-four", "- feature-one", "- feature-two"]
    assert [path.read_text().count("\n") for path in shop.glob("feature-*.txt")] == [1] * 5
    own = client()
    attempts = [x for each in own.search(Query()) for x in own.load(each.id).lanes[0].attempts]
    assert sorted(attempt.ticket.why for attempt in attempts) == ["conflict"] * 2 + ["first"] * 5


def test_a_shell_gets_the_terminal_and_gives_it_back(shop, home, monkeypatch):
    agents(home)
    d = delegate(PLAN)
    monkeypatch.setenv("SHELL", "/bin/sh")
    with terminal((80, 24)) as ui:
        ui.see("1 to review")
        assert ui.tmux("display", "-p", "#T").strip() == "(1) twokey shop"
        ui.press("S")
        ui.see("This is a copy")
        ui.press(f"cat {TOTAL}; rm {TOTAL}", "Enter")
        ui.see(FIXED.splitlines()[-1])
        ui.press("false; exit", "Enter")
        ui.see("Press Enter to go back")
        ui.press("Enter")
        ui.see("1 to review")
    assert client().get(d.id).candidate == d.candidate


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_a_half_written_task_outlives_its_terminal(shop, home, ending):
    agents(home)
    with terminal((100, 30)) as ui:
        ui.see("Nothing is delegated")
        ui.paste("Round once.\n\nTotals drift by a cent.")
        ui.see("Totals drift")
        os.kill(int(ui.tmux("display", "-p", "#{pane_pid}")), ending)
        ui.until_ended()
    with terminal((100, 30)) as ui:
        ui.see("Press n to go on with the task")
        ui.press("n")
        assert "+++" not in ui.see("Round once.", "Totals drift by a cent.")
