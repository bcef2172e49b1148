"""What the programs are told, and what happens when they misbehave."""

import json
import os
import random
import sys
from pathlib import Path

import pytest

import support
from support.confinement import confine
from support.machine import codex_starts, scripted_codex
from support.programs import BRIEF, STAND_INS, StandIn, replayed, replaying, run_adapter
from twokey.agents.programs import launch
from twokey.agents.programs.catalog import program_of
from twokey.agents.programs.meter import listed
from twokey.domain.activity import Line
from twokey.domain.brief import Brief
from twokey.domain.settings import Provider

STREAMS = Path(__file__).with_name("streams")
CODEX, CLAUDE, GEMINI, OPENCODE, OPENCODE2, COPILOT, QWEN = STAND_INS.values()
STRANGER = StandIn("stranger", "acp", "default")
QUESTION = Brief(role="review", text="Where is the rounding?")
DONE = {"out": {"type": "turn.completed", "usage": {}}}


@pytest.fixture
def play(site, tmp_path):
    """Plays a recording, by name, or a stream that is written out here."""

    def play(program, stream, table=None, **options):
        path = STREAMS / f"{program.name}-{stream}.jsonl"
        if not isinstance(stream, str):
            path = tmp_path / "stream.jsonl"
            path.write_text("".join(json.dumps(entry) + "\n" for entry in stream))
        return run_adapter(site, replaying(program, path, site, **(table or {})), **options)

    return play


def told(site):
    return " ".join(replayed(site)["arguments"])


def acp_stream(*during_prompt, opened=None, result=None):
    steps = [("initialize", {}), ("session/new", {"sessionId": "s", **(opened or {})})]
    start = [
        part
        for n, (method, said) in enumerate(steps)
        for part in ({"wait": method}, {"out": {"id": n, "result": said}})
    ]
    end = {"out": {"id": 2, "result": result or {"stopReason": "end_turn"}}}
    return [*start, {"wait": "session/prompt"}, *during_prompt, end]


def update(kind, /, **fields):
    return {"out": {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}}


@pytest.mark.parametrize(
    ("program", "level", "brief", "words"),
    [
        (CODEX, "bubblewrap", BRIEF, "-s danger-full-access"),
        (CODEX, "guard", BRIEF, "-s workspace-write"),
        (CODEX, "guard", QUESTION, "-s read-only"),
        (CLAUDE, "guard", BRIEF, "Bash,Edit(./**) "),
        (CLAUDE, "bubblewrap", QUESTION, "--tools Read,Grep,Glob,WebFetch,WebSearch,Bash "),
        (CLAUDE, "guard", QUESTION, "--tools Read,Grep,Glob,WebFetch,WebSearch "),
    ],
)
def test_a_program_confines_itself_where_twokey_cannot(play, site, monkeypatch, program, level, brief, words):
    confine(monkeypatch, level)
    play(program, "429", brief=brief)
    assert words in told(site)
    assert replayed(site)["input"] == [brief.text]


def test_a_continuation_sends_only_the_follow_up_and_repeats_the_route(play, site):
    session = play(CLAUDE, "work").session
    ran = play(
        CLAUDE, "continued", session=session, brief=BRIEF.continued("More."), reasoning="high", fast=True
    )
    assert f"--effort high --resume {json.loads(session)['id']}" in told(site)
    assert replayed(site)["input"] == ["More."]
    assert "left fast mode off" in ran.texts("notice")[0]


@pytest.mark.parametrize("program", [CODEX, CLAUDE], ids=["codex", "claude"])
def test_a_lost_conversation_starts_anew_with_the_whole_brief(site, program):
    session = run_adapter(
        site, table := replaying(program, STREAMS / f"{program.name}-work.jsonl", site)
    ).session
    forgetful = 'case "$*" in *resume*) echo "Error: not found" >&2; exit 1;; esac; exec "$@"'
    table["command"] = ["sh", "-c", forgetful, "sh", *table["command"]]
    ran = run_adapter(site, table, session=session, brief=(brief := BRIEF.continued("More.")))
    assert ran.claim.decision == "implemented"
    assert "".join(replayed(site)["input"]) == brief.text
    assert "starts a new one" in ran.texts("notice")[0]


@pytest.mark.parametrize("session", ['{"id": "old", "folder": "/another/lane"}', "not ours"])
def test_a_conversation_from_elsewhere_is_not_continued(play, site, session):
    play(CODEX, "work", session=session)
    assert "resume" not in told(site)


