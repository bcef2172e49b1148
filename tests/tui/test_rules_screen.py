from support.delegations import client
from support.gaps import had_gap
from support.tui import SMALL, show
from twokey.coordinator.brief_rules import adopted
from twokey.tui.dialogs import Prompt
from twokey.tui.rules_screen import RulesScreen


def test_rules_are_adopted_reworded_and_dismissed(shop, snapshot):
    here = client()
    store, git_dir = here.store, here.repo.git_dir
    had_gap(
        store, git_dir, "out_of_scope", delegations=4, message="app/[id]/[/page.tsx is outside the scope."
    )
    had_gap(store, git_dir, "stub")
    with show(here, lambda: RulesScreen(here), SMALL) as ui:
        ui.see("2 proposed", "app/[id]/[/page.tsx")
        ui.press("a")
        ui.see("1 proposed · 1 adopted")
        assert "within the scope" in adopted(store, git_dir)[0]
        ui.snapshot(snapshot, "rules", mask=[r"\b[0-9a-f]{8}\b"])
        ui.press("a")
        ui.toast("already adopted")
        ui.press("d")
        ui.see("1 dismissed")
        ui.click("stub")
        ui.press("e")
        ui.on(Prompt)
        ui.type("X ")
        ui.press("ctrl+s")
        ui.see("1 adopted")
        assert [text[:7] for text in adopted(store, git_dir)] == ["X Leave"]


def test_empty_screen_says_how_rules_arise(shop):
    here = client()
    with show(here, lambda: RulesScreen(here), SMALL) as ui:
        ui.see("No rules yet", "3 delegations")
        ui.press("a")
        ui.toast("no rule yet")
