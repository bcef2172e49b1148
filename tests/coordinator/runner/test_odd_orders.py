"""Requests that come at awkward moments: during the gate, during a landing, or after a partial one."""

import os
import signal
import threading
from pathlib import Path

import pytest

from support.delegations import (
    act,
    child,
    client,
    configure,
    delegate,
    start,
    twokey,
    until,
    until_exists,
    until_said,
)
from support.repos import FIXED, QUICK_CHECK, SHOP, commit, git, make_repo, write
from support.shop_plans import HONEST, MISTAKEN, OBJECTION, PLAN, TOTAL, file_plan, outcomes, paths, writer
from twokey.coordinator.client import Client
from twokey.coordinator.landing import land
from twokey.coordinator.routing.needs import HAND_WISH
from twokey.domain import events as e
from twokey.domain.plan import Plan
from twokey.domain.requests import Accept, Cancel, Reject, Requeue, Resume, Select, Steer, TakeOver

pytestmark = pytest.mark.slow

STUCK = child({"b/early.txt": "x"}, script="echo ready; sleep 600")


def at_rest(delegation):
    return until(delegation, lambda d: not d.busy)


def take(delegation, lane):
    """The candidate of one lane, while the others go on."""
    until(delegation, lambda d: d.lane(lane).verdict)
    assert client().perform(delegation, Select(lanes=(lane,))).ok
    return client().get(delegation).candidate


def test_landing_one_contender_stops_its_rival_for_good(shop, home):
    lanes = {"main.1": HONEST, "main.2": STUCK, "b": child(reply=OBJECTION)}
    configure(home, {"one": child(lanes=lanes), "two": child(lanes=lanes)})
    contest = {"name": "main", "scope": ["billing/"], "checks": [QUICK_CHECK], "best_of": 2}
    delegation = start({**file_plan("b"), "lanes": [contest, *file_plan("b")["lanes"]]})
    until_said(delegation, "ready")
    _, d = act(delegation, Accept(tree=take(delegation, "main.1").tree))
    assert [lane.status for lane in d.lanes] == ["landed", "dropped", "stopped"]
    assert outcomes(d, 1) == ["cancelled"]


def test_optional_lane_cannot_reopen_what_was_committed(shop, home):
    configure(home, {"mine": child(lanes={"b": STUCK, "*": writer()})}, max_lanes=1)
    plan = file_plan("a", "b", "c")
    plan["lanes"][1]["optional"] = plan["lanes"][2]["optional"] = True
    delegation = start(plan)
    until_said(delegation, "ready")
    _, d = act(delegation, Accept(tree=take(delegation, "a").tree))
    assert (d.state, outcomes(d, 1), outcomes(d, 2)) == ("committed", ["cancelled"], [])
    assert [file.path for file in d.lane("b").files] == ["b/early.txt"]


def test_picked_lanes_stay_the_candidate_when_another_goes_again(shop, home, tmp_path):
    retried = child(attempts=[child(script=until_exists(tmp_path / "go")), writer()])
    configure(home, {"mine": child(lanes={"b": retried, "*": writer()})})
    delegation = start(file_plan("a", "b"))
    take(delegation, "a")
    (tmp_path / "go").touch()
    assert outcomes(at_rest(delegation), 1) == ["rejected", "verified"]
    assert [entry.event.type for entry in client().store.entries(delegation)].count("candidate_formed") == 1


def test_report_and_diff_are_of_what_landed_once_the_rest_is_dropped(shop, home):
    configure(home, {"mine": child(lanes={"b": child(reply=OBJECTION), "*": writer()})})
    delegate(file_plan("a", "b"))
    assert twokey("accept", "last", "--lane", "a", "--yes").code == 0
    assert twokey("reject", "last").code == 0
    waited = twokey("wait", "last", "--json")
    report, tree = waited.json, git(shop, "rev-parse", "HEAD^{tree}")
    assert (waited.code, report["state"], report["verdict"], report["tree"]) == (
        0,
        "committed",
        "verified",
        tree,
    )
    assert twokey("diff", "last").out == twokey("diff", "last", "--lane", "a").out != ""


def test_early_consent_to_an_interrupted_gate_is_refused_not_waited_for(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN)
    unjudged = e.CandidateFormed(candidate=d.candidate.but(judgement=None))
    client().store.append(d.id, unjudged, e.Interrupted(reason="Stopped."))
    client().request(d.id, Accept(tree=d.candidate.tree, if_verified=True))
    d = at_rest(d.id)
    assert (d.state, d.asks[-1].settled.ok, d.commit) == ("interrupted", False, None)


