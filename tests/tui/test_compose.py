import pytest

from support.board import FIXES, PLAN, TWO_LANES, VARYING, agents, board, pick_provider
from support.delegations import child, client
from support.repos import QUICK_CHECK, commit, git, write
from support.tui import SMALL, show
from twokey.domain.plan import Plan
from twokey.domain.project import load_project
from twokey.planning.plans import load_plan
from twokey.tui.compose.approval import ApprovalScreen
from twokey.tui.compose.screen import ComposeScreen
from twokey.tui.first_run import FirstRunScreen

INTRICATE = Plan.model_validate(
    {
        "goal": "Round\nonce.",
        "background": "Totals drift.\n\n  See \x1b[2J the report.",
        "known_failures": "base",
        "checks": [{"run": "make test", "timeout_s": 5, "exclusive": True}],
        "lanes": [
            {"name": "a", "steps": ["One\ntwo"], "scope": ["x,y/", "{a,b}/"], "checks": [], "best_of": 2},
            {"name": "b", "read_only": True, "provider": "mine", "fallbacks": [{"provider": "other"}]},
        ],
    }
)
MISSPELLS_THEN_CORRECTS = """
grep -q gaol "$1" && change=s/gaol/goal/ || change='s/goal = .*/gaol = "Edited."/'
sed "$change" "$1" > "$1.new"; mv "$1.new" "$1"
"""


def form(plan=None, size=(120, 36)):
    own = client()
    return show(own, lambda: ComposeScreen(own, plan), size)


def editor(tmp_path, monkeypatch, script):
    write(tmp_path, {"editor": script})
    monkeypatch.setenv("VISUAL", f"sh {tmp_path / 'editor'}")


@pytest.mark.slow
def test_two_lanes_are_written_with_completion_inferred_tags_and_advice(shop, home, snapshot):
    with form() as ui:
        ui.see("python -m pytest")
        ui.type("Fix the rounding.")
        assert "Scope" not in ui.text
        ui.press("ctrl+l")
        ui.type("bil")
        ui.see("billing/")
        ui.press("right", "ctrl+t")
        ui.click("billing/total.py")
        ui.see("bugfix, python  (inferred)")
        ui.press("ctrl+n")
        ui.type("docs\n")
        ui.see("▲ main and docs could edit the same files.")
        ui.press("ctrl+s")
        ui.see("Lane 'docs' has no scope")
        ui.press("tab")
        ui.type("Describe it.\nGive an example.")
        ui.press("down")
        ui.type("README.md, docs/*.{md,rst}")
        assert "▲" not in ui.text
        ui.snapshot(snapshot, "form")
        assert ui.screen.form.plan().model_dump(mode="json", exclude_defaults=True) == {
            "goal": "Fix the rounding.",
            "checks": [{"run": "python -m pytest"}],
            "lanes": [
                {"scope": ["billing/total.py"]},
                {
                    "name": "docs",
                    "steps": ["Describe it.", "Give an example."],
                    "scope": ["README.md", "docs/*.{md,rst}"],
                },
            ],
        }
        ui.press("ctrl+r", "y")
        assert len(ui.screen.form.plan().lanes) == 1


def test_what_the_form_has_no_field_for_survives_it(shop, home):
    with form(INTRICATE) as ui:
        ui.click(" b ")
        ui.click(" a ")
        assert "\x1b" not in ui.text
        assert ui.screen.form.plan() == INTRICATE
        ui.click("make test")
        ui.press("end")
        ui.type("\nmake lint")
        assert [(c.run, c.exclusive) for c in ui.screen.form.plan().checks] == [
            ("make test", True),
            ("make lint", False),
        ]


@pytest.mark.slow
def test_a_plan_is_saved_and_loaded_and_a_bad_file_is_named(shop, home):
    write(shop, {"bad.toml": 'gaol = "x"'})
    with form(INTRICATE) as ui:
        ui.press("f2", "enter")
        ui.toast("Wrote")
    assert load_plan(shop / "plan.toml") == INTRICATE
    with form() as ui:
        ui.press("ctrl+o")
        ui.type("bad.toml\n")
        ui.see("unknown key", "'gaol'")
        ui.press("ctrl+o")
        ui.type("plan.toml\n")
        ui.see("Totals drift.")
        assert ui.screen.form.plan() == INTRICATE


def test_a_mistake_in_the_editor_keeps_the_edits_for_another_go(shop, home, tmp_path, monkeypatch):
    editor(tmp_path, monkeypatch, MISSPELLS_THEN_CORRECTS)
    with form() as ui:
        ui.press("ctrl+g")
        ui.see("Did you mean 'goal'?")
        ui.press("y")
        ui.see("Edited.")
        assert ui.screen.form.plan().goal == "Edited."


