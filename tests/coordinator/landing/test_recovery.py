"""A runner that dies while landing leaves the whole commit or none, once it has been recovered."""

import os
import signal
import threading
from contextlib import suppress

import pytest

from support.delegations import client
from support.landing import TOTAL, accepted, ready, status, users_side
from support.repos import FIXED, git, write
from twokey.domain.requests import Accept

CHANGE = {TOTAL: FIXED, "README.md": None, "docs/new.md": "new\n"}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def killed_at(d, function, call=1, **options):
    """Accept in a process that is killed as it enters this function for the nth time."""
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == signal.SIGKILL
        return
    calls = []

    def watch(frame, event, _):
        if frame.f_code.co_name == function and "twokey" in frame.f_globals.get("__name__", ""):
            calls.append(event)
            if len(calls) == call:
                os.kill(os.getpid(), signal.SIGKILL)

    with suppress(BaseException):
        threading.settrace(watch)
        client("cli").perform(d.id, Accept(tree=d.candidate.tree, **options))
    os._exit(0)


@pytest.fixture
def waiting(shop, home):
    write(shop, {"mine": "staged\n"})
    git(shop, "add", "mine")
    return ready(home, CHANGE)


@pytest.mark.parametrize("point", ["locked", "make_ready", "move_branch"])
def test_killed_before_the_branch_moves_nothing_has_changed(shop, waiting, point):
    before = users_side(shop)
    killed_at(waiting, point)
    d = client().get(waiting.id)
    assert (d.state, d.landing, users_side(shop)) == ("awaiting_consent", None, before)
    assert accepted(d)["state"] == "committed"


@pytest.mark.parametrize(
    ("point", "call"), [("put_in_place", 1), ("_put", 3), ("drop_lock", 2), ("record", 2)]
)
def test_killed_after_the_branch_moves_the_landing_is_finished(shop, waiting, point, call):
    killed_at(waiting, point, call)
    d = client().get(waiting.id)
    assert (d.state, d.commit) == ("committed", git(shop, "rev-parse", "HEAD"))
    assert git(shop, "log", "-1", "--format=%T %P") == f"{waiting.candidate.tree} {waiting.base}"
    assert (status(shop), users_side(shop)[-1]) == ("A  mine", [])


def test_recovery_keeps_an_edit_made_since_the_crash(shop, waiting):
    killed_at(waiting, "put_in_place")
    write(shop, {TOTAL: "mine\n"})
    assert client().get(waiting.id).state == "committed"
    assert (status(shop), (shop / TOTAL).read_text()) == (f" M {TOTAL}\nA  mine", "mine\n")


def test_killed_while_applying_the_files_are_finished(shop, waiting):
    killed_at(waiting, "_put", 3, apply=True)
    assert client().get(waiting.id).state == "applied"
    assert status(shop) == f" D README.md\n M {TOTAL}\nA  mine\n?? docs/"
