"""A failed probe or a contradiction keeps a plan from the coder, whatever J says."""

import json
from pathlib import Path

import pytest

from support.delegations import twokey
from support.planning import GOAL, LANE, PLAN, REPLIES, RULING, delta, says, statuses
from support.repos import commit
from twokey.planning.plans import load_plan
from twokey.workspace.sandbox import best_level

pytestmark = pytest.mark.slow
BUNDLE = Path("../bundle")
CLASH = "The condition rejects negative prices, and the ruling accepts them."


def light(*more, **changes):
    Path("../plan.json").write_text(json.dumps(PLAN | changes))
    return twokey("harden", "../plan.json", "--light", "-o", BUNDLE, *more)


def full():
    return twokey("harden", GOAL, "-o", BUNDLE, "--json", "--helper", "none", "--yes")


@pytest.mark.skipif(best_level() == "guard", reason="needs a sandbox")
def test_a_failed_probe_holds_the_plan_until_the_planner_has_answered_it(cast):
    false = {"probes": [{"assumption": "Prices are Decimals.", "run": "grep -q Decimal billing/total.py"}]}
    cast.play(probes=[false, REPLIES["probes"]])
    ran = full()
    assert (ran.code, ran.json["code_ready"], statuses(ran.json)["F"]) == (1, False, "rejected")
    assert ran.json["open"][0].startswith("F1 probe: [does not hold] Prices are Decimals.")
    assert "F1: [does not hold] Prices are Decimals." in cast.brief("readiness")
    assert not (BUNDLE / "plan.toml").exists()
    assert full().code == 0 and "Prices are Decimals." in cast.brief("closure", 2)


def test_summary_and_ledger_lead_with_a_failed_probe_and_the_user_can_dismiss_it(cast):
    cast.play()
    ran = light(checks=["no-such-runner"])
    said, ledger = ran.out, (BUNDLE / "00-ledger.md").read_text()
    assert ran.code == 1 and "✔ F" not in said and "--dismiss F1" in said
    assert said.index("Still open\n  F1 probe") < said.index("A preprocess")
    assert ledger.index("`no-such-runner`") < ledger.index("| Stage |")
    assert twokey("weigh", "last", "--dismiss", "F1", "--json").json["code_ready"]
    assert (BUNDLE / "plan.toml").exists() and cast.runs("compile") == 1


def test_the_reviewers_answer_to_a_failed_probe_reaches_the_coder(cast):
    cast.play(readiness=delta(verdict="Approve", probe_answers=[{"probe": "F1", "text": "Step 1 adds it."}]))
    assert light(checks=["./billing/check.sh"]).code == 0
    assert "`./billing/check.sh`\n  Step 1 adds it." in load_plan(BUNDLE / "plan.toml").background


def test_a_new_file_in_a_scope_is_no_failed_probe_but_a_scope_that_misses_everything_is(cast):
    cast.play()
    assert light(lanes=[LANE | {"scope": ["billing/", "tests/test_new.py"]}]).code == 0
    assert "F1 probe" in light(lanes=[LANE | {"scope": ["biling/"]}]).out


@pytest.mark.parametrize("finder", ["readiness", "compile"])
def test_a_condition_that_contradicts_a_ruling_is_not_code_ready(cast, finder):
    review = delta(verdict="approved_with_conditions", conditions=["Reject negative prices."])
    replies = {"readiness": review, "compile": REPLIES["compile"]}
    cast.play(**replies | {finder: replies[finder] | {"conflicts": [CLASH]}})
    ran = full()
    assert (ran.code, ran.json["next_command"]) == (1, None) and CLASH in ran.json["problem"]
    assert RULING in cast.brief("compile") and "Reject negative prices." in cast.brief("compile")


def test_companion_notes_give_the_order_the_proof_and_the_next_command(cast):
    notes = {"order": ["Test first."], "verification": {"Rounds once": "0.335 three times is 1.0."}}
    ready = delta(code_ready="yes", notes=[LANE["steps"][0], "Mind floats."], **notes)
    cast.play(compile=[ready | {"next_command_ok": False}, ready])
    assert light().code == 1
    command = light("--json").json["next_command"]
    assert "`twokey run plan.toml`" in cast.brief("compile")
    companion, plan = (BUNDLE / "95-companion-notes.md").read_text(), load_plan(BUNDLE / "plan.toml")
    for text in ("- Test first.", "- Rounds once: 0.335 three times is 1.0.", "- Mind floats."):
        assert text in companion and text in plan.background
    assert command in companion and LANE["steps"][0] not in companion


def test_a_traceback_in_a_markdown_request_reaches_every_agent_and_the_coder(cast):
    pasted = "```\nTraceback (most recent call last):\n" + "  File total.py\n" * 12 + "```"
    Path("../task.md").write_text(f"---\nconstraints: [Keep the name.]\n---\n# {GOAL}\n\n{pasted}\n")
    cast.play()
    drafted = twokey("plan", "../task.md", "--json").json["plan"]
    hardened = twokey("harden", "../task.md", "--yes", "--helper", "none", "--json").json["plan"]
    for plan in (drafted, hardened):
        assert plan["background"].count(pasted) == 1 and "Keep the name." in plan["constraints"]
    assert all(pasted in cast.brief(lane) for lane in ("draft", "preprocess", "critique", "compile"))
    assert twokey("plan", "../tsak.md").code == twokey("harden", "../tsak.md").code == 2


@pytest.mark.skipif(best_level() == "guard", reason="needs a sandbox")
def test_a_planner_can_run_pytest_in_its_read_only_checkout_with_warnings_as_errors(cast, shop):
    commit(
        shop, {"pytest.ini": "[pytest]\nfilterwarnings = error\n", "test_one.py": "def test_one(): pass\n"}
    )
    cast.play(draft=f"python -m pytest -q test_one.py && {says(PLAN)}")
    assert twokey("plan", GOAL, "--attempts", "1").code == 0
