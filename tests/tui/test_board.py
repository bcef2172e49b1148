import os
import signal
import time

import pytest

from support.board import FIXES, OBJECTS, PLAN, TOTAL, TWO_LANES, VARYING, agents, board, pick_provider
from support.delegations import (
    NO_REPLY,
    act,
    child,
    client,
    delegate,
    propose,
    start,
    until,
    until_exists,
    until_said,
)
from support.history import Story
from support.repos import FIXED, QUICK_CHECK, WRONG, git, write
from twokey.coordinator.client import Client
from twokey.domain import events as e
from twokey.domain.brief import Brief
from twokey.domain.requests import Undo
from twokey.domain.route import Choice, Route
from twokey.domain.verdict import GateStep
from twokey.store.summaries import Query
from twokey.tui.board.attention import AttentionScreen
from twokey.tui.board.grid import columns_for
from twokey.tui.board.log import LogScreen
from twokey.tui.review.screen import ReviewScreen


@pytest.fixture
def go(tmp_path):
    """Children wait for this file. It is there at the end, so that none outlives its test."""
    yield tmp_path / "go"
    (tmp_path / "go").touch()
    own = client()
    assert own.wait([each.id for each in own.store.search(Query())], 60)


def held(go, said="working"):
    def one(files):
        return child(files, script=f"echo {said} in $TWOKEY_LANE; {until_exists(go)}")

    return child(lanes={"readme": one({"README.md": "# Shop\nRounds once.\n"}), "*": one({TOTAL: FIXED})})


def test_a_goal_becomes_a_commit_by_keys_alone(shop, home):
    agents(home)
    before = git(shop, "rev-parse", "HEAD")
    with board((80, 24)) as ui:
        ui.see("Nothing is delegated here yet.")
        # In one burst, before the form is there: d, t and o are keys of the board too.
        ui.type("nRound once, on the total.")
        ui.see("python -m pytest", "Round once, on the total.")
        ui.press("tab", "ctrl+u")
        ui.type(QUICK_CHECK)
        ui.press("ctrl+s")
        ui.see("▸mine", f"$ {QUICK_CHECK}")
        ui.press("a")
        ui.see("verified, waits for your consent", "reading total.py", "1 to review")
        assert git(shop, "rev-parse", "HEAD") == before
        ui.press("enter")
        ui.on(ReviewScreen)
        ui.press("a")
        ui.see("Commit message", "Round once")
        ui.press("ctrl+s")
        ui.until(lambda: ui.newest().state == "committed" and isinstance(ui.screen, ReviewScreen))
        ui.press("escape")
        ui.see("committed as")
        assert git(shop, "rev-parse", "HEAD^{tree}") == ui.newest().candidate.tree
        assert (shop / TOTAL).read_text() == FIXED
        act(ui.newest(), Undo())
        ui.see("│   undone")
        ui.press("h")
        assert "undone" in next(row for row in ui.text.splitlines() if "▸◆" in row)


def test_lanes_stream_side_by_side_and_outlive_the_app(shop, home, go, snapshot):
    agents(home, held(go))
    id = start(TWO_LANES)
    with board((80, 24)) as ui:
        ui.see("working in rounding", "working in readme", "1 running")
        assert any("in rounding" in row and "in readme" in row for row in ui.text.splitlines())
        ui.snapshot(snapshot, "board", VARYING)
    go.touch()
    until(id, lambda d: d.state == "awaiting_consent")
    with board() as ui:
        ui.see("verified, waits for your consent", "working in readme")
        assert ui.toasts == []


def test_a_card_keeps_a_false_claim_in_sight_after_the_next_attempt_has_mended_it(shop, home):
    lies = child({TOTAL: WRONG}, {"checks": [{"command": QUICK_CHECK, "passed": True}]})
    agents(home, child(attempts=[lies, FIXES]))
    delegate(PLAN)
    with board((80, 24)) as ui:
        ui.see("✘ attempt 1: false claim", "✔ verified")
        ui.press("d", "enter")
        ui.toast("Discarded. r on the board brings it back.")


def test_the_palette_finds_a_screen_by_its_name(shop, home):
    with board() as ui:
        ui.press("ctrl+p")
        ui.type("history")
        ui.see("history: Search")
        ui.press("enter")
        ui.see("No delegations yet.")


