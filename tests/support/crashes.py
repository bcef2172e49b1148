"""Kill a runner at a chosen point between dispatch and commit, then see that nothing was lost.

Run as a script, this is the runner that dies. A point is just before or after an event is stored, or just
before a program starts or a file is moved or removed. With a delay, the kill lands inside what follows.
"""

import itertools
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psutil

from support.delegations import child, client, configure, delegate, twokey
from support.repos import commit, git, write
from twokey.coordinator.api import Query
from twokey.domain.events import CandidateJudged
from twokey.domain.requests import Requeue, Update
from twokey.store.store import Store

_WATCHED = ("subprocess.Popen", "os.rename", "os.remove")
_OWN_EDIT = {"README.md": "The user's own edit\n"}
_CODE = "def double(x):\n    y = x * 2\n    return abs(y)\n"
_TEST = (
    "import unittest\n\nfrom a.code import double\n\n\n"
    "class Double(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(double(2), 4)\n"
)


def _plan(*names, ordered=False):
    lanes = [{"name": name, "scope": [f"{name}/"], "checks": [f"ls {name}/*.txt"]} for name in names]
    for before, lane in itertools.pairwise(lanes if ordered else ()):
        lane |= {"after": [before["name"]], "checks": [f"ls {before['name']}/*.txt {lane['name']}/*.txt"]}
    return {"goal": "Write files.", "tags": ["chore"], "lanes": lanes}


def _serve(request):
    asker = client("cli")
    asker.ask(delegation := asker.resolve("last"), request)
    asker.serve(delegation)


def _accept(which="last"):
    assert (ran := twokey("accept", which, "--yes")).code == 0, ran.err


def _two_lanes():
    delegate(_plan("a", "b"))
    _accept()


def _ordered_lanes_and_a_redo():
    delegate(_plan("a", "b", "c", ordered=True))
    _serve(Requeue(lane="a", feedback="Once more."))
    _accept()


def _result_that_conflicts(root):
    delegate(_plan("a", "b"))
    commit(root, {"a/1.txt": "theirs\n"})


def _update():
    _serve(Update())
    _accept()


def _three_results(root):
    for name in "abc":
        delegate(_plan(name))


def _probed_lane():
    lane = {"name": "a", "checks": ["python -m unittest -q a.test_code"]}
    d = delegate({"goal": "Double.", "tags": ["feature"], "lanes": [lane]})
    assert d.lines.probes == "done"


class Scenario(NamedTuple):
    act: Callable[[], None]
    """What the process that dies does."""
    roughly: int
    """About how many points it has."""
    prepare: Callable[[Path], None] = lambda root: None
    after_verdict: bool = False
    """Only the points from the first verdict on count."""
    files: dict[str, str] = {}


SCENARIOS = {
    "lanes": Scenario(_two_lanes, 225),
    "ordered": Scenario(_ordered_lanes_and_a_redo, 500),
    "update": Scenario(_update, 200, _result_that_conflicts),
    "queue": Scenario(lambda: _accept("--all"), 250, _three_results),
    "probes": Scenario(
        _probed_lane, 40, after_verdict=True, files={"a/code.py": _CODE, "a/test_code.py": _TEST}
    ),
}


def set_up(name, root, home):
    """The children leave a process behind, and note each file outside their lane once it is written."""
    notes = root.parent / "written"
    notes.mkdir()
    script = (
        f'sh -c "sleep 600; : {notes}" > /dev/null 2>&1 &\n'
        'mkdir -p "$TWOKEY_LANE"; echo work > "$TWOKEY_LANE/$TWOKEY_ATTEMPT.txt"\n'
        """sed -i '/^[<=>]\\{7\\}/d' "$TWOKEY_LANE"/*.txt\n"""
        f'touch "{notes}/$TWOKEY_LANE.$TWOKEY_ATTEMPT"; sleep 0.05\n'
    )
    writes = child(SCENARIOS[name].files, {"files": None}, script)
    configure(home, {"mine": writes.table(home, writable=[str(notes)])})
    SCENARIOS[name].prepare(root)
    git(root, "tag", "before")
    write(root, _OWN_EDIT)


