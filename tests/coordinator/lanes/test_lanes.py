import pytest

from support.delegations import NO_REPLY, act, child, configure, delegate
from support.repos import BUGGY, FIXED, QUICK_CHECK, WRONG, git
from support.shop_plans import HONEST, MISTAKEN, OBJECTION, PLAN, TOTAL, outcomes, paths
from twokey.domain.brief import CLAUSE
from twokey.domain.requests import Requeue, Resume, Steer
from twokey.domain.route import Wish


def test_verified_work_waits_for_consent_and_touches_nothing(shop, home):
    configure(home, {"mine": HONEST})
    head = git(shop, "rev-parse", "HEAD")
    d = delegate(PLAN)
    assert (d.state, d.verdict) == ("awaiting_consent", "verified")
    assert git(shop, "show", f"{d.candidate.tree}:{TOTAL}") == FIXED.strip()
    assert (git(shop, "rev-parse", "HEAD"), git(shop, "status", "--porcelain")) == (head, "")
    assert (shop / TOTAL).read_text() == BUGGY


def test_brief_stands_alone_and_omits_the_checkout(shop, home):
    configure(home, {"mine": HONEST})
    plan = {
        **PLAN,
        "background": f"See {shop}/README.md",
        "steps": ["Sum first."],
        "constraints": ["Keep names."],
    }
    text = delegate(plan).lanes[0].last.brief.text
    wanted = (CLAUSE, git(shop, "rev-parse", "HEAD"), "1. Sum first.", "Keep names.", "billing/", QUICK_CHECK)
    assert [part for part in wanted if part not in text] == []
    assert str(shop) not in text


def test_false_claim_is_requeued_with_its_gap_and_continues_from_its_files(shop, home):
    second = child({TOTAL: FIXED}, {"files": [TOTAL, "billing/notes.txt"]})
    configure(home, {"mine": child(attempts=[child({TOTAL: WRONG, "billing/notes.txt": "x"}), second])})
    d = delegate(PLAN)
    assert outcomes(d) == ["rejected", "verified"]
    assert QUICK_CHECK in d.lanes[0].last.brief.follow_up
    assert paths(d) == ["billing/notes.txt", TOTAL]


def test_new_route_starts_from_the_base(shop, home):
    sloppy = child({TOTAL: WRONG, "billing/junk.txt": "x"})
    configure(home, {"sloppy": sloppy, "good": HONEST})
    d = delegate({**PLAN, "provider": "sloppy"}, attempts=1)
    _, d = act(d, Requeue(wish=Wish(provider="good")))
    assert paths(d) == [TOTAL]
    assert git(shop, "show", f"{d.lanes[0].attempts[0].tree}:billing/junk.txt") == "x"


@pytest.mark.parametrize(
    ("failing", "outcome"), [(MISTAKEN, "rejected"), (child(reply={"decision": "gave_up"}), "gave_up")]
)
def test_attempts_stop_at_the_approved_limit(shop, home, failing, outcome):
    configure(home, {"mine": failing})
    d = delegate(PLAN, attempts=2)
    assert (outcomes(d), d.state) == ([outcome] * 2, "needs_attention")


def test_objection_with_edits_is_never_verified_or_retried(shop, home):
    configure(home, {"a": child({TOTAL: FIXED}, OBJECTION), "b": child({TOTAL: FIXED}, OBJECTION)})
    d = delegate(PLAN)
    assert (outcomes(d), d.state, d.verdict, d.candidate) == (["objected"], "needs_attention", None, None)
    assert d.lanes[0].claim.alternatives == ("Keep cents.",)
    assert git(shop, "show", f"{d.lanes[0].tree}:{TOTAL}") == FIXED.strip()


def test_revised_plan_is_dispatched_without_the_objectors_edits(shop, home):
    configure(home, {"mine": child(attempts=[child({"billing/junk.txt": "x"}, OBJECTION), HONEST])})
    d = delegate(PLAN)
    _, d = act(d, Requeue(plan=d.plan.but(background="Tax is on the total."), feedback="Go on."))
    brief = d.lanes[0].last.brief
    assert paths(d) == [TOTAL]
    assert "Tax is on the total." in brief.follow_up and "Go on." in brief.text


def test_child_with_no_reply_is_still_judged(shop, home):
    configure(home, {"mine": child({TOTAL: FIXED}, NO_REPLY)})
    assert delegate(PLAN).state == "awaiting_consent"


def test_question_waits_with_edits_kept_and_uses_no_attempt(shop, home):
    asks = child({TOTAL: FIXED}, {"decision": "question", "summary": "May I edit the README?"})
    goes_on = child({"README.md": "New\n"}, {"files": [TOTAL, "README.md"]})
    configure(home, {"mine": child(attempts=[asks, goes_on])})
    d = delegate(PLAN, attempts=1)
    assert (outcomes(d), d.state) == (["asked"], "needs_attention")
    _, d = act(d, Steer(text="Yes, briefly.", scope=("README.md",)))
    assert (outcomes(d), len(d.candidate.files)) == (["asked", "verified"], 2)
    assert "Yes, briefly." in d.lanes[0].last.brief.text


def test_timeout_keeps_the_work_and_waits_for_the_user(shop, home):
    configure(
        home,
        {
            "mine": child(
                attempts=[child({TOTAL: FIXED}, script="sleep 600"), child(reply={"files": [TOTAL]})]
            )
        },
    )
    d = delegate(PLAN, timeout_s=2)
    assert (outcomes(d), d.state) == (["timed_out"], "needs_attention")
    assert outcomes(act(d, Resume())[1]) == ["timed_out", "verified"]


def test_no_check_is_never_called_verified(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN, no_check=True)
    assert (d.state, d.verdict) == ("awaiting_consent", "unverified")


def test_read_only_lane_offers_nothing_to_commit_and_takes_a_follow_up(shop, home):
    configure(home, {"mine": child(reply={"summary": "It rounds each line."})})
    d = delegate({"goal": "How does it round?", "read_only": True})
    assert (d.state, d.candidate, d.lanes[0].last.answer) == ("completed", None, "It rounds each line.")
    _, d = act(d, Requeue(feedback="And tax?"))
    text = d.lanes[0].last.brief.text
    assert d.state == "completed" and "And tax?" in text and "It rounds each line." in text
