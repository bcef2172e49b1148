from datetime import date
from types import SimpleNamespace

import pytest

from support.board import FIXES, PLAN, TOTAL, VARYING, agents, board, pick_provider
from support.delegations import act, child, client, delegate
from support.history import Story
from support.repos import FIXED, WRONG, commit, git
from twokey.coordinator.feed import TAIL_LINES, Feed, Replay
from twokey.domain.errors import UserError
from twokey.domain.requests import Accept
from twokey.tui.history import filters
from twokey.tui.history.facts import table
from twokey.tui.history.replay import ReplayScreen
from twokey.tui.history.screen import PAGE, HistoryScreen
from twokey.tui.review.screen import ReviewScreen

pytestmark = pytest.mark.slow

SECOND_TRY = child(attempts=[child({TOTAL: WRONG}, script="echo first try"), FIXES])


def committed(home, worker=FIXES):
    agents(home, worker)
    d = delegate({**PLAN, "provider": "mine"})
    return act(d, Accept(tree=d.candidate.tree, reviewed=True))[1]


def open_history(ui, *texts):
    ui.press("h")
    ui.on(HistoryScreen)
    ui.see(*texts)


def test_search_and_filters_narrow_the_list(shop, home, snapshot):
    store, here = client().store, str(shop / ".git")
    Story(store, ["docs"], git_dir=here, goal="Explain taxes.").attempt(
        "alpha", "rejected", usd=0.1
    ).discard()
    Story(store, ["bugfix"], git_dir=here, goal="Round once.", steps="Use decimals.").attempt(
        "beta", "verified"
    ).accept()
    Story(store, goal="Somewhere else.").discard()
    with board() as ui:
        open_history(ui, "2 found", "Explain taxes.", "beta")
        ui.snapshot(snapshot, "history", (*VARYING, r"\b[0-9a-f]{8}\b"))

        def listed():
            return [each.goal for each in ui.screen.results.items]

        ui.press("slash")
        ui.type("decim\n")
        assert listed() == ["Round once."]
        ui.press("x")
        assert len(listed()) == 3
        for key, choice, goals in [
            ("t", "docs", ["Explain taxes."]),
            ("o", "beta", ["Round once."]),
            ("v", "rejected", ["Explain taxes."]),
        ]:
            ui.press(key)
            ui.see("Filter by")
            ui.do(lambda c=choice: ui.screen.close(next(v for label, v in ui.screen.options if label == c)))
            ui.on(HistoryScreen)
            assert listed() == goals
            ui.press("x")
        ui.click("any date")
        ui.click("a day or a range")
        ui.type("2001-01-01..2001-12-31\n")
        ui.see("Nothing matches.")


def test_a_long_history_loads_as_you_scroll(shop, home):
    store = client().store
    for number in range(PAGE + 5):
        Story(store, git_dir=str(shop / ".git"), goal=f"Job {number}.").discard()
    with board() as ui:
        open_history(ui, f"{PAGE}+ found")
        ui.press("G")
        ui.see(f"{PAGE + 5} found")
        ui.press("G")
        ui.see("Job 0.")


def test_date_ranges_include_both_ends():
    since, until = filters.span(str(date(2026, 1, 10)))
    assert until - since == 86_400
    assert filters.span("2026-01-10..") == (since, None)
    assert filters.span("..2026-01-10") == (None, until)
    with pytest.raises(UserError, match="Write 2026-03-01"):
        filters.span("last tuesday")


def test_a_commit_from_blame_finds_its_delegation_which_opens_and_exports(shop, home):
    d = committed(home)
    Story(client().store, git_dir=str(shop / ".git"), goal="Another.").discard()
    blamed = git(shop, "blame", "-L2,2", TOTAL).split()[0]
    with board() as ui:
        open_history(ui, "2 found")
        ui.press("slash")
        ui.type(f"{blamed}\n")
        ui.see("1 found", d.id)
        ui.press("e")
        ui.see("Export the report")
        ui.press("enter")
        ui.toast("Wrote")
        ui.press("enter")
        ui.on(ReviewScreen)
        ui.see("round(sum(prices), 2)")
    assert d.plan.goal in (shop / f"twokey-{d.id}.md").read_text()


def test_the_replayed_final_state_equals_the_live_one_and_nothing_changes(shop, home):
    d = committed(home, SECOND_TRY)
    git(shop, "gc", "--quiet", "--prune=now")
    store = client().store
    before = (store.head(), git(shop, "for-each-ref"))
    with board((160, 45)) as ui:
        ui.see("committed as", "first try", "attempt 2")
        stage = ui.screen.stage
        live = ui.do(lambda: stage.grid.rows(100, 30))
        ui.press("p")
        screen = ui.on(ReplayScreen)
        ui.press(*["plus"] * 5)
        ui.until(lambda: screen.feed.at_end and not screen.scrubber.playing)
        assert screen.feed.state == store.load(d.id)
        assert ui.do(lambda: screen.stage.grid.rows(100, 30)) == live
        ui.press("home")
        ui.see("○ queued")
        assert "first try" not in ui.text
        ui.click(" rejected  ")
        ui.see("first try")
        assert "reading total.py" not in ui.text
        index = screen.feed.index
        ui.press("right")
        assert screen.feed.index > index
        ui.press("right", "left", "left")
        assert screen.feed.index == index
        ui.press("enter")
        ui.on(ReviewScreen)
        ui.see("sum(prices) + 1")
        ui.press("a", "r", "d")
    assert (store.head(), git(shop, "for-each-ref")) == before


