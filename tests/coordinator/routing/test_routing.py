import subprocess
import sys

import pytest

from support.history import Story, route, teach
from twokey.coordinator.routing.choosing import Need, NoRoute, choose, ranked
from twokey.coordinator.routing.explanation import explain
from twokey.coordinator.routing.stats import stats
from twokey.domain.dial import DIALS
from twokey.domain.route import Wish
from twokey.domain.settings import Config
from twokey.store.store import Store

CHEAP, DEAR, FREE = ({"input": usd, "output": 4 * usd} for usd in (0.3, 5, 0))
GONE = {"command": ["no-such-agent"]}


@pytest.fixture
def store(home):
    return Store(home)


def config(providers=None, **settings):
    tables = providers or {"a": {}, "b": {}}
    providers = {name: {"kind": "command", "command": ["sh"], **table} for name, table in tables.items()}
    return Config.model_validate({"providers": providers, **settings})


WIDE = {"a": {"models": ["x", "y"], "reasoning": ["low", "high"]}, "b": {"reasoning": ["low", "high"]}}


def test_with_no_history_equals_go_in_the_configs_order(store):
    choice = choose(store, config(), Need())
    assert (choice.route, choice.runner_up, choice.chosen_by) == (route("a"), route("b"), "learned")
    assert choice.expected_cost_usd is None


def test_the_reason_quotes_the_record(store):
    teach(store, "a", 1, 4, usd=0.2)
    teach(store, "b", 5, 1, usd=0.2)
    choice = choose(store, config(), Need())
    assert choice.route == route("b")
    assert choice.reason.startswith("learned: 5 of 6 passed")
    assert choice.expected_cost_usd == pytest.approx(0.2)


def test_a_fixed_field_is_kept_through_requeues_and_the_rest_is_learned(store):
    teach(store, "a/y/high", 8)
    need = Need(wish=Wish(reasoning="high"))
    first = choose(store, config(WIDE), need)
    second = choose(store, config(WIDE), Need(wish=need.wish, tried=(first.route,), attempts_left=2))
    assert (first.route, first.chosen_by) == (route("a/y/high"), "override")
    assert second.route.reasoning == "high"


def test_a_route_that_is_fixed_in_full_is_retried(store):
    need = Need(wish=Wish(provider="b"), wished_by="caller", tried=(route("b"),) * 2, attempts_left=1)
    choice = choose(store, config(), need)
    assert (choice.route, choice.chosen_by, choice.runner_up) == (route("b"), "caller", None)


def test_the_pin_with_the_most_matching_tags_beats_other_pins_and_history(store):
    teach(store, "b/default/low", 8)
    pins = [{"tags": ["fe", "bug"], "model": "y"}, {"tags": ["fe"], "model": "x"}, {"provider": "b"}]
    settings = config(WIDE, pins=pins)
    chosen = [choose(store, settings, Need(tags)) for tags in (("bugfix", "FE", "css"), ("frontend",), ())]
    assert [(each.route.model, each.chosen_by) for each in chosen] == [
        ("y", "pin"),
        ("x", "pin"),
        ("default", "pin"),
    ]


def test_an_override_replaces_a_pin_field_by_field(store):
    settings = config(WIDE, pins=[{"provider": "a", "model": "y", "reasoning": "high"}])
    assert choose(store, settings, Need(wish=Wish(reasoning="low"))).route == route("a/y/low")
    assert choose(store, settings, Need(wish=Wish(provider="b"))).route == route("b/default/high")


def test_a_repositorys_preference_ranks_below_the_users_pins(store):
    need = Need(preferred_provider="b")
    assert choose(store, config(), need).route == route("b")
    assert choose(store, config(pins=[{"provider": "a"}]), need).route == route("a")
    assert choose(store, config(), Need(preferred_provider="theirs")).chosen_by == "learned"


