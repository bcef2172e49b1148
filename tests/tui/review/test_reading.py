import pytest
from textual import events

from support.delegations import NO_REPLY, child
from support.repos import FIXED, QUICK_CHECK, commit
from support.review import LONG, TOTAL, TWICE, claiming, delegated, reviewing


def cursor_line(ui):
    """The row of the diff that has the cursor, while the diff has the screen to itself."""
    return [row for row in ui.text.splitlines() if "▌" in row][-1]


@pytest.fixture
def three_files(shop, home):
    commit(shop, {"a.txt": LONG, "z.txt": LONG})
    return delegated(
        home, claiming({"a.txt": TWICE, TOTAL: FIXED, "z.txt": LONG + "the Needle\nneedle too\n"})
    )


def test_panes_stand_side_by_side_from_120_columns_and_any_of_them_zooms(three_files):
    titles = ("─ Plan ", "─ Claim ", "─ Verified diff ")
    with reviewing(three_files, size=(120, 30)) as ui:
        ui.see(*titles)
        assert ui.text.count("╮") == 3
        for number, title in enumerate(titles, 1):
            ui.press(str(number), "z")
            assert [each for each in titles if each in ui.text] == [title]
            ui.press("escape")
        ui.resize((119, 30))
        assert [each for each in titles if each in ui.text] == [titles[2]]
        ui.click("2 Claim")
        ui.see(titles[1], "Rounds once, at the end.")


def test_keys_move_by_hunk_file_and_match_in_both_views(three_files):
    with reviewing(three_files, size=(100, 24)) as ui:
        ui.see("line three")
        for view in ("unified", "split"):
            ui.press("g", "}", "}")
            assert "2/2" in cursor_line(ui), view
            ui.press("]")
            assert TOTAL in cursor_line(ui)
            ui.press("{")
            assert "2/2" in cursor_line(ui)
            ui.press("slash")
            ui.type("needle\n")
            ui.see("match 1 of 2")
            assert "the Needle" in cursor_line(ui)
            ui.press("N")
            assert "needle too" in cursor_line(ui)
            ui.press("s")
        ui.press("g", "s")
        assert any("- line 3 " in row and "+ line three" in row for row in ui.text.splitlines())
        ui.press("w", "pagedown")
        ui.see("line 15")


def test_the_mouse_scrolls_picks_folds_and_comments(three_files):
    with reviewing(three_files, size=(80, 24)) as ui:
        ui.click("M z.txt")
        ui.see("the Needle")
        for _ in range(12):
            ui.do(
                lambda: ui.screen.diff.view.post_message(
                    events.MouseScrollUp(None, 1, 1, 0, -1, 0, *[False] * 3)
                )
            )
        ui.click("[x] 1/2")
        ui.see("[~] a.txt")
        ui.click("line three", times=2)
        ui.see("Comment on a.txt:3")
        ui.press("escape")
        ui.click("▾")
        ui.see("▸ [~] a.txt", "round(sum")


def test_each_line_of_the_claim_is_marked_and_leads_to_its_evidence(shop, home):
    reply = {
        "decision": "implemented",
        "summary": "All good.",
        "files": [TOTAL, "ghost.py"],
        "checks": [{"command": "make lint", "passed": True}],
    }
    opinion = """echo '{"challenges": ["Refunds?"], "confidence": "low"}'"""
    d = delegated(
        home,
        providers={"mine": child({TOTAL: FIXED}, reply), "other": child(reply=NO_REPLY, script=opinion)},
        options={"second_opinion": True},
        provider="mine",
        checks=[f"echo out$((40+2)); {QUICK_CHECK}"],
    )
    with reviewing(d, size=(80, 40)) as ui:
        ui.press("f")
        ui.see(
            f"✔ changed {TOTAL}",
            "✘ ghost.py",
            "? make lint",
            "? All good.",
            "twokey can't check a summary",
            "1 contradicted, 1 confirmed, 2 unchecked",
        )
        ui.see("Second opinion", "challenge: Refunds?")
        ui.click(f"✔ changed {TOTAL}")
        ui.see("round(sum(prices), 2)")
        ui.press("o")
        ui.click("✔ echo")
        ui.see("out42")