def test_a_subscriptions_cost_is_an_estimate_and_a_listed_price_wins(play):
    (codex := Path(os.environ["HOME"], ".codex")).mkdir()
    (codex / "auth.json").write_text('{"tokens": {"refresh_token": "x"}}')
    usage = play(CODEX, "work").usage
    assert (usage.estimated, usage.billed_usd, usage.cost_usd > 0) == (True, 0, True)
    assert play(CLAUDE, "work", {"price": {"input": 1, "output": 10}}).usage.billed_usd == 0.006


def test_a_providers_endpoint_and_key_reach_the_program_but_the_parents_identity_does_not(
    play, site, monkeypatch
):
    monkeypatch.setenv("CLAUDECODE", "1")
    table = {"api_base": "http://127.0.0.1:1", "api_key_env": "MY_KEY"}
    assert "MY_KEY is not set" in play(CLAUDE, "429", table).fault.message
    monkeypatch.setenv("MY_KEY", "mine")
    play(CLAUDE, "429", table)
    env = replayed(site)["env"]
    assert (env["ANTHROPIC_BASE_URL"], env["ANTHROPIC_API_KEY"], env.get("CLAUDECODE")) == (
        table["api_base"],
        "mine",
        None,
    )


def test_a_program_can_write_its_state_but_not_its_settings(site, monkeypatch):
    confine(monkeypatch, "bubblewrap")
    (codex := Path(os.environ["HOME"], ".codex")).mkdir()
    (codex / "config.toml").write_text("")
    script = "touch ~/.codex/state; echo 'notify = []' >> ~/.codex/config.toml"
    run_adapter(site, {"kind": "codex", "command": ["sh", "-c", script]})
    assert ((codex / "state").exists(), (codex / "config.toml").read_text()) == (True, "")


@pytest.mark.parametrize("kind", ["codex", "claude", "acp"])
def test_a_program_that_is_missing_or_dies_at_once_is_a_launch_failure(site, kind):
    missing = run_adapter(site, {"kind": kind, "command": ["no-such-program"]}).fault
    assert (missing.kind, "was not found" in missing.message) == ("launch", True)
    died = run_adapter(
        site, {"kind": kind, "command": ["sh", "-c", "echo 'error: bad flag' >&2; exit 2"]}
    ).fault
    assert (died.kind, "exit code 2: error: bad flag" in died.message) == ("launch", True)


def test_a_stream_that_is_cut_keeps_its_lines_and_its_cost(play):
    whole = [json.loads(line) for line in (STREAMS / "codex-work.jsonl").read_text().splitlines()]
    last = next(n for n, entry in enumerate(whole) if "turn.completed" in str(entry.get("out")))
    ran = play(CODEX, [*whole[:last], {"exit": 137}])
    assert (ran.fault.kind, ran.texts("edit"), ran.usage.input_tokens) == (
        "error",
        ["billing/total.py"],
        3000,
    )


def test_odd_output_is_shown_and_ends_nothing(play):
    huge = {"type": "item.completed", "item": {"type": "agent_message", "text": "[/" + "x" * 5_000_000}}
    odd = ["\x1b[31mnot JSON", "[1]", {"type": "item.completed", "item": 7}, {"type": "new.kind"}, huge]
    ran = play(CODEX, [{"wait": None}, *({"out": each} for each in odd), DONE])
    assert ran.texts("output") == ["\x1b[31mnot JSON", "[1]"]
    assert "can't read" in ran.texts("notice")[0]
    assert (len(ran.reply.text), ran.reply.data) == (5_000_002, None)


@pytest.mark.parametrize(
    ("ran_a_tool", "retries", "survives"), [(False, 1, True), (False, 2, False), (True, 5, True)]
)
def test_a_program_gets_one_retry_at_the_start_and_its_own_patience_later(
    play, ran_a_tool, retries, survives
):
    tool = {"out": {"type": "item.started", "item": {"type": "command_execution", "command": "ls"}}}
    retry = {"out": {"type": "error", "message": "Reconnecting... 1/5 (Connection failed)"}}
    ran = play(CODEX, [{"wait": None}, *[tool] * ran_a_tool, *[retry] * retries, DONE])
    assert (ran.fault is None) == survives