def test_a_pin_that_cannot_run_gives_way_and_says_so(store):
    choice = choose(store, config({"a": GONE, "b": {}}, pins=[{"provider": "a"}]), Need())
    assert (choice.route, choice.chosen_by) == (route("b"), "learned")
    assert "pin for all work can't run" in choice.reason


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        (Wish(provider="aa"), "Unknown provider 'aa'. Did you mean 'a'"),
        (Wish(provider="b", model="x"), "'x' is not listed for b"),
        (Wish(reasoning="hihg"), "Did you mean 'high'"),
    ],
)
def test_an_unknown_field_names_the_fix(store, wish, message):
    with pytest.raises(NoRoute, match=message):
        choose(store, config(WIDE), Need(wish=wish))
    assert not any(each.eligible for each in ranked(store, config(WIDE), Need(wish=wish)))


def test_a_misspelt_pin_and_an_empty_config_name_the_fix(store):
    with pytest.raises(NoRoute, match="twokey router unpin --tag docs"):
        choose(store, config(pins=[{"tags": "docs", "model": "z"}]), Need(("docs",)))
    with pytest.raises(NoRoute, match="twokey agents"):
        choose(store, Config(), Need())


def test_a_missing_program_is_chosen_only_by_name(store):
    assert choose(store, config({"a": GONE, "b": {}}), Need()).route == route("b")
    assert choose(store, config({"a": GONE, "b": {}}), Need(wish=Wish(provider="a"))).route == route("a")
    with pytest.raises(NoRoute, match="no-such-agent was not found"):
        choose(store, config({"a": GONE}), Need())


def test_a_cooling_route_is_passed_over_unless_it_is_the_only_one(store):
    Story(store).attempt("a", "provider_failed", fault="rate_limit")
    assert choose(store, config(), Need()).route == route("b")
    assert choose(store, config({"a": {}}), Need()).route == route("a")
    assert "after a rate limit" in ranked(store, config(), Need())[-1].obstacle


def test_a_model_that_could_not_start_is_avoided_at_every_level(store):
    settings = config({"a": {"reasoning": ["low", "high"]}})
    need = Need(avoid=(route("a/default/low"),))
    with pytest.raises(NoRoute, match="No other route"):
        choose(store, settings, need)
    Story(store).attempt("a/default/low", "provider_failed", fault="unsupported")
    assert choose(store, settings, need).route.reasoning == "high"


def test_critics_and_contenders_prefer_another_route(store):
    for need in (Need(avoid_provider="a"), Need(taken=(route("a"),))):
        assert choose(store, config(), need).route == route("b")
        assert choose(store, config({"a": {}}), need).route == route("a")


def test_fast_needs_asking_for_or_a_value_on_time(store):
    assert not choose(store, config(), Need()).route.fast
    assert choose(store, config(), Need(wish=Wish(fast=True))).route.fast
    assert not choose(store, config(time_value_usd_per_hour=0.5), Need()).route.fast
    assert choose(store, config(time_value_usd_per_hour=100), Need()).route.fast
    assert not choose(store, config(time_value_usd_per_hour=100), Need(wish=Wish(fast=False))).route.fast


def test_it_starts_cheap_and_escalates_but_not_behind_weak_checks(store):
    settings = config({"cheap": {"price": CHEAP}, "dear": {"price": DEAR}})
    teach(store, "cheap", 13, 7, usd=0.05)
    teach(store, "dear", 18, 2, usd=0.6)
    needs = [Need(), Need(tried=(route("cheap"),)), Need(weak_checks=True), Need(attempts_left=1)]
    assert [choose(store, settings, need).route.provider for need in needs] == ["cheap", *["dear"] * 3]


def test_choosing_imports_no_heavy_library():
    code = "import sys, twokey.coordinator.routing; print({'litellm', 'textual', 'acp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def explained(store, settings, dial):
    return explain(store, settings, Need(dial=dial, attempts_left=settings.attempts_at(dial)))