def test_early_consent_is_withdrawn_when_its_command_is_interrupted(shop, home, tmp_path):
    configure(home, {"mine": HONEST})
    delegation = start({**PLAN, "checks": [f"{until_exists(tmp_path / 'go')}; {QUICK_CHECK}"]})
    until(delegation, lambda d: d.lanes[0].status == "judging")

    class Impatient(Client):
        def answer(self, delegation, seq):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tree = client().get(delegation).lanes[0].tree
        Impatient(home, shop).perform(delegation, Accept(tree=tree, if_verified=True))
    (tmp_path / "go").touch()
    assert at_rest(delegation).state == "awaiting_consent"


def test_only_a_cancel_of_the_whole_stops_a_landing_and_it_says_so(shop, home, tmp_path):
    hook = shop / ".git/hooks/pre-commit"
    write(shop, {hook: f"#!/bin/sh\ntouch {tmp_path}/begun\nsleep 600\n"})
    hook.chmod(0o755)
    configure(home, {"mine": HONEST}, sandbox="off")
    d, asker = delegate(PLAN), client()
    consent = asker.request(d.id, Accept(tree=d.candidate.tree))
    until(d.id, lambda _: (tmp_path / "begun").exists())
    assert not asker.perform(d.id, Cancel(lane="main")).ok
    assert [ask.seq for ask in asker.get(d.id).pending] == [consent]
    answer, d = act(d, Cancel())
    assert (answer.ok, asker.answer(d.id, consent).ok, d.state) == (True, False, "awaiting_consent")


def test_request_that_is_refused_during_a_landing_leaves_it_alone(shop, home):
    configure(home, {"mine": HONEST})
    d, asker = delegate(PLAN), client()
    go_on = threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        # The real step, held open.
        move = land.move_branch
        patch.setattr(land, "move_branch", lambda *a, **k: go_on.wait(20) and move(*a, **k))
        asker.request(d.id, Accept(tree=d.candidate.tree))
        until(d.id, lambda d: d.landing)
        assert not asker.perform(d.id, Steer(text="Too late.")).ok
        go_on.set()
        d = at_rest(d.id)
    assert [landing.commit for landing in d.landings] == [git(shop, "rev-parse", "HEAD")]
    assert "landing_abandoned" not in [entry.event.type for entry in asker.store.entries(d.id)]


def test_budget_can_be_raised_mid_run_and_cancel_uses_up_no_attempt(shop, home):
    configure(home, {"mine": child(attempts=[child(script="echo ready; sleep 600"), MISTAKEN, HONEST])})
    delegation = start(PLAN, attempts=2)
    until_said(delegation, "ready")
    client().perform(delegation, Resume(budget_usd=25))
    assert act(delegation, Cancel())[1].terms.budget_usd == 25
    assert outcomes(act(delegation, Resume())[1]) == ["cancelled", "rejected", "verified"]


def test_revised_plan_can_change_best_of_and_known_failures(shop, home):
    configure(home, {"one": HONEST, "two": HONEST})
    revised = Plan.model_validate({**PLAN, "best_of": 2, "known_failures": ["tests/test_old.py::test_x"]})
    _, d = act(delegate(PLAN), Requeue(plan=revised))
    assert [(lane.status, len(lane.attempts)) for lane in d.lanes] == [("dropped", 1), *[("stopped", 1)] * 2]
    assert d.terms.known_failures == revised.known_failures
    assert "round(sum" in twokey("diff", d.id, "--lane", "main").out


def test_revised_plan_file_keeps_a_route_that_an_option_fixed(shop, home, tmp_path):
    configure(home, {"one": HONEST, "two": HONEST})
    write(tmp_path, {"plan.toml": f'goal = "Round once."\nchecks = ["{QUICK_CHECK}"]\n'})
    twokey("run", tmp_path / "plan.toml", "--provider", "two")
    assert twokey("requeue", "last", "--plan", tmp_path / "plan.toml", "-m", "Once more.").code == 0
    lane = client().get(client().resolve("last")).lanes[0]
    assert (lane.spec.provider, "Once more." in lane.last.brief.text) == ("two", True)


def test_provider_mended_while_other_lanes_run_is_the_one_that_resumes(shop, home, tmp_path):
    slow = writer(until_exists(tmp_path / "go"))
    configure(home, {"mine": {"kind": "command", "command": ["mistyped"]}, "slow": slow})
    plan = file_plan("a", "b", provider="slow")
    plan["lanes"][0]["provider"] = "mine"
    delegation = start(plan)
    until(delegation, lambda d: d.lane("a").outcome == "provider_failed" and d.lane("b").last)
    configure(home, {"mine": writer(), "slow": slow})
    assert client().perform(delegation, Resume()).ok
    (tmp_path / "go").touch()
    assert paths(at_rest(delegation)) == ["a/out.txt", "b/out.txt"]


