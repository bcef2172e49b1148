"""The `litellm` agent inside real delegations."""

import pytest

from support.builtin import FIX, finish, provider_at
from support.delegations import PATIENCE_S, act, child, configure, delegate, start, twokey
from support.model_server import Call, Cut, Fail, Hang, ModelServer, Say
from support.repos import FIXED, QUICK_CHECK, WRONG, git
from twokey.domain.requests import Steer

PLAN = {"goal": "Round once, on the total.", "scope": ["billing/"], "checks": [QUICK_CHECK]}
DONE = finish(files=["billing/total.py"])


@pytest.fixture
def server(shop, home):
    with ModelServer() as server:
        spare = child({"billing/total.py": FIXED})
        configure(home, providers={"api": provider_at(server.url), "spare": spare}, attempts=2)
        yield server


def plan(**more):
    return PLAN | {"provider": "api", **more}


def outcomes():
    report = twokey("show", "last", "--json").json
    return [(attempt["provider"], attempt["outcome"]) for attempt in report["lanes"][0]["attempts"]]


def test_steering_continues_with_the_files_and_the_conversation(shop, server):
    server.script(Call("write", {"path": "billing/note.txt", "content": "Begun.\n"}), Hang("Next I will…"))
    delegation = start(plan())
    assert server.hanging.wait(PATIENCE_S)
    server.script(FIX, finish(files=["billing/note.txt", "billing/total.py"]))
    _, d = act(delegation, Steer(text="Use round(sum(prices), 2)."))
    steered = server.requests[2]
    assert "Use round(sum(prices), 2)." in steered.body["messages"][-1]["content"]
    assert steered.results == ["Wrote billing/note.txt (+1 -0)."]
    assert outcomes() == [("api", "verified")]
    assert git(shop, "show", f"{d.candidate.tree}:billing/note.txt") == "Begun."


def test_a_question_waits_with_its_edits_and_the_answer_grants_scope(shop, server):
    server.script(FIX, finish("question", "May I note this in the README?", scope=["README.md"]))
    d = delegate(plan())
    assert (d.state, outcomes()) == ("needs_attention", [("api", "asked")])
    note = Call("write", {"path": "README.md", "content": "# Shop\nTotals round once.\n"})
    server.script(note, finish(files=["README.md", "billing/total.py"]))
    _, d = act(d, Steer(text="Yes, one line.", scope=("README.md",)))
    last = server.requests[-1]
    assert "Yes, one line." in last.text and "Wrote billing/total.py" in last.results[0]
    assert "outside your scope" not in last.results[-1]
    assert outcomes()[-1] == ("api", "verified")
    assert git(shop, "diff", "--name-only", "HEAD", d.candidate.tree) == "README.md\nbilling/total.py"


def test_a_rejected_change_goes_back_to_the_same_conversation_with_its_gap(shop, server):
    wrong, right = (Call("write", {"path": "billing/total.py", "content": text}) for text in (WRONG, FIXED))
    server.script(wrong, DONE, right, DONE)
    delegate(plan())
    assert outcomes() == [("api", "rejected"), ("api", "verified")]
    again = server.requests[2]
    assert len(again.results) == 2 and QUICK_CHECK in again.body["messages"][-1]["content"]
    assert str(shop) not in again.text


@pytest.mark.parametrize("failure", [Fail(401), Fail(429, retry_after=60)])
def test_a_startup_failure_moves_on_to_the_fallback(server, failure):
    server.script(failure)
    delegate(plan(fallbacks=[{"provider": "spare"}]))
    assert outcomes() == [("api", "provider_failed"), ("spare", "verified")]


def test_a_stream_cut_after_an_edit_keeps_the_work_and_waits(shop, server):
    server.script(FIX, Cut())
    d = delegate(plan(fallbacks=[{"provider": "spare"}]))
    assert outcomes() == [("api", "provider_failed")]
    assert git(shop, "show", f"{d.lanes[0].tree}:billing/total.py") == FIXED.strip()


def test_the_shell_cannot_commit(shop, server):
    server.script(Say(calls=[FIX, Call("shell", {"command": "git commit -am Mine"})]), DONE)
    delegate(plan())
    assert not server.requests[-1].results[1].startswith("Exit code 0")
    assert git(shop, "log", "--branches", "--format=%s") == "Start"
