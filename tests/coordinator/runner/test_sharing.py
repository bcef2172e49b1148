"""Several kinds of client on one history at once."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

from support.delegations import client, configure, twokey
from support.shop_plans import writer
from support.tui import drive
from twokey.tui.app import TwokeyApp

pytestmark = pytest.mark.slow

TWOKEY = [sys.executable, "-m", "twokey"]


def over_mcp(*names):
    tasks = [
        {"name": n, "prompt": f"Write {n}.", "scope": [f"{n}/"], "checks": [f"test -s {n}/out.txt"]}
        for n in names
    ]

    async def call():
        async with Client(
            StdioServerParameters(command=TWOKEY[0], args=[*TWOKEY[1:], "mcp"], env=dict(os.environ))
        ) as server:
            return (
                await server.call_tool("spawn_agent", {"tasks": tasks, "timeout_s": 240})
            ).structured_content

    return asyncio.run(call())["verdict"]


def from_a_shell():
    argv = [*TWOKEY, "run", "Write main.", "--check", "test -s main/out.txt", "--json"]
    ran = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert "locked" not in ran.stderr
    return json.loads(ran.stdout)["verdict"]


def test_board_two_servers_and_a_command_share_one_ceiling_and_lose_nothing(shop, home, tmp_path):
    log = tmp_path / "log"
    log.mkdir()
    noting = writer(
        f'echo "+ $TWOKEY_LANE" >> {log}/all; seq 500; sleep 0.5', f'echo "- $TWOKEY_LANE" >> {log}/all'
    )
    configure(home, {"mine": noting.table(home, writable=[str(log)])}, max_lanes=2)
    with ThreadPoolExecutor() as pool, drive(TwokeyApp(client())) as ui:
        calls = [
            pool.submit(over_mcp, "a", "b", "c"),
            pool.submit(over_mcp, "d", "e", "f"),
            pool.submit(from_a_shell),
        ]
        ui.until(lambda: all(call.done() for call in calls))
        ui.see("3 to review")
        assert not any("locked" in toast for toast in ui.toasts)
    assert [call.result() for call in calls] == ["verified"] * 3
    notes = [line.split() for line in (log / "all").read_text().splitlines()]
    assert sorted(name for sign, name in notes if sign == "+") == [*"abcdef", "main"]
    assert max(sum(1 if sign == "+" else -1 for sign, _ in notes[:end]) for end in range(len(notes))) == 2
    store, reports = client().store, twokey("history", "--json").json
    lines = [line for each in reports for batch in store.output(each["id"]) for line in batch.lines]
    assert sum(line.kind != "notice" for line in lines) == 7 * 501
    assert [path.read_text() for path in home.data.glob("logs/*")] == [""] * 2