def test_run_can_be_watched_and_cancelled_with_a_broken_config(shop, home):
    configure(home, {"mine": STUCK})
    delegation = start(PLAN)
    until_said(delegation, "ready")
    home.config_file.write_text("attempts = [")
    assert twokey("show", "last", "--json").json["state"] == "running"
    assert twokey("cancel", "last").code == 0
    asks = at_rest(delegation).asks
    assert (twokey("resume", "last").code, client().get(delegation).asks) == (2, asks)


def test_work_in_a_repository_that_has_gone_can_be_discarded(shop, home, tmp_path, monkeypatch):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN)
    monkeypatch.chdir(tmp_path)
    shop.rename(tmp_path / "moved")
    assert twokey("accept", d.id, "--yes").code == 2
    assert twokey("reject", d.id, "--json").json["state"] == "discarded"
    make_repo(shop, SHOP)
    assert "no longer holds the work" in twokey("diff", d.id).err


def test_files_that_could_not_be_stored_are_what_resume_goes_on_from(shop, home, tmp_path):
    first = child({"b/early.txt": "x"}, script=f"echo ready; {until_exists(tmp_path / 'go')}")
    configure(home, {"mine": child(attempts=[first, writer()])})
    delegation = start({**file_plan("b"), "lanes": [{"name": "b"}]})
    until_said(delegation, "ready")
    shop.rename(tmp_path / "moved")
    (tmp_path / "go").touch()
    assert at_rest(delegation).lanes[0].tree is None
    (tmp_path / "moved").rename(shop)
    assert paths(act(delegation, Resume())[1]) == ["b/early.txt", "b/out.txt"]


def test_feedback_reaches_the_change_on_offer_when_an_optional_lane_has_failed(shop, home):
    configure(home, {"mine": child(lanes={"b": child(reply=OBJECTION), "*": writer()})})
    plan = file_plan("a", "b")
    plan["lanes"][1]["optional"] = True
    _, d = act(delegate(plan), Requeue(feedback="Shorter."))
    assert "Shorter." in d.lane("a").last.brief.text


def test_killed_runner_is_not_blamed_for_a_later_request_from_elsewhere(shop, home, monkeypatch):
    # The relative PATH also shows that a detached runner finds what the command that started it does.
    write(shop, {"bin/agent": f"#!/bin/sh\n{STUCK.script}"})
    (shop / "bin/agent").chmod(0o755)
    commit(shop, {})
    monkeypatch.setenv("PATH", "bin", prepend=os.pathsep)
    configure(home, {"mine": {"kind": "command", "command": ["agent"]}})
    board = Client(home, shop, "tui")
    delegation = board.start(board.propose(Plan.model_validate(PLAN)))
    until_said(delegation, "ready")
    runner = next(x.event for x in board.store.entries(delegation) if x.event.type == "runner_started")
    os.kill(runner.pid, signal.SIGKILL)
    until(delegation, lambda d: d.state == "interrupted")
    seq = client().ask(delegation, Resume())
    assert [ask.seq for ask in board.get(delegation).pending] == [seq]


def test_command_that_stops_one_lane_does_not_stay_to_run_the_others(shop, home, tmp_path):
    configure(home, {"mine": writer(until_exists(tmp_path / "go"))})
    command = client("cli")
    delegation = command.open(command.propose(Plan.model_validate(file_plan("a", "b"))))
    release = threading.Timer(60, (tmp_path / "go").touch)
    release.start()
    assert command.perform(delegation, Reject(lane="a")).ok
    release.cancel()
    assert command.get(delegation).busy
    (tmp_path / "go").touch()
    assert paths(at_rest(delegation)) == ["b/out.txt"]


def test_work_by_hand_that_was_interrupted_on_its_way_to_the_gate_can_be_taken_back(shop, home):
    d = delegate({**PLAN, "by_hand": True})
    write(Path(d.lanes[0].last.checkout), {TOTAL: FIXED})
    handed_in = e.LaneQueued(lane="main", why="rejudge", wish=HAND_WISH)
    client().store.append(d.id, handed_in, e.Interrupted(reason="Stopped."))
    assert act(d, TakeOver(lane="main"))[1].lanes[0].status == "by_hand"
    assert act(d, Resume())[1].verdict == "verified"
