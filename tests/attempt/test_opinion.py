import asyncio
import json
from dataclasses import replace

import pytest

from support.delegations import child, configure, twokey
from support.repos import FIXED, QUICK_CHECK
from twokey.attempt.opinion import second_opinion
from twokey.domain.attempt import Handback, Order
from twokey.domain.brief import Brief
from twokey.domain.claim import Claim
from twokey.domain.route import Route
from twokey.domain.settings import Config
from twokey.domain.verdict import Criteria, Judgement
from twokey.workspace.trees import write_files


def replying(**delta):
    return f"echo '{json.dumps(delta)}'"


def ask(site, *scripts, timeout_s=120):
    providers = {f"r{n}": {"kind": "command", "command": ["sh", "-c", s]} for n, s in enumerate(scripts)}
    site, base = replace(site, config=Config.model_validate({"providers": providers})), site.repo.head()
    tree = write_files(site.repo, base, {"billing/total.py": FIXED.encode()})
    order = Order(
        delegation="d",
        lane="main",
        number=1,
        route=Route(provider="mine", model="default"),
        brief=Brief(text="Implement."),
        criteria=Criteria(base=base),
        timeout_s=timeout_s,
        reviewers=tuple(Route(provider=name, model="default") for name in providers),
        review_brief=Brief(role="second-opinion", text="THE PLAN"),
    )
    handback = Handback(tree=tree, answer="MY CLAIM", claim=Claim(decision="implemented", summary="MY CLAIM"))
    heard = []
    judgement = asyncio.run(
        second_opinion(site, order, handback, Judgement(tree=tree, verdict="verified"), heard.append)
    )
    return judgement, heard


def test_reviewer_sees_plan_diff_and_result_but_not_the_claim(site):
    script = f"cat; echo role=$TWOKEY_ROLE; sed s/^/file:/ billing/total.py; {replying(confidence='high')}"
    judgement, heard = ask(site, script)
    said = "\n".join(line.text for line in heard)
    for shown in ("THE PLAN", "+    return round(sum", "file:    return round(sum", "role=second-opinion"):
        assert shown in said
    assert "MY CLAIM" not in said
    assert (judgement.verdict, judgement.second_opinion.confidence) == ("verified", "high")


@pytest.mark.parametrize(("confidence", "verdict"), [("High", "needs_review"), ("low", "verified")])
def test_doubt_at_most_asks_for_review_and_points_at_its_line(site, confidence, verdict):
    judgement, _ = ask(site, replying(Challenges="billing/total.py:2 ignores tax", confidence=confidence))
    assert (judgement.verdict, judgement.gap) == (verdict, "")
    assert [(f.kind, f.path, f.line) for f in judgement.findings] == [
        ("second_opinion", "billing/total.py", 2)
    ]


def test_next_reviewer_is_asked_when_one_fails_or_gives_no_delta(site):
    judgement, _ = ask(site, "exit 75", "echo fine", replying(gaps=["no test"], confidence="medium"))
    assert judgement.second_opinion.gaps == ("no test",)


@pytest.mark.parametrize(
    ("scripts", "timeout_s", "why"),
    [
        ((), 120, "no other provider"),
        (("exit 75",), 120, "exited with 75"),
        (("sleep 60",), 0.1, "no answer"),
    ],
)
def test_report_says_when_no_opinion_could_be_had(site, scripts, timeout_s, why):
    judgement, _ = ask(site, *scripts, timeout_s=timeout_s)
    assert (judgement.verdict, judgement.second_opinion) == ("verified", None)
    assert "No second opinion" in judgement.uncertain[0] and why in judgement.uncertain[0]


def test_cost_of_an_opinion_is_emitted(site, monkeypatch):
    from twokey.agents import command
    from twokey.agents.protocol import Reply
    from twokey.domain.activity import Session, Usage

    async def model(job, emit):
        emit(Session(token="theirs"))
        emit(Usage(cost_usd=0.25))
        return Reply(data={"confidence": "high"})

    monkeypatch.setattr(command, "run", model)
    _, heard = ask(site, "unused")
    assert [said for said in heard if isinstance(said, Usage | Session)] == [Usage(cost_usd=0.25)]


@pytest.mark.parametrize(
    ("script", "verdict", "said"),
    [
        (replying(gaps=["no test"], confidence="high"), "needs_review", "1 doubt"),
        ("exit 75", "verified", "No second"),
    ],
)
def test_opinion_from_another_provider_reaches_the_report(shop, home, script, verdict, said):
    other = {"kind": "command", "command": ["sh", "-c", script]}
    configure(
        home,
        providers={"mine": child(files={"billing/total.py": FIXED}), "other": other},
        second_opinion=True,
    )
    ran = twokey("run", "Round once.", "--check", QUICK_CHECK, "--provider", "mine", "--json")
    assert ran.json["verdict"] == verdict
    assert any(said in text for text in ran.json["uncertain"])


@pytest.mark.parametrize(
    "reply",
    [{"decision": "disagree", "objections": ["It loses data."]}, {"delta": {"gaps": ["It loses data."]}}],
)
def test_a_doubt_in_another_shape_is_not_taken_for_no_objection(site, reply):
    judgement, _ = ask(site, replying(**reply, confidence="high"))
    assert judgement.verdict == "needs_review" and "It loses data." in judgement.findings[0].message
