"""Record a history and its repository, with a delegation waiting in each state. Never redo a released one.

It runs on the code of the release: copy it into that checkout's tests/store/formats/ and run it there.
"""

import json
import os
import shutil
import signal
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "bench"))

from scene import scene

from support.delegations import act, child, client, configure, delegate, propose, start, until, until_said
from support.repos import git
from support.shop_plans import OBJECTION, file_plan, writer
from twokey.coordinator.client import Client
from twokey.domain import requests as r

HERE = Path(__file__).resolve().parent
HOLDS = writer(after="echo ready; sleep 600")


def waiting(root, home):
    """Each has one lane, named after its state, that is to write `NAME/out.txt`."""

    def ended(name, who, **options):
        configure(home, {"mine": who})
        return name, delegate(file_plan(name), attempts=1, **options).id

    yield ended("verified", writer())
    yield ended("unverified", writer(), no_check=True)
    yield ended("needs_review", child({"needs_review/out.txt": "x"}, {"files": ["other.txt"]}))
    yield ended("rejected", child({"rejected/other.txt": "x"}))
    yield ended("objected", child(reply=OBJECTION))
    yield ended("asked", child(reply={"decision": "question", "summary": "Which?"}))
    yield ended("gave_up", child(reply={"decision": "gave_up"}))
    yield ended("timed_out", HOLDS, timeout_s=1)
    name, discarded = ended("discarded", writer())
    yield name, act(discarded, r.Reject())[1].id
    name, by_hand = ended("by_hand", writer())
    yield name, act(by_hand, r.TakeOver(lane=name))[1].id
    configure(home, {"mine": HOLDS})
    until_said(cancelled := start(file_plan("cancelled")), "ready")
    yield "cancelled", act(cancelled, r.Cancel())[1].id
    until_said(killed := Client(home, root).start(propose(file_plan("interrupted"))), "ready")
    events = [entry.event for entry in client().store.entries(killed)]
    os.kill(next(event.pid for event in events if event.type == "runner_started"), signal.SIGKILL)
    yield "interrupted", until(killed, lambda d: d.state == "interrupted").id
    yield "queued", client().open(propose(file_plan("queued")))
    yield ended("provider_failed", child(script="exit 75"))


def main():
    if (target := HERE / "1-waiting.tar.xz").exists():
        sys.exit(f"{target} is recorded already.")
    with scene() as (root, home), tarfile.open(target, "w:xz") as archive:
        ids = dict(waiting(root, home))
        states = {name: client().store.load(each) for name, each in ids.items()}
        then = {name: {"id": d.id, "state": d.state, "verdict": d.verdict} for name, d in states.items()}
        (root.parent / "then.json").write_text(json.dumps(then, indent=1))
        with closing(sqlite3.connect(home.history)) as db:
            db.execute("VACUUM INTO ?", (str(root.parent / "history.db"),))
        git(root, "gc", "--quiet")
        shutil.rmtree(root / ".git/hooks")
        for name in ("then.json", "history.db", root.name):
            archive.add(root.parent / name, "shop" if name == root.name else name)


if __name__ == "__main__":
    main()
