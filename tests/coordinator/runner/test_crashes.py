"""A sample of the kills that `bench/crashes.py` makes, and the other ways in which a machine fails."""

import shutil
from pathlib import Path

import pytest

from support import crashes
from support.delegations import act, child, client, configure, delegate, propose, twokey
from support.repos import FIXED, git, write
from support.shop_plans import HONEST, MISTAKEN, PLAN, TOTAL, outcomes, paths
from twokey.coordinator.client import Client
from twokey.domain.requests import Requeue, Resume, TakeOver
from twokey.store.database import StoreError

KILLS = [
    pytest.param(name, *point, marks=() if name == "lanes" else pytest.mark.slow)
    for name, scenario in crashes.SCENARIOS.items()
    for point in crashes.seeded_points(scenario.roughly, 4 if name == "lanes" else 2)
]


@pytest.mark.parametrize(("name", "point", "delay"), KILLS)
def test_killed_runner_loses_nothing_and_resume_finishes(shop, home, name, point, delay):
    crashes.set_up(name, shop, home)
    crashes.crash(name, point, delay)
    assert crashes.finish_and_check(name, shop, home)


def test_full_disk_leaves_history_whole_and_the_lanes_files_stored(shop, home):
    chatty = child({TOTAL: FIXED}, script="seq 1 300000; sleep 600")
    configure(home, {"mine": child(attempts=[chatty, child(reply={"files": [TOTAL]})])})
    runner = client("cli")
    delegation = runner.open(propose(PLAN))
    with runner.store.writing() as db:
        db.execute(f"PRAGMA max_page_count = {db.execute('PRAGMA page_count').fetchone()[0] + 20}")
    with pytest.raises(StoreError, match="the disk is full"):
        runner.serve(delegation)
    d = client().get(delegation)
    assert (d.state, outcomes(d)) == ("interrupted", ["interrupted"])
    assert act(d, Resume())[1].verdict == "verified"


def test_deleted_lane_folder_is_recovered_from_its_snapshot(shop, home):
    configure(
        home,
        {"mine": child(attempts=[child({"billing/a.txt": "x"}), child({TOTAL: FIXED}, {"files": None})])},
    )
    d = delegate(PLAN, attempts=1)
    shutil.rmtree(home.data / "checkouts")
    assert paths(act(d, Requeue())[1]) == ["billing/a.txt", TOTAL]


def test_runner_that_cannot_start_is_reported_not_waited_for(shop, home, tmp_path, monkeypatch):
    configure(home, {"mine": HONEST})
    write(tmp_path, {"broken/pydantic.py": "raise SystemExit('a broken install')"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    real = Client(home, shop)
    delegation = real.start(propose(PLAN))
    assert real.wait([delegation], 120)
    assert "a broken install" in real.get(delegation).interruption
    assert act(delegation, Resume())[1].verdict == "verified"


def test_clean_frees_idle_folders_and_never_unstored_work(shop, home):
    configure(home, {"mine": MISTAKEN})
    done = delegate(PLAN, attempts=1)
    _, held = act(delegate(PLAN, attempts=1), TakeOver(lane="main"))
    folder = Path(held.lanes[0].last.checkout)
    write(folder, {TOTAL: FIXED})
    shown = twokey("clean", "--dry-run", "--json").json
    assert shown["freed"]["checkouts"] > 0 and twokey("clean", "--json").json["freed"] == shown["freed"]
    assert [path for path in home.data.glob("checkouts/*/*") if path.is_dir()] == [folder.parent]
    assert "has no snapshot" in twokey("clean").out
    git(shop, "gc", "--quiet", "--prune=now")
    assert "sum(prices) + 1" in twokey("diff", done.id).out
    assert act(held, Resume())[1].verdict == "verified"


def test_a_folder_with_a_damaged_claim_is_neither_reused_nor_cleaned(shop, home):
    configure(home, {"mine": MISTAKEN})
    folder = Path(delegate(PLAN, attempts=1).lanes[0].last.checkout)
    write(folder.parent, {"claim.json": "", "work/only-copy.txt": "Mine."})
    assert delegate(PLAN, attempts=1).verdict == "rejected"
    assert "an unknown delegation" in twokey("clean").out
    assert (folder / "only-copy.txt").exists()
