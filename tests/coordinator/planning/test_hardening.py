"""Protocol D, through the command line, with real agents that are shell scripts."""

import json
from pathlib import Path

import pytest

from support.builtin import FIX, finish, provider_at
from support.delegations import act, client, configure, twokey, until_exists, until_said
from support.model_server import Call, ModelServer
from support.planning import (
    CONDITION,
    GOAL,
    PLAN,
    PROBE,
    REPLIES,
    REQUIRED,
    RISK,
    RULE,
    RULING,
    UNAVAILABLE,
    delta,
    rejects,
    says,
    statuses,
)
from support.repos import FIXED, QUICK_CHECK, git
from twokey.coordinator.planning.starting import propose_hardening
from twokey.coordinator.proposal import Options
from twokey.coordinator.runner import ownership
from twokey.domain.events import RunnerStarted
from twokey.domain.plan import Plan
from twokey.domain.planning import BLOCKED, UNUSABLE, Commission
from twokey.domain.requests import Accept, Answer, Cancel, Resume, Steer
from twokey.planning.plans import load_plan
from twokey.workspace.sandbox import best_level

BUNDLE = Path("../bundle")
NOTES = {"D": "40-d-critique.md", "G": "70-g-red-blue.md", "H": "80-h-review.md", "J": "90-j-compile.md"}
confined = pytest.mark.skipif(best_level() == "guard", reason="needs a sandbox")


def light(*more):
    return twokey("harden", "../plan.json", "--light", "-o", BUNDLE, "--json", *more)


def full(*more):
    return twokey("harden", GOAL, "-o", BUNDLE, "--json", "--helper", "none", *more)


def note(name):
    return (BUNDLE / NOTES.get(name, name)).read_text()


def assert_stopped_at(ran, stage, status):
    report, found = ran.json, statuses(ran.json)
    assert (ran.code, report["code_ready"], report["next_command"]) == (1, False, None)
    assert found[stage] == status and f"\nstatus: {status}\n" in note(stage)
    assert {each for later, each in found.items() if later > stage} <= {"pending"}
    assert not (BUNDLE / "plan.toml").exists()


@confined
def test_each_independent_agent_is_a_separate_read_only_run_with_only_its_own_material(cast, shop):
    write = f"echo x > billing/total.py; echo x > {shop}/README.md; touch new.txt; "
    cast.play(("one", "two"), **{lane: write + says(REPLIES[lane]) for lane in REQUIRED})
    ran = twokey("harden", GOAL, "-o", BUNDLE, "--json", "--yes", "--provider", "one", "--helper", "reality")
    assert ran.code == 0, ran.err
    material = {
        "Totals are exact to the cent.": set(REQUIRED),
        "The total is rounded exactly once.": set(REQUIRED),
        "The currency: Two decimals.": {"red", "blue", "readiness", "compile"},
        RULING: {"red", "blue", "readiness", "compile"},
        "Non-goals:\n- Tax.": set(REQUIRED),
        PROBE: {"red", "blue", "readiness", "compile"},
        "Sum the unrounded prices": {"red", "blue", "readiness", "compile"},
        "R1 (challenge): The cart is empty.": {"blue"},
        RULE: {"readiness", "compile"},
        RISK: {"readiness", "compile"},
        CONDITION: {"compile"},
        "No rounding mode is named.": set(),
        "Nothing is called invoice.": set(),
        "PRIVATE": set(),
    }
    for text, readers in material.items():
        assert {lane for lane in REQUIRED if text in cast.brief(lane)} == readers, text
    for lane in REQUIRED:
        env = cast.env(lane)
        assert (cast.runs(lane), env["TWOKEY_ROLE"], env["WHO"]) == (1, lane, "two")
        assert "bundle" not in cast.brief(lane) + json.dumps(env) and str(shop) not in cast.brief(lane)
        assert note(f"briefs/{lane}-1.md") == cast.brief(lane)
    assert {cast.env(lane)["WHO"] for lane in ("preprocess", "divergence", "closure", "probes")} == {"one"}
    assert "Nothing is called invoice." in cast.brief("preprocess") and cast.env("reality")["WHO"] == "two"
    assert "billing/tax.py:3, not found in the repository" in cast.brief("closure")
    assert [lane["files"] for lane in ran.json["lanes"]] == [[]] * 11
    assert git(shop, "status", "--porcelain") == ""
    plan = load_plan(BUNDLE / "plan.toml")
    decided = ("Decided: The currency: Two decimals.", f"Decided: {RULING}")
    assert plan.constraints == ("Not a goal: Tax.", *decided, RULE, CONDITION)
    assert "The total is rounded exactly once.\n  Verified by: test_rounds_once passes." in plan.background
    assert "PRIVATE" not in note("plan.toml")
    assert f"Residual risk: {RISK}" in ran.json["uncertain"] and ran.json["verified"] == []
    assert "billing/total.py:2: resolved" in note("D")
    assert "billing/total.py:99: UNRESOLVED, the file has 2 lines" in note("D")
    assert f"[holds] total() is where sums are made. `{PROBE}`" in note("60-f-probes.md")


