import pytest

from support.delegations import child, client, configure, start, until_exists
from support.repos import BUGGY, FIXED, QUICK_CHECK, WRONG, commit, git, write
from support.review import LONG, TOTAL, TWICE, claiming, delegated, reviewing
from twokey.domain.requests import Requeue


def consent(ui, *keys):
    ui.press("a")
    ui.see("Commit message", "Round once")
    ui.press(*keys)


def landed(ui):
    ui.see("committed as")
    return ui.state()


def message(shop, revision="HEAD"):
    return git(shop, "log", "-1", "--format=%B", revision)


def test_consent_commits_the_tree_on_screen_and_undo_reverts_it(shop, home):
    d, before = delegated(home), git(shop, "rev-parse", "HEAD")
    with reviewing(d) as ui:
        ui.see("✔ VERIFIED", "return round(sum(prices), 2)")
        ui.press("a")
        ui.see("Every file has been on screen.", "Rounds once, at the end.")
        ui.press("m")
        ui.type("Billing: ")
        ui.press("escape")
        assert git(shop, "rev-parse", "HEAD") == before
        ui.press("a")
        ui.see("Billing: Round once")
        ui.press("enter")
        landed(ui)
        assert git(shop, "rev-parse", "HEAD^{tree}") == d.candidate.tree
        assert message(shop).startswith("Billing: Round once") and "Verified-by: twokey" in message(shop)
        ui.press("a")
        ui.toast("This delegation is committed.")
        ui.press("u", "y")
        ui.see("undone")
    assert (shop / TOTAL).read_text() == BUGGY


def test_unopened_files_and_findings_are_named_and_review_is_demanded(shop, home):
    files = {TOTAL: FIXED, "long.txt": LONG * 2, "unsaid.txt": "x\n"}
    d = delegated(home, child(files=files, reply={"decision": "implemented", "files": [TOTAL, "long.txt"]}))
    with reviewing(d, size=(80, 24)) as ui:
        ui.see("NEEDS REVIEW", "line 1")
        consent(ui, "enter")
        ui.see("1 file not seen yet: unsaid.txt")
        ui.toast("tick the box")
        ui.do(lambda: ui.app.notify("Other news.", severity="warning", timeout=3600))
        ui.see("Other news.", "Consent: commit to main", "1 file not seen yet", "Branch b")
        assert ui.state().commit is None
        ui.press("r", "b")
        ui.type("topic\n")
        ui.press("enter")
        assert landed(ui).asks[-1].request.unopened == ("unsaid.txt",)
    assert "Reviewed-findings:" in message(shop, "topic")
    assert message(shop).strip() == "Start"


def test_picked_hunks_and_files_are_verified_and_only_they_land(shop, home):
    commit(shop, {"a.txt": LONG})
    d = delegated(home, claiming({"a.txt": TWICE, TOTAL: FIXED, "extra.txt": "x\n"}))
    with reviewing(d) as ui:
        ui.see("line thirty")
        ui.press("}", "}", "space")
        ui.see("[~] a.txt", "[ ] 2/2")
        ui.press("G")
        ui.click("[x] A extra.txt")
        ui.see("[ ] extra.txt", "leaving out all or part of 2 files")
        ui.press("a")
        ui.see("VERIFIED  2 files", "Every file has been on screen.", "left out: a.txt, extra.txt")
        ui.press("enter")
        landed(ui)
    assert (shop / "a.txt").read_text() == LONG.replace("line 3\n", "line three\n")
    assert not (shop / "extra.txt").exists()


