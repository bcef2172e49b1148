"""Each test runs on the real program (`-m agents`) and on what that program sent when it was recorded."""

import os
import time
from itertools import product
from pathlib import Path

import pytest

from support.confinement import wait_until
from support.model_server import Fail, Hang, ModelServer, Say, refusing_url
from support.programs import BRIEF, STAND_INS, UNSEEN, in_turn, replaying, require_isolation, run_adapter
from support.recording import Recorder
from support.repos import BUGGY, FIXED
from twokey.domain.activity import TOOL_KINDS, Line, Usage

STREAMS = Path(__file__).with_name("streams")
OLD, NEW = BUGGY.splitlines()[1], FIXED.splitlines()[1]
COST_OF_A_REQUEST = {"codex": 0.0056, "claude": 0.00424, "gemini": 0.0008025, "opencode": 0.00132}
COST_OF_A_REQUEST |= {"opencode2": 0.00132, "copilot": 0.0021, "qwen": 0.0021}
FAULTS = {401: "auth", 429: "rate_limit", "refused": "connection"}

every_program = pytest.mark.parametrize("program", STAND_INS.values(), ids=STAND_INS)


@pytest.fixture(params=["recorded", pytest.param("real", marks=pytest.mark.agents)])
def play(request, site, monkeypatch):
    recorder = Recorder(monkeypatch) if os.environ.get("TWOKEY_TEST_RECORD") else None

    def play(program, name, *steps, url=None, env=None, **options):
        recording = STREAMS / f"{program.name}-{name}.jsonl"
        if request.param == "recorded":
            return run_adapter(site, replaying(program, recording, site, env=env or {}), **options)
        require_isolation()
        with ModelServer(steps[0] if isinstance(steps[0], Fail) else in_turn(*steps)) as server:
            table = program.provider(url or server.url)
            ran = run_adapter(site, table | {"env": table["env"] | (env or {})}, **options)
        if recorder:
            recorder.save(recording, ran.folder)
        return ran

    return play


@every_program
def test_work_streams_as_typed_events_and_a_continuation_counts_only_its_own_cost(play, program):
    steps = [
        Say("Looking first.", [program.shell("cat README.md")], thinking="Where is it?"),
        *program.edit("billing/total.py", OLD, NEW),
        program.reply(summary="Rounded once.", files=["billing/total.py"]),
    ]
    first = play(program, "work", *steps)
    assert first.fault is None
    assert any(text.endswith("# Shop") for text in first.texts("output"))
    assert [line for line in first.lines if line.kind not in ("read", "output")] == [
        Line("thinking", "Where is it?"),
        Line("text", "Looking first."),
        Line("run", "cat README.md"),
        Line("edit", "billing/total.py", 1, 1),
        Line("text", "Rounded once."),
    ]
    assert first.claim.files == ("billing/total.py",)
    # OpenCode 2 also counts its request for a title.
    assert first.usage == spent(program, len(steps) + (program.name == "opencode2"))

    brief = BRIEF.continued("Is that all?")
    second = play(program, "continued", program.reply(summary="Yes."), brief=brief, session=first.session)
    assert second.lines == [Line("text", "Yes.")]
    assert second.session == first.session
    assert second.usage == spent(program, 1)


class OnceQwenHasLogged:
    """Qwen Code logs a tool's result a moment after it has sent it on, and not when it is stopped."""

    def __init__(self, event, text):
        self.event, self.text = event, text

    def wait(self, seconds):
        def logged():
            return any(self.text in log.read_bytes() for log in Path.home().glob(".qwen/**/*.jsonl"))

        return self.event.wait(seconds) and wait_until(logged)


@pytest.mark.agents
@every_program
def test_a_turn_cut_short_continues_with_all_that_came_before(site, program):
    require_isolation()
    first = Say("My first thought.", [program.shell("cat README.md")])
    with ModelServer(in_turn(first, Hang(), program.reply())) as server:
        table = program.provider(server.url)
        moment = OnceQwenHasLogged(server.hanging, b"# Shop") if program.name == "qwen" else server.hanging
        cut = run_adapter(site, table, cut_at=moment)
        run_adapter(site, table, brief=BRIEF.continued("Keep the signature."), session=cut.session)
        told = [request for request in server.requests if request.tools][-1].text
    parts = (BRIEF.text, "My first thought.", "# Shop", "Keep the signature.")
    assert [part for part in parts if part not in told] == []


def spent(program, requests):
    cost = round(requests * COST_OF_A_REQUEST[program.name], 8)
    return Usage(
        input_tokens=1000 * requests, cached_tokens=200 * requests, output_tokens=50 * requests, cost_usd=cost
    )


@pytest.mark.parametrize(
    ("name", "cause"), [pair for pair in product(STAND_INS, FAULTS) if pair not in UNSEEN]
)
def test_a_startup_failure_is_recognised_from_the_stream(play, name, cause):
    program, kind = STAND_INS[name], FAULTS[cause]
    with refusing_url() as refusing:
        step, url = ("unheard", refusing) if cause == "refused" else (Fail(cause, retry_after=40), None)
        ran = play(program, cause, step, url=url)
    assert ran.fault.kind == kind, ran.fault
    assert not TOOL_KINDS & {line.kind for line in ran.lines}
    assert (ran.session, ran.usage) == (None, Usage())


def test_codex_usage_limit_gives_its_reset_time(play):
    limit = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4_102_489_800}
    ran = play(STAND_INS["codex"], "usage-limit", Fail(429, error=limit), env={"TZ": "UTC"})
    assert ran.fault.kind == "usage_limit"
    assert time.localtime(ran.fault.resets_at)[:5] == (2100, 1, 1, 12, 30)


def test_claude_usage_limit_gives_its_reset_time(play):
    limit = {"status": "rejected", "reset": 4_102_489_800, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    signed_in = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"}
    ran = play(STAND_INS["claude"], "usage-limit", Fail(429, headers=headers), env=signed_in)
    assert (ran.fault.kind, ran.fault.resets_at) == ("usage_limit", 4_102_489_800)


def test_gemini_daily_quota_is_a_usage_limit(play):
    violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}]
    ran = play(STAND_INS["gemini"], "usage-limit", Fail(429, error={"details": details}))
    assert ran.fault.kind == "usage_limit", ran.fault