def seeded_points(total, number, seed=0):
    """Spread over the whole run; every other one is delayed."""
    chance = random.Random(seed)
    return [
        (int((n + chance.random()) * total / number), n % 2 * chance.uniform(0, 0.01)) for n in range(number)
    ]


def crash(name, point, delay=0.0):
    """The number of points in the run, if it ended before reaching this one."""
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    argv = [sys.executable, "-P", __file__, name, str(point), str(delay)]
    ran = subprocess.run(argv, capture_output=True, text=True, env=env, check=False)
    assert ran.returncode in (0, -signal.SIGKILL), ran.stderr
    return None if ran.returncode else int(ran.stdout)


def finish_and_check(name, root, home):
    """Resume, accept and check every promise. Gives the last event before the kill."""
    notes = root.parent / "written"
    _no_process_mentions(str(notes), str(root), str(home.checkouts))
    with closing(sqlite3.connect(home.history)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        last = db.execute("SELECT type FROM events ORDER BY seq DESC LIMIT 1").fetchone()
    if last is None:
        assert _new_commits(root) == [] and not list(notes.iterdir())
        return "nothing"
    ids = [each.id for each in reversed(client().store.search(Query()))]
    _only_judged_trees_are_committed(root, ids)
    for delegation in ids:
        _finish(name, delegation)
    assert len(_new_commits(root)) == len(ids)
    _only_judged_trees_are_committed(root, ids)
    written = [root / f"{note.name.replace('.', '/')}.txt" for note in notes.iterdir()]
    assert [path for path in written if "work" not in (path.read_text() if path.exists() else "")] == []
    assert name != "update" or (root / "a/1.txt").read_text() == "theirs\nwork\n"
    assert git(root, "status", "--porcelain") == " M README.md"
    assert not (root / ".git/index.lock").exists()
    return last[0]


def _finish(name, delegation):
    asker = client("cli")
    asker.get(delegation)
    asker.serve(delegation)
    d = asker.get(delegation)
    assert name != "probes" or (d.state, d.verdict) == ("awaiting_consent", "verified")
    if d.state != "committed":
        commands = [["resume"], *([["update"]] if name == "update" else []), ["accept", "--yes"]]
        finished = {
            lane.name: len(lane.attempts) for lane in d.lanes if lane.verdict and not lane.stop_reason
        }
        for command in commands:
            assert (ran := twokey(*command, delegation)).code == 0, ran.err + ran.out
            if command == ["resume"]:
                assert {name: len(asker.get(delegation).lane(name).attempts) for name in finished} == finished
    assert asker.get(delegation).state == "committed"


def _new_commits(root):
    return git(root, "log", "--format=%T", "before..HEAD").split()


def _only_judged_trees_are_committed(root, ids):
    events = [entry.event for each in ids for entry in client().store.entries(each)]
    judged = [event.judgement for event in events if isinstance(event, CandidateJudged)]
    assert set(_new_commits(root)) <= {each.tree for each in judged if each.verdict == "verified"}


def _no_process_mentions(*texts):
    def mentions(process):
        return any(text in " ".join([*(process["cmdline"] or ()), process["cwd"] or ""]) for text in texts)

    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    deadline = time.monotonic() + 30
    while left := [
        p.info for p in psutil.process_iter(["cmdline", "cwd"]) if p.pid not in ours and mentions(p.info)
    ]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


def _be_the_runner(scenario, fatal, delay):
    points, armed = itertools.count(), not scenario.after_verdict
    client("cli").head()  # Makes the history, which the checks after a kill expect.

    def point():
        if armed and next(points) == fatal:
            kill = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
            kill.start() if delay else kill.run()

    def append(store, delegation, *events, original=Store.append):
        nonlocal armed
        point()
        state = original(store, delegation, *events)
        armed = armed or state.verdict is not None
        point()
        return state

    Store.append = append
    sys.addaudithook(lambda event, _: point() if event in _WATCHED else None)
    scenario.act()
    print(next(points))


if __name__ == "__main__":
    _be_the_runner(SCENARIOS[sys.argv[1]], int(sys.argv[2]), float(sys.argv[3]))