def test_without_a_sandbox_an_agent_that_writes_is_refused_and_no_proposed_probe_runs(cast):
    cast.play(settings={"sandbox": "off"}, red="touch new.txt; " + says(REPLIES["red"]))
    ran = full("--yes")
    assert_stopped_at(ran, "G", UNUSABLE)
    assert "You changed new.txt" in ran.json["problem"]
    assert "[not run] total() is where" in note("60-f-probes.md") and "no sandbox" in note("60-f-probes.md")


def test_each_unavailable_agent_blocks_its_stage_and_the_same_command_goes_on_from_there(cast):
    for lane, stage in REQUIRED.items():
        cast.play(**{lane: UNAVAILABLE})
        ran = light()
        assert_stopped_at(ran, stage, BLOCKED)
        assert "\nagent_mode: blocked\n" in note(stage) and "no capacity" in ran.json["problem"]
    cast.play()
    done = twokey("resume", ran.json["id"], "--json")
    assert (done.code, set(statuses(done.json).values())) == (0, {"complete"})
    assert [cast.runs(lane) for lane in REQUIRED] == [2] * 5
    assert len(twokey("history", "--json").json) == 1


def test_with_no_agent_that_can_start_the_note_is_still_written(cast, home):
    configure(home, {"gone": {"kind": "command", "command": ["no-such-agent"]}})
    assert_stopped_at(light(), "D", BLOCKED)
    assert "no-such-agent was not found" in note("D")
    assert light("--provider", "typo").code == 2


def test_a_startup_failure_falls_back_and_a_failed_helper_holds_nothing_up(cast):
    cast.play(("one", "two"), intent=UNAVAILABLE, preprocess=[UNAVAILABLE, REPLIES["preprocess"]])
    ran = twokey("harden", "Improve totals", "--json")
    lanes = {lane["name"]: lane for lane in ran.json["lanes"]}
    assert list(lanes) == ["intent", "blind-spot", "preprocess"]
    assert lanes["preprocess"]["attempts"][1]["chosen_by"] == "fallback"
    assert (ran.code, ran.json["waiting_for"]["kind"]) == (1, "request")


def test_a_malformed_delta_is_asked_for_once_more_and_is_not_an_unavailable_agent(cast):
    half = delta(facts=[f"R1: {RULE}"])
    cast.play(critique=["echo 'Looks fine.'", REPLIES["critique"]], blue=half)
    assert_stopped_at(light(), "G", UNUSABLE)
    assert "unavailable" not in note("G") and "\nagent_mode: independent\n" in note("G")
    assert (cast.runs("critique"), cast.runs("blue")) == (2, 2)
    assert "It holds no JSON object." in cast.brief("critique", 2)
    assert "leaves R2 unanswered" in cast.brief("blue", 2) and "R2 unanswered" in note("G")


def test_a_rejection_reopens_the_named_stage_for_a_bounded_number_of_rounds(cast):
    cast.play(readiness=rejects("E"))
    ran = full("--yes", "--rounds", "1")
    assert_stopped_at(ran, "H", "rejected")
    assert [statuses(ran.json)[stage] for stage in "DEFG"] == ["complete", "pending", "stale", "stale"]
    assert [cast.runs(lane) for lane in ("critique", "closure", "red", "readiness")] == [1, 2, 2, 2]
    assert "are undefined" in cast.brief("closure", 2) and "are undefined" not in cast.brief("red", 2)
    assert "The cart is empty." in cast.brief("closure", 2) and RULE in cast.brief("closure", 2)
    assert "round 1: replaced" in note("H") and "Stage H reopened stage E." in note("00-ledger.md")


