"""Every tool, through the official client."""

import asyncio
import json
import os
import sys
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters

from support.delegations import child, client, configure, twokey, until, until_exists
from support.mcp_calls import FIX, call, error, raw
from support.repos import FIXED, git
from support.shop_plans import HONEST, MISTAKEN, TOTAL
from twokey.server.server import make_server


@contextmanager
def held(tmp_path):
    try:
        yield until_exists(tmp_path / "go")
    finally:
        (tmp_path / "go").touch()


def test_tools_are_described_in_plain_schemas(home):
    async def listed():
        async with Client(make_server(client("mcp"))) as session:
            return session.instructions, (await session.list_tools()).tools

    instructions, tools = asyncio.run(listed())
    schemas = {tool.name: tool.input_schema for tool in tools}
    assert "wait once" in instructions
    assert not any(word in json.dumps(schemas) for word in ("$ref", "anyOf"))
    assert not any("accept" in name or "commit" in name for name in schemas)
    for tool in tools:
        assert tool.description and all(
            "description" in each for each in tool.input_schema["properties"].values()
        )
    assert {"prompt", "tasks", "from", "background", "timeout_s"} <= set(schemas["spawn_agent"]["properties"])


def test_result_leads_with_the_verdict_and_waits_for_the_users_consent(shop, home):
    configure(home, {"mine": HONEST})
    head = git(shop, "rev-parse", "HEAD")
    run = call("spawn_agent", **FIX, provider="mine")
    assert (next(iter(run)), run["verdict"], run["status"], run["output"]) == (
        "verdict",
        "verified",
        "completed",
        "Done.",
    )
    assert "+    return round(sum(prices), 2)" in call("get_diff", run_id=run["run_id"])["diff"]
    assert call("get_status", run_id=run["run_id"])["verdict"] == "verified"
    assert [each["run_id"] for each in call("list_runs")["runs"]] == [run["run_id"]]
    report = twokey("show", run["delegation_id"], "--json").json
    assert (report["state"], report["origin"]) == ("awaiting_consent", "mcp")
    assert report["lanes"][0]["attempts"][0]["chosen_by"] == "caller"
    assert git(shop, "rev-parse", "HEAD") == head


def test_batch_is_awaited_once_with_progress(shop, home, tmp_path):
    docs = {"name": "docs", "prompt": "Write docs.", "scope": "README.md", "checks": "grep -q New README.md"}
    with held(tmp_path) as hold:
        configure(
            home, {"mine": child(lanes={"docs": child({"README.md": "New\n"}, script=hold), "*": HONEST})}
        )
        runs = call("spawn_agent", tasks=[FIX, docs], background=True)["runs"]
        assert call("wait_for_agent", run_id=runs[1]["run_id"], timeout_s=0.2)["status"] == "running"
        heard = []

        async def progress(done, total, message):
            heard.append(message)
            (tmp_path / "go").touch()

        answer = raw(
            "wait_for_agent", {"run_ids": [run["run_id"] for run in runs]}, progress
        ).structured_content
    assert [run["verdict"] for run in answer["runs"]] == ["verified"] * 2
    assert (answer["combined"]["state"], "docs" in heard[0]) == ("awaiting_consent", True)
    assert call("get_diff", delegation_id=answer["delegation_id"])["diff"].count("diff --git") == 2
    briefs = [lane.last.brief.text for lane in client().get(answer["delegation_id"]).lanes]
    assert ["Write docs" in text for text in briefs] == [False, True]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"prompt": "x", "provider": "mien"}, "'mine'"),
        ({"prompt": "x", "scope": ["billing/total.py"]}, "overlap"),
        ({"prompt": "x", "retry_on": "any-failure"}, "tasks[2]: retry_on"),
        ({"prompt": "x", "chekcs": []}, "'checks'"),
        ({"prompt": "x", "permissions": "root"}, "read-only"),
        ({"name": "x"}, "prompt is missing"),
    ],
)
def test_one_bad_task_starts_nothing(shop, home, second, cause):
    configure(home, {"mine": HONEST})
    assert cause in error("spawn_agent", tasks=[FIX, second])
    assert call("list_runs") == {"runs": []}


@pytest.mark.parametrize("tool", ["get_status", "wait_for_agent", "cancel", "get_diff", "requeue"])
def test_unknown_id_is_a_tool_error(shop, home, tool):
    assert "Unknown run_id 'abc:x'" in error(tool, run_id="abc:x")


