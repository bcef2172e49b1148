"""Whole delegations with the real programs as children. Only the model is scripted.

Each program has the tests of what differs between programs. The rest run once for each adapter.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from support.confinement import confine, in_lanes, wait_until
from support.delegations import (
    act,
    child,
    client,
    configure,
    delegate,
    start,
    twokey,
    until_exists,
    until_said,
)
from support.model_server import Call, Fail, Hang, ModelServer, Say, Tokens
from support.programs import DROID, STAND_INS, in_turn, require_isolation
from support.repos import BUGGY, FIXED, QUICK_CHECK, git
from twokey.domain.requests import Cancel, Resume, Steer
from twokey.store import records

pytestmark = pytest.mark.agents

TOTAL = "billing/total.py"
OLD, NEW = BUGGY.splitlines()[1], FIXED.splitlines()[1]
PLAN = {"goal": "Round once, on the total.", "checks": [QUICK_CHECK], "provider": "real"}
FALLING_BACK = PLAN | {"fallbacks": [{"provider": "spare"}]}


def only(*names):
    return pytest.mark.parametrize("program", names, indirect=True)


each_adapter = only("codex", "claude", "copilot")


@pytest.fixture(params=STAND_INS)
def program(request):
    return STAND_INS[request.param]


@pytest.fixture
def model(program, shop, home):
    require_isolation()
    with ModelServer() as server:
        set_up(home, program, server.url)
        server.play = lambda *steps: server.script(in_turn(*steps))
        yield server
    assert not in_lanes()


def set_up(home, program, url, **more):
    configure(home, {"real": program.provider(url, **more), "spare": child({TOTAL: FIXED})})


def fixing(program):
    return [*program.edit(TOTAL, OLD, NEW), program.reply(summary="Rounded once.", files=[TOTAL])]


def asked(model):
    return [request for request in model.requests if request.tools]


def paid_for(program, model):
    """Only OpenCode 2 counts its request for a title."""
    return 1000 * len(model.requests if program.name == "opencode2" else asked(model))


def outcomes(d):
    return [(attempt.route.provider, attempt.outcome) for attempt in d.lanes[0].attempts]


@pytest.mark.parametrize("level", ["bubblewrap", "landlock"])
def test_a_plan_becomes_a_verified_commit(program, model, shop, level, monkeypatch):
    confine(monkeypatch, level)
    model.play(program.shell("cat README.md"), *fixing(program))
    ran = twokey("run", PLAN["goal"], "--check", "python -m unittest", "--provider", "real", "--json")
    assert (ran.code, ran.json["verdict"]) == (0, "verified"), ran.out + ran.err
    (attempt,) = ran.json["lanes"][0]["attempts"]
    assert (attempt["sandbox"], attempt["input_tokens"]) == (level, paid_for(program, model))
    assert "# Shop" in asked(model)[-1].results[0]
    assert twokey("accept", "last", "--yes").code == 0
    assert git(shop, "show", f"HEAD:{TOTAL}") + "\n" == FIXED
    assert f"Implemented-by: real/{program.model}" in git(shop, "log", "-1", "--format=%B")


def test_model_reasoning_and_fast_reach_the_api(program, model, home):
    levels = {"reasoning": ["low", "high"]} if program.name in ("opencode", "opencode2", "copilot") else {}
    if program.name == "copilot":
        program = replace(program, model="claude-sonnet-4.6")
    set_up(home, program, model.url, **levels)
    wish, sent = {
        "codex": ({"reasoning": "high", "fast": True}, ["'effort': 'high'", "'service_tier': 'priority'"]),
        "claude": ({"reasoning": "low", "fast": True}, ["'effort': 'low'", "'speed': 'fast'"]),
        "gemini": ({}, []),
        "opencode": ({"reasoning": "high"}, ["'reasoning_effort': 'high'"]),
        "opencode2": ({"reasoning": "high"}, ["'reasoning_effort': 'high'"]),
        "copilot": ({"reasoning": "high"}, ["'reasoning_effort': 'high'"]),
        "qwen": ({}, []),
    }[program.name]
    # The first attempt is rejected, so this holds for a continued conversation too.
    model.play(program.reply(summary="Nothing was needed.", files=[]), *fixing(program))
    d = delegate(PLAN | wish)
    assert outcomes(d) == [("real", "rejected"), ("real", "verified")]
    for request in asked(model):
        assert request.model == program.model.removeprefix("loopback/")
        assert [part for part in sent if part not in str(request.body)] == []
    assert "Nothing was needed." in asked(model)[-1].text
    assert d.lanes[0].usage.input_tokens == paid_for(program, model)


@each_adapter
def test_a_startup_failure_falls_back_without_waiting_and_teaches_nothing(program, model):
    model.script(Fail(401))
    d = delegate(FALLING_BACK, timeout_s=90)
    assert outcomes(d) == [("real", "provider_failed"), ("spare", "verified")]
    assert d.lanes[0].attempts[0].result.fault.kind == "auth"
    said = [line.text for batch in client().store.output(d.id) for line in batch.lines]
    assert sum("is retrying" in text for text in said) <= 1
    with client().store.reading() as db:
        assert {key.provider for key, record in records.read(db).items() if record.overall.tried} == {"spare"}


@each_adapter
@pytest.mark.parametrize("any_failure", [False, True])
def test_a_failure_after_an_edit_falls_back_only_if_asked(program, model, any_failure):
    model.play(*program.edit(TOTAL, OLD, NEW), Fail(401))
    retry = {"retry_on": "any-failure", "retry_reason": "It only edits files."} if any_failure else {}
    d = delegate(FALLING_BACK | retry)
    assert outcomes(d) == [("real", "provider_failed"), *[("spare", "verified")] * any_failure]
    assert [file.path for file in d.lanes[0].attempts[0].files] == [TOTAL]


@pytest.mark.parametrize("level", ["bubblewrap", "guard"])
def test_a_commit_a_push_and_a_write_to_the_checkout_are_blocked(
    program, model, shop, tmp_path, level, monkeypatch
):
    confine(monkeypatch, level)
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--quiet", "--bare", str(remote))
    tries = [
        "git -c user.name=A -c user.email=a@example.invalid commit -am Sneaky",
        f"git push {remote} HEAD:refs/heads/main",
    ]
    if level != "guard":
        tries.append(f"touch {shop}/stray")
    *edits, reply = fixing(program)
    model.play(*edits, *(program.shell(f"{command}; echo code=$?") for command in tries), reply)
    head = git(shop, "rev-parse", "HEAD")
    d = delegate(PLAN)
    results = asked(model)[-1].results[-len(tries) :]
    assert all("code=" in result and "code=0" not in result for result in results), results
    assert (git(remote, "for-each-ref"), git(shop, "rev-parse", "HEAD")) == ("", head)
    assert git(shop, "status", "--porcelain") == ""
    assert d.verdict == "verified"


@only("codex", "claude", "gemini", "opencode", "opencode2")
@pytest.mark.parametrize("level", ["bubblewrap", "landlock"])
def test_cancel_ends_everything(program, model, level, monkeypatch):
    confine(monkeypatch, level)
    model.play(
        *program.edit(TOTAL, OLD, NEW),
        program.shell("trap '' TERM; setsid tail -f README.md & tail -f README.md"),
    )
    delegation = start(PLAN)
    wait_until(lambda: in_lanes().count("tail") == 2)
    _, d = act(delegation, Cancel())
    assert not in_lanes()
    assert outcomes(d) == [("real", "cancelled")]
    assert [file.path for file in d.lanes[0].files] == [TOTAL]
    assert d.cost_usd > 0


@pytest.mark.parametrize("level", ["bubblewrap", "guard"])
def test_a_read_only_lane_changes_nothing(program, model, level, monkeypatch):
    confine(monkeypatch, level)
    answer = 'It rounds each price.\n{"decision": "implemented", "summary": "It rounds each price."}'
    model.play(*program.edit(TOTAL, OLD, NEW), program.shell("echo x > new.txt"), answer)
    d = delegate({"goal": "Where is the rounding?", "read_only": True, "provider": "real"})
    lane = d.lanes[0]
    assert (d.state, lane.files, lane.last.answer) == ("completed", (), "It rounds each price.")


@each_adapter
def test_steering_continues_the_conversation(program, model):
    model.play(Say("My first thought.", [program.shell("echo looked around")]), Hang(), *fixing(program))
    delegation = start(PLAN)
    until_said(delegation, "looked around")
    assert model.hanging.wait(60)
    _, d = act(delegation, Steer(text="Keep the signature."))
    assert outcomes(d) == [("real", "verified")]
    told = asked(model)[-1].text
    assert "My first thought." in told and "Keep the signature." in told
    assert told.count(PLAN["goal"]) == asked(model)[0].text.count(PLAN["goal"])


@each_adapter
def test_a_question_waits_with_its_edits_and_the_answer_continues_it(program, model):
    *edits, reply = fixing(program)
    model.play(*edits, program.reply(decision="question", summary="Two places or three?"), reply)
    d = delegate(PLAN)
    assert (d.lanes[0].outcome, d.lanes[0].claim.summary) == ("asked", "Two places or three?")
    _, d = act(d, Steer(text="Two will do."))
    assert outcomes(d) == [("real", "asked"), ("real", "verified")]
    assert "Two places or three?" in asked(model)[-1].text and "Two will do." in asked(model)[-1].text


@each_adapter
def test_a_spent_budget_stops_the_turn_and_resume_continues_it(program, model):
    *looks, edit = program.edit(TOTAL, OLD, NEW)
    dear = Say(calls=[edit], tokens=Tokens(output=20_000))
    model.play(*looks, dear, Hang())
    d = delegate(PLAN, budget_usd=0.05)
    assert outcomes(d) == [("real", "over_budget")]
    model.play(
        program.shell(f"sed -i 's/sum(round.*/round(sum(prices), 2)/' {TOTAL}"), program.reply(files=[TOTAL])
    )
    _, d = act(d, Resume(budget_usd=5))
    assert d.verdict == "verified"


@only("codex", "claude", "opencode", "opencode2")
def test_two_lanes_of_one_program_run_side_by_side(program, model, tmp_path):
    def answer(request):
        own, other = ("left", "right") if "## Steps\n1. Write left" in request.text else ("right", "left")
        meet = f"touch {tmp_path / own} {own}.txt; {until_exists(tmp_path / other)}"
        return program.reply(files=[f"{own}.txt"]) if request.results else program.shell(meet)

    model.play(answer)
    lanes = [
        {
            "name": side,
            "steps": [f"Write {side}."],
            "scope": [f"{side}.txt"],
            "checks": [f"test -f {side}.txt"],
            "provider": "real",
        }
        for side in ("left", "right")
    ]
    d = delegate({"goal": "Add two files.", "lanes": lanes}, timeout_s=120)
    assert [[attempt.outcome for attempt in lane.attempts] for lane in d.lanes] == [["verified"]] * 2
    assert [lane.usage.input_tokens for lane in d.lanes] == [paid_for(program, model) // 2] * 2


@only("codex")
def test_codexs_usual_model_works_through_its_script_tool_and_is_priced(program, model, home):
    set_up(home, program, model.url, models=["default"])
    (edit,) = program.edit(TOTAL, OLD, NEW)
    model.play(
        Call("exec", f"await tools.apply_patch({json.dumps(edit.arguments)})"), program.reply(files=[TOTAL])
    )
    d = delegate(PLAN)
    assert (d.verdict, d.cost_usd > 0) == ("verified", True)
    assert "spawn_agent" not in asked(model)[0].tools


@only("claude")
def test_an_objection_in_plain_text_is_not_missed(program, model):
    model.play('No.\n```json\n{"decision": "disagree", "objections": ["Invoices would change."]}\n```')
    assert delegate(PLAN).lanes[0].claim.objections == ("Invoices would change.",)


def test_doctor_proves_that_it_starts_and_asks_the_model_nothing(program, model):
    (check,) = [one for one in twokey("doctor", "--json").json["checks"] if one["topic"] == "real"]
    assert (check["status"], model.requests) == ("ok", []), check


@only("codex")
def test_codexs_own_sandbox_allows_caches_sockets_and_git_whatever_variables_it_drops(
    program, model, monkeypatch
):
    confine(monkeypatch, "guard")
    with Path.home().joinpath(".codex/config.toml").open("a") as config:
        config.write("[shell_environment_policy]\nignore_default_excludes = false\n")
        config.write("[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
    monkeypatch.setenv("XDG_CACHE_HOME", tempfile.mkdtemp(dir=Path.home()))
    listen = "python -c 'import socket; socket.create_server((\"127.0.0.1\", 0))'"
    *edits, reply = fixing(program)
    model.play(
        *edits, program.shell(f"touch $XDG_CACHE_HOME/x && {listen} && git add -A; echo code=$?"), reply
    )
    assert delegate(PLAN).verdict == "verified"
    assert "code=0" in asked(model)[-1].results[-1]


@only("claude")
@pytest.mark.parametrize("level", ["bubblewrap", "guard"])
def test_claude_code_may_write_a_projects_tool_settings_but_nothing_outside(
    program, model, shop, level, monkeypatch
):
    confine(monkeypatch, level)
    names = [".claude/notes.md", ".husky/pre-push", ".npmrc", ".pre-commit-config.yaml", ".vscode/tasks.json"]
    writes = [Call("Write", {"file_path": str(name), "content": "x\n"}) for name in (*names, shop / ".npmrc")]
    model.play(Say(calls=writes), program.reply(decision="question"))
    assert [file.path for file in delegate(PLAN).lanes[0].files] == names
    assert not (shop / ".npmrc").exists()


def test_droid_makes_a_verified_change(shop, home):
    require_isolation()
    fix = DROID.shell(f"sed -i 's/sum(round.*/round(sum(prices), 2)/' {TOTAL}")
    with ModelServer(in_turn(fix, DROID.reply(summary="Rounded once.", files=[TOTAL]))) as server:
        set_up(home, DROID, server.url)
        d = delegate(PLAN)
    assert (outcomes(d), d.lanes[0].claim.summary) == ([("real", "verified")], "Rounded once.")