def test_a_light_rejection_of_the_users_own_plan_stops_at_once_and_sets_an_earlier_plan_aside(cast):
    cast.play(readiness=[rejects("G"), REPLIES["readiness"]])
    assert light().code == 0
    assert "Negative prices" in cast.brief("red", 2)
    earlier = note("plan.toml")
    cast.play(readiness=rejects("C"))
    ran = light()
    assert_stopped_at(ran, "H", "rejected")
    assert "Next: revise the plan" in twokey("show", "last").out
    assert [path.read_text() for path in BUNDLE.glob("earlier-plan-*")] == [earlier]


def test_not_ready_writes_no_plan_and_going_on_gives_the_gaps_to_the_planner(cast):
    cast.play(compile=[delta(code_ready=False, gaps=["No error text is given."]), REPLIES["compile"]])
    assert_stopped_at(full("--yes"), "J", "rejected")
    assert full("--yes").code == 0
    assert "No error text is given." in cast.brief("closure", 2)


@confined
def test_the_request_and_each_probe_wait_for_the_user(cast, tmp_path):
    commands = [f"touch {tmp_path}/shop/escaped", "echo second"]
    cast.play(
        probes={"probes": [{"assumption": "It holds.", "run": run} for run in commands]}, red=UNAVAILABLE
    )
    asked = full()
    assert (asked.code, statuses(asked.json)["A"], cast.runs("divergence")) == (1, "in_progress", 0)
    assert full("--answer", "Refunds too.").json["waiting_for"]["kind"] == "request"
    assert "The user: Refunds too." in cast.brief("preprocess", 2)
    _, d = act(asked.json["id"], Answer())
    assert d.planned.waiting.items == (QUICK_CHECK, *commands) and cast.runs("red") == 0
    _, d = act(d, Answer(commands=(QUICK_CHECK, commands[0])))
    results = [probe.result for probe in d.planned.product("probes").probes]
    assert results == ["passed", "passed", "failed", "not_run"]
    assert not (tmp_path / "shop/escaped").exists()


def test_accepted_and_dismissed_findings_change_the_plan_and_an_edited_plan_loses_its_link(cast):
    cast.play(compile=delta(code_ready=True, plan=PLAN | {"constraints": [RULE]}))
    report = light().json
    for misuse in ([], ["--accept", "D1", "D9"], ["--accept", "D1", "--dismiss", "D1"]):
        assert twokey("weigh", "last", *misuse).code == 2
    said = twokey("weigh", "last", "--accept", "d1", "--dismiss", "R1").out
    assert "D1 challenge, accepted" in said and RULE not in said
    d = client().get(report["id"])
    exported = twokey("export", d.id).out
    assert "D1 (challenge, accepted by the user)" in exported and note("plan.toml") in exported
    assert load_plan(BUNDLE / "plan.toml").constraints == (
        "Resolve this: No rounding mode is named.",
        CONDITION,
    )
    assert d.state == "completed" and "R1 (challenge, dismissed by the user)" in note("00-ledger.md")
    assert not act(d, Accept(tree="0"))[0].ok
    (BUNDLE / "plan.toml").write_text(note("plan.toml").replace(CONDITION, "Anything goes."))
    ran = twokey("run", BUNDLE / "plan.toml", "--json").json
    assert ran["hardened_by"] is None and "changed since it was hardened" in ran["warnings"][0]


