import pytest

from support.delegations import child, client, until_exists
from support.repos import BUGGY, FIXED, QUICK_CHECK, WRONG, commit, git
from support.review import LONG, TOTAL, TWICE, claiming, delegated, reviewing
from support.tui import SMALL
from twokey.coordinator.feed import Replay

pytestmark = pytest.mark.slow

TWO_TRIES = [claiming({TOTAL: FIXED, "a.txt": "a\n"}), claiming({TOTAL: FIXED + "# why\n", "a.txt": "a\n"})]


@pytest.fixture
def program(tmp_path, monkeypatch):
    def install(variable, script):
        path = tmp_path / variable.lower()
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv(variable, str(path))

    return install


def test_comments_outlast_the_screen_and_reach_the_child(shop, home):
    d = delegated(home, child(attempts=TWO_TRIES))
    with reviewing(d) as ui:
        ui.see("round(sum")
        ui.press("G", "c")
        ui.type("Say [/why")
        ui.press("ctrl+s")
    with reviewing(d) as ui:
        ui.see("» you, not sent yet: Say [/why")
        ui.press("r")
        ui.see("With your 1 comment", f"{TOTAL}:2")
        ui.type("Nearly.")
        ui.press("ctrl+s")
        ui.see("Claim · attempt 2 ─", "VERIFIED", "# why", "waits for your consent")
        brief = ui.state().lanes[0].last.brief.text
        assert all(part in brief for part in ("Nearly.", "Say [/why", f"{TOTAL}:2", "round(sum(prices), 2)"))
        assert "» you" not in ui.text
        ui.press("i")
        ui.see("Changes since attempt 1", "file 1 of 1", "# why")
        ui.press("i", "comma")
        ui.see("Diff of attempt 1", "round(sum")
        assert "# why" not in ui.text
        ui.press("a")
        ui.toast("This is an earlier attempt")
        ui.press("full_stop")
        ui.see("Verified diff", "# why")


def test_work_can_be_sent_back_on_another_route_and_watched(shop, home, tmp_path):
    second = child({TOTAL: FIXED}, script=f"echo thinking it over; {until_exists(tmp_path / 'go')}")
    providers = {"first": claiming({TOTAL: WRONG}), "second": second}
    with reviewing(delegated(home, providers=providers, provider="first")) as ui:
        ui.see("REJECTED")
        ui.press("r", "ctrl+o")
        ui.see("second")
        ui.type("second")
        ui.see("Would run  second")
        ui.press("enter", "ctrl+s")
        ui.see("New agent: second")
        try:
            ui.press("ctrl+s")
            ui.see("WORKING", "thinking it over", "Nothing yet.")
        finally:
            (tmp_path / "go").touch()
        ui.see("✔ VERIFIED")
        assert ui.state().lanes[0].last.route.provider == "second"


def test_a_patch_in_the_editor_is_verified_and_named_in_the_commit(shop, home, program):
    program("VISUAL", 'echo "# mine" >> "$1"')
    with reviewing(delegated(home)) as ui:
        ui.see("round(sum")
        ui.press("e")
        ui.see("✔ VERIFIED", "# mine", "Patched by you")
        assert (shop / TOTAL).read_text() == BUGGY
        ui.press("a")
        ui.see("Commit message", "Rounds once")
        ui.press("enter")
        ui.see("committed as")
    assert (shop / TOTAL).read_text() == FIXED + "# mine\n"
    assert f"Patched-by-parent: {TOTAL}" in git(shop, "log", "-1", "--format=%B")


def test_a_patch_from_the_shell_is_offered_again_after_sending_back(shop, home, program):
    program("SHELL", "test -e mine.txt || echo precious > mine.txt")
    with reviewing(delegated(home, child(attempts=TWO_TRIES))) as ui:
        ui.press("exclamation_mark")
        ui.see("✔ VERIFIED", "precious")
        ui.press("r")
        ui.see("won't see your patch of mine.txt")
        ui.press("ctrl+s")
        ui.see("Claim · attempt 2 ─", "VERIFIED  2 files", "waits for your consent")
        program("SHELL", "true")
        ui.press("exclamation_mark")
        ui.see("Your earlier edits to mine.txt")
        ui.press("enter")
        ui.see("VERIFIED  3 files", "precious", "# why")