def test_a_finding_is_shown_at_its_line(shop, home):
    source = FIXED + LONG.replace("line", "#") + "x = 1  # type: ignore\n"
    with reviewing(delegated(home, claiming({TOTAL: source})), size=(80, 24)) as ui:
        ui.see("round(sum")
        ui.press("f")
        code, remark = (row for row in ui.text.splitlines() if "▌" in row)
        assert "43 + x = 1" in code and "▲" in remark and "silences" in remark


def test_every_kind_of_change_is_shown_for_what_it_is(shop, home):
    commit(shop, {"old.txt": LONG, "run.sh": "true\n", "logo.png": b"\0\1", "dos.txt": "a\r\nb\r\n"})
    script = (
        r"mv old.txt new.txt; chmod +x run.sh; printf '\0\2' > logo.png; printf 'a\nb\n' > dos.txt; "
        r"ln -s run.sh link; printf 'caf\351\n' > latin.txt; : > empty; "
        r"printf '[/x] \033[31m \342\200\256end' > '[id].txt'; head -c 20000000 /dev/zero | tr '\0' x > wide"
    )
    with reviewing(delegated(home, child(reply=NO_REPLY, script=script), checks=[]), size=(110, 90)) as ui:
        ui.see(
            "renamed from old.txt, content unchanged",
            "plain file (100644) → executable (100755)",
            "binary content is not shown",
            "only line endings changed: CRLF → LF",
            "new symbolic link",
            "new empty file",
            "not UTF-8",
            r"caf\xe9",
            "[id].txt",
            r"[/x] \x1b[31m \u202eend",
            "no newline at the end",
            "cut: 20,000,000 bytes in all",
        )


def test_of_many_files_only_those_near_the_screen_are_read(shop, home):
    script = "mkdir many; cd many; for n in $(seq 100 499); do echo text$((n % 3)) > $n; done; echo last > z"
    with reviewing(delegated(home, child(reply=NO_REPLY, script=script), checks=[]), size=(80, 24)) as ui:
        ui.see("401 files", "text1")
        ui.press("G")
        ui.see("file 401 of 401", "+ last")
        assert sum(section.patch is not None for section in ui.screen.diff.document.sections) < 150


@pytest.fixture
def showcase(shop, home):
    test = (shop / "tests/test_total.py").read_text()
    test += "\n    def test_nothing(self):\n        self.assertEqual(total([]), 0)\n"
    worker = claiming({TOTAL: FIXED, "tests/test_total.py": test}, deviations=["Also tests an empty cart."])
    steps = ["Sum unrounded lines in total().", "Round the sum."]
    return delegated(
        home, worker, background="Totals drift by a cent.", steps=steps, scope=["billing/", "tests/"]
    )


def test_the_look_of_the_review_and_its_dialogs(showcase, snapshot):
    with reviewing(showcase, size=(160, 45)) as ui:
        ui.see("test_nothing")
        ui.snapshot(snapshot, "review")
        ui.press("a")
        ui.see("Every file has been on screen", "│ Also tests an empty cart.")
        ui.snapshot(snapshot, "consent")
        ui.press("escape", "r")
        ui.snapshot(snapshot, "send-back")


def test_the_look_of_a_report(shop, home, snapshot):
    answer = f"## Why totals drift\n\n`{TOTAL}:2` rounds each line.\n\n- See also docs/gone.md\n"
    d = delegated(home, child(reply={"decision": "implemented", "summary": answer}), read_only=True)
    with reviewing(d) as ui:
        ui.see("rounds each line", "no such file")
        ui.snapshot(snapshot, "report")