def test_a_replay_pauses_skips_and_is_scrubbed_with_the_mouse(shop, home, snapshot, monkeypatch):
    story = Story(client().store, git_dir=str(shop / ".git"))
    story.attempt("alpha", "rejected", usd=0.1).queue("gap").attempt("beta", "verified", usd=0.2).accept()
    with board(replay=story.id) as ui:
        screen = ui.on(ReplayScreen)
        ui.press("end")
        ui.see("‖ 1×", "beta", "$0.30")
        assert "spent" not in ui.text
        ui.snapshot(snapshot, "replay", (*VARYING, r"\b[0-9a-f]{8}\b"))
        ui.press("left_square_bracket")
        assert screen.feed.position == pytest.approx(0.9 * screen.feed.length)
        ui.click("━")
        assert screen.feed.index == 0
        # With the clock stopped, it can't reach its end by itself.
        monkeypatch.setattr("twokey.tui.history.replay.time", SimpleNamespace(monotonic=lambda: 0))
        ui.press("minus", "minus", "space")
        ui.see("▶ 0.25×")
        ui.press("space")
        ui.see("‖ 0.25×")


def test_runs_of_one_lane_and_of_two_both_name_their_lanes(shop, home):
    store = client().store
    one = Story(store).attempt("alpha", "rejected")
    two = Story(store, lanes=[{"name": "a"}, {"name": "b"}]).attempt("alpha", "verified", lane="a")
    rows = [
        "".join(text for text, _ in row).split()
        for row in table([store.load(one.id), store.load(two.id)], 120, 1)
    ]
    assert ["Lanes", "main:", "rejected", "a:", "verified,", "b:", "queued"] in rows


def test_a_feed_keeps_a_tail_until_it_is_asked_for_the_whole_log(shop, home):
    agents(home, child({TOTAL: FIXED}, script=f"seq {4 * TAIL_LINES}"))
    d = delegate(PLAN)
    feed, replay = Feed(client(), d.id), Replay(client(), d.id)
    assert len(feed.lines("main")) <= 2 * TAIL_LINES
    assert not feed.poll()
    feed.load_whole("main")
    numbers = [line.text for line in feed.lines("main") if line.text.isdigit()]
    assert numbers == [str(n + 1) for n in range(4 * TAIL_LINES)]
    assert not replay.lines("main")
    replay.seek(replay.length)
    assert (replay.state, replay.lines("main")) == (feed.state, feed.lines("main"))


def test_a_rerun_on_another_route_starts_at_todays_head_and_is_compared(shop, home, snapshot, monkeypatch):
    # Facts that differ are bold, so masking the digits is not enough.
    monkeypatch.setattr("twokey.tui.history.facts.clock", lambda _: "0:00")
    agents(home, {"mine": FIXES, "other": child({TOTAL: FIXED.replace(", 2)", ", ndigits=2)")})})
    first = delegate({**PLAN, "provider": "mine"})
    head = commit(shop, {"README.md": "# Later\n"})
    with board() as ui:
        open_history(ui, "1 found")
        ui.press("r")
        ui.click("On another route")
        pick_provider(ui, "other")
        ui.see("▸other")
        ui.press("a")
        ui.see("2 to review", "rerun")
        ui.see(ui.newest().id)
        assert (ui.newest().base, ui.newest().proposal.rerun_of) == (head, first.id)
        open_history(ui, "2 found")
        ui.press("c")
        ui.see("mine", "other", "ndigits=2")
        assert "README" not in ui.text
        ui.snapshot(snapshot, "compare", VARYING)
        ui.press("1")
        ui.see("sum(round(price, 2)")
        ui.press("escape", "r")
        ui.click("On the same route")
        ui.see("▸other", "your override")


def test_a_report_is_never_called_verified(shop, home):
    agents(home, child(reply={"summary": "It rounds each line."}))
    delegate({"goal": "Where is rounding done?", "read_only": True})
    with board() as ui:
        open_history(ui, "Outcome", "report, unchecked")
        assert "verified" not in ui.text
        ui.press("p")
        ui.on(ReplayScreen)
        ui.press("end")
        ui.see(" report, unchecked  ")
        assert "main" not in ui.text
        assert "verified" not in ui.text
