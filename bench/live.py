"""Refreshing the diff of a running lane in a large repository, against `git status` in the same one.

Usage: python bench/live.py [FILES]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checkouts import git, make_repo, path_of

from twokey.coordinator.api import Client
from twokey.coordinator.api.review import LiveView, ReviewSession
from twokey.domain.home import Home
from twokey.domain.plan import Plan
from twokey.domain.requests import Cancel

TARGET = 2
ROUNDS = 9
CONFIG = '[providers.waits]\nkind = "command"\ncommand = ["sh", "-c", "touch started; sleep 600"]\n'


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def running_lane(client):
    delegation = client.start(client.propose(Plan.model_validate({"goal": "Wait.", "checks": []})))
    while True:
        d = client.get(delegation)
        assert d.busy, "The lane stopped."
        last = d.lanes[0].last
        if last and last.checkout and Path(last.checkout, "started").exists():
            return d, Path(last.checkout)
        time.sleep(0.2)


def measure(client, d, folder, files):
    view, session = LiveView(client), ReviewSession(client, d)

    def refresh():
        so_far = view.refresh(d)
        session.patches(so_far.base, so_far.tree, session.changes(so_far.base, so_far.tree))

    def status():
        subprocess.run(["git", "-C", client.folder, "status"], check=True, capture_output=True)

    first = seconds(refresh)
    status()
    times = {"git status": [], "a refresh after edits": [], "a refresh after none": []}
    for round_ in range(ROUNDS):
        for root in (folder, client.folder):
            for number in range(0, files, files // 10):
                (root / path_of(number)).write_text(f"edit = {round_}\n")
        for name, work in zip(times, (status, refresh, refresh), strict=True):
            times[name].append(seconds(work))
    return first, {name: statistics.median(each) for name, each in times.items()}


def main(files):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, TWOKEY_HOME=f"{scratch}/twokey", GIT_CONFIG_NOSYSTEM="1")
        root, home = Path(scratch, "repo"), Home.find()
        make_repo(root, files)
        git(root, "reset", "--hard")
        home.folder()
        home.config_file.write_text(CONFIG)
        client = Client(home, root)
        d, folder = running_lane(client)
        try:
            first, medians = measure(client, d, folder, files)
        finally:
            client.perform(d.id, Cancel())
            client.wait([d.id])
    status = medians["git status"]
    for name, took in {**medians, "the first look": first}.items():
        print(f"{name:<22} {took * 1000:6.0f} ms  {took / status:4.1f} × git status")
    print(f"{files:,} files, medians of {ROUNDS}. The target for a refresh is {TARGET}.")
    return max(medians.values()) <= TARGET * status


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000) else 1)
