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
from contextlib import closing
from pathlib import Path

import psutil

from support.delegations import child, client, configure, propose, twokey
from support.repos import git, write
from twokey.domain.requests import Accept
from twokey.store.store import Store

LANES = ("a", "b")
ROUGHLY = 225
"""About how many points a run has."""
_WATCHED = ("subprocess.Popen", "os.rename", "os.remove")


def set_up(root, home):
    """The children leave a process behind, and note each file outside their lane once it is written."""
    notes = root.parent / "written"
    notes.mkdir()
    script = (
        f'sh -c "sleep 600; : {notes}" > /dev/null 2>&1 &\n'
        'mkdir -p "$TWOKEY_LANE"; echo work > "$TWOKEY_LANE/$TWOKEY_ATTEMPT.txt"\n'
        f'touch "{notes}/$TWOKEY_LANE.$TWOKEY_ATTEMPT"; sleep 0.05\n'
    )
    configure(home, {"mine": child(script=script, reply={"files": None}).table(home, writable=[str(notes)])})
    write(root, {"README.md": "The user's own edit\n"})


def seeded_points(total, number, seed=0):
    """Spread over the whole run; every other one is delayed."""
    chance = random.Random(seed)
    return [
        (int((n + chance.random()) * total / number), n % 2 * chance.uniform(0, 0.01)) for n in range(number)
    ]


def crash(point, delay=0.0):
    """The number of points in the run, if it ended before reaching this one."""
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    ran = subprocess.run(
        [sys.executable, "-P", __file__, str(point), str(delay)],
        capture_output=True,
        text=True,
        env=env,
        check=False,
    )
    assert ran.returncode in (0, -signal.SIGKILL), ran.stderr
    return None if ran.returncode else int(ran.stdout)


def finish_and_check(root, home):
    """Resume, accept and check every promise. Gives the last event before the kill."""
    notes = root.parent / "written"
    _no_process_mentions(str(notes))
    _no_process_mentions(str(root))
    commits = int(git(root, "rev-list", "--count", "HEAD"))
    assert commits in (1, 2)
    assert commits == 1 or all(git(root, "ls-tree", "HEAD", f"{lane}/") for lane in LANES)
    with closing(sqlite3.connect(home.history)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        last = db.execute("SELECT type, delegation FROM events ORDER BY seq DESC LIMIT 1").fetchone()
    if last is None:
        assert commits == 1 and not list(notes.iterdir())
        return "nothing"
    finished = {lane.name: len(lane.attempts) for lane in client().get(last[1]).lanes if lane.verdict}
    if client().get(last[1]).state != "committed":
        assert (ran := twokey("resume", "last")).code == 0, ran.err + ran.out
        assert (ran := twokey("accept", "last", "--yes")).code == 0, ran.err
    d = client().get(last[1])
    assert (d.state, git(root, "rev-list", "--count", "HEAD")) == ("committed", "2")
    assert git(root, "rev-parse", "HEAD^{tree}") == d.candidate.judgement.tree
    assert {name: len(d.lane(name).attempts) for name in finished} == finished
    assert [
        note.name for note in notes.iterdir() if not (root / f"{note.name.replace('.', '/')}.txt").exists()
    ] == []
    assert git(root, "status", "--porcelain") == " M README.md"
    assert not (root / ".git/index.lock").exists()
    return last[0]


def _no_process_mentions(text):
    deadline = time.monotonic() + 30
    while left := [
        p.info for p in psutil.process_iter(["cmdline"]) if text in " ".join(p.info["cmdline"] or ())
    ]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


def _be_the_runner(fatal, delay):
    lanes = [{"name": name, "scope": [f"{name}/"], "checks": [f"ls {name}/*.txt"]} for name in LANES]
    asker, points = client("cli"), itertools.count()
    proposal = propose({"goal": "Write files.", "tags": ["chore"], "lanes": lanes})

    def point():
        if next(points) == fatal:
            kill = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
            kill.start() if delay else kill.run()

    def append(*args, store=Store.append):
        point()
        state = store(*args)
        point()
        return state

    Store.append = append
    sys.addaudithook(lambda event, _: point() if event in _WATCHED else None)
    d = asker.run(proposal)
    assert asker.perform(d.id, Accept(tree=d.candidate.tree)).ok
    print(next(points))


if __name__ == "__main__":
    _be_the_runner(int(sys.argv[1]), float(sys.argv[2]))