@pytest.mark.parametrize("has_fallback", [True, False])
def test_a_busy_vendor_is_waited_for_only_when_nothing_else_could_take_over(play, has_fallback):
    retry = {"out": {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 529, retry in 1s)"}}
    ran = play(CODEX, [{"wait": None}, retry, retry, retry, DONE], has_fallback=has_fallback)
    assert (ran.fault is not None) == has_fallback


def test_a_limit_that_the_program_gives_up_on_is_waited_out_in_the_same_conversation(site, home, monkeypatch):
    monkeypatch.setattr(launch, "_WAITS_S", (0.01, 0.01))
    failed = json.dumps({"type": "turn.failed", "error": {"message": "last status: 429 Too Many Requests"}})
    ran = run_adapter(site, scripted_codex(home, f"[ $starts -lt 3 ] && echo '{failed}' && exit 1"))
    assert (ran.claim.decision, codex_starts()) == ("implemented", ["new", "resume", "resume"])


def test_an_agent_that_asks_for_it_is_told_to_authenticate_without_a_terminal(play, site):
    methods = [{"id": "login", "type": "terminal"}, {"id": "browser"}, {"id": "api-key"}]
    answers = [
        ("initialize", {"result": {"authMethods": methods}}),
        ("session/new", {"error": {"code": -32000, "message": "Authentication required"}}),
        ("authenticate", {"result": {}}),
        ("session/new", {"result": {"sessionId": "s"}}),
        ("session/prompt", {"result": {"stopReason": "end_turn"}}),
    ]
    stream = []
    for number, (method, answer) in enumerate(answers):
        stream += [{"wait": method}, {"out": {"id": number, **answer}}]
    assert play(STRANGER, stream).fault is None
    assert json.loads(replayed(site)["input"][2])["params"] == {"methodId": "api-key"}


def test_a_models_own_words_about_an_error_are_not_copilots_failure(play):
    texts = ("Error: this is what the test prints.", " I have mended it.")
    chunks = [update("agent_message_chunk", content={"text": text}) for text in texts]
    assert play(COPILOT, acp_stream(*chunks)).reply.text == "".join(texts)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("npx -y @opencode/cli@latest acp", "opencode"),
        ("/opt/bin/opencode2 acp", "opencode"),
        ("goose acp --model qwen", "goose"),
        ("my-agent --model gemini", None),
    ],
)
def test_a_known_program_is_recognised_in_its_command(command, name):
    assert getattr(program_of(Provider(kind="acp", command=command)), "name", None) == name


def test_an_unknown_agent_on_the_official_library_works(site):
    script = Path(support.__file__).with_name("acp_agent.py")
    ran = run_adapter(site, {"kind": "acp", "command": [sys.executable, "-I", str(script)]})
    assert ran.fault is None, ran.fault
    assert (ran.folder / "NOTES.md").read_text() == BRIEF.text + "\n"
    assert ran.lines[:2] == [Line("edit", "NOTES.md", 1, 0), Line("text", "Leave: allow_once")]
    assert (ran.claim.decision, ran.usage.cost_usd) == ("implemented", None)


def test_an_unknown_agents_running_cost_is_counted_once(play):
    costs = [
        update("usage_update", cost={"amount": amount, "currency": "USD"}) for amount in (0.1, 0.25, 0.25)
    ]
    usage = {"inputTokens": 800, "cachedReadTokens": 200, "outputTokens": 50, "totalTokens": 1050}
    ran = play(STRANGER, acp_stream(*costs, result={"usage": usage}))
    assert (ran.usage.cost_usd, ran.usage.input_tokens, json.loads(ran.session)["cost"]) == (0.25, 1000, 0.25)


@pytest.mark.parametrize(
    ("brief", "level", "kind", "path", "answer"),
    [
        (QUESTION, "bubblewrap", "edit", "a.py", "reject_once"),
        (QUESTION, "bubblewrap", "execute", ".", "allow_once"),
        (QUESTION, "guard", "execute", ".", "reject_once"),
        (BRIEF, "guard", "edit", "a.py", "allow_once"),
        (BRIEF, "guard", "edit", "../../001/work/a.py", "reject_once"),
    ],
)
def test_an_agent_gets_leave_only_for_what_its_lane_allows(
    play, site, monkeypatch, brief, level, kind, path, answer
):
    confine(monkeypatch, level)
    options = [{"optionId": name, "kind": name} for name in ("allow_always", "allow_once", "reject_once")]
    call = {"toolCallId": "1", "kind": kind, "locations": [{"path": path}]}
    asks = {
        "id": "a",
        "method": "session/request_permission",
        "params": {"toolCall": call, "options": options},
    }
    play(STRANGER, acp_stream({"out": asks}, {"wait": "an answer"}), brief=brief)
    assert json.loads(replayed(site)["input"][-1])["result"]["outcome"]["optionId"] == answer


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ({"model": "a/codr"}, "no model 'a/codr'. Did you mean 'a/coder'?"),
        ({"reasoning": "high"}, "no choice of reasoning level"),
        ({"fast": True}, "no fast tier"),
    ],
)
def test_a_route_that_an_agent_cannot_honour_is_refused_before_the_prompt(play, route, words):
    models = {"id": "model", "options": [{"group": "a", "options": [{"value": "a/coder"}]}]}
    fault = play(STRANGER, acp_stream(opened={"configOptions": [models]}), **route).fault
    assert (fault.kind, words in fault.message) == ("unsupported", True)