def test_a_need_is_announced_once_by_toast_bell_and_title(shop, home, go):
    agents(home, child(lanes={"rounding": OBJECTS, "*": held(go)}))
    with board() as ui:
        bells = []
        ui.app.bell = lambda: bells.append(1)
        start(TWO_LANES)
        ui.toast("rounding: agent disagrees")
        assert ui.app.title == "(1) twokey shop"
        go.touch()
        ui.until(lambda: ui.newest().state == "needs_attention")
        ui.see("enter opens")
        assert (len(ui.toasts), len(bells)) == (1, 1)


def test_steering_and_cancelling_reach_only_the_chosen_lane(shop, home, go):
    agents(home, child(script=f'grep -o "use decimals" "$TWOKEY_BRIEF"; echo ready; {until_exists(go)}'))
    id = start(TWO_LANES)
    with board() as ui:
        ui.until(lambda: ui.text.count("ready") == 2)
        ui.press("right", "right")
        ui.type("suse decimals")
        assert "n new" not in ui.text
        ui.press("escape")
        ui.see("Throw away what you wrote?")
        ui.press("enter")
        ui.press("ctrl+s")
        until_said(id, "use decimals")
        assert [lane.last.steering for lane in ui.newest().lanes] == [(), ("use decimals",)]
        ui.press("x")
        ui.click("Stop only readme")
        ui.until(lambda: [lane.outcome for lane in ui.newest().lanes] == [None, "cancelled"])
        ui.see("r resume")
        ui.press("r")
        ui.until(lambda: len(ui.newest().lane("readme").attempts) == 2)


def test_the_log_follows_the_tail_only_while_you_are_at_it(shop, home, go, snapshot):
    agents(home, child(script=f"seq -f 'early %g' 300; {until_exists(go)}; seq -f 'late %g' 50"), attempts=1)
    start(PLAN)
    with board((80, 24)) as ui:
        ui.see("early 300")
        ui.press("l")
        ui.on(LogScreen)
        ui.see("early 300", "following")
        ui.snapshot(snapshot, "log", VARYING)
        ui.press("pageup")
        ui.see("early 263", "18 more lines below")
        go.touch()
        ui.see("rejected")
        assert "early 263" in ui.text
        assert "late" not in ui.text
        ui.press("slash")
        ui.type("EARLY 17\n")
        ui.see("early 179")
        ui.press("g")
        ui.see("early 1 ")
        ui.press("G")
        ui.see("late 50")


def test_whatever_a_child_prints_is_shown_as_text(shop, home):
    said = r"printf '[/] [bold]app/[id] \033[2J \342\200\256 \377\n'; head -c 300000 /dev/zero | tr '\0' x"
    agents(home, child({TOTAL: FIXED}, NO_REPLY, said))
    delegate({**PLAN, "goal": "Fix [/] and [red]this", "name": "[b]界"})
    with board() as ui:
        ui.see("Fix [/] and [red]this", "[b]界", "[/] [bold]app/[id]")
        assert "\x1b" not in ui.text
        assert "\u202e" not in ui.text
        ui.press("l")
        ui.on(LogScreen)
        ui.see("characters left out")


def story(shop, **plan):
    return Story(client().store, git_dir=str(shop / ".git"), **plan).add(e.RunnerStarted(pid=1))


def test_lanes_that_dont_fit_become_rows_and_all_can_be_reached(shop, home, snapshot):
    told = story(shop, lanes=[{"name": f"part-{n:02}"} for n in range(30)])
    for n in range(30):
        told.attempt("mine", "rejected" if n == 3 else "verified", lane=f"part-{n:02}", usd=0.02)
    told.add(e.Rested())
    with board((80, 24)) as ui:
        ui.see("30 lanes", "1–18 of 30", "▸✘ part-03", "$0.60")
        ui.snapshot(snapshot, "compact", (*VARYING, r"\b[0-9a-f]{8}\b"))
        ui.click("part-17")
        ui.press("down", "down")
        ui.see("▸✔ part-19", "3–20 of 30")


@pytest.mark.parametrize(
    ("lanes", "size", "columns"),
    [(1, (56, 20), 1), (2, (56, 20), 2), (4, (56, 20), 2), (5, (56, 20), None), (4, (158, 46), 2)],
)
def test_cards_are_used_while_they_all_fit(lanes, size, columns):
    assert columns_for(lanes, *size) == columns


