import pytest

from support.delegations import client, configure
from support.machine import install, sign_in_to_codex
from support.tui import SMALL, show
from twokey.agents.protocol import Abilities
from twokey.domain.settings import load_config
from twokey.tui.first_run import FirstRunScreen


@pytest.fixture
def ui(home, monkeypatch, request):
    install(monkeypatch, "codex", "claude")
    sign_in_to_codex()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    # Whether the embedded model is installed must not change the pictures.
    monkeypatch.setattr("twokey.agents.local.agent.offer", lambda *_: Abilities(missing="Not installed."))
    if providers := getattr(request, "param", None):
        configure(home, providers)
    with show(mine := client(), lambda: FirstRunScreen(mine), SMALL) as ui:
        ui.see("On this machine")
        yield ui


def saved(ui, home):
    ui.until(lambda: ui.results == [True])
    return {name: provider.models for name, provider in load_config(home.config_file).providers.items()}


def test_the_user_picks_agents_and_who_chooses_the_model(ui, home, snapshot):
    assert "[x]" not in ui.text
    ui.press("space", "down", "m")
    ui.see("the router picks from haiku, sonnet, opus")
    ui.snapshot(snapshot, "picked")
    ui.press("enter")
    assert saved(ui, home) == {"codex": ("default",), "claude": ("haiku", "sonnet", "opus")}


def test_enter_alone_takes_the_highlighted_agent(ui, home):
    ui.press("enter")
    assert saved(ui, home) == {"codex": ("default",)}


def test_a_program_that_is_not_listed_is_added_by_its_command(ui, home, monkeypatch):
    ui.press("o")
    ui.type("acme --yes\n")
    ui.toast("acme")
    install(monkeypatch, "acme")
    ui.see("acme --yes")
    ui.press("enter")
    assert saved(ui, home) == {"acme": ("default",)}
    assert load_config(home.config_file).providers["acme"].command == ("acme", "--yes")


def test_a_missing_agent_says_how_to_get_it_and_is_found_once_installed(ui, home, monkeypatch):
    ui.click("OpenCode")
    ui.toast("npm install -g @opencode/cli")
    ui.see("npm install -g @opencode/cli")
    install(monkeypatch, "opencode")
    ui.press("r")
    ui.see("4 agents ready")
    ui.click("OpenCode")
    ui.click("Save")
    assert saved(ui, home) == {"opencode": ("default",)}


def test_skipping_saves_nothing(ui, home):
    ui.press("space", "escape")
    assert (ui.results, home.config_file.exists()) == ([None], False)


@pytest.mark.parametrize("ui", [{"[b]mine": {"kind": "command", "command": ["gone"]}}], indirect=True)
def test_a_configured_provider_is_shown_with_what_it_lacks(ui):
    ui.see("!  [b]mine", "gone was not found")
    ui.press("space")
    ui.toast("in your config already")
