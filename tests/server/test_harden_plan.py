import asyncio

import pytest
from mcp import Client, types

from support.delegations import client
from support.planning import CONDITION, GOAL, PLAN, REQUIRED, UNAVAILABLE, Cast, statuses
from twokey.server.server import make_server


@pytest.fixture
def cast(shop, home, tmp_path):
    return Cast(home, tmp_path / "heard")


def harden(**arguments):
    async def call():
        caller = types.Implementation(name="one-code", version="1")
        async with Client(make_server(client("mcp")), client_info=caller) as session:
            return await session.call_tool("harden_plan", arguments)

    result = asyncio.run(call())
    return result.content[0].text if result.is_error else result.structured_content


def test_a_callers_plan_is_hardened_on_another_provider_and_can_be_waited_for(cast):
    cast.play(("one", "two"))
    started = harden(plan=PLAN, background=True)
    assert (started["status"], started["code_ready"]) == ("running", False)
    done = harden(delegation_id=started["delegation_id"])
    assert (done["status"], done["code_ready"]) == ("completed", True)
    assert CONDITION in done["plan"]["constraints"] and done["findings"][0]["label"] == "D1"
    assert {cast.env(lane)["WHO"] for lane in REQUIRED} == {"two"}


def test_a_caller_cannot_approve_a_planners_probes_and_bad_input_is_an_error(cast):
    cast.play(red=UNAVAILABLE)
    blocked = harden(goal=f"{GOAL} Keep the errors.")
    assert (blocked["status"], statuses(blocked)["G"]) == ("failed", "blocked_by_agent_unavailable")
    assert "[not run] total() is where" in cast.brief("red")
    assert "exactly one" in harden()
    assert "orders a commit" in harden(plan='goal = "x"\nchecks = ["true"]\nsteps = ["Commit the changes."]')