def test_an_unfit_plan_stays_in_the_form_and_leaving_it_asks_first(shop, home):
    with form() as ui:
        ui.press("ctrl+s")
        ui.see("Write the goal first")
        ui.type("Fix it, then git push")
        ui.press("ctrl+s")
        ui.see("orders a commit or a push")
        ui.press("escape", "enter")
        ui.see("Fix it, then git push")
        ui.press("escape", "y")
        ui.until(lambda: ui.results == [None])


def test_approval_shows_what_will_run_and_what_it_shows_is_what_starts(shop, home, snapshot):
    worker = child(lanes={"readme": child({"README.md": "# Rounds once\n"}), "*": FIXES})
    agents(home, {"mine": worker, "other": worker})
    commit(shop, {"twokey.toml": 'setup = "echo installing"'})
    write(shop, {"notes.txt": "half done"})
    lanes = [{**lane, "provider": "mine"} for lane in TWO_LANES["lanes"]]
    lanes[0] |= {"retry_on": "any-failure", "retry_reason": "It only edits files.", "checks": QUICK_CHECK}
    with board(plan=Plan.model_validate({**TWO_LANES, "lanes": lanes})) as ui:
        ui.see(
            "$ echo installing",
            f"$ {QUICK_CHECK}  (rounding)",
            "It only edits files.",
            "without your 1 uncom",
        )
        ui.snapshot(snapshot, "approval", VARYING)
        ui.press("w")
        ui.see("with your 1 uncommitted edit")
        ui.press("l", "enter", "ctrl+u")
        ui.type("2.5\n")
        ui.toast("Give a whole number")
        ui.press("backspace", "backspace", "enter", "l", "down", "enter", "ctrl+u")
        ui.type("1.5\n")
        ui.see("2 attempts a lane, 1.5 min each")
        ui.press("down", "o")
        pick_provider(ui, "other")
        ui.see("readme  other")
        assert ui.listed() == []
        ui.click("approve  ")
        ui.see("waits for your consent")
        d = ui.newest()
    assert [lane.last.route.provider for lane in d.lanes] == ["mine", "other"]
    assert (d.terms.attempts, git(shop, "show", f"{d.base}:notes.txt")) == (2, "half done")


def test_a_plan_without_a_check_starts_only_once_the_user_says_so(shop, home):
    agents(home, {"mine": FIXES, "other": FIXES})
    with board(plan=Plan.model_validate({"goal": "Round once."})) as ui:
        ui.see("has no check")
        ui.press("a")
        ui.toast("has no check")
        ui.press("c")
        ui.see("it can't end verified")
        ui.press("b")
        ui.click("Best of 2")
        ui.see("main.2  ", "  mine ", "  other ")
        ui.press("a")
        ui.see("unverified, waits for your consent")
        assert len(ui.newest().lanes) == 2


def test_first_use_offers_a_project_file_and_runs_nothing_unasked(shop, home):
    agents(home)
    commit(
        shop,
        {
            ".gitignore": ".env\n__pycache__/\n",
            "Makefile": "test:\n\ttest -f .env\n",
            "tests/test_total.py": None,
        },
    )
    write(shop, {".env": "MODE=test"})
    with board(plan=Plan.model_validate(PLAN)) as ui:
        ui.see("Save a twokey.toml?", ".env")
        assert not (shop / "twokey.toml").exists()
        ui.press("t")
        ui.see("✔ make test")
        ui.press("s")
        ui.see("Copies")
    assert load_project(shop).copies == (".env",)


def test_a_lane_done_by_hand_has_no_route_to_choose(shop, home):
    agents(home)
    with board(plan=Plan.model_validate(PLAN)) as ui:
        ui.see("▸mine")
        ui.press("t")
        ui.see("you do this lane yourself")
        ui.press("o")
        ui.toast("Press t to give it to an agent.")


def test_a_question_about_the_code_runs_read_only(shop, home):
    agents(home, child(reply={"summary": "It rounds each line."}))
    with board() as ui:
        ui.press("a")
        ui.see("Ask about the code")
        ui.paste("Where is rounding done?\n\nI see\n    round(x)\n")
        ui.type("twice.\n")
        ui.see("report, unchecked", "It rounds each line.")
        assert "I see\n    round(x)\ntwice." in ui.newest().lanes[0].last.brief.text


def test_with_no_agent_first_run_comes_first_and_a_lane_can_be_done_by_hand(shop, home):
    with board(plan=Plan.model_validate(PLAN)) as ui:
        ui.on(FirstRunScreen)
        ui.press("escape")
        ui.on(ApprovalScreen)
        ui.see("can't start")
        ui.press("t")
        ui.see("you do this lane yourself")
        ui.press("a")
        ui.see("with you", "Edit the files in")