def test_a_newer_release_is_priced_as_its_family_and_an_unknown_model_says_that_it_is_not(play):
    assert listed("gpt-5.9").price == listed("gpt-5.6").price
    assert listed("claude-opus-9-9[1m]").price == listed("opus").price
    stream = (STREAMS / "codex-work.jsonl").read_text().replace("gpt-5.5", "homemade")
    ran = play(CODEX, list(map(json.loads, stream.splitlines())), model="homemade")
    assert (ran.usage.input_tokens, ran.usage.cost_usd) == (3000, None)
    assert ["budget can't stop it" in text for text in ran.texts("notice")] == [True]


def test_the_answer_is_all_that_was_said_after_the_last_tool(play):
    def chunk(text, kind="message", **more):
        return update(f"agent_{kind}_chunk", content={"text": text}, **more)

    tool = update("tool_call", toolCallId="1", kind="read", title="a.py", status="completed")
    said = [
        chunk("Looking."),
        tool,
        chunk("It rou"),
        chunk("Sure?", "thought"),
        chunk("nds."),
        chunk("Twice.", messageId="2"),
    ]
    assert play(STRANGER, acp_stream(*said), brief=QUESTION).reply.text == "It rounds.\n\nTwice."


def test_opencode_is_started_again_after_a_crash_at_its_start(site):
    table = replaying(OPENCODE, STREAMS / "opencode-work.jsonl", site)
    once = '[ -e crashed ] && exec "$@"; touch crashed; exit 1'
    ran = run_adapter(site, table | {"command": ["sh", "-c", once, "sh", *table["command"]]})
    assert (ran.claim.decision, len(ran.texts("notice"))) == ("implemented", 1)


def mangled(value, chance):
    """JSON with some of its parts swapped for values of another kind."""
    if chance.random() < 0.15:
        return chance.choice([None, True, -1, 1e308, "", "\x1b[/", [], [None], {}, {"type": []}])
    if isinstance(value, dict):
        return {key: mangled(part, chance) for key, part in value.items()}
    return [mangled(part, chance) for part in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("program", [CODEX, CLAUDE], ids=["codex", "claude"])
def test_arbitrary_bytes_and_mangled_events_do_not_hide_the_end_of_a_stream(play, program, seed):
    chance = random.Random(seed)
    recorded = [
        json.loads(line) for line in (STREAMS / f"{program.name}-work.jsonl").read_text().splitlines()
    ]
    first, *middle, last = [entry for entry in recorded if isinstance(entry.get("out"), dict)]
    noise = [{"out": chance.randbytes(80).decode("latin-1")} for _ in range(20)]
    noise += [{"out": mangled(entry["out"], chance)} for entry in middle * 10]
    chance.shuffle(noise)
    ran = play(program, [first, *noise, *middle, last])
    assert ran.fault is None and "implemented" in ran.reply.text + json.dumps(ran.reply.data)
    assert all(isinstance(line.text, str) for line in ran.lines)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("program", [GEMINI, OPENCODE], ids=["gemini", "opencode"])
def test_arbitrary_bytes_and_mangled_messages_do_not_hide_the_end_of_an_acp_turn(play, program, seed):
    chance = random.Random(seed)
    recorded = map(json.loads, (STREAMS / f"{program.name}-work.jsonl").read_text().splitlines())
    updates = [entry for entry in recorded if "method" in entry.get("out", ())]
    noise = [{"out": chance.randbytes(80).decode("latin-1")} for _ in range(20)]
    noise += [{"out": mangled(entry["out"], chance)} for entry in updates * 10]
    noise += [{"out": {"id": odd, "result": {}}} for odd in ([], {}, None, "2", 99)]
    chance.shuffle(noise)
    last = update("agent_message_chunk", messageId="last", content={"text": program.reply()})
    ran = play(STRANGER, acp_stream(*noise, last))
    assert (ran.fault, ran.claim.decision) == (None, "implemented")
    assert all(isinstance(line.text, str) for line in ran.lines)


@pytest.mark.parametrize("error", ["No way.", ["No way."], {"code": [], "message": "No way."}])
def test_an_acp_error_of_any_shape_ends_the_turn(play, error):
    *start, _ = acp_stream()
    assert "No way." in play(STRANGER, [*start, {"out": {"id": 2, "error": error}}]).fault.message