def test_a_cancelled_or_crashed_run_resumes_at_its_stage_and_a_critic_cannot_be_steered(cast, tmp_path):
    cast.play(red=[f"echo begun; {until_exists(tmp_path / 'never')}", REPLIES["red"]])
    mine = client()
    delegation = mine.start(
        propose_hardening(mine, Plan.model_validate(PLAN), Commission(light=True), Options())
    )
    until_said(delegation, "begun")
    assert "independent" in mine.perform(delegation, Steer(text="Go easy.")).message
    _, d = act(delegation, Cancel())
    assert (d.state, d.lane("red").outcome) == ("cancelled", "cancelled")
    mine.store.append(delegation, RunnerStarted(pid=1))
    assert not ownership.recover_if_dead(mine.store, mine.config, delegation).driven
    _, d = act(delegation, Resume())
    assert (d.state, cast.runs("critique"), cast.runs("red")) == ("completed", 1, 2)


def test_a_folder_with_other_files_and_an_unfit_plan_are_refused_before_anything_starts(cast):
    cast.play()
    assert "holds other files" in twokey("harden", "../plan.json", "--light", "-o", ".").err
    ran = twokey("harden", GOAL, "--light")
    assert ran.code == 2 and "has no check" in ran.err
    assert twokey("history", "--json").json == []


def test_goal_draft_hardening_dispatch_and_commit_over_http(shop, home):
    order = ["preprocess", "divergence", "requirements", "critique", "closure", "probes", *list(REQUIRED)[1:]]
    answers = [json.dumps(REPLIES[name]) for name in ("draft", *order)]
    script = [Call("read", {"path": "billing/total.py"}), *answers, FIX, finish(files=["billing/total.py"])]
    with ModelServer(*script) as server:
        configure(home, {"api": provider_at(server.url)})
        assert twokey("plan", GOAL, "-o", "../draft.toml").code == 0
        hardened = twokey("harden", "../draft.toml", "--yes", "--helper", "none", "--json").json
        assert hardened["code_ready"] and hardened["cost_usd"] > 0
        ran = twokey(*hardened["next_command"].split()[1:], "--json").json
    assert (ran["verdict"], ran["hardened_by"], ran["bundle"]) == (
        "verified",
        hardened["id"],
        hardened["bundle"],
    )
    assert twokey("accept", ran["id"], "--yes").code == 0
    assert git(shop, "show", "HEAD:billing/total.py") == FIXED.strip()
    for name, request in zip(order, server.requests[2:], strict=False):
        assert [message["role"] for message in request.body["messages"]] == ["system", "user"]
        assert "read" in request.tools and {"edit", "write"}.isdisjoint(request.tools)
        assert name not in REQUIRED or "PRIVATE" not in request.text
    told = (CONDITION, RULE, RULING, "Tax.", "rounded exactly once", "Start from billing/total.py.")
    assert [text for text in told if text not in server.requests[-1].text] == []


def test_a_spent_budget_blocks_the_next_stage_until_it_is_raised(cast, home):
    with ModelServer(*(json.dumps(REPLIES[name]) for name in REQUIRED)) as server:
        configure(home, {"api": provider_at(server.url, price={"input": 1000, "output": 0})})
        ran = light("--budget", "0.5")
        assert_stopped_at(ran, "G", BLOCKED)
        assert "budget of $0.50 is spent" in light().err
        assert light("--budget", "9").code == 0
    assert len(server.requests) == 5


def test_the_critics_of_a_drafted_plan_avoid_the_provider_that_drafted_it(cast):
    cast.play(("one", "two"), red=UNAVAILABLE)
    for drafter, other in (("one", "two"), ("two", "one")):
        twokey("plan", GOAL, "--provider", drafter)
        shown = light("--fresh").json
        assert shown["stages"][3]["agents"][0]["provider"] == other


def test_j_cannot_merge_the_users_lanes_or_widen_a_scope(cast):
    lanes = [{"name": name, "steps": ["Do it."], "scope": [f"{name}/"]} for name in ("billing", "tests")]
    Path("../plan.json").write_text(json.dumps(PLAN | {"lanes": lanes}))
    for changed in ([lanes[0] | {"name": "all"}], [lanes[0] | {"scope": ["billing/", "*.md"]}, lanes[1]]):
        cast.play(compile=delta(code_ready=True, plan=PLAN | {"lanes": changed}))
        report = light("--fresh").json
        assert [lane["scope"] for lane in report["plan"]["lanes"]] == [["billing/"], ["tests/"]]
        assert any("J's plan was set aside" in text for text in report["uncertain"])