def test_ctrl_c_ends_only_the_editor_and_quitting_asks_about_a_written_plan(
    shop, home, tmp_path, monkeypatch
):
    interrupted = "kill -INT $PPID $$"
    editor(tmp_path, monkeypatch, interrupted)
    with form() as ui:
        ui.type("Mine")
        ui.press("ctrl+g")
        ui.toast("The form is as it was")
        editor(tmp_path, monkeypatch, f"""echo 'goal = "Saved"' > "$1"; {interrupted}""")
        ui.press("ctrl+g", "y", "f1", "ctrl+q", "ctrl+q")
        ui.see("Quit, and lose your text?")
        ui.press("enter", "escape")
        assert ui.screen.form.plan().goal == "Saved" and not ui.app._exit
        ui.press("ctrl+q", "y")
        assert ui.app._exit


ISSUE = "validate() fails for a far-future timestamp\n\nTraceback (most recent call last):\n  [/] ValueError"


def test_a_paste_on_the_board_becomes_a_goal_and_all_its_background_is_shown(shop, home):
    agents(home)
    commit(shop, {"twokey.toml": 'checks = ["true"]'})
    with board(SMALL) as ui:
        ui.paste(ISSUE)
        ui.see("What should be done?", "[/] ValueError")
        assert "Lanes" not in ui.text
        ui.press("ctrl+s")
        ui.see("What the agent is told", "[/] ValueError", "✔ true  passes")
        ui.press("a")
        ui.see("waits for your consent")
        plan = ui.newest().plan
    assert f"{plan.goal}\n\n{plan.background}" == ISSUE


def test_front_matter_in_the_box_goes_before_the_fields(shop, home):
    with form() as ui:
        ui.paste("---\nScope: billing/\nchecks: [make lint]\n---\n# Round once\nTotals drift.")
        plan = ui.screen.form.plan()
    assert (plan.goal, plan.background, plan.lanes[0].scope) == ("Round once", "Totals drift.", ("billing/",))
    assert [check.run for check in plan.checks] == ["make lint"]


def test_a_list_gets_one_approval_and_an_item_can_be_left_out(shop, home):
    agents(home)
    with board(SMALL) as ui:
        ui.paste("- Round once\n  Totals drift.\n- [x] Done already\n- Drop the flag\n- Add a total")
        ui.see("each item becomes a delegation")
        ui.press("tab", "ctrl+u")
        ui.type("true")
        ui.press("ctrl+s")
        ui.see("Approve: 3 tasks", "in all:", "2. Drop the flag")
        ui.toast("1 item that the list has ticked")
        ui.press("down", "x", "a")
        ui.see("2 to review")
        plans = {d.plan.goal: d.plan for d in ui.listed()}
    assert {goal: plan.background for goal, plan in plans.items()} == {
        "Round once": "Totals drift.",
        "Add a total": "",
    }
    assert {plan.checks[0].run for plan in plans.values()} == {"true"}


def test_an_issue_that_cannot_be_read_stays_in_the_box_with_the_reason(shop, home):
    with form() as ui:
        ui.type("#12")
        ui.press("ctrl+s")
        ui.see("No remote says which project", "#12")


def test_a_check_that_cannot_start_shows_at_approval(shop, home):
    agents(home)
    with board(plan=Plan.model_validate({**PLAN, "checks": ["no-such-runner -q"]})) as ui:
        ui.see("✘ no-such-runner -q", "not found")


def test_a_planners_checks_run_before_approval_only_on_request(shop, home):
    agents(home)
    own, plan = client(), Plan.model_validate({**PLAN, "checks": ["true"]})
    with show(own, lambda: ApprovalScreen(own, [plan], seen=False)) as ui:
        ui.see("Not tried")
        ui.press("k")
        ui.see("✔ true")


def test_a_list_pasted_on_the_board_is_not_said_to_lack_the_projects_checks(shop, home):
    agents(home)
    commit(shop, {"twokey.toml": 'checks = ["true"]'})
    with board() as ui:
        ui.see("Nothing is delegated")
        ui.paste("- Round once\n- Explain taxes\n")
        ui.see("(from twokey.toml)", "each item becomes a delegation")
        assert "Nothing bounds" not in ui.text


def test_approval_with_one_agent_has_no_dial_and_says_when_there_is_more_to_read(shop, home):
    agents(home)
    plan = Plan.model_validate({**PLAN, "background": "\n".join(f"Fact {n}." for n in range(30))})
    with board(SMALL, plan=plan) as ui:
        ui.see("% likely", "Fact 0.", "↓ more")
        assert "cheapest" not in ui.text and "cheap or best" not in ui.text
        ui.press("end")
        ui.see("Fact 29.")
        assert "↓ more" not in ui.text


def test_the_dial_at_approval_shows_each_point_and_is_what_starts(shop, home):
    agents(home, {"mine": FIXES, "other": FIXES})
    with board(plan=Plan.model_validate(PLAN)) as ui:
        ui.see("  cheapest", "▸ balanced", "  best", "% likely")
        ui.press("d", "a")
        ui.see("waits for your consent")
        assert ui.newest().terms.routing == "best"