def taught_pair(store, times=1):
    teach(store, "a", 12, 8, usd=0.1 * times)
    teach(store, "b", 19, 1, usd=0.2 * times)


@pytest.mark.parametrize("times", [1, 200])
@pytest.mark.parametrize(
    "table", [{}, {"subscription": True}, {"price": CHEAP}], ids=["unknown", "plan", "priced"]
)
def test_the_dial_means_the_same_whatever_the_work_costs_and_however_it_is_paid(store, times, table):
    taught_pair(store, times)
    settings = config({"a": table, "b": table})
    weak = choose(store, settings, Need(weak_checks=True))
    last = choose(store, settings, Need(dial="cheapest", attempts_left=1))
    assert [choose(store, settings, Need(dial=dial)).route for dial in DIALS] == [route("a")] * 3
    assert (weak.route, last.route) == (route("b"), route("b"))
    assert explained(store, settings, "balanced").stake_usd == pytest.approx(
        0.15 * times * (0.25 if table.get("subscription") else 1), rel=0.01
    )


def test_cheapest_keeps_a_cheap_route_that_balanced_passes_over(store):
    teach(store, "a", 11, 9, usd=0.16)
    teach(store, "b", 19, 1, usd=0.2)
    assert [explained(store, config(), dial).choice.route.provider for dial in DIALS] == ["a", "b", "b"]


def test_many_free_routes_dont_keep_the_last_attempt_from_a_paid_one(store):
    settings = config({"free": {"models": list("stuvwxyz"), "price": FREE}, "paid": {"price": DEAR}})
    assert choose(store, settings, Need(dial="cheapest")).route.provider == "free"
    assert choose(store, settings, Need(attempts_left=1)).route.provider == "paid"


def test_a_pool_of_free_routes_takes_the_likeliest_and_costs_nothing(store):
    teach(store, "b", 9, 1, usd=0)
    found = explained(store, config({"a": {"price": FREE}, "b": {"price": FREE}}), "cheapest")
    assert found.choice.route == route("b")
    assert [point.cost for point in found.outlooks] == ["free"] * 3


def test_a_value_and_attempts_that_the_user_set_win_over_the_dial(store):
    taught_pair(store, 200)
    found = explained(store, config(task_value_usd=5, attempts=3), "best")
    assert (found.stake_usd, len(found.escalation)) == (pytest.approx(0.6), 2)
    assert len(explained(store, config(routing="Best"), None).escalation) == 3


def test_each_point_of_the_dial_has_its_cost_and_chance(store):
    taught_pair(store)
    cheapest, balanced, best = explained(store, config(), None).outlooks
    assert 0.6 < cheapest.chance <= balanced.chance < best.chance < 1
    assert 0.1 < cheapest.billed_usd <= balanced.billed_usd < best.billed_usd < 0.3
    plans = config({name: {"subscription": True} for name in "ab"})
    covered = explained(store, plans, None).outlooks[1]
    assert (covered.billed_usd, 1 < covered.covered_attempts < 2) == (0, True)
    assert covered.cost.endswith("subscription runs")


def test_an_attempt_is_flagged_at_five_times_its_routes_mean_but_not_against_a_guess(store):
    only = config({"a": {"price": CHEAP}})
    assert choose(store, only, Need()).overspent(50) == ""
    teach(store, "a", 3, usd=0.2)
    choice = choose(store, only, Need())
    assert (choice.overspent(0.9), choice.overspent(1.2)) == ("", "spent $1.20, 6 times its usual cost")


def test_the_records_say_which_route_is_reliable_and_what_routing_saved(store):
    teach(store, "a", 8, 2, usd=0.1)
    teach(store, "b", 2, 0, usd=2)
    reliable, saving = stats(store, config()).advice
    assert reliable == "Your most reliable route is a: 8 of 10 passed, at $0.10 an attempt."
    assert saving.endswith("at least $20.00. That saved $15.00.")
