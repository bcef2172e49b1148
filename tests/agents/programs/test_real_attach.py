"""`twokey attach` in tmux, with the real programs' own screens. Only the model is scripted."""

import sys

import pytest

from support.attaching import terminal_running
from support.confinement import confine, in_lanes
from support.delegations import client, configure, start, twokey
from support.model_server import Hang, ModelServer
from support.programs import STAND_INS, in_turn, require_isolation
from support.repos import BUGGY, FIXED, QUICK_CHECK, git

pytestmark = pytest.mark.agents

TOTAL = "billing/total.py"
OLD, NEW = BUGGY.splitlines()[1], FIXED.splitlines()[1]
PLAN = {"goal": "Round once, on the total.", "checks": [QUICK_CHECK], "provider": "real"}
FAREWELLS = {"codex": "/quit", "gemini": "/quit", "qwen": "/quit"}


@pytest.mark.parametrize("name", STAND_INS)
def test_an_instruction_typed_into_the_agents_own_program_joins_the_verified_commit(
    name, shop, home, monkeypatch
):
    require_isolation()
    confine(monkeypatch, "bubblewrap")
    program = STAND_INS[name]
    *edits, last_edit = program.edit(TOTAL, OLD, NEW)
    with ModelServer(in_turn(*edits, last_edit, program.shell("echo First part done"), Hang())) as model:
        configure(home, {"real": program.provider(model.url)})
        delegation = start(PLAN)
        assert model.hanging.wait(90)
        command = f"echo Totals are rounded once. > NOTES.md; touch {shop}/stray"
        model.script(in_turn(program.shell(command), "Second part done."))
        with terminal_running(f"{sys.executable} -P -m twokey attach {delegation}") as terminal:
            program.wait_until_ready(terminal)
            terminal.enter("Also write a note about it.")
            program.wait_for(terminal, "Second part done.")
            terminal.enter(FAREWELLS.get(name, "/exit"))
            # The first Enter may only have picked the command from a menu.
            terminal.wait(lambda: "exit=" in terminal.screen or terminal.press("Enter"))
            assert "exit=0" in terminal.screen
    told = [request for request in model.requests if request.tools][-1].text
    assert [part for part in (PLAN["goal"], "First part done", "Also write a note") if part not in told] == []
    assert (in_lanes(), (shop / "stray").exists()) == ([], False)
    assert client().get(delegation).lanes[0].last.usage.input_tokens >= 2000
    assert twokey("accept", delegation, "--yes").code == 0
    assert git(shop, "show", f"HEAD:{TOTAL}") + "\n" == FIXED
    assert git(shop, "show", "HEAD:NOTES.md") == "Totals are rounded once."
