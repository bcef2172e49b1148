"""A moved branch, the landing queue, lanes in order and checking again, on the board and in review."""

from support.board import FIXES, PLAN, TOTAL, agents, board
from support.delegations import NO_REPLY, child, client, delegate, start, until_exists
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from support.review import reviewing
from support.tui import SMALL

BOTH = "# Shop\nOurs.\nTheirs.\n"


def writes(home, path, text="Ours.\n", **plan):
    agents(home, child({path: text}))
    return delegate({"goal": f"Write {path}.", "checks": ["true"], **plan})


def test_the_board_shows_a_moved_branch_by_itself_and_one_key_updates(shop, home):
    d = writes(home, "a.txt")
    with board(SMALL) as ui:
        assert "B update" not in ui.text
        moved = commit(shop, {"b.txt": "b\n"})
        ui.see("1 behind", "verified, 1 commit behind main", "B update")
        ui.press("B")
        ui.see("verified, waits for your consent")
    assert client().get(d.id).candidate.base == moved


def test_a_conflict_is_resolved_from_the_review_which_can_show_just_the_resolution(shop, home):
    agents(
        home,
        child(
            attempts=[
                child({"README.md": "# Shop\nOurs.\n", TOTAL: FIXED}),
                child({"README.md": BOTH}, NO_REPLY),
            ]
        ),
    )
    d = delegate(PLAN)
    commit(shop, {"README.md": "# Shop\nTheirs.\n"})
    with reviewing(d, SMALL) as ui:
        ui.see("conflicts with main in")
        ui.press("a")
        ui.see("It conflicts in README.md. Press esc, then B.")
        ui.press("escape", "B")
        ui.see("✔ VERIFIED", "= resolution")
        ui.press("equals_sign")
        ui.see("How the conflict was resolved", "- <<<<<<<")
        assert TOTAL not in ui.text
        ui.press("equals_sign")
        ui.see("Verified diff", TOTAL)


def test_chosen_results_get_one_consent_that_names_what_was_not_read(shop, home):
    first, doubted, left = writes(home, "a.txt"), writes(home, "b.txt", checks=[]), writes(home, "c.txt")
    with board(SMALL) as ui:
        ui.press("down", "space", "space")
        assert ui.text.count("[x]") == 2
        ui.press("c")
        ui.see("commit 2 changes on main", "Not opened: a.txt", "Not opened: b.txt", "Open finding")
        ui.press("enter")
        ui.toast("tick the box with r")
        ui.press("r", "enter")
        ui.toast("Committed 2 changes.")
    states = [client().get(d.id) for d in (first, doubted, left)]
    assert [d.state for d in states] == ["committed", "committed", "awaiting_consent"]
    assert git(shop, "rev-parse", "HEAD~") == states[0].commit
    assert [d.asks[-1].request.reviewed for d in states[:2]] == [False, True]


def test_the_queue_says_what_a_commit_waits_for(shop, home, tmp_path):
    wait = f"{until_exists(tmp_path / 'base')}; test ! -e a.txt || {until_exists(tmp_path / 'go')}"
    writes(home, "a.txt", checks=[f"test ! -e b.txt || {{ {wait}; }}"])
    commit(shop, {"b.txt": "b\n"})
    with board(SMALL) as ui:
        try:
            ui.press("c")
            ui.see("commit 1 change")
            ui.press("y", wait=False)
            ui.see("Checking it again", "│   the checks before the change")
            (tmp_path / "base").touch()
            ui.see("Checking it again", "│   test ! -e b.txt")
        finally:
            (tmp_path / "base").touch()
            (tmp_path / "go").touch()
        ui.toast("Committed 1 change.")


def test_the_queue_never_lands_what_was_left_out_in_review(shop, home):
    agents(home, child({"a.txt": "a\n", "b.txt": "b\n"}))
    delegate({"goal": "Write two.", "checks": ["true"]})
    with board(SMALL) as ui:
        ui.press("enter")
        ui.see("a.txt")
        ui.press("space", "escape", "c")
        ui.see("You left parts of it out")
        ui.press("y")
        ui.toast("None of these can be committed now.")


def test_work_is_checked_again_with_another_check_and_no_agent(shop, home):
    agents(home, FIXES, attempts=1)
    delegate({**PLAN, "checks": ["false"]})
    with board(SMALL) as ui:
        ui.see("C recheck")
        ui.press("C")
        ui.type(f"{QUICK_CHECK}\n")
        ui.see("verified, waits for your consent")
        assert [each.ticket.why for each in ui.newest().lanes[0].attempts].count("first") == 1


def test_the_board_says_who_waits_and_the_review_shows_the_files_so_far(shop, home, tmp_path):
    go, more = tmp_path / "go", tmp_path / "more"
    script = f"echo early > a.txt; {until_exists(more)}; echo later >> a.txt; {until_exists(go)}"
    agents(home, child(lanes={"api": child(reply=NO_REPLY, script=script), "*": child({"b.txt": "b\n"})}))
    lanes = [{"name": "api"}, {"name": "docs", "after": ["api"]}]
    id = start({"goal": "Write both.", "checks": ["true"], "lanes": lanes})
    try:
        with board(SMALL) as ui:
            ui.see("waits for api", "● working")
            ui.press("enter")
            ui.see("Files so far: UNVERIFIED", "+ early")
            ui.press("a")
            ui.toast("nothing to accept yet")
            more.touch()
            ui.see("+ later")
            go.touch()
            ui.see("✔ VERIFIED")
            assert "UNVERIFIED" not in ui.text
    finally:
        more.touch()
        go.touch()
        client().wait([id])


def test_an_answer_is_never_listed_as_verified(shop, home):
    agents(home, child(reply={"summary": "It rounds each line."}))
    delegate({"goal": "Where is rounding done?", "read_only": True})
    with board(SMALL) as ui:
        for key in ("escape", "h"):
            ui.press(key)
            ui.see("answered")
            assert "verified" not in ui.text and "✔" not in ui.text


def test_setup_shows_its_command_and_output_while_it_runs(shop, home, tmp_path):
    agents(home)
    commit(shop, {"twokey.toml": f"setup = '''echo fetched $((40+2)); {until_exists(tmp_path / 'go')}'''"})
    id = start(PLAN)
    try:
        with board(SMALL) as ui:
            ui.see("echo fetched", "fetched 42")
    finally:
        (tmp_path / "go").touch()
        client().wait([id])


def test_an_agent_with_no_conversation_says_why_it_cannot_be_talked_to(shop, home):
    agents(home)
    delegate(PLAN)
    with board(SMALL) as ui:
        assert "T talk" not in ui.text
        ui.press("T")
        ui.toast("keeps no conversation")
        assert ui.newest().state == "awaiting_consent"


def test_work_that_was_already_there_is_reviewed_with_no_claim(shop, home):
    write(shop, {TOTAL: FIXED})
    own = client()
    with reviewing(own.run(own.propose_verify(None, [QUICK_CHECK])), (140, 40)) as ui:
        ui.see("✔ VERIFIED", "round(sum", "twokey ran")
        assert "says" not in ui.text and "a accept" not in ui.text
