import time

import pytest

from support.builtin import FIX, KEY, MODELS, Agent, finish, provider_at
from support.model_server import Call, Cut, Fail, ModelServer, Say, refusing_url
from support.repos import FIXED
from twokey.agents.builtin import faults
from twokey.agents.prices import listing
from twokey.agents.protocol import ProviderFailure
from twokey.domain.activity import Line

every_wire = pytest.mark.parametrize("wire", MODELS)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(faults, "FIRST_WAIT_S", 0.001)


def fault_of(folder, url, wire="chat", **route):
    with pytest.raises(ProviderFailure) as caught:
        Agent(folder, provider_at(url, wire), **route).run()
    return caught.value.fault


@every_wire
def test_a_change_is_streamed_made_and_counted(shop, wire):
    look = [Call("read", {"path": "billing/total.py"}), Call("search", {"pattern": "def total"})]
    first = Say("I will look first.\nThen fix it.", look, thinking="Where is the bug?")
    with ModelServer(first, FIX, finish(files=["billing/total.py"])) as server:
        agent = Agent(shop, provider_at(server.url, wire))
        reply = agent.run()
    assert (shop / "billing/total.py").read_text() == FIXED
    assert reply.data == {"decision": "implemented", "summary": "Done.", "files": ["billing/total.py"]}
    assert agent.lines("text") == ["I will look first.", "Then fix it."]
    assert agent.lines("thinking") == ["Where is the bug?"]
    assert Line("edit", "billing/total.py", 1, 1) in agent.said
    last = server.requests[-1]
    assert (last.wire, last.stream, len(last.results)) == (wire, True, 3)
    assert "billing/total.py:1:def total" in last.results[1]
    usage = agent.usage
    assert (usage.input_tokens, usage.output_tokens) == (3000, 150)
    if wire == "ollama":
        assert usage.cost_usd == 0
    else:
        assert usage.cached_tokens == 600
        assert usage.cost_usd == pytest.approx(3 * listing(MODELS[wire]).cost(1000, 50, cached=200))


@pytest.mark.parametrize(
    ("wire", "asked"),
    [
        (
            "responses",
            lambda body: (body["reasoning"]["effort"], body["service_tier"]) == ("low", "priority"),
        ),
        ("anthropic", lambda body: (body["output_config"]["effort"], body["speed"]) == ("low", "fast")),
        (
            "gemini",
            lambda body: (
                (body["generationConfig"]["thinkingConfig"]["thinkingLevel"], body["serviceTier"])
                == ("low", "priority")
            ),
        ),
    ],
)
def test_reasoning_and_fast_are_sent_in_the_vendors_form(shop, wire, asked):
    with ModelServer(finish()) as server:
        agent = Agent(shop, provider_at(server.url, wire), reasoning="low", fast=True)
        agent.run()
    assert asked(server.requests[0].body)
    assert agent.usage.cost_usd > listing(MODELS[wire]).cost(1000, 50, cached=200)


def test_ollama_is_asked_to_think_and_for_a_whole_context(shop):
    with ModelServer(finish()) as server:
        Agent(shop, provider_at(server.url, "ollama", reasoning=["xhigh"]), reasoning="xhigh").run()
    body = server.requests[0].body
    assert (body["think"], body["options"]["num_ctx"]) == (True, 32_768)


def test_an_unlisted_model_takes_the_providers_levels_and_has_no_cost(shop):
    with ModelServer(finish()) as server:
        provider = provider_at(server.url, models=["openai/home-made"], reasoning=["low"])
        agent = Agent(shop, provider, reasoning="low")
        agent.run()
    assert server.requests[0].body["reasoning_effort"] == "low"
    assert agent.usage.cost_usd is None


def test_anthropic_gets_cache_marks_and_its_signed_thinking_back(shop):
    with ModelServer(Say(calls=[Call("list")], thinking="Look around."), Call("list"), finish()) as server:
        Agent(shop, provider_at(server.url, "anthropic"), reasoning="high").run()
    body = server.requests[-1].body
    assert body["messages"][1]["content"][0] == {
        "type": "thinking",
        "thinking": "Look around.",
        "signature": "c2ln",
    }
    assert "cache_control" in str(body["system"]) and "cache_control" in str(body["messages"][-1])
    assert str(body).count("cache_control") <= 4


@pytest.mark.parametrize("route", [{"reasoning": "high"}, {"fast": True}])
def test_an_option_that_the_model_lacks_is_refused_before_any_request(shop, route):
    with ModelServer() as server:
        assert fault_of(shop, server.url, "ollama", **route).kind == "unsupported"
    assert not server.requests


def test_the_vendors_key_is_not_sent_to_another_server(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    with ModelServer(finish()) as server:
        Agent(shop, provider_at(server.url, api_key_env=None)).run()
    assert server.requests[0].headers["authorization"] == "Bearer no-key"


@every_wire
def test_a_bad_key_fails_at_once_and_is_not_repeated_in_the_message(shop, wire):
    with ModelServer(Fail(401, f"Incorrect key {KEY}")) as server:
        fault = fault_of(shop, server.url, wire)
    assert (fault.kind, len(server.requests)) == ("auth", 1)
    assert fault.message.endswith(": Incorrect key [masked] (HTTP 401). Check the provider's key.")


@every_wire
def test_a_long_rate_limit_fails_at_once_and_says_when_it_ends(shop, wire):
    with ModelServer(Fail(429, retry_after=600)) as server:
        fault = fault_of(shop, server.url, wire)
    assert (fault.kind, len(server.requests)) == ("rate_limit", 1)
    assert fault.resets_at == pytest.approx(time.time() + 600, abs=60)


@every_wire
def test_a_refused_connection_is_a_connection_fault(shop, wire):
    with refusing_url() as url:
        assert fault_of(shop, url, wire).kind == "connection"


@every_wire
def test_a_cut_stream_is_tried_once_more_and_its_calls_never_run(shop, wire):
    with ModelServer(Cut(Say("Here comes the fix for the total.", [FIX]))) as server:
        fault = fault_of(shop, server.url, wire)
    assert (fault.kind, len(server.requests)) == ("connection", 2)
    assert (shop / "billing/total.py").read_text() != FIXED


def test_retry_after_is_waited_out(shop):
    with ModelServer(Call("list"), Fail(429, retry_after=1), Fail(529), finish()) as server:
        agent = Agent(shop, provider_at(server.url, "anthropic"))
        assert agent.run().data["decision"] == "implemented"
    assert server.requests[2].at - server.requests[1].at >= 1
    assert [notice.count("Trying again") for notice in agent.lines("notice")] == [1, 1]


def test_a_spent_quota_is_a_usage_limit(shop):
    with ModelServer(Fail(429, "You exceeded your quota", error={"code": "insufficient_quota"})) as server:
        assert (fault_of(shop, server.url).kind, len(server.requests)) == ("usage_limit", 1)


@pytest.mark.parametrize(("at_start", "most_s"), [(True, 2.5), (False, 90)])
def test_the_waits_of_one_request_are_bounded(monkeypatch, at_start, most_s):
    now = 0
    monkeypatch.setattr(faults, "FIRST_WAIT_S", 0.5)
    monkeypatch.setattr(faults, "monotonic", lambda: now)
    back_off, busy = faults.BackOff(at_start), faults.Trouble("rate_limit", "Busy", passing=True)
    while (wait := back_off.wait_after(busy)) is not None:
        now += wait
    assert 1 < now < most_s
