import os
import subprocess
import sys

import psutil
import pytest

from support.cluster import DaskCluster, bytes_sent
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
from support.ordered import ORDERED, SCRIPTS
from support.repos import commit, git, write
from support.shop_plans import file_plan, paths, writer
from twokey.coordinator.cluster.address import checked_address
from twokey.domain.errors import UserError
from twokey.domain.requests import Cancel, Requeue, Resume, Steer

WRITES = writer()


@pytest.fixture
def dask(tmp_path, home, shop):
    with DaskCluster(tmp_path / "dask") as cluster:
        yield cluster


@pytest.mark.parametrize(
    "address", ["127.0.0.1:1", "tcp://localhost:1", "tcp://[::1]:1", "tls://box.invalid:1"]
)
def test_loopback_and_tls_need_no_opt_in(address):
    assert checked_address(address, insecure=False).endswith(address)


@pytest.mark.parametrize("address", ["box.invalid:1", "tcp://localhost.invalid:1", "ws://box.invalid:1"])
def test_plain_connection_elsewhere_needs_the_opt_in(address):
    with pytest.raises(UserError, match="cluster_insecure"):
        checked_address(address, insecure=False)
    assert checked_address(address, insecure=True).endswith(address)


@pytest.mark.parametrize(
    "address", ["", "box", "tcp://:1", "tcp://a:b", "ftp://localhost:1", "a@localhost:1"]
)
def test_malformed_address_is_refused(address):
    with pytest.raises(UserError, match="HOST:PORT"):
        checked_address(address, insecure=True)


@pytest.mark.cluster
def test_four_lanes_land_the_same_tree_as_a_local_run(dask, shop, home):
    commit(shop, {"big.bin": os.urandom(300_000)})
    for name in ("one", "two"):
        dask.add(
            name,
            {"mine": writer("sleep 2; echo key $MY_API_KEY")},
            env={"MY_API_KEY": "worker-only-secret"},
        )
    four = file_plan("a", "b", "c", "d")
    remote = delegate(four, cluster=dask.ready())
    assert remote.verdict == "verified"
    assert {lane.last.worker for lane in remote.lanes} == {"one", "two"}
    assert remote.lanes[0].last.answer.startswith("key [masked]")
    configure(home, {"mine": WRITES})
    assert delegate(four).candidate.tree == remote.candidate.tree
    assert twokey("accept", remote.id, "--yes").code == 0
    assert git(shop, "rev-parse", "HEAD^{tree}") == remote.candidate.tree
    second = delegate(file_plan("e", "f"), cluster=dask.address)
    assert second.verdict == "verified" and 0 < bytes_sent(second) < bytes_sent(remote) / 50


@pytest.mark.cluster
def test_lost_worker_loses_no_finished_lane_and_repeats_nothing(dask, tmp_path):
    hold = f'echo "$TWOKEY_LANE" >> {tmp_path}/runs\n'
    hold += f'[ "$TWOKEY_LANE" = a ] || {{ echo held; {until_exists(tmp_path / "go")}; }}'
    for name in ("one", "two"):
        dask.add(name, {"mine": {**writer(hold).table(client().home), "writable": [str(tmp_path)]}})
    delegation = start(file_plan("a", "b"), cluster=dask.ready())
    until_said(delegation, "held")
    d = until(delegation, lambda d: d.lane("a").verdict)
    dask.workers[d.lane("b").last.worker].kill()
    d = until(delegation, lambda d: not d.busy)
    assert [lane.outcome for lane in d.lanes] == ["verified", "interrupted"]
    assert sorted((tmp_path / "runs").read_text().split()) == ["a", "b"]
    (tmp_path / "go").touch()
    assert act(d, Resume())[1].verdict == "verified"
    assert sorted((tmp_path / "runs").read_text().split()) == ["a", "b", "b"]


