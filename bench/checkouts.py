"""Getting a lane and a clean checkout ready in a large repository, against `git worktree add`.

Usage: python bench/checkouts.py [FILES]
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from twokey.domain.home import Home
from twokey.domain.project import Preparation
from twokey.domain.settings import Config
from twokey.workspace.preparation import prepare, snapshot
from twokey.workspace.repo import Repo
from twokey.workspace.site import Site

TARGET = 0.2
ROUNDS = 3


def git(root, *args, stdin=None):
    subprocess.run(["git", "-C", root, *args], input=stdin, check=True, capture_output=True)


def path_of(number):
    return f"package{number // 1000}/module{number // 20}/file{number}.py"


def make_repo(root, files):
    """Twenty files of 2 kB to a folder, packed as in a clone."""
    root.mkdir()
    git(root, "init", "--initial-branch=main")
    stream = ["commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n"]
    for number in range(files):
        text = "".join(f"def f{line}(x):\n    return x * {number + line}\n" for line in range(64))
        stream.append(f"M 100644 inline {path_of(number)}\ndata {len(text)}\n{text}\n")
    git(root, "fast-import", stdin="".join(stream).encode())


class Clock:
    """CPU seconds, with those of child processes, and seconds on the wall."""

    def __init__(self):
        self.laps = []

    def __enter__(self):
        self.started = sum(os.times()[:4]), time.perf_counter()

    def __exit__(self, *_):
        self.laps.append((sum(os.times()[:4]) - self.started[0], time.perf_counter() - self.started[1]))

    def medians(self):
        return [statistics.median(column) for column in zip(*self.laps, strict=True)]


async def occupy(site, base, tree, clock, work):
    leasing = site.lease(base, tree, Preparation())
    with clock:
        lease = await leasing.__aenter__()
        await prepare(lease, 60)
    try:
        assert not (lease.folder / "package0/litter").exists(), "the last occupant left something"
        (lease.folder / "package0/litter").mkdir()
        git(lease.folder / "package0/litter", "init")
        return work(lease)
    finally:
        await leasing.__aexit__(None, None, None)


async def measure(folder, files):
    make_repo(root := folder / "repo", files)
    site = Site(Repo.discover(root), Home.at(folder / "home"), Config())
    base, baseline, clocks = (
        site.repo.head(),
        Clock(),
        {name: Clock() for name in ("lane", "clean", "snapshot")},
    )

    def edit(lease):
        for number in range(0, files, files // 20):
            (lease.folder / path_of(number)).write_text(f"edited = {time.time()}\n")
        with clocks["snapshot"]:
            return snapshot(lease.checkout)

    await occupy(site, base, base, Clock(), lambda _: None)
    for number in range(ROUNDS):
        with baseline:
            git(root, "worktree", "add", "--detach", folder / f"worktree{number}", base)
        tree = await occupy(site, base, base, clocks["lane"], edit)
        await occupy(site, base, tree, clocks["clean"], lambda _: None)
    return baseline.medians(), {name: clock.medians() for name, clock in clocks.items()}


def report(files, baseline, ours):
    cpu, wall = baseline
    print(f"git worktree add, {files:,} files: {cpu:.2f} s CPU, {wall:.2f} s wall (medians of {ROUNDS})")
    for name, label in (("lane", "a lane"), ("clean", "a clean checkout"), ("snapshot", "a snapshot")):
        own_cpu, own_wall = ours[name]
        ratios = f"ratio {own_cpu / cpu:.2f} by CPU, {own_wall / wall:.2f} by wall"
        target = "" if name == "snapshot" else f"; target at most {TARGET}"
        print(f"{label:<17} {own_cpu:.2f} s CPU, {ratios}{target}", flush=True)


def main():
    files = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    with tempfile.TemporaryDirectory(prefix="twokey-bench-") as folder:
        report(files, *asyncio.run(measure(Path(folder), files)))


if __name__ == "__main__":
    main()
