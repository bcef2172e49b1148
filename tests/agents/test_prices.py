import json

import pytest

from twokey.agents import prices
from twokey.agents.builtin.agent import offer
from twokey.agents.prices import ListPrice, listing
from twokey.domain.settings import Price, Provider

RATES = ListPrice(
    {
        "input_cost_per_token": 1e-6,
        "input_cost_per_token_above_200k_tokens": 2e-6,
        "input_cost_per_token_priority": 3e-6,
        "cache_read_input_token_cost": 1e-7,
        "cache_creation_input_token_cost": 1.25e-6,
        "output_cost_per_token": 1e-5,
    }
)


@pytest.mark.parametrize(
    ("tokens", "more", "usd"),
    [
        ((100_000, 1000), {}, 0.11),
        ((100_000, 0), {"cached": 50_000, "written": 40_000}, 0.01 + 0.005 + 0.05),
        ((300_000, 0), {}, 0.6),
        ((100_000, 0), {"fast": True}, 0.3),
    ],
)
def test_cost_follows_the_cache_the_prompts_length_and_the_speed(tokens, more, usd):
    assert RATES.cost(*tokens, **more) == pytest.approx(usd)


def test_one_entry_is_read_as_the_whole_table_has_it():
    entry = json.loads(prices._table())["gpt-4.1"]
    assert listing("openai/gpt-4.1").entry == listing("gpt-4.1").entry == entry
    assert listing("anthropic/gpt-4.1") is None and listing("openai/home-made") is None


def test_an_offer_names_the_missing_key_or_vendor(monkeypatch):
    provider = Provider(kind="litellm", models=("openai/gpt-4.1",), price=Price(input=1, output=2))
    assert "OPENAI_API_KEY is not set" in offer(provider, "openai/gpt-4.1").missing
    assert "'openai/home-made'" in offer(provider, "home-made").missing
    monkeypatch.setenv("OPENAI_API_KEY", "some-key")
    found = offer(provider, "openai/gpt-4.1")
    assert (found.missing, found.price) == (None, provider.price)
