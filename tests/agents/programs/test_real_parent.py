"""A real agent program as the parent, through `twokey mcp`."""

import json
import os
import re
import subprocess
import sys

import pytest

from support.delegations import child, client, configure
from support.model_server import Call, ModelServer
from support.programs import STAND_INS, in_turn, require_isolation
from support.repos import FIXED, QUICK_CHECK, git
from twokey.domain.replies import json_objects
from twokey.store.summaries import Query

TASKS = [
    {"name": "rounding", "prompt": "Round once.", "scope": ["billing/"], "checks": [QUICK_CHECK]},
    {
        "name": "docs",
        "prompt": "Explain rounding.",
        "scope": ["README.md"],
        "checks": ["grep -q round README.md"],
    },
]


def wait_for_all(request):
    ids = re.findall(r'"run_id":\s*"([^"]+)"', request.results[-1])
    return Call("mcp__twokey__wait_for_agent", {"run_ids": ids})


def read_verdicts(request):
    runs = next(json_objects(request.results[-1]))["runs"]
    return " ".join(f"{run['status']}:{run['verdict']}" for run in runs)


@pytest.mark.agents
def test_claude_code_spawns_two_tasks_waits_once_and_reads_their_verdicts(shop, home):
    require_isolation()
    lanes = {"rounding": child({"billing/total.py": FIXED}), "docs": child({"README.md": "# Not it\n"})}
    configure(home, {"mine": child(lanes=lanes)}, attempts=1)
    head = git(shop, "rev-parse", "HEAD")
    spawn = Call("mcp__twokey__spawn_agent", {"tasks": TASKS, "background": True})
    with ModelServer(in_turn(spawn, wait_for_all, read_verdicts)) as model:
        table = STAND_INS["claude"].provider(model.url)

        # It would otherwise begin without a server that is slow to start.
        env = (
            os.environ | table["env"] | {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000", "MCP_TIMEOUT": "120000"}
        )

        def claude(*args):
            options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 240}
            return subprocess.run([*table["command"], *args], env=env, check=True, **options)

        claude("mcp", "add", "twokey", "--", sys.executable, "-P", "-m", "twokey", "mcp")
        said = claude("-p", "Delegate both.", "--permission-mode", "dontAsk", "--allowedTools", "mcp__twokey")
    assert said.stdout.strip() == "completed:verified failed:rejected", model.requests[-1].results
    assert len(model.requests[-1].results) == 2
    assert [summary.origin for summary in client().search(Query())] == ["mcp"]
    assert git(shop, "rev-parse", "HEAD") == head


@pytest.mark.agents
def test_codex_exec_may_call_the_tools_once_they_are_approved_as_the_docs_say(shop, home):
    require_isolation()
    configure(home, {"mine": child({"billing/total.py": FIXED})})
    spawn = Call("spawn_agent", {"tasks": TASKS[:1]}, namespace="mcp__twokey")
    with ModelServer(in_turn(spawn, "Delegated.")) as model:
        table = STAND_INS["codex"].provider(model.url)
        server = {
            "command": sys.executable,
            "args": ["-P", "-m", "twokey", "mcp"],
            "env_vars": ["TWOKEY_HOME"],
            "required": True,
            "startup_timeout_sec": 120,
            "default_tools_approval_mode": "approve",
        }
        argv = [*table["command"], "exec", "-m", "gpt-5.5", "Delegate it."]
        for name, value in server.items():
            argv += ["-c", f"mcp_servers.twokey.{name}={json.dumps(value)}"]
        subprocess.run(argv, env=os.environ | table["env"], stdin=subprocess.DEVNULL, check=True, timeout=240)
    assert '"verified"' in model.requests[-1].results[-1]