def test_a_card_shows_reason_worker_sandbox_stall_gate_and_limit(shop, home):
    told = story(shop, lanes=[{"name": name} for name in ("far", "gated", "limited")])
    choice = Choice(route=Route(provider="api", model="m"), chosen_by="learned", reason="learned: 14 of 17")
    for name in ("far", "gated"):
        told.add(e.AttemptStarted(lane=name, choice=choice, brief=Brief(text=""), base="0"))
    told.add(
        e.AttemptPlaced(lane="far", checkout="/x", sandbox="landlock", worker="box-2"),
        e.Stalled(lane="far"),
        e.GateStepped(lane="gated", step=GateStep(name="make test", status="running", expected_s=90)),
    )
    told.attempt("mine", "provider_failed", lane="limited", fault="usage_limit", resets_at=time.time() + 60)
    told.add(e.Rested())
    with board((160, 45)) as ui:
        ui.see(
            "learned: 14 of 17",
            "on box-2 · sandboxed",
            "stalled",
            "… make test",
            "/1:30",
            "usage limit until",
        )


def test_every_running_lane_can_be_seen_at_once_and_mcp_work_is_labelled(shop, home, go):
    agents(home, held(go))
    start(TWO_LANES)
    client().start(propose({**PLAN, "name": "theirs"}, "mcp"))
    with board((160, 45)) as ui:
        ui.see("2 running", "MCP")
        ui.click("Every lane")
        ui.see("working in rounding", "working in readme", "working in theirs")
        go.touch()
        ui.see("2 to review")
        assert "Every lane" not in ui.text


def test_an_objection_is_shown_and_a_revised_plan_is_dispatched(shop, home, snapshot):
    agents(home, child(attempts=[OBJECTS, FIXES]))
    delegate({**PLAN, "steps": ["Sum first."], "scope": ["billing/"]})
    with board() as ui:
        ui.see("agent disagrees")
        ui.press("enter")
        ui.on(AttentionScreen)
        ui.see("The tax office checks each line.", "1. Keep prices in whole cents.")
        ui.snapshot(snapshot, "objection", VARYING)
        ui.press("e")
        ui.click("Sum first.")
        ui.press("end")
        ui.type("\nLeave each line as it is.")
        ui.press("ctrl+s")
        ui.see("verified, waits for your consent")
        assert "Leave each line as it is." in ui.newest().lanes[0].last.brief.text


def test_an_objection_can_be_answered_or_its_lane_dropped(shop, home):
    agents(home, OBJECTS)
    delegate(PLAN)
    with board() as ui:
        ui.see("agent disagrees")
        ui.press("enter", "r")
        ui.see("Answer the agent")
        ui.press("escape", "a")
        ui.type("The tax office agreed.")
        ui.press("ctrl+s")
        ui.until(lambda: "agent disagrees" in ui.toasts)
        assert "The tax office agreed." in ui.newest().lanes[0].last.brief.text
        ui.see("enter opens")
        ui.press("enter", "d", "y")
        ui.see("discarded")


def test_a_request_for_more_scope_is_granted_with_one_key(shop, home, snapshot):
    asks = child(
        {TOTAL: FIXED}, {"decision": "question", "summary": "May I fix the README?", "scope": ["README.md"]}
    )
    agents(home, child(attempts=[asks, child({TOTAL: FIXED, "README.md": "# Rounds once\n"})]))
    delegate({**PLAN, "scope": ["billing/"]})
    with board() as ui:
        ui.click("? agent asks", times=2)
        ui.see("May I fix the README?", "1 edited file kept")
        ui.snapshot(snapshot, "question", VARYING)
        ui.press("g")
        ui.see("verified, waits for your consent")
        assert ui.newest().plan.lanes[0].scope == ("billing/", "README.md")


def test_a_failed_provider_is_retried_on_another_route(shop, home):
    agents(home, {"broken": child(reply=NO_REPLY, script="exit 75"), "sound": FIXES})
    delegate({**PLAN, "provider": "broken"})
    with board() as ui:
        ui.see("provider failed")
        ui.press("enter", "o")
        pick_provider(ui, "sound")
        ui.see("verified, waits for your consent", "▸sound")


