import time

import pytest

from support.delegations import child, client, configure
from support.history import Story, teach
from support.tui import SMALL, show
from twokey.coordinator.routing.choosing import Need
from twokey.domain.route import Wish
from twokey.domain.settings import load_config
from twokey.store.store import Store
from twokey.tui.routing.menu import RouteMenu
from twokey.tui.routing.screen import RouterScreen

NOON = time.mktime((2026, 3, 10, 12, 0, 0, 0, 0, -1))


@pytest.fixture
def taught(home, monkeypatch):
    def table(usd=None, **more):
        price = {} if usd is None else {"price": {"input": usd, "output": 5 * usd}}
        return child().table(home, **price, **more)

    providers = {
        "api": table(2, models=["big", "mini[/b]"], reasoning=["low", "high"]),
        "plan": table(subscription=True),
        "local": table(0),
        "gone": {"kind": "command", "command": ["no-such-agent"]},
    }
    configure(home, providers)
    store = Store(home)
    lessons = [
        ("api/big/high", 14, 3, "backend", 0.62),
        ("api/big/low", 7, 4, "frontend", 0.21),
        ("plan", 4, 1, "frontend", None),
        ("local", 1, 8, "docs", 0),
    ]
    with monkeypatch.context() as patch:
        for day, (who, passes, fails, tag, usd) in enumerate(lessons):
            ticks = iter(range(0, 100_000, 40))
            patch.setattr(time, "time", lambda start=NOON + 2 * day * 86400, ticks=ticks: start + next(ticks))
            teach(store, who, passes, fails, [tag], usd)
    return store


def menu(need=None, size=SMALL):
    app = client()
    return show(app, lambda: RouteMenu(app, need or Need(("frontend", "css"))), size)


def screen(size=SMALL):
    app = client()
    return show(app, lambda: RouterScreen(app), size)


def test_the_menu_steps_through_provider_model_reasoning_and_fast(taught, snapshot):
    with menu() as ui:
        ui.see("21 of 28 passed", "subscription", "free", "no-such-agent", "Would run")
        ui.snapshot(snapshot, "menu")
        ui.type("ap\n")
        ui.see("provider api", "mini[/b]")
        ui.type("big\n")
        ui.see("14 of 17 passed", "~$0.6")
        ui.click("high  ")
        ui.see("reasoning high")
        ui.press("enter")
        ui.until(lambda: ui.results)
    assert ui.results == [Wish(provider="api", model="big", reasoning="high")]


def test_changing_the_provider_frees_only_the_fields_that_no_longer_fit(taught):
    with menu(Need(wish=Wish(provider="api", model="big", fast=True))) as ui:
        ui.see("Would run  api")
        ui.type("zzz")
        ui.see("No provider matches")
        ui.press("enter", "ctrl+u")
        ui.type("local")
        ui.press("ctrl+s")
        ui.until(lambda: ui.results)
    assert ui.results == [Wish(provider="local", fast=True)]


def test_the_menu_explains_itself_and_saves_a_pin(taught, home):
    with menu() as ui:
        ui.see("Would run")
        ui.press("ctrl+t")
        ui.toast("nothing to pin")
        ui.press("ctrl+y")
        ui.see("Runner-up", "If it fails")
        ui.press("escape")
        ui.type("local")
        ui.press("ctrl+t")
        ui.click("Work tagged css")
        ui.until(lambda: ui.results)
    assert [(pin.tags, pin.provider) for pin in load_config(home.config_file).pins] == [(("css",), "local")]
    assert ui.results == [Wish(provider="local")]


def test_the_router_screen_shows_records_the_next_choice_and_plots(taught, snapshot):
    with screen() as ui:
        ui.see("14/17", "$0.62", "Not tried yet", "api · mini[/b] · low, high")
        ui.press("tab")
        ui.see("Runner-up")
        ui.click("Plots")
        ui.see("Spend a day", "Mar 12", "100%")
        ui.snapshot(snapshot, "router")


def test_the_router_screen_narrows_to_a_tag_and_edits_its_pin(taught, home):
    with screen() as ui:
        ui.see("14/17")
        ui.press("t")
        ui.click("docs")
        ui.see("Router · docs", "learned from 9 attempts")
        ui.press("p")
        ui.see("Would run")
        ui.type("plan")
        ui.press("ctrl+s")
        ui.click("Work tagged docs")
        ui.see("Your pin for docs: provider plan")
        ui.press("u", "enter")
        ui.until(lambda: "Your pin" not in ui.text and not load_config(home.config_file).pins)


def test_an_empty_router_screen_says_what_to_do_and_then_follows_history(home, monkeypatch):
    monkeypatch.setattr("twokey.tui.routing.screen._POLL_S", 0.2)
    with screen((160, 45)) as ui:
        ui.see("No route has a record yet", "No provider is configured", "No cost has been reported")
        Story(Store(home)).attempt("a", "verified")
        ui.see("1/1", "no longer configured", "cost unknown")


def test_the_dial_shows_each_points_chance_and_cost_and_is_saved(taught, home):
    with menu() as ui:
        ui.see("Would run")
        ui.press("ctrl+r")
        ui.see("○ cheapest", "● balanced", "% likely", "subscription runs")
        ui.click("best")
        ui.until(lambda: load_config(home.config_file).routing == "best")


def test_the_router_screen_leads_with_which_agent_to_use(taught):
    with screen() as ui:
        ui.see("Use next: plan ", "Your most reliable route is api · big · high")
