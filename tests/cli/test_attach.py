"""`twokey attach`, with a script for Codex. `test_real_attach.py` has the real programs."""

import sys

import pytest

from support.attaching import terminal_running
from support.confinement import LEVELS, confine, in_lanes, wait_until
from support.delegations import act, child, client, configure, delegate, start, twokey, until_said
from support.machine import codex_starts, scripted_codex
from support.repos import FIXED, QUICK_CHECK, git
from twokey.domain.requests import Cancel, Requeue

PLAN = {"goal": "Round once.", "checks": [QUICK_CHECK]}
FIX = "sed -i 's/sum(round.*/round(sum(prices), 2)/' billing/total.py"
TAKE_NOTE = 'echo "Listening at $(stty size </dev/tty)"; read -r note; echo "$note" > NOTES.md'
ATTACH = f"{sys.executable} -P -m twokey attach"


@pytest.mark.parametrize(
    "level", [LEVELS[0], *(pytest.param(one, marks=pytest.mark.slow) for one in LEVELS[1:])]
)
def test_what_is_done_while_attached_is_judged_and_the_child_can_go_on_after_it(
    shop, home, monkeypatch, level
):
    confine(monkeypatch, level)
    turn = f"{FIX}; [ $starts = 1 ] && sleep 600"
    configure(home, {"codex": scripted_codex(home, turn, TAKE_NOTE)})
    delegation = start(PLAN)
    until_said(delegation, "working")
    with terminal_running(f"{ATTACH} {delegation}") as terminal:
        terminal.see("Listening at 50 120")
        terminal.press("C-z")
        terminal.enter("Totals are rounded once.")
        terminal.see("exit=0")
    _, d = act(delegation, Requeue(feedback="Look again."))
    assert (d.verdict, codex_starts()) == ("verified", ["new", "interactive", "resume"])
    assert twokey("accept", delegation, "--yes").code == 0
    assert git(shop, "show", "HEAD:NOTES.md") == "Totals are rounded once."


@pytest.mark.slow
def test_a_lane_keeps_its_folder_from_one_that_waits_for_a_slot(shop, home):
    configure(home, {"codex": scripted_codex(home, "sleep 600", TAKE_NOTE)}, max_lanes=1)
    lanes = [{"name": name, "steps": ["Do it."], "scope": [f"{name}.md"]} for name in ("NOTES", "other")]
    delegation = start(PLAN | {"checks": ["true"], "lanes": lanes})
    until_said(delegation, "working")
    with terminal_running(f"{ATTACH} {delegation}") as terminal:
        terminal.wait(lambda: "Listening" in terminal.screen or "exit=" in terminal.screen)
        screen = terminal.screen
    act(delegation, Cancel())
    assert "Listening" in screen, screen


@pytest.mark.slow
def test_a_terminal_that_closes_ends_the_program_and_loses_nothing(shop, home):
    configure(home, {"codex": scripted_codex(home, "reply=question", f"{FIX}; echo Listening; sleep 600")})
    d = delegate(PLAN)
    with terminal_running(f"{ATTACH} {d.id}") as terminal:
        terminal.see("Listening")
        with terminal_running(f"{ATTACH} {d.id}") as second:
            second.see("attached in another terminal")
    wait_until(lambda: not in_lanes())
    assert twokey("resume", d.id, "--json").json["verdict"] == "verified"


def test_an_agent_that_cannot_be_attached_to_says_why_and_its_lane_is_left_alone(shop, home):
    configure(home, {"mine": child({"billing/total.py": FIXED}), "codex": scripted_codex(home, FIX)})
    cases = [
        (PLAN | {"provider": "mine"}, 1, "keeps no conversation to open. Send it back with `twokey requeue"),
        (PLAN | {"provider": "codex"}, 2, "needs a terminal"),
    ]
    for plan, code, words in cases:
        d = delegate(plan)
        ran = twokey("attach", d.id)
        assert (ran.code, words in ran.err) == (code, True), ran.err
        assert len(client().get(d.id).lanes[0].attempts) == 1