def test_a_lane_is_taken_over_in_a_shell_and_still_judged(shop, home, tmp_path, monkeypatch):
    write(tmp_path, {"shell": f"#!/bin/sh\n{child({TOTAL: FIXED}, NO_REPLY).script}"})
    (tmp_path / "shell").chmod(0o755)
    monkeypatch.setenv("SHELL", str(tmp_path / "shell"))
    agents(home, OBJECTS)
    delegate(PLAN)
    with board() as ui:
        ui.see("agent disagrees")
        ui.press("t", "y")
        ui.click("Open a shell there")
        ui.click("Hand the work in")
        ui.see("verified, waits for your consent", "user · by-hand")
    assert (shop / TOTAL).read_text() != FIXED


@pytest.mark.slow
def test_failures_on_the_base_are_marked_as_known(shop, home):
    agents(home, child({"README.md": "# The shop\n"}), attempts=1)
    delegate({"goal": "Name the shop.", "checks": ["python -m pytest -p no:cacheprovider"]})
    with board() as ui:
        ui.see("1 failed before")
        ui.press("m")
        ui.see("test_rounds_once")
        ui.press("enter")
        ui.see("waits for your consent")


def test_an_empty_board_says_what_to_do_and_a_key_says_why_not(shop, home, snapshot):
    with board() as ui:
        ui.see("shop · main", "n  hand over a task")
        ui.snapshot(snapshot, "empty")
        ui.press("s", "s")
        ui.toast("There is no lane here.")
        assert len(ui.toasts) == 1
        ui.press("question_mark")
        ui.see("Hand over a task", "Read this lane's whole log (not now)")
        ui.resize((80, 24))
        ui.see("esc close")
        ui.snapshot(snapshot, "help")


def test_without_its_repository_the_board_says_so_and_history_still_opens(home):
    with board() as ui:
        ui.see("h  past work, in every repository")
        ui.press("n")
        ui.toast("is not in a git repository")
        ui.press("h")
        ui.see("No delegations yet.")


def test_the_theme_is_remembered(shop, home):
    with board() as ui:
        ui.do(lambda: setattr(ui.app, "theme", "twokey-light"))
    with board() as ui:
        assert ui.app.theme == "twokey-light"


@pytest.mark.slow
def test_a_dead_runner_is_noticed_and_resumed_with_one_key(shop, home, go, monkeypatch):
    monkeypatch.setattr("twokey.tui.board.watch._RECHECK_S", 0.2)
    agents(home, held(go))
    real = Client(home, shop)
    id = real.start(propose(PLAN))
    with board() as ui:
        ui.see("working in main")
        started = next(x.event for x in real.store.entries(id) if isinstance(x.event, e.RunnerStarted))
        os.kill(started.pid, signal.SIGKILL)
        ui.see("r resumes")
        ui.toast("interrupted")
        go.touch()
        ui.press("r")
        ui.see("verified, waits for your consent")


def test_a_running_lane_is_given_another_route_for_its_next_attempt(shop, home, go):
    agents(home, {"mine": child({TOTAL: WRONG}, script=f"echo ready; {until_exists(go)}"), "other": FIXES})
    start({**PLAN, "provider": "mine"})
    with board() as ui:
        ui.see("ready")
        ui.press("o")
        pick_provider(ui, "other")
        ui.see("next: other")
        go.touch()
        ui.see("waits for your consent", "▸other", "attempt 2/3")


def test_a_terminal_too_small_to_use_crashes_nothing(shop, home):
    story(shop).attempt("mine", "objected").add(e.Rested())
    with board() as ui:
        ui.see("agent disagrees")
        for key in ("l", "p", "h", "enter"):
            ui.press(key)
            ui.until(lambda: ui.screen is not ui.app.board)
            for size in ((3, 2), (30, 8), (120, 36)):
                ui.resize(size)
            ui.press("escape")
        ui.see("agent disagrees")


def test_a_long_list_is_read_after_the_first_frame_and_none_of_it_is_news(shop, home):
    for _ in range(30):
        story(shop).attempt("mine", "objected").add(e.Rested())
    with board((80, 24)) as ui:
        ui.see("30 need you")
        ui.press("G")
        assert (ui.app.board.listing.cursor, ui.toasts) == (29, [])