@pytest.mark.slow
def test_a_subset_that_fails_its_checks_cannot_be_committed_as_verified(shop, home):
    d = delegated(home, claiming({TOTAL: FIXED, "extra.txt": "x\n"}))
    with reviewing(d) as ui:
        ui.see("round(sum")
        ui.press("space", "a")
        ui.see("Commit anyway")
        ui.press("ctrl+s")
        ui.toast("Give a reason to override it")
        ui.press("escape", "X", "y")
        ui.see("VERIFIED  2 files")
        ui.press("g", "space", "a")
        ui.see("Commit anyway")
        ui.click("why it should land anyway")
        ui.type("the fix follows")
        ui.press("ctrl+s")
        landed(ui)
    assert "Gate-overridden: the fix follows" in message(shop) and "Verified-by" not in message(shop)


@pytest.mark.slow
def test_a_branch_that_moved_is_verified_again(shop, home):
    d = delegated(home, checks=[QUICK_CHECK, "test ! -e poison"])
    with reviewing(d) as ui:
        ui.see("round(sum")
        moved = commit(shop, {"poison": "x\n"})
        consent(ui, "enter")
        ui.see("main has moved", "no longer the one that you saw")
        ui.press("enter", "escape")
        ui.see("REJECTED")
        assert git(shop, "rev-parse", "HEAD") == moved
        mended = commit(shop, {"poison": None})
        consent(ui)
        ui.see("Verify and land again", "It failed only as it landed", "│ Rounds once, at the end.")
        assert "Accepted with these findings" not in ui.text
        ui.press("enter")
        assert landed(ui).verdict == "verified"
    assert git(shop, "rev-parse", "HEAD~") == mended and "Verified-by: twokey" in message(shop)


@pytest.mark.slow
def test_a_commit_hooks_edit_is_shown_and_lands_only_on_a_second_consent(shop, home):
    write(shop, {".git/hooks/pre-commit": f"#!/bin/sh\necho '# tidy' >> {TOTAL}; git add {TOTAL}\n"})
    (shop / ".git/hooks/pre-commit").chmod(0o755)
    with reviewing(delegated(home), size=(80, 24)) as ui:
        consent(ui, "enter")
        ui.see("A commit hook made this edit", "+# tidy")
        assert ui.state().commit is None
        ui.press("enter")
        landed(ui)
    assert (shop / TOTAL).read_text() == FIXED + "# tidy\n"