def test_a_file_out_of_scope_can_be_allowed(shop, home):
    d = delegated(home, claiming({TOTAL: FIXED, "NEWS": "Rounded.\n"}), scope=["billing/"])
    with reviewing(d) as ui:
        ui.see("REJECTED")
        ui.press("A")
        ui.see("[x] NEWS")
        ui.press("enter")
        ui.see("✔ VERIFIED")
        assert ui.state().plan.lanes[0].scope == ("billing/", "NEWS")


def test_a_test_that_fails_on_the_base_can_be_marked_known(shop, home):
    cases = '<testcase classname="t" name="fine"/><testcase classname="t" name="old"><failure/></testcase>'
    report = f"<testsuite>{cases}</testsuite>"
    check = {"run": f"echo '{report}' > out.xml; false", "report": "out.xml"}
    with reviewing(delegated(home, checks=[check, QUICK_CHECK])) as ui:
        assert ui.state().verdict != "verified"
        ui.press("M")
        ui.see("Known failures", "[x]")
        ui.press("enter")
        ui.see("✔ VERIFIED")


def test_discarding_asks_first_and_commits_nothing(shop, home):
    with reviewing(delegated(home)) as ui:
        ui.press("d", "enter")
        assert ui.state().ending is None
        ui.press("d", "y")
        ui.see("discarded", "round(sum")
        ui.press("R")
        ui.see("waits for your consent")
    assert (shop / TOTAL).read_text() == BUGGY


def test_the_plan_is_revised_after_an_objection_and_a_question_is_answered(shop, home):
    objection = {"decision": "disagree", "objections": ["Tax needs lines."], "alternatives": ["Use Decimal."]}
    question = {"decision": "question", "summary": "Half up?", "scope": ["NEWS"]}
    worker = child(attempts=[child(reply=objection), child(reply=question), claiming({TOTAL: FIXED})])
    with reviewing(delegated(home, worker, scope=["billing/"]), size=(80, 24)) as ui:
        ui.see("AGENT DISAGREES", "Tax needs lines.", "Use Decimal.")
        ui.press("p")
        ui.see("Round once")
        ui.type(" Use Decimal.")
        ui.press("ctrl+s")
        ui.see("AGENT ASKS", "Half up?")
        assert ui.state().plan.goal.endswith("Use Decimal.")
        ui.until(lambda: not ui.state().busy)
        ui.press("r")
        ui.type("Yes.")
        ui.press("ctrl+s", "down", "enter")
        ui.see("✔ VERIFIED")
        assert "NEWS" in ui.state().plan.lanes[0].scope


def test_a_report_is_markdown_with_resolved_references_and_takes_a_follow_up(shop, home):
    answer = f"## Cause\n\nIt is **`{TOTAL}:2`**, not billing/gone.py or total.py:90. [/x] &#x202e;"
    replies = [child(reply={"decision": "implemented", "summary": text}) for text in (answer, "Since ever.")]
    with reviewing(delegated(home, child(attempts=replies), read_only=True)) as ui:
        ui.see(
            "report, unchecked",
            f"It is {TOTAL}:2",
            "[/x]",
            "&#x202e;",
            "no such file",
            "the file ends at line 2",
        )
        assert not any(text in ui.text for text in ("VERIFIED", "##", '"decision"', "\u202e"))
        ui.press("a")
        ui.toast("completed")
        ui.press("tab", "enter")
        ui.see("▸2     return sum(")
        ui.press("escape", "m")
        ui.type("Since when?")
        ui.press("ctrl+s")
        ui.see("Since ever.")
        assert "Since when?" in ui.state().lanes[0].last.brief.text


def test_a_replay_follows_its_position_and_changes_nothing(shop, home):
    d = delegated(home)
    with reviewing(d, feed=Replay) as ui:
        ui.see("QUEUED")
        ui.screen.feed.seek(ui.screen.feed.length)
        ui.press("3")
        ui.see("✔ VERIFIED", "round(sum")
        keys = ("a", "r", "d", "space", "c", "e", "t", "B", "C", "P", "S", "T")
        for key in keys:
            ui.do(ui.app.clear_notifications)
            ui.press(key)
        assert ui.toasts == ["This is a replay, so nothing can be changed."] * len(keys)
    assert client().get(d.id) == d
    assert not (home.data / "desks").exists()


