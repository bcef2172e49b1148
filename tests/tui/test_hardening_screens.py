"""Drafting, revising and hardening, by keys, in the whole app."""

from pathlib import Path

import pytest

from support.board import VARYING, board
from support.delegations import client, delegate, until_exists
from support.planning import GOAL, LANE, PLAN, PROBE, REPLIES, UNAVAILABLE, Cast, says
from support.repos import commit, write
from support.tui import show
from twokey.coordinator.feed import Feed
from twokey.coordinator.planning.starting import propose_hardening
from twokey.coordinator.proposal import Options
from twokey.domain.plan import Plan
from twokey.domain.planning import Commission
from twokey.planning.plans import load_plan
from twokey.tui.compose.screen import ComposeScreen
from twokey.tui.hardening.drafting import DraftScreen
from twokey.tui.hardening.screen import HardeningScreen
from twokey.tui.history.replay import ReplayScreen
from twokey.workspace.sandbox import best_level

pytestmark = pytest.mark.slow

UNCONFINED = {"sandbox": "off"}


@pytest.fixture
def cast(shop, home, tmp_path):
    return Cast(home, tmp_path / "heard")


def test_a_blocked_hardening_is_resumed_weighed_and_dispatched_with_one_key(cast, snapshot):
    cast.play(settings=UNCONFINED, blue=[UNAVAILABLE, REPLIES["blue"]])
    mine = client()
    hardening = mine.run(
        propose_hardening(mine, Plan.model_validate(PLAN), Commission(light=True), Options())
    )
    with board() as ui:
        ui.see(GOAL)
        ui.press("p")
        ui.on(ReplayScreen)
        ui.press("end")
        ui.see("not code-ready")
        ui.press("escape", "enter")
        ui.see("Stage G (blue) is blocked", "! G Defences")
        ui.press("D")
        ui.toast("not code-ready")
        ui.press("r")
        ui.see("The plan is code-ready", "Still open", "rounding: one")
        ui.click("D Critique")
        ui.see("✔ billing/total.py:2", "✘ billing/total.py:99: the file has 2 lines")
        ui.press("a", "d")
        ui.see("[✔] D1", "[✘] D2")
        ui.until(lambda: not ui.screen.why_not("dispatch"))
        ui.snapshot(snapshot, "hardening", VARYING)
        ui.press("D")
        ui.press("right", "pagedown")
        ui.see("Resolve this: No rounding mode is named.")
        ui.press("D")
        work = ui.until(lambda: (d := ui.newest()).state == "awaiting_consent" and d)
    assert (work.proposal.hardened_by, work.proposal.bundle) == (hardening.id, hardening.proposal.bundle)
    assert work.plan.constraints == load_plan(Path(work.proposal.bundle, "plan.toml")).constraints


@pytest.mark.skipif(best_level() == "guard", reason="needs a sandbox")
def test_the_form_starts_a_full_hardening_whose_request_and_probes_are_approved_on_screen(cast):
    cast.play(red=UNAVAILABLE)
    with show(client(), lambda: ComposeScreen(client(), Plan.model_validate(PLAN))) as ui:
        ui.press("f4")
        ui.click("Full: a planner")
        ui.on(HardeningScreen)
        ui.see("Approve the request", "Not: Tax.")
        ui.press("enter")
        ui.see("Enter approves it")
        ui.press("enter")
        ui.see("Approve the probes", PROBE)
        ui.press("enter")
        ui.click("Decide one by one")
        ui.see("Run this probe?")
        ui.press("y")
        ui.see("Stage G (red) is blocked")
    assert f"[holds] total() is where sums are made. `{PROBE}`" in cast.brief("red")


