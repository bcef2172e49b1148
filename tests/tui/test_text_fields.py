"""Every text field shows what is at its cursor, and keeps the whole of a paste."""

import random

import pytest
from textual.widgets import Input, TextArea

from support.board import agents, board
from support.delegations import client
from support.review import delegated, reviewing
from support.tui import SMALL, show
from twokey.domain.plan import Plan
from twokey.store import notices
from twokey.tui.compose.screen import ComposeScreen
from twokey.tui.dialogs import BudgetPrompt, Choose, Prompt
from twokey.tui.text_fields import LineInput, TextBox

TYPED = "a sentence that is far wider than any field on the screen " * 2
PASTED = [f"pasted-{number:02}" for number in range(40)]


def text_of(field):
    return field.value if isinstance(field, Input) else field.text


def overfill(ui):
    """Types and pastes into each field of the screen, and gives how many there are."""
    fields = [each for each in ui.screen.query("Input, TextArea") if each.region and each.focusable]
    for number, field in enumerate(fields):
        assert isinstance(field, (LineInput, TextBox))
        ui.do(field.focus)
        ui.paste(f"{TYPED}first{number}")
        assert f"first{number}" in ui.text, ui.text
        ui.type(f"{TYPED}typed{number}")
        assert f"typed{number}" in ui.text, ui.text
        ui.paste("\n".join(["", *PASTED, f"\x1b[31m end{number}"]))
        assert f"end{number}" in ui.text, ui.text
        ui.press("ctrl+home" if isinstance(field, TextArea) else "home")
        ui.type("start ")
        assert text_of(field).startswith("start ") and "start " in ui.text, ui.text
        ui.press("ctrl+end" if isinstance(field, TextArea) else "end")
        assert f"end{number}" in ui.text, ui.text
        assert [row for row in PASTED if row not in text_of(field)] == []
        assert "\x1b" not in ui.text
        assert text_of(field).count("\n") >= 41 if isinstance(field, TextArea) else "\n" not in field.value
    return len(fields)


@pytest.mark.parametrize("multiline", [False, True])
def test_a_prompt_shows_and_keeps_long_text(shop, home, multiline):
    with show(client(), lambda: Prompt("Say", multiline=multiline), SMALL) as ui:
        assert overfill(ui) == 1


def test_any_run_of_edits_can_be_undone_and_done_again(shop, home):
    dice = random.Random(1)
    with show(client(), lambda: Prompt("Say", value="mine", multiline=True), SMALL) as ui:
        field = ui.screen.field
        for _ in range(40):
            before = field.text
            if dice.random() < 0.4:
                ui.paste("\n".join(PASTED[: dice.choice((2, 40))]) + TYPED)
                ui.press("ctrl+z")
                assert field.text == before
                ui.press("ctrl+y")
            else:
                ui.press(dice.choice(("ctrl+z", "ctrl+z", "ctrl+y", "ctrl+end", "up", "ctrl+u", "x")))
        ui.press(*["ctrl+z"] * 40)
        assert field.text == "mine"


@pytest.mark.slow
def test_every_field_of_the_form_shows_and_keeps_long_text(shop, home):
    agents(home)
    with board(SMALL) as ui:
        ui.press("n", "ctrl+n")
        assert overfill(ui) >= 10


@pytest.mark.slow
def test_the_search_fields_show_and_keep_long_text(shop, home):
    agents(home)
    with board(SMALL) as ui:
        ui.press("h")
        assert overfill(ui) == 1
        ui.press("escape", "escape", "R", "p")
        assert overfill(ui) == 1


@pytest.mark.slow
def test_the_fields_of_the_review_show_and_keep_long_text(shop, home):
    with reviewing(delegated(home, checks=["false"]), SMALL) as ui:
        ui.see("REJECTED")
        for key, fields in (("slash", 1), ("r", 1), ("a", 3)):
            ui.press(key)
            assert overfill(ui) == fields
            ui.press("escape")


def test_a_paste_outside_any_field_is_not_lost_silently(shop, home):
    with board(SMALL) as ui:
        ui.press("question_mark")
        ui.paste("one\ntwo")
        ui.toast("Nothing was pasted")