def test_an_edited_message_outlasts_sending_back_and_a_patch_but_its_evidence_does_not(shop, home, program):
    program("VISUAL", 'echo broken > "$1"')
    tries = [claiming({TOTAL: FIXED}), claiming({TOTAL: FIXED + "# why\n"}, "Says why.")]
    with reviewing(delegated(home, child(attempts=tries)), size=(120, 40)) as ui:
        ui.press("a")
        ui.see("│ Rounds once, at the end.")
        ui.press("m")
        ui.type("Billing: ")
        ui.press("escape", "r", "ctrl+s")
        ui.see("Claim · attempt 2 ─", "waits for your consent")
        ui.press("a")
        ui.see("Billing: Round once", "Says why.", "from an earlier version")
        ui.press("d")
        assert "Billing:" not in ui.text and "earlier version" not in ui.text
        ui.press("m", "ctrl+z", "escape", "e")
        ui.see("REJECTED")
        ui.press("a")
        ui.see("Commit anyway", "from an earlier version")
        ui.type("needed now")
        ui.press("ctrl+s")
        ui.see("committed as")
    message = git(shop, "log", "-1", "--format=%B")
    assert message.startswith("Billing: Round once") and "Accepted with these findings:" in message
    assert "Verified-by:" not in message and "Says why." in message


def test_picks_survive_a_patch_and_consent_names_those_that_cannot(shop, home, program):
    commit(shop, {"a.txt": LONG})
    with reviewing(delegated(home, claiming({"a.txt": TWICE, TOTAL: FIXED}))) as ui:
        ui.see("line thirty")
        ui.press("}", "}", "space")
        program("VISUAL", 'sed "s/line 15/mine/" "$1" > "$1.new"; mv "$1.new" "$1"')
        ui.press("e")
        ui.see("✔ VERIFIED", "Patched by you", "leaving out")
        ui.press("G", "g", "}", "}", "}")
        ui.see("[ ] 3/3")
        program("VISUAL", 'sed "s/thirty/XXX/" "$1" > "$1.new"; mv "$1.new" "$1"')
        ui.press("e")
        ui.toast("Hunks of a.txt changed")
        ui.see("waits for your consent")
        ui.press("a")
        ui.see("What you left out of a.txt is back in")
        ui.press("escape", "g", "}", "}", "}", "space", "a")
        ui.see("✔ VERIFIED", "left out: a.txt")
        assert "back in" not in ui.text
        ui.press("enter")
        ui.see("committed as")
    assert (shop / "a.txt").read_text() == LONG.replace("line 3\n", "line three\n").replace("line 15", "mine")


def test_consent_says_that_sending_back_undid_a_subset(shop, home):
    with reviewing(delegated(home, child(attempts=TWO_TRIES))) as ui:
        ui.see("round(sum")
        ui.press("space", "a")
        ui.see("VERIFIED  1 file", "left out: a.txt")
        ui.press("escape", "r", "ctrl+s")
        ui.see("Claim · attempt 2 ─", "waits for your consent")
        ui.press("a")
        ui.see("What you left out of a.txt is back in")


@pytest.mark.parametrize("keys", ["c", "r", "am"])
def test_quitting_asks_only_while_there_is_unsent_text(shop, home, keys):
    with reviewing(delegated(home)) as ui:
        ui.see("round(sum")
        ui.press(*keys, "Z", "ctrl+q")
        ui.see("Quit, and lose your text?")
        ui.press("n", "backspace", "ctrl+q")
        assert ui.app._exit


def test_work_that_comes_back_as_it_was_says_so_up_to_consent(shop, home):
    with reviewing(delegated(home), SMALL) as ui:
        assert "unchanged since" not in ui.text
        ui.press("r")
        ui.type("Name it better.")
        ui.press("ctrl+s")
        ui.toast("Sent back to the agent.")
        ui.see("VERIFIED", "unchanged since you sent it back")
        ui.press("a")
        ui.see("Commit message", "unchanged since you sent it back")
        ui.press("m")
        ui.type("A first line that runs on. " * 3)
        ui.see("72 is the usual limit")