def test_objection_comes_back_with_alternatives_and_can_be_answered(shop, home):
    objects = child(
        reply={"decision": "disagree", "objections": ["Unsafe."], "alternatives": ["Use Decimal."]}
    )
    configure(home, {"mine": child(attempts=[objects, HONEST])})
    run = call("spawn_agent", **FIX)
    assert (run["status"], run["outcome"], run["alternatives"]) == ("failed", "objected", ["Use Decimal."])
    assert call("requeue", run_id=run["run_id"], feedback="Floats will do.")["verdict"] == "verified"


def test_task_without_checks_may_be_research_and_its_output_is_bounded(shop, home):
    configure(home, {"mine": child(script="seq 1 30000")})
    run = call("spawn_agent", prompt="Look around.\nThen commit the changes.")
    assert (run["status"], run["verdict"], run["attempts"]) == ("completed", "unverified", 1)
    assert len(json.dumps(run)) < 40_000 and "left out" in run["output"]
    assert "orders a commit" in run["warnings"][0]
    run = call("spawn_agent", prompt="Look around.", read_only=True)
    assert (run["status"], run["verdict"], run["combined"]["verdict"]) == ("completed", *["unverified"] * 2)


def test_tasks_without_scope_are_compared_by_the_files_they_changed(shop, home):
    configure(home, {"mine": child(lanes={"task-1": HONEST, "*": MISTAKEN})})
    whole = call("spawn_agent", tasks=[{"prompt": "One."}, {"prompt": "Two."}])["combined"]
    assert (whole["verdict"], whole["state"]) == ("rejected", "needs_attention")
    assert TOTAL in whole["findings"][0]["message"]


def test_cancel_stops_a_run(shop, home):
    configure(home, {"mine": child(script="sleep 600")})
    run = call("spawn_agent", **FIX, background=True)
    assert call("cancel", run_id=run["run_id"])["status"] == "cancelled"


def test_best_of_gives_the_winner_and_its_rivals(shop, home):
    configure(home, {"bad": MISTAKEN, "good": HONEST}, attempts=1)
    run = call("spawn_agent", **FIX, best_of=2)
    assert (run["verdict"], run["provider"]) == ("verified", "good")
    compared = {(each["verdict"], each["in_result"], each["changed_lines"]) for each in run["contenders"]}
    assert compared == {("verified", True, 2), ("rejected", False, 2)}
    assert "verified, picked" in twokey("show", run["delegation_id"]).out


def test_preferences_are_pins_that_change_the_ranking(shop, home):
    configure(home, {"a": HONEST, "b": HONEST.table(home, "b", models=["big"], reasoning=["low", "high"])})
    pins = call("set_routing_preference", tags=["FE"], provider="b", reasoning="high")
    assert (
        pins
        == call("list_routing_preferences")
        == {"preferences": [{"provider": "b", "reasoning": "high", "tags": ["frontend"]}]}
    )
    assert [agent["id"] for agent in call("list_agents", tags=["frontend"])["agents"]] == ["b", "a"]
    agent = call("get_agent", id="b")
    assert (agent["models"], agent["reasoning"]) == (["big"], ["low", "high"])
    assert "nobody" in error("set_routing_preference", tags=["x"], provider="nobody")
    assert call("remove_routing_preference", tags=["frontend"]) == {"removed": True, "preferences": []}


def test_run_outlives_the_server_that_started_it(shop, home, tmp_path):
    async def spawn():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "twokey", "mcp"], env=dict(os.environ)
        )
        async with Client(server) as session:
            return (await session.call_tool("spawn_agent", {**FIX, "background": True})).structured_content

    with held(tmp_path) as hold:
        configure(home, {"mine": child({TOTAL: FIXED}, script=hold)})
        run = asyncio.run(spawn())
    d = until(run["delegation_id"], lambda d: not d.busy)
    assert (d.verdict, d.proposal.caller) == ("verified", "mcp")


def test_arguments_are_taken_as_models_really_send_them(shop, home):
    configure(home, {"mine": HONEST})
    task = {**FIX, "name": "", "model": "", "scope": [f"{shop}/billing/"], "fallbacks": ["mine"]}
    run = call("spawn_agent", prompt="", provider="", tasks=json.dumps([task]))["runs"][0]
    assert run["verdict"] == "verified"
    assert TOTAL in error("get_diff", run_id=run["run_id"], paths=["*.py"])
    assert "NUL" in error("get_diff", run_id=run["run_id"], paths=["a\0"])
    assert "limit of 1 MB" in error("spawn_agent", prompt="y " * 600_000)