def test_a_crash_saves_every_field_of_the_form_and_the_dialog_above_it(shop, home):
    lanes = [{"name": "one", "steps": ["Sum."]}, {"name": "two", "after": ["one"]}]
    plan = Plan.model_validate({"goal": "Round", "checks": ["make test"], "lanes": lanes})
    with pytest.raises(ZeroDivisionError), show(client(), lambda: ComposeScreen(client(), plan)) as ui:
        ui.type(" once")
        ui.press("ctrl+o")
        ui.type("half a name")
        ui.do(lambda: ui.screen.call_later(lambda: 1 / 0))
    (dialog,) = home.folder("unsent").glob("*.md")
    assert dialog.read_text() == "half a name\n"
    assert notices.take(home) == [f"What you were writing is saved in {dialog}"]
    with show(client(), lambda: ComposeScreen(client())) as ui:
        assert ui.screen.form.plan() == plan.but(goal="Round once") and ui.screen.unsent()
    assert list(dialog.parent.rglob("*.md")) == [dialog]


@pytest.mark.slow
def test_the_cursor_stays_in_sight_in_a_full_form_whatever_the_terminals_size(shop, home):
    lanes = [{"name": "one", "steps": PASTED[:9]}, {"name": "two"}]
    plan = Plan.model_validate({"goal": "Round", "checks": PASTED[:10], "lanes": lanes})
    with show(client(), lambda: ComposeScreen(client(), plan), (140, 40)) as ui:
        for number, field in enumerate(ui.screen.query("Input, TextArea")):
            ui.do(field.focus)
            ui.paste(f"{TYPED}end{number}x")
            for size in (SMALL, (140, 40)):
                ui.resize(size)
                assert f"end{number}x" in ui.text, ui.text
        ui.resize(SMALL)
        ui.press("ctrl+l", "ctrl+l")
        assert "Scope" in ui.text, ui.text
        form = ui.screen.form
        ui.do(lambda: form.scroll_home(animate=False))
        assert form.scroll_y == 0


def test_a_number_prompt_stays_open_until_it_has_a_number(shop, home):
    with show(client(), lambda: BudgetPrompt(5), SMALL) as ui:
        assert overfill(ui) == 1
        ui.press("enter")
        ui.toast("Give a number above 0")
        ui.press("ctrl+u")
        ui.type("$7.5\n")
        assert ui.results == [7.5]


@pytest.mark.parametrize("multiline", [False, True])
def test_keys_that_arrive_together_act_in_the_order_typed(shop, home, multiline):
    with show(client(), lambda: Prompt("Say", value="old", multiline=multiline)) as ui:
        ui.burst("end", "ctrl+u", *"teh", "backspace", "backspace", *"he", "home", *"on", "space", "ctrl+s")
        assert ui.results == ["on the"]


def test_keys_that_arrive_together_follow_the_focus_and_the_dialogs(shop, home):
    with show(client(), lambda: Choose("Pick", [("One", 1), ("Two", 2)])) as ui:
        ui.burst("down", "enter")
        assert ui.results == [2]
    with show(client(), lambda: ComposeScreen(client(), Plan.model_validate({"goal": "Round"}))) as ui:
        ui.burst(*"ed", "tab", *"make", "ctrl+o", *"plan", "escape", "s")
        plan = ui.screen.form.plan()
        assert (plan.goal, [check.run for check in plan.checks]) == ("Rounded", ["makes"])


def test_a_word_shows_once_when_a_scroll_bar_moves_it_to_the_next_row(shop, home):
    agents(home)
    text = "+++\nconstraints = ['a']\n+++\nRound\n" + "line\n" * 20 + "x" * 68 + " once and END"
    (home.folder("unsent", "shop") / "1-task.md").write_text(text)
    with board(SMALL) as ui:
        ui.press("n")
        ui.see("once and END")
        ui.do(ui.screen.form.box._toggle_cursor_blink_visible)
        assert ui.text.count("once") == 1, ui.text
