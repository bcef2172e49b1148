import pytest

from support.builtin import provider_at
from support.delegations import act, child, configure, delegate, twokey
from support.model_server import Call, Fail, ModelServer
from support.repos import FIXED, WRONG
from support.shop_plans import HONEST, MISTAKEN, PLAN, TOTAL, outcomes
from twokey.domain.requests import Requeue, Resume
from twokey.domain.route import Wish

DOWN = child(script="exit 75")
DIES_LATE = child({TOTAL: WRONG}, script="exit 75")
LISTED = {**PLAN, "provider": "first", "fallbacks": [{"provider": "second"}]}


def routes(d):
    return [(attempt.route.provider, attempt.choice.chosen_by) for attempt in d.lanes[0].attempts]


@pytest.mark.parametrize("first", [DOWN, {"kind": "command", "command": ["no-such-agent"]}])
def test_startup_failure_moves_to_the_listed_fallback_and_uses_no_attempt(shop, home, first):
    configure(home, {"first": first, "other": HONEST, "second": HONEST})
    d = delegate(LISTED, attempts=1)
    assert outcomes(d) == ["provider_failed", "verified"]
    assert routes(d) == [("first", "override"), ("second", "fallback")]


def test_router_falls_back_by_itself_when_nothing_is_fixed(shop, home):
    configure(home, {"first": DOWN, "second": HONEST})
    assert routes(delegate(PLAN)) == [("first", "learned"), ("second", "fallback")]


def test_fixed_provider_changes_only_through_listed_fallbacks(shop, home):
    configure(home, {"first": DOWN, "second": HONEST})
    d = delegate({**PLAN, "provider": "first"})
    assert (outcomes(d), d.state) == (["provider_failed"], "needs_attention")


def test_fixed_provider_is_kept_through_requeues(shop, home):
    configure(home, {"first": MISTAKEN, "second": HONEST})
    assert routes(delegate({**PLAN, "provider": "first"}, attempts=2)) == [("first", "override")] * 2


def test_each_route_is_tried_once_when_all_are_down(shop, home):
    configure(home, {"first": DOWN, "second": DOWN})
    assert outcomes(delegate(LISTED)) == outcomes(delegate(PLAN)) == ["provider_failed"] * 2


def test_lane_stays_on_its_fallback_when_it_is_requeued(shop, home):
    configure(home, {"first": DOWN, "second": child(attempts=[MISTAKEN, MISTAKEN, HONEST])})
    assert [provider for provider, _ in routes(delegate(LISTED))] == ["first", "second", "second"]


def test_failure_after_an_edit_waits_for_the_user_with_the_work_kept(shop, home):
    configure(home, {"first": DIES_LATE, "second": HONEST})
    d = delegate(LISTED)
    assert (outcomes(d), [file.path for file in d.lanes[0].files]) == (["provider_failed"], [TOTAL])


def test_any_failure_falls_back_after_an_edit_and_records_why(shop, home):
    configure(home, {"first": DIES_LATE, "second": HONEST})
    d = delegate({**LISTED, "retry_on": "any-failure", "retry_reason": "It only edits files."})
    assert outcomes(d) == ["provider_failed", "verified"]
    assert "It only edits files." in d.proposal.warnings[0]


def test_spent_budget_stops_the_lane_and_a_larger_one_resumes_it(shop, home, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-key-123")
    write = Call("write", {"path": TOTAL, "content": FIXED})
    with ModelServer(
        write, *[Call("read", {"path": TOTAL})] * 6, Call("finish", {"decision": "implemented"})
    ) as server:
        api = {
            "kind": "litellm",
            "models": ["openai/m"],
            "api_base": f"{server.url}/v1",
            "api_key_env": "MY_KEY",
        }
        configure(home, {"api": {**api, "price": {"input": 0, "output": 1e6}}})
        d = delegate(PLAN, budget_usd=0.5)
        assert (outcomes(d), d.state) == (["over_budget"], "needs_attention")
        assert len(server.requests) <= 2
        refused = act(d, Resume())[0]
        assert not refused.ok and "--budget" in refused.message
        assert outcomes(act(d, Resume(budget_usd=1e6))[1])[:1] == ["over_budget"]
        assert len(server.requests) > 2


def test_files_shown_to_a_model_that_never_answers_are_no_work_of_its_own(shop, home):
    with ModelServer(Fail(401)) as server:
        configure(home, {"first": provider_at(server.url, edit_format="whole-file"), "second": HONEST})
        assert outcomes(delegate(LISTED)) == ["provider_failed", "verified"]


def test_total_says_when_a_part_of_the_cost_is_unknown(shop, home):
    with ModelServer(*[Call("finish", {"decision": "implemented"})] * 2) as server:
        priced = provider_at(server.url, price={"input": 1, "output": 1})
        configure(home, {"priced": priced, "first": DOWN, "second": HONEST})
        late = delegate({**PLAN, "provider": "first", "fallbacks": [{"provider": "priced"}]}, attempts=1)
        assert late.cost_usd > 0 and not late.cost_is_partial
        _, d = act(late, Requeue(wish=Wish(provider="second")))
    assert (d.cost_usd, d.cost_is_partial) == (late.cost_usd, True)
    assert "plus an unknown cost" in twokey("show", d.id).out
