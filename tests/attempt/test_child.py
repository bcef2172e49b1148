"""What every child is given, and how its conversation goes on."""

import json
import signal
import subprocess
import sys
import time

import pytest

from support.confinement import confine, wait_until
from support.delegations import NO_REPLY, act, child, client, configure, delegate, until_exists
from support.machine import codex_starts, scripted_codex
from support.repos import FIXED, QUICK_CHECK, git, write
from twokey.domain.requests import Steer

FIX = {"billing/total.py": FIXED}
PLAN = {"goal": "Round once.", "checks": [QUICK_CHECK]}


def said(d):
    return [line.text for batch in client().store.output(d.id) for line in batch.lines]


def test_a_conversation_goes_on_through_questions_and_retries(shop, home):
    fix = "sed -i 's/sum(round.*/round(sum(prices), 2)/' billing/total.py"
    turn = f"case $starts in 1|2|4) reply=question ;; 5) {fix} ;; esac"
    configure(home, {"codex": scripted_codex(home, turn)})
    d = delegate(PLAN)
    for _ in range(3):
        _, d = act(d, Steer(text="Yes."))
    outcomes = [attempt.outcome for attempt in d.lanes[0].attempts]
    assert outcomes == ["asked", "asked", "rejected", "asked", "verified"]
    assert codex_starts() == ["new", *["resume"] * 4]


def test_a_command_agent_gets_its_brief_twice_and_the_documented_variables(shop, home):
    script = 'cmp - "$TWOKEY_BRIEF" && echo same brief; env | grep ^TWOKEY_'
    table = child(FIX, script=script).table(home, "mine", models=["small"], reasoning=["high"])
    configure(home, {"mine": table})
    lines = said(delegate(PLAN | {"reasoning": "high", "fast": True}))
    variables = dict(
        line.removeprefix("TWOKEY_").split("=", 1) for line in lines if line.startswith("TWOKEY_")
    )
    expected = {"LANE": "main", "ATTEMPT": "1", "MODEL": "small", "REASONING": "high", "FAST": "1"}
    assert "same brief" in lines and variables["SLOT"].isdecimal()
    assert variables.items() >= (expected | {"ROLE": "implement"}).items()


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("echo No JSON here; exit 3", "verified"),
        ("""printf '{"decision": "implemented"}\\n```json\\n{"decision": "gave_up",}\\n```\\n'""", "gave_up"),
        (
            """echo '{"decision": "implemented"}'; echo '{"decision": "disagree", "summary": "cut'""",
            "objected",
        ),
        ("exit 75", "provider_failed"),
    ],
)
def test_a_command_agents_last_reply_and_exit_code_decide(shop, home, script, outcome):
    configure(home, {"mine": child(FIX, NO_REPLY, script)}, attempts=1)
    assert delegate(PLAN).lanes[0].outcome == outcome


@pytest.mark.parametrize("kind", ["command", "codex", "claude", "acp"])
def test_every_program_imports_the_lanes_code_and_not_the_users(shop, home, monkeypatch, kind):
    monkeypatch.setenv("PYTHONPATH", str(shop))
    script = 'cd /; python -c "import billing; print(billing.__file__)"; echo slot=$TWOKEY_SLOT'
    configure(home, {"mine": {"kind": kind, "command": ["sh", "-c", script]}}, attempts=1)
    d = delegate(PLAN)
    assert f"{d.lanes[0].last.checkout}/billing/__init__.py" in said(d)
    assert any(line.removeprefix("slot=").isdecimal() for line in said(d))


def test_pytest_runs_in_a_read_only_lane_where_warnings_are_errors(shop, home, monkeypatch):
    confine(monkeypatch, "bubblewrap")
    write(
        shop, {"pytest.ini": "[pytest]\nfilterwarnings = error\n", "test_it.py": "def test_it():\n    pass\n"}
    )
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Use pytest")
    configure(home, {"mine": child(script="python -m pytest -q test_it.py; echo code=$?")})
    assert "code=0" in said(delegate({"goal": "Do the tests pass?", "read_only": True}))


@pytest.mark.slow
def test_time_that_twokey_spends_suspended_is_not_the_childs(shop, home, tmp_path):
    script = f"touch {tmp_path}/started; {until_exists(tmp_path / 'go')}"
    configure(home, {"mine": child(FIX, script=script)}, timeout_s=4, sandbox="off")
    argv = [sys.executable, "-P", "-m", "twokey", "run", PLAN["goal"], "--check", QUICK_CHECK, "--json"]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as run:
        wait_until((tmp_path / "started").exists)
        run.send_signal(signal.SIGSTOP)
        time.sleep(5)
        run.send_signal(signal.SIGCONT)
        time.sleep(0.5)
        (tmp_path / "go").touch()
        assert json.loads(run.stdout.read())["verdict"] == "verified"