@pytest.mark.cluster
def test_lane_goes_to_the_worker_with_its_provider_and_obeys_the_parent(dask, shop, home):
    heeds = writer('grep -q "Go on" "$TWOKEY_BRIEF" || { echo waiting; sleep 6001; }')
    dask.add("one", {"mine": writer("cat .env")})
    dask.add("two", {"slow": heeds})
    configure(home, {"nowhere": WRITES}, cluster=dask.ready())
    write(shop, {"twokey.toml": 'copy = [".env"]', ".env": "SECRET=1\n", ".git/info/exclude": ".env\n"})

    missing = delegate(file_plan("a", provider="nowhere")).lanes[0].last
    assert missing.outcome == "provider_failed" and "No worker has nowhere" in missing.result.fault.message

    steered = start(file_plan("a", provider="slow"))
    until_said(steered, "waiting")
    d = act(steered, Steer(text="Go on."))[1]
    assert (d.verdict, d.lanes[0].last.worker) == ("verified", "two")

    cancelled = start(file_plan("a", provider="slow"))
    until_said(cancelled, "waiting")
    assert act(cancelled, Cancel())[1].state == "cancelled"
    assert psutil.Process(dask.workers["two"].pid).children(recursive=True) == []

    assert "SECRET" not in delegate(file_plan("a", provider="mine")).lanes[0].last.answer
    configure(home, cluster=dask.address, cluster_send_copies=True)
    d = delegate(file_plan("a", provider="mine"))
    assert "SECRET=1" in d.lanes[0].last.answer and paths(d) == ["a/out.txt"]


@pytest.mark.cluster
def test_rejected_lane_continues_from_its_snapshot_in_a_shallow_clone(dask, shop, tmp_path, monkeypatch):
    commit(shop, {"more.txt": "x"})
    git(tmp_path, "clone", "--quiet", "--depth=1", f"file://{shop}", "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    dask.add("one", {"mine": child(attempts=[child({"a/first.txt": "x"}), WRITES])})
    d = delegate(file_plan("a"), cluster=dask.ready())
    assert [each.outcome for each in d.lanes[0].attempts] == ["rejected", "verified"]
    assert paths(d) == ["a/first.txt", "a/out.txt"]


@pytest.mark.cluster
def test_version_mismatch_and_a_missing_scheduler_are_plain_errors(dask, tmp_path):
    run = ("run", "Write.", "--no-check", "--cluster", dask.address)
    assert "has no worker" in twokey(*run).err
    write(tmp_path, {"old/sitecustomize.py": "import twokey\ntwokey.__version__ = '0.0.1'\n"})
    dask.add("old", {"mine": WRITES}, env={"PYTHONPATH": str(tmp_path / "old")})
    dask.ready()
    ran = twokey(*run)
    assert ran.code == 2 and "Worker old has twokey 0.0.1" in ran.err
    dask.close()
    ran = twokey(*run)
    assert ran.code == 2 and "Can't reach a Dask scheduler" in ran.err
    assert twokey("history", "--json").json == []


@pytest.mark.cluster
def test_dasks_tls_settings_are_honoured(shop, home, tmp_path):
    pem = tmp_path / "cluster.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=localhost",
        "-keyout",
        "-",
        "-out",
        "-",
    ]
    pem.write_bytes(subprocess.run(["openssl", *request], capture_output=True, check=True).stdout)
    tls = {
        f"DASK_DISTRIBUTED__COMM__TLS__{part}": str(pem)
        for part in ("CA_FILE", "CLIENT__CERT", "CLIENT__KEY")
    }
    with DaskCluster(tmp_path / "dask", tls=pem) as dask:
        dask.add("one", {"mine": WRITES})
        run = [
            sys.executable,
            "-m",
            "twokey",
            "run",
            "Write.",
            "--check",
            "test -s main/out.txt",
            "--cluster",
            dask.ready(),
        ]
        without = subprocess.run(run, capture_output=True, text=True, check=False)
        ran = subprocess.run(run, capture_output=True, text=True, check=False, env={**os.environ, **tls})
    assert dask.address.startswith("tls://")
    assert without.returncode == 2 and "TLS" in without.stderr and "Traceback" not in without.stderr
    assert ran.returncode == 0, ran.stderr


@pytest.mark.cluster
def test_ordered_lanes_start_from_each_others_work_on_any_worker(dask, shop, home):
    crew = child(lanes={name: child(script=text, reply={"files": None}) for name, text in SCRIPTS.items()})
    for name in ("one", "two"):
        dask.add(name, {"mine": crew}, threads=1)
    d = delegate(ORDERED, cluster=dask.ready())
    assert d.verdict == "verified" and all(lane.last.worker for lane in d.lanes)
    _, d = act(d, Requeue(lane="api", feedback="Again."))
    assert (d.verdict, [len(lane.attempts) for lane in d.lanes]) == ("verified", [1, 1, 2])
    assert (
        git(shop, "show", f"{d.candidate.tree}:lib/api.txt", f"{d.candidate.tree}:docs/api.txt")
        == "v2\nv1\nv1"
    )
