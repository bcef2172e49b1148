import time

import pytest

from support.history import Story, route, teach
from twokey.domain import events as e
from twokey.domain.record import Key, Record
from twokey.domain.route import BY_HAND
from twokey.domain.verdict import Judgement
from twokey.store import records
from twokey.store.store import Store


@pytest.fixture
def store(home):
    return Store(home)


def record(store, who="a", topics=()):
    with store.reading() as db:
        return records.read(db, topics).get(Key.of(route(who))) or Record()


def score(store, who="a"):
    overall = record(store, who).overall
    return overall.passed, overall.tried


def cooling(store):
    with store.reading() as db:
        return {each.key.provider: each.until - time.time() for each in records.cooldowns(db, time.time())}


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("verified", (1, 1)),
        *[(outcome, (0, 1)) for outcome in ("rejected", "gave_up", "timed_out")],
        *[(outcome, (0, 0)) for outcome in ("needs_review", "unverified", "objected", "asked")],
        *[(outcome, (0, 0)) for outcome in ("cancelled", "provider_failed", "interrupted", "over_budget")],
    ],
)
def test_only_outcomes_that_show_quality_teach(store, outcome, expected):
    Story(store).attempt("a", outcome)
    assert score(store) == expected


@pytest.mark.parametrize(
    ("outcome", "decide", "expected"),
    [
        ("verified", Story.accept, (1, 1)),
        ("verified", Story.discard, (0, 0)),
        ("verified", lambda story: story.add(e.LaneDropped(lane="main")), (0, 0)),
        ("verified", lambda story: story.accept().undo(), (0, 0)),
        ("verified", lambda story: story.queue("feedback"), (0, 1)),
        ("needs_review", Story.accept, (1, 1)),
        ("needs_review", lambda story: story.accept().undo(), (0, 0)),
        ("needs_review", lambda story: story.queue("feedback"), (0, 1)),
        ("unverified", Story.accept, (0, 0)),
        ("objected", lambda story: story.queue("feedback"), (0, 0)),
        ("rejected", Story.accept, (0, 1)),
        ("rejected", Story.discard, (0, 1)),
        ("rejected", lambda story: story.queue("feedback"), (0, 1)),
    ],
)
def test_the_users_later_decision_revises_the_lesson(store, outcome, decide, expected):
    decide(Story(store, ["docs"]).attempt("a", outcome))
    counts = record(store, topics=["docs"]).topics.get("docs")
    assert score(store) == expected
    assert (counts.first_passes if counts else 0) == expected[0]


def test_judging_again_replaces_a_failure(store):
    story = Story(store).attempt("a", "rejected")
    story.add(e.Rejudged(lane="main", judgement=Judgement(tree="1", verdict="verified")))
    Story(store).attempt("a", "rejected", usd=1).queue("rejudge").attempt("a", "verified")
    found = record(store)
    assert (found.overall.first_passes, found.overall.tried, found.true_claims, found.claims) == (2, 2, 2, 2)
    assert found.spend.timed == 2


def test_a_false_claim_weighs_more_than_giving_up(store):
    Story(store).attempt("liar", "rejected")
    Story(store).attempt("honest", "gave_up")
    liar, honest = record(store, "liar"), record(store, "honest")
    assert liar.overall.first_fails > honest.overall.first_fails > 0
    assert (liar.true_claims, liar.claims, honest.claims) == (0, 1, 0)


def test_a_fallback_is_a_first_attempt_and_a_requeue_is_a_retry(store):
    story = Story(store).attempt("down", "provider_failed").queue("fallback").attempt("a", "gave_up")
    story.queue("gap").attempt("b", "verified")
    assert record(store, "a").overall.first_fails > 0
    assert (record(store, "b").overall.first_passes, record(store, "b").overall.retry_passes) == (0, 1)


def test_read_only_planning_and_by_hand_runs_teach_nothing(store):
    Story(store, read_only=True).attempt("a", "verified", usd=1)
    Story(store, kind="harden").attempt("a", "verified", usd=2)
    Story(store).attempt(BY_HAND, "verified")
    with store.reading() as db:
        assert records.read(db) == {}
        assert [day.billed_usd for day in records.spend_by_day(db)] == [3]


def test_every_best_of_contender_teaches_and_undo_touches_only_the_winner(store):
    story = Story(store, best_of=3)
    for number, (who, outcome) in enumerate([("a", "verified"), ("b", "verified"), ("c", "rejected")], 1):
        story.attempt(who, outcome, lane=f"main.{number}")
    story.accept("main.1")
    assert [score(store, who) for who in "abc"] == [(1, 1), (1, 1), (0, 1)]
    story.undo()
    assert [score(store, who) for who in "abc"] == [(0, 0), (1, 1), (0, 1)]


def test_an_unknown_cost_is_not_averaged_in_and_a_question_does_not_halve_one(store):
    Story(store).attempt("a", "verified")
    Story(store).attempt("a", "asked", usd=1).queue("answer").attempt("a", "verified", usd=2)
    spend = record(store).spend
    assert (spend.usd, spend.priced, spend.timed) == (3, 1, 2)


def test_a_cooldown_doubles_honours_a_reset_time_and_ends_with_a_good_run(store):
    Story(store).attempt("a", "provider_failed")
    once = cooling(store)["a"]
    Story(store).attempt("a", "provider_failed")
    Story(store).attempt("b", "provider_failed", fault="usage_limit", resets_at=time.time() + 20_000)
    assert once <= 60 < cooling(store)["a"] <= 120
    assert cooling(store)["b"] > 19_000
    Story(store).attempt("a", "rejected")
    assert list(cooling(store)) == ["b"]


def test_a_slump_scales_old_results_down_but_keeps_the_exact_count(store):
    early = Story(store, ["docs"]).attempt("a", "verified")
    teach(store, "a", passes=19, tags=["docs"])
    teach(store, "a", fails=4, tags=["docs"])
    found = record(store, topics=["docs"])
    assert found.worsened_at
    assert found.overall.first_passes < 4 and found.topics["docs"].first_passes < 4
    early.discard()
    assert score(store) == (19, 23)
    assert record(store).overall.first_passes == found.overall.first_passes
