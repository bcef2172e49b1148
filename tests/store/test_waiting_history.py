"""What waited when twokey was upgraded can still be finished. `formats/make_waiting.py` made the history."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from support.delegations import client, configure, twokey
from support.repos import git
from support.shop_plans import writer

WAYS_ON = {
    **dict.fromkeys(("verified", "unverified", "needs_review"), ()),
    **dict.fromkeys(("rejected", "objected", "gave_up"), ("requeue", "-m", "Go on.")),
    **dict.fromkeys(("timed_out", "discarded", "by_hand", "cancelled", "interrupted"), ("resume",)),
    **dict.fromkeys(("queued", "provider_failed"), ("resume",)),
    "asked": ("steer", "-m", "That one."),
}


@pytest.fixture
def then(home, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("formats") / "1-waiting.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.move(tmp_path / "history.db", home.history)
    monkeypatch.chdir(tmp_path / "shop")
    configure(home, {"mine": writer()})
    return json.loads((tmp_path / "then.json").read_text())


def test_each_delegation_opens_in_the_state_that_it_was_left_in(then):
    assert then.keys() == WAYS_ON.keys()
    for each in then.values():
        d = client().load(each["id"])
        assert (d.state, d.verdict) == (each["state"], each["verdict"])


@pytest.mark.slow
@pytest.mark.parametrize("name", WAYS_ON)
def test_it_can_be_taken_on_and_accepted(then, name):
    delegation = then[name]["id"]
    if WAYS_ON[name]:
        twokey(*WAYS_ON[name], delegation)
        assert twokey("wait", delegation).code == 0
    assert (ran := twokey("accept", delegation, "--yes", "--reviewed")).code == 0, ran.err
    assert git(Path.cwd(), "show", f"HEAD:{name}/out.txt")