@pytest.mark.slow
def test_nothing_leaves_the_machine_unless_that_is_ticked(shop, home, tmp_path, monkeypatch):
    write(tmp_path, {"bin/gh": "#!/bin/sh\necho https://example.invalid/pull/1\n"})
    (tmp_path / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    git(tmp_path, "init", "--quiet", "--bare", "remote")
    git(shop, "remote", "add", "origin", str(tmp_path / "remote"))
    with reviewing(delegated(home)) as ui:
        consent(ui, "p", "w")
        ui.see("[ ] Push", "[x] Only write")
        ui.press("enter")
        ui.until(lambda: ui.state().ending == "applied")
    assert git(shop, "status", "--porcelain") == f" M {TOTAL}"
    assert git(tmp_path / "remote", "for-each-ref") == ""
    write(shop, {TOTAL: BUGGY})
    with reviewing(delegated(home)) as ui:
        consent(ui, "P", "b")
        ui.type("topic\n")
        ui.press("enter")
        ui.toast("https://example.invalid/pull/1")
    assert git(tmp_path / "remote", "rev-parse", "topic") == git(shop, "rev-parse", "topic")


def test_the_diff_is_readable_while_checks_run_and_consent_waits_for_the_verdict(shop, home, tmp_path):
    configure(home, providers={"mine": claiming({TOTAL: FIXED})}, sandbox="off")
    slow = f"{QUICK_CHECK} && {until_exists(tmp_path / 'go')}"
    with reviewing(start({"goal": "Round once.", "checks": [slow]})) as ui:
        try:
            ui.see("CHECKING", "return round(sum(prices), 2)", "of about 0:0")
            ui.press("a")
            ui.see("Commit if it verifies")
            ui.press("enter", wait=False)
            ui.see("commits if it verifies")
            assert ui.state().commit is None
        finally:
            (tmp_path / "go").touch()
        landed(ui)
    assert "Verified-by: twokey" in message(shop)


def test_consent_lapses_when_the_change_is_replaced_under_it(shop, home):
    d = delegated(home, child(attempts=[claiming({TOTAL: FIXED}), claiming({TOTAL: FIXED + "# more\n"})]))
    with reviewing(d) as ui:
        consent(ui)
        client().perform(d.id, Requeue(feedback="More."))
        ui.until(lambda: not ui.state().busy)
        ui.see("no longer the one that you saw")
        ui.press("enter", "escape")
        ui.see("# more")
        assert ui.state().commit is None


@pytest.mark.slow
def test_the_good_lane_lands_and_the_other_stays_open(shop, home):
    lanes = [
        {"name": "docs", "scope": ["README.md"], "checks": ["false"]},
        {"name": "fix", "scope": ["billing/"]},
    ]
    worker = child(lanes={"docs": claiming({"README.md": "# Store\n"}), "fix": claiming({TOTAL: FIXED})})
    with reviewing(delegated(home, worker, lanes=lanes)) as ui:
        ui.press("L")
        ui.see("[ ] ✘ docs", "[x] ✔ fix")
        ui.press("enter")
        ui.see("VERIFIED  1 file")
        consent(ui)
        ui.see("not part of this: docs")
        ui.press("enter")
        ui.see("◆ fix", "# Store")
        assert ui.state().lane("docs").open
    assert git(shop, "show", "--name-only", "--format=") == TOTAL


def contest(home, first):
    worker = child(lanes={"main.1": claiming({TOTAL: first}), "main.2": claiming({TOTAL: FIXED})})
    return delegated(home, providers={"one": worker, "two": worker}, best_of=2)


@pytest.mark.slow
def test_best_of_two_preselects_and_lands_the_right_one(shop, home, snapshot):
    with reviewing(contest(home, WRONG)) as ui:
        ui.press("b")
        ui.see("Best of 2", "REJECTED", "★ best", "Size", "Cost", "Time")
        ui.snapshot(snapshot, "best-of", mask=[r"\d:\d\d", r"\b(one|two) ·"])
        ui.press("enter")
        consent(ui, "enter")
        assert landed(ui).landings[0].lanes == ("main.2",)
    assert (shop / TOTAL).read_text() == FIXED


@pytest.mark.slow
def test_the_user_may_take_another_contender(shop, home):
    with reviewing(contest(home, FIXED + "# longer\n")) as ui:
        ui.press("b", "left", "enter")
        ui.see("VERIFIED", "# longer")
        consent(ui, "enter")
        landed(ui)
    assert (shop / TOTAL).read_text().endswith("# longer\n")


@pytest.mark.slow
def test_each_lane_shows_its_own_landing_and_undo_names_them_all(shop, home):
    lanes = [
        {"name": "fix", "scope": ["billing/"]},
        {"name": "docs", "scope": ["README.md"], "checks": ["true"]},
    ]
    worker = child(lanes={"docs": claiming({"README.md": "# Store\n"}), "fix": claiming({TOTAL: FIXED})})
    with reviewing(delegated(home, worker, lanes=lanes), size=(200, 40)) as ui:
        ui.press("L", "down", "space", "enter")
        ui.see("VERIFIED  1 file")
        consent(ui, "enter")
        ui.see("◆ fix", "# Store", "waits for your consent")
        assert "Your decision" not in ui.text
        first = git(shop, "rev-parse", "HEAD")[:10]
        ui.click("◆ fix")
        ui.see("Your decision", f"committed as {first}")
        ui.click("Combined")
        consent(ui, "enter")
        second = landed(ui).commit[:10]
        ui.press("u")
        ui.see("Undo all 2 landings?", f"reverts {second} on main", f"reverts {first} on main")
        ui.press("y")
        ui.until(lambda: ui.state().undone)
