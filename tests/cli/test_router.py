import pytest

from support.delegations import child, configure, twokey
from support.history import Story, teach
from twokey.store.store import Store


@pytest.fixture
def store(home):
    configure(home, {"a": child(), "b": child()})
    return Store(home)


@pytest.fixture
def runs(tmp_path):
    """`small` solves three tasks in five, and `big` four in five, at ten times the cost."""
    rows = [
        f"t{n},bugfix,p,{model},,{int(n % 5 in solves)},{usd}"
        for n in range(100)
        for model, solves, usd in (("small", (0, 1, 2), 0.1), ("big", (1, 2, 3, 4), 1))
    ]
    (tmp_path / "runs.csv").write_text(
        "\n".join(["task,tags,provider,model,reasoning,resolved,cost_usd", *rows])
    )
    (tmp_path / "prices.csv").write_text("model,usd_per_m_in,usd_per_m_out\nsmall,0.3,1\nbig,5,25\n")
    return ["router", "replay", "runs.csv", "--prices", "prices.csv", "--shuffles", 2]


def test_explain_gives_the_choice_its_evidence_and_what_follows_a_failure(store):
    teach(store, "a", 1, 5, ["frontend"])
    teach(store, "b", 5, 1, ["frontend"])
    found = twokey("router", "explain", "--tag", "FE", "--attempts", 2, "--json").json
    assert (found["choice"]["provider"], found["runner_up"]["provider"]) == ("b", "a")
    assert found["routes"][0]["by_tag"] == {"frontend": {"passes": 5, "tries": 6}}
    assert len(found["escalation"]) == 1
    text = twokey("router", "explain", "--tag", "fe").out
    assert "passed 5 of 6 on frontend" in text and "If it fails" in text


def test_explain_heeds_the_repositorys_preference_and_an_override(store, shop, monkeypatch):
    (shop / "twokey.toml").write_text('provider = "b"')
    assert "preferred provider" in twokey("router", "explain", "--json").json["choice"]["reason"]
    monkeypatch.setenv("TWOKEY_PROVIDER", "a")
    assert twokey("router", "explain", "--json").json["choice"]["chosen_by"] == "override"
    assert twokey("router", "explain", "--provider", "c").code == 2


def test_stats_show_records_claims_cooldowns_and_spend(store):
    assert "No route has a record yet" in twokey("router", "stats").out
    teach(store, "a", 3, 1, ["docs"], usd=0.5)
    teach(store, "gone", 1)
    Story(store).attempt("b", "provider_failed", fault="auth")
    found = twokey("router", "stats", "--json").json
    a, gone, b = found["routes"]
    assert (a["passes"], a["tries"], a["claim_accuracy"], a["mean_cost_usd"]) == (3, 4, 0.75, 0.5)
    assert a["pass_range"] == pytest.approx([0.3006, 0.9544], abs=1e-3)
    assert (gone["configured"], gone["mean_cost_usd"], b["pass_rate"]) == (False, None, None)
    assert found["spend"][0]["billed_usd"] == 2
    assert "after a sign-in failure" in twokey("router", "stats").out
    assert (
        sum(each["tries"] for each in twokey("router", "stats", "--tag", "doc", "--json").json["routes"]) == 4
    )


def test_pins_are_added_listed_and_removed(store, monkeypatch):
    assert twokey("router", "pin", "--tag", "fe", "--provider", "b").code == 0
    assert twokey("router", "explain", "--tag", "frontend", "--json").json["choice"]["chosen_by"] == "pin"
    monkeypatch.setenv("TWOKEY_PROVIDER", "a")
    assert twokey("router", "pin").code == twokey("router", "pin", "--provider", "c").code == 2
    assert [(pin["tags"], pin["provider"]) for pin in twokey("router", "pins", "--json").json] == [
        (["frontend"], "b")
    ]
    assert [twokey("router", "unpin", "--tag", "frontend").code for _ in range(2)] == [0, 1]
    assert twokey("router", "pins", "--json").json == []


def test_replay_escalates_past_the_best_single_model_for_less(runs):
    found = twokey(*runs, "--json").json
    assert found["best_single"] | {"model": "big", "resolved": 0.8, "cost_usd": 1} == found["best_single"]
    assert found["resolved"] == 1 and found["cost_usd"] < 0.6
    assert found["baselines"]["cheapest"]["model"] == "small"
    assert found["baselines"]["random"]["cost_usd"] > found["cost_usd"]
    assert twokey(*runs, "--json").json == found
    assert "Most used" in twokey(*runs).out


def test_replay_counts_only_what_was_truly_solved(runs):
    found = twokey(*runs, "--models", "small", "--false-accept", 1, "--json").json
    assert (found["resolved"], found["attempts"]) == (0.6, 1)
    assert twokey(*runs, "--false-accept", 0.5, "--json").json["resolved"] < 0.9


@pytest.mark.parametrize(
    "bad",
    [
        ("--models", "bigg"),
        ("--models", ","),
        ("--value", "inf"),
        ("--false-accept", "nan"),
        ("--shuffles", 0),
    ],
)
def test_replay_refuses_bad_options(runs, bad):
    ran = twokey(*runs, *bad)
    assert (ran.code, ran.out) == (2, "")