def test_the_planner_works_live_asks_and_fills_the_form(cast, tmp_path):
    asks = f"echo studying; {until_exists(tmp_path / 'go')}; {says({'questions': ['Which [b]mode[/b]?']})}"
    cast.play(settings=UNCONFINED, draft=[asks, PLAN])
    with show(client(), lambda: ComposeScreen(client())) as ui:
        ui.type("Round once")
        ui.press("f3")
        ui.see("studying")
        (tmp_path / "go").touch()
        ui.see("Which [b]mode[/b]?")
        ui.until(lambda: not ui.screen.why_not("answer"))
        ui.press("enter")
        ui.see("lets it assume")
        ui.type("Even\n")
        form = ui.on(ComposeScreen).form
        ui.see("Sum the unrounded prices")
        assert form.plan() == Plan.model_validate(PLAN)
    assert "The user: Even" in cast.brief("draft", 2)


def test_a_revision_is_shown_as_a_diff_and_sent_back(cast, snapshot):
    objects = {"decision": "disagree", "summary": "Floats drift.", "alternatives": ["Use Decimal."]}
    revised = PLAN | {"lanes": [LANE | {"steps": ["Sum as Decimal, then round."]}]}
    cast.play(settings=UNCONFINED, rounding=[objects, REPLIES["rounding"]], draft=revised)
    work = delegate(PLAN)
    with board() as ui:
        ui.see(GOAL)
        ui.press("enter")
        ui.see("ask a planner")
        ui.press("p")
        ui.on(DraftScreen)
        ui.see('- steps = ["Sum the unrounded', '+ steps = ["Sum as Decimal')
        ui.snapshot(snapshot, "revision", VARYING)
        ui.press("a")
        ui.until(lambda: Feed(client(), work.id).state.state == "awaiting_consent")
    assert "Sum as Decimal" in cast.brief("rounding", 2)


def test_a_watched_draft_needs_no_toast_and_leaves_the_first_use_offer_standing(cast, shop):
    cast.play(settings=UNCONFINED)
    commit(shop, {".gitignore": ".env\n"})
    write(shop, {".env": "MODE=test"})
    with board() as ui:
        bells = []
        ui.app.bell = lambda: bells.append(1)
        ui.press("n")
        ui.see("New delegation")
        ui.type(GOAL)
        ui.press("f3")
        ui.on(ComposeScreen)
        ui.see("Sum the unrounded prices")
        ui.until(lambda: bells)
        ui.press("ctrl+s")
        ui.see("Save a twokey.toml?")
        assert ui.toasts == []


def test_a_draft_adds_to_what_the_user_set_and_can_be_undone(cast):
    cast.play(settings=UNCONFINED, draft=PLAN | {"constraints": ["Keep the name."]})
    own = {"background": "Finance asked.", "checks": "make lint", "constraints": "No new module."}
    plan = Plan.model_validate({"goal": "Round once", "scope": "billing/total.py", **own})
    with show(client(), lambda: ComposeScreen(client(), plan)) as ui:
        ui.see("make lint")
        form = ui.screen.form
        typed = form.plan()
        ui.press("f3")
        ui.on(ComposeScreen)
        ui.see("Sum the unrounded prices", "f5 undo")
        drafted = form.plan()
        assert [check.run for check in drafted.checks] == ["make lint", *PLAN["checks"]]
        assert drafted.constraints == ("No new module.", "Keep the name.")
        assert drafted.background == f"Finance asked.\n\n{PLAN['background']}"
        assert (drafted.goal, drafted.lanes[0].scope) == (GOAL, ("billing/total.py",))
        ui.press("f5")
        assert form.plan() == typed
        ui.press("f5")
        assert form.plan() == drafted


def test_a_held_plan_opens_on_what_holds_it_and_each_key_settles_the_next(cast):
    cast.play(settings=UNCONFINED)
    mine, plan = client(), Plan.model_validate(PLAN | {"checks": ["no-such-runner", "nor-this"]})
    held = mine.run(propose_hardening(mine, plan, Commission(light=True), Options()))
    with show(mine, lambda: HardeningScreen(mine, Feed(mine, held.id))) as ui:
        ui.see("Held back by F1, F2.", "✘ F Probes", "Still open", "`no-such-runner`")
        ui.press("d")
        ui.see("Held back by F2.")
        ui.press("d")
        ui.see("The plan is code-ready", "✔ F Probes")
