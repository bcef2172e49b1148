"""Backlogs, suspended runners and full disks: whoever waits knows what for, and nobody is blamed."""

import os
import shutil
import signal
import threading
import time
from contextlib import suppress

import psutil
import pytest

from support.confinement import wait_until
from support.delegations import (
    act,
    child,
    client,
    configure,
    delegate,
    propose,
    until,
    until_exists,
    until_said,
)
from support.shop_plans import HONEST, MISTAKEN, PLAN, file_plan, outcomes, writer
from twokey.coordinator.client import Client
from twokey.domain.requests import Cancel, Resume, Steer


def test_a_backlog_gets_runners_oldest_first_and_only_under_the_ceiling(shop, home, tmp_path):
    configure(home, {"mine": writer(until_exists(tmp_path / "go"))}, max_lanes=2)
    ids = client().start_all([propose(file_plan("a"))] * 5)
    for each in ids[:2]:
        until(each, lambda d: d.lanes[0].status == "working")
    assert [client().get(each).started for each in ids] == [True, True, False, False, False]
    assert act(ids[3], Cancel())[1].state == "cancelled"
    (tmp_path / "go").touch()
    assert client().wait(ids, 120)
    assert [client().get(each).verdict for each in ids] == ["verified"] * 3 + [None, "verified"]


def test_a_command_names_a_suspended_runner_and_cancel_still_works(shop, home):
    configure(home, {"mine": child(script="echo ready; sleep 600")})
    delegation = Client(home, shop).start(propose(PLAN))
    until_said(delegation, "ready")
    runner = psutil.Process(client().get(delegation).runner_pid)
    os.kill(runner.pid, signal.SIGSTOP)
    try:
        steering, said = client(), []
        steering.tell = said.append
        thread = threading.Thread(target=steering.perform, args=(delegation, Steer(text="Faster.")))
        thread.start()
        until(delegation, lambda _: said)
        assert f"process {runner.pid}" in said[0] and "suspended" in said[0]
        assert act(delegation, Cancel())[1].state == "cancelled"
        thread.join()
    finally:
        with suppress(psutil.NoSuchProcess):
            runner.resume()


def test_a_lane_says_that_it_waits_for_another_delegations_slot(shop, home, tmp_path):
    configure(home, {"mine": writer(until_exists(tmp_path / "go"))}, max_lanes=1)
    first = client().start(propose(file_plan("a")))
    until(first, lambda d: d.lanes[0].status == "working")
    second = client().start(propose(file_plan("a")))
    until_said(second, "Waiting for a free slot")
    (tmp_path / "go").touch()
    assert client().wait([first, second], 120)


def test_a_failure_on_a_full_disk_costs_no_attempt(shop, home, monkeypatch):
    configure(home, {"mine": child(attempts=[MISTAKEN, HONEST])})
    usage = shutil.disk_usage

    def full_once_the_child_has_run(folder):
        written = any("+ 1" in path.read_text() for path in home.checkouts.rglob("total.py"))
        return usage(folder)._replace(free=0) if written else usage(folder)

    with monkeypatch.context() as disk:
        disk.setattr(shutil, "disk_usage", full_once_the_child_has_run)
        d = delegate(PLAN)
    assert (outcomes(d), d.lanes[0].attempts_used) == (["interrupted"], 0)
    assert "is full" in d.lanes[0].last.result.detail
    assert act(d, Resume())[1].verdict == "verified"


@pytest.mark.slow
def test_a_suspension_past_the_time_limit_is_no_timeout_and_no_part_of_the_record(shop, home, tmp_path):
    configure(home, {"mine": writer(f"echo ready; {until_exists(tmp_path / 'go')}")})
    delegation = Client(home, shop).start(propose(file_plan("a"), timeout_s=5))
    until_said(delegation, "ready")
    runner = psutil.Process(client().get(delegation).runner_pid)
    runner.suspend()
    (tmp_path / "go").touch()
    time.sleep(6)
    runner.resume()
    attempt = until(delegation, lambda d: not d.busy).lanes[0].last
    assert attempt.outcome == "verified" and attempt.suspended_s >= 5.9


@pytest.mark.slow
def test_a_check_that_ends_during_a_long_suspension_has_not_timed_out(shop, home, tmp_path):
    configure(home, {"mine": writer()}, sandbox="off")
    check = {"run": f"touch {tmp_path / 'started'}; {until_exists(tmp_path / 'go')}", "timeout_s": 4}
    plan = {"goal": "Write a file.", "tags": ["chore"], "checks": [check]}
    delegation = Client(home, shop).start(propose(plan))
    wait_until((tmp_path / "started").exists)
    runner = psutil.Process(client().get(delegation).runner_pid)
    runner.suspend()
    (tmp_path / "go").touch()
    time.sleep(5)
    runner.resume()
    assert outcomes(until(delegation, lambda d: not d.busy)) == ["verified"]
