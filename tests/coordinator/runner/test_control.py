"""What the user can do to a delegation that is under way."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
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
from support.repos import FIXED, QUICK_CHECK, WRONG, git, write
from support.shop_plans import HONEST, PLAN, TOTAL, file_plan, outcomes, paths, writer
from twokey.domain.requests import Accept, Cancel, Reject, Requeue, Resume, Steer, TakeOver
from twokey.planning.plans import plan_from, plan_to_toml


def working(d):
    return [lane.name for lane in d.lanes if lane.status == "working"]


def test_lanes_run_in_parallel_up_to_a_ceiling_that_delegations_share(shop, home, tmp_path):
    configure(home, {"mine": writer(until_exists(tmp_path / "go"))}, max_lanes=2)
    first = start(file_plan("a", "b", "c"))
    until(first, lambda d: working(d) == ["a", "b"])
    second = start(file_plan("d"))
    assert until(second, lambda d: d.driven).state == "queued"
    assert client().get(first).lane("c").status == "queued"
    (tmp_path / "go").touch()
    done = [until(each, lambda d: not d.busy) for each in (first, second)]
    spans = [(lane.last.started_at, lane.last.ended_at) for d in done for lane in d.lanes]
    assert max(sum(begin <= moment < end for begin, end in spans) for moment, _ in spans) == 2
    assert [d.verdict for d in done] == ["verified"] * 2


def test_steering_continues_the_child_with_its_files_in_the_same_attempt(shop, home):
    waits = 'grep -q "Use round" "$TWOKEY_BRIEF" || { echo x > billing/early.txt; echo ready; sleep 600; }'
    configure(home, {"mine": child({TOTAL: FIXED}, {"files": None}, waits)})
    delegation = start(PLAN)
    until_said(delegation, "ready")
    _, d = act(delegation, Steer(text="Use round."))
    assert (outcomes(d), d.lanes[0].last.steering) == (["verified"], ("Use round.",))
    assert paths(d) == ["billing/early.txt", TOTAL]


def test_cancel_keeps_the_work_and_resume_goes_on_from_it(shop, home):
    first = child({"a/early.txt": "x"}, script="echo ready; sleep 600")
    configure(
        home, {"mine": child(lanes={"a": child(attempts=[first, writer()]), "*": writer()})}, max_lanes=1
    )
    delegation = start(file_plan("a", "b"))
    until_said(delegation, "ready")
    assert not act_now(delegation, Requeue(lane="a")).ok
    _, d = act(delegation, Cancel())
    assert (d.state, [lane.outcome for lane in d.lanes]) == ("cancelled", ["cancelled"] * 2)
    assert paths(act(d, Resume())[1]) == ["a/early.txt", "a/out.txt", "b/out.txt"]


def act_now(delegation, request):
    return client().perform(delegation, request)


def test_quiet_child_is_flagged_as_stalled(shop, home):
    configure(home, {"mine": child(script="sleep 600")}, stall_s=0.2)
    delegation = start(PLAN)
    until(delegation, lambda d: d.lanes[0].last and d.lanes[0].last.stalled)
    assert outcomes(act(delegation, Cancel(lane="main"))[1]) == ["cancelled"]


def test_discarded_work_can_be_brought_back(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN)
    assert act(d, Reject())[1].state == "discarded"
    assert not act(d, Accept(tree=d.candidate.tree))[0].ok
    assert act(d, Resume())[1].state == "awaiting_consent"


@pytest.mark.parametrize(("content", "commits"), [(FIXED, 2), (WRONG, 1)])
def test_consent_given_during_the_gate_commits_only_if_it_verifies(shop, home, tmp_path, content, commits):
    configure(home, {"mine": child({TOTAL: content})})
    delegation = start({**PLAN, "checks": [f"{until_exists(tmp_path / 'go')}; {QUICK_CHECK}"]}, attempts=1)
    tree = until(delegation, lambda d: d.lanes[0].status == "judging").lanes[0].tree
    client().request(delegation, Accept(tree=tree, if_verified=True))
    (tmp_path / "go").touch()
    until(delegation, lambda d: not d.busy)
    assert int(git(shop, "rev-list", "--count", "HEAD")) == commits


def test_work_done_by_hand_goes_through_the_gate_and_its_folder_stays_until_it_lands(shop, home):
    ran = twokey("run", "Round once.", "--check", QUICK_CHECK, "--tag=python", "--by-hand", "--json")
    folder = Path(ran.json["lanes"][0]["folder"])
    write(folder, {TOTAL: WRONG})
    assert twokey("resume", "last", "--json").json["verdict"] == "rejected"
    configure(home, {"mine": writer()})
    delegate(file_plan("a"))
    assert (folder / TOTAL).read_text() == WRONG
    write(folder, {TOTAL: FIXED})
    resumed = twokey("resume", ran.json["id"], "--json")
    assert (resumed.code, [each["outcome"] for each in resumed.json["lanes"][0]["attempts"]]) == (
        0,
        ["rejected", "verified"],
    )
    write(folder, {"afterthought.txt": "x"})
    delegate(file_plan("b"))
    assert "afterthought.txt" in twokey("resume", ran.json["id"], "--json").json["files"]


def test_taking_over_starts_from_the_childs_files(shop, home):
    configure(home, {"mine": child({TOTAL: WRONG})})
    _, d = act(delegate(PLAN, attempts=1), TakeOver(lane="main"))
    assert Path(d.lanes[0].last.checkout, TOTAL).read_text() == WRONG


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGHUP])
def test_ended_runner_leaves_no_child_and_resume_skips_finished_lanes(shop, home, tmp_path, how):
    stuck = child({"b/early.txt": "x"}, script="echo ready; sleep 600")
    configure(
        home, {"mine": child(lanes={"b": child(attempts=[stuck, writer()]), "*": writer()})}, max_lanes=1
    )
    (tmp_path / "plan.toml").write_text(plan_to_toml(plan_from(file_plan("a", "b", "c"), "plan")))
    argv = [sys.executable, "-m", "twokey", "run", tmp_path / "plan.toml"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as runner:
        delegation = next(line.split()[1] for line in runner.stderr if line.startswith("delegation:"))
        until_said(delegation, "ready")
        family = psutil.Process(runner.pid).children(recursive=True)
        os.kill(runner.pid, how)
        runner.communicate()
    until(delegation, lambda _: not any(map(alive, family)))
    d = client().get(delegation)
    assert (d.state, outcomes(d, 1)) == ("interrupted", ["interrupted"])
    _, d = act(d, Resume())
    assert [len(lane.attempts) for lane in d.lanes] == [1, 2, 1]
    assert paths(d) == ["a/out.txt", "b/early.txt", "b/out.txt", "c/out.txt"]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_notify_command_hears_when_the_user_is_needed(shop, home, tmp_path):
    heard = tmp_path / "heard"
    notify = ["sh", "-c", f'echo "$TWOKEY_STATE $1" > {heard}.new; mv {heard}.new {heard}', "-", "{message}"]
    configure(home, {"mine": HONEST}, notify=notify)
    d = delegate({**PLAN, "goal": "Round $(once)."})
    until(d.id, lambda _: heard.exists())
    assert heard.read_text() == "awaiting_consent Round $(once). (verified, waits for your consent)\n"
