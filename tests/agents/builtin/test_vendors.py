"""Each vendor's own rules, against stand-ins that hold to them."""

import json

import pytest

from support.builtin import FIX, Agent, finish, provider_at
from support.model_server import Call, Fail, ModelServer, Say, Tokens
from support.model_server.rules import as_mistral, with_signed_thinking
from support.programs import in_turn
from support.repos import write
from twokey.agents.builtin import faults
from twokey.agents.builtin.agent import offer
from twokey.agents.prices import listing
from twokey.agents.protocol import ProviderFailure
from twokey.domain.settings import Provider

READ = Call("read", {"path": "long.txt"})


@pytest.fixture(autouse=True)
def short_waits(monkeypatch, shop):
    monkeypatch.setattr(faults, "FIRST_WAIT_S", 0.001)
    write(shop, {"long.txt": "some words here\n" * 1000})


@pytest.mark.parametrize(("model", "refused"), [("mistral/devstral-latest", 0), ("openai/renamed", 1)])
def test_mistral_never_gets_the_user_straight_after_a_tool(shop, model, refused):
    with ModelServer(as_mistral(in_turn(FIX, finish("question", "Half up?"), finish()))) as server:
        agent = Agent(shop, provider_at(server.url, models=[model]))
        agent.run()
        reply = agent.run(session=agent.session, follow_up="Yes, half up.")
    assert (reply.data["decision"], len(server.requests)) == ("implemented", 3 + refused)


def test_anthropic_gets_no_thinking_that_a_summary_has_cut_off_from_its_past(shop):
    with ModelServer(with_signed_thinking(in_turn(*[READ] * 8, finish()))) as server:
        agent = Agent(shop, provider_at(server.url, "anthropic", context_tokens=6000), reasoning="high")
        assert agent.run().data["decision"] == "implemented"
    assert "Summarised" in agent.lines("notice")[0]
    assert sum(bool(request.tools) for request in server.requests) == 9


def test_anthropic_goes_on_when_the_instructions_changed_between_two_runs(shop):
    with ModelServer(with_signed_thinking(in_turn(FIX, finish("question", "Half up?"), finish()))) as server:
        agent = Agent(shop, provider_at(server.url, "anthropic"), reasoning="high")
        agent.run()
        write(shop, {"AGENTS.md": "Round half up."})
        assert agent.run(session=agent.session, follow_up="Yes.").data["decision"] == "implemented"
    assert "Wrote billing/total.py" in server.requests[-1].results[0]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (
            "xai/grok-4",
            "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        ),
        ("groq/openai/gpt-oss-120b", "Please reduce the length of the messages or completion."),
        ("mistral/devstral-latest", "Prompt contains 40000 tokens, too large for model with 32768 maximum"),
        ("openai/behind-bedrock", "Input is too long for requested model."),
    ],
)
def test_a_full_context_is_known_in_each_vendors_words(shop, model, words):
    with ModelServer(in_turn(READ, READ, Fail(400, words), finish())) as server:
        assert Agent(shop, provider_at(server.url, models=[model])).run().data["decision"] == "implemented"


def test_claude_on_openrouter_has_a_price_levels_a_cache_and_the_cost_of_the_response(shop):
    model = "openrouter/anthropic/claude-opus-4.5"
    offered = offer(Provider(kind="litellm", models=(model,)), model)
    assert offered.price == listing("claude-opus-4-5").price and "high" in offered.reasoning
    with ModelServer(Say(calls=[finish()], tokens=Tokens(cost=0.0123))) as server:
        agent = Agent(shop, provider_at(server.url, models=[model]), reasoning="high")
        agent.run()
    body = server.requests[0].body
    assert (agent.usage.cost_usd, body["reasoning_effort"]) == (0.0123, "high")
    assert all("cache_control" in str(message) for message in body["messages"])


def test_bedrock_gets_an_output_limit_and_the_keys_in_the_providers_env(shop):
    env = {
        "AWS_ACCESS_KEY_ID": "AKIDLOOPBACK",
        "AWS_SECRET_ACCESS_KEY": "not-a-secret",
        "AWS_REGION": "eu-west-3",
    }
    with ModelServer() as server, pytest.raises(ProviderFailure):
        models = ["bedrock/anthropic.claude-sonnet-4-5-20250929-v1:0"]
        Agent(shop, {"kind": "litellm", "models": models, "api_base": server.url, "env": env}).run()
    headers, body = server.last_other
    assert "AKIDLOOPBACK/" in headers["Authorization"] and "/eu-west-3/" in headers["Authorization"]
    assert json.loads(body)["inferenceConfig"]["maxTokens"] > 4096


@pytest.mark.parametrize(
    ("vendor", "variable"), [("together_ai", "TOGETHER"), ("fireworks_ai", "FIREWORKS_AI")]
)
def test_any_vendors_key_in_the_providers_env_is_sent(shop, vendor, variable):
    with ModelServer(finish()) as server:
        env = {f"{variable}_API_KEY": "from-the-config"}
        table = {
            "kind": "litellm",
            "models": [f"{vendor}/some/model"],
            "api_base": f"{server.url}/v1",
            "env": env,
        }
        Agent(shop, table).run()
    assert server.requests[0].headers["authorization"] == "Bearer from-the-config"


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("gemini", "You exceeded your current quota, please check your plan. Please retry in 0.01s."),
        ("anthropic", "Server is temporarily limiting requests (not your usage limit)"),
    ],
)
def test_a_passing_limit_is_waited_out(shop, wire, words):
    with ModelServer(Fail(429, words), finish()) as server:
        assert Agent(shop, provider_at(server.url, wire)).run().data["decision"] == "implemented"


def test_geminis_daily_quota_is_spent_though_it_asks_for_a_short_wait(shop):
    details = [
        {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},
        {"retryDelay": "2s"},
    ]
    spent = Fail(429, "You exceeded your current quota. Please retry in 2s.", error={"details": details})
    with ModelServer(spent) as server, pytest.raises(ProviderFailure) as caught:
        Agent(shop, provider_at(server.url, "gemini")).run()
    assert (caught.value.fault.kind, caught.value.fault.resets_at, len(server.requests)) == (
        "usage_limit",
        None,
        1,
    )


def test_with_no_fallback_a_busy_vendor_is_waited_for_from_the_start(shop, monkeypatch):
    monkeypatch.setattr(faults, "PATIENCE_AT_START_S", 0)
    with ModelServer(Fail(529), Fail(529), Fail(529), finish()) as server:
        agent = Agent(shop, provider_at(server.url, "anthropic"))
        with pytest.raises(ProviderFailure):
            agent.run()
        assert agent.run(has_fallback=False).data["decision"] == "implemented"
