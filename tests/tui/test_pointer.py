"""Clicks as the terminal sends them. Each is given its time, so that nothing here depends on speed."""

import pytest
from textual import events
from textual.widgets import Static

from support.delegations import child, client, configure
from support.review import delegated, reviewing
from support.tui import show
from twokey.coordinator.routing.choosing import Need
from twokey.tui.compose.screen import ComposeScreen
from twokey.tui.dialogs import Confirm, Menu
from twokey.tui.routing.menu import RouteMenu


def place(ui, text):
    ui.see(text)
    return next((row.index(text), y) for y, row in enumerate(ui.text.splitlines()) if text in row)


def press_and_release(at, time):
    for kind in (events.MouseDown, events.MouseUp):
        event = kind(None, *at, 0, 0, 1, False, False, False)
        event.time = time
        yield event


def click(ui, at, *times):
    for time in times:
        ui.do(lambda time=time: [ui.app.post_message(event) for event in press_and_release(at, time)])


def route_menu(home):
    configure(home, {"api": child().table(home, models=["big", "mini"], reasoning=["low", "high"])})
    own = client()
    return show(own, lambda: RouteMenu(own, Need(())))


def test_a_double_click_takes_one_step_of_the_route_menu(home):
    with route_menu(home) as ui:
        at = place(ui, "   api  ")
        click(ui, at, 1, 1.15)
        assert ui.screen.wish.fixed == {"provider": "api"}
        click(ui, at, 2)
        assert ui.screen.wish.model == "big"


def test_a_click_on_a_row_that_typing_has_just_removed_does_nothing(home):
    with route_menu(home) as ui:
        at = place(ui, "   api  ")
        late = events.Click(
            None, *at, 0, 0, 1, False, False, False, style=ui.do(lambda: ui.screen.get_style_at(*at))
        )
        assert late.style.meta["option"] == 1
        ui.type("z")
        ui.do(lambda: ui.screen.query_one(Menu).post_message(late))
        ui.see("No provider matches.")


@pytest.mark.slow
def test_a_double_click_in_the_footer_presses_its_key_once(shop, home):
    with show(client(), lambda: ComposeScreen(client())) as ui:
        form = ui.screen.form
        click(ui, place(ui, "add lane"), 1, 1.1)
        assert len(form.tabs.names) == 2
        at = place(ui, "remove lane")
        ui.do(
            lambda: [ui.app.post_message(event) for time in (2, 3) for event in press_and_release(at, time)]
        )
        ui.on(Confirm)
        ui.press("y")
        assert isinstance(ui.screen, ComposeScreen) and len(form.tabs.names) == 1


@pytest.mark.slow
def test_a_double_click_ticks_a_box_once_and_still_comments_on_a_line(shop, home):
    with reviewing(delegated(home)) as ui:
        click(ui, place(ui, "[x] billing"), 1, 1.1)
        ui.see("leaving out")
        click(ui, place(ui, "round(sum(prices), 2)"), 2, 2.1)
        ui.see("The agent gets it when you send back.")


def test_a_click_on_text_that_has_just_been_removed_does_nothing(home):
    with show(client(), lambda: Confirm("Sure?", "Some words")) as ui:
        at = place(ui, "words")

        async def remove_and_click():
            # As in Markdown.update, no layout comes between the two.
            with ui.app.batch_update():
                stale = ui.screen._compositor.layers_visible
                await ui.screen.query_one(".message").query_one(Static).remove()
                ui.screen._compositor._layers_visible = stale
                assert not ui.screen.get_widget_at(*at)[0].is_attached
                for event in press_and_release(at, 1):
                    await ui.app.on_event(event)

        ui.do(lambda: ui.screen.app.call_later(remove_and_click))
        ui.press("y")
        ui.until(lambda: ui.results == [True])
