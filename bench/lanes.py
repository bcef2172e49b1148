"""What coordinating costs: instant lanes against a bare script, start-up, scaling, and MCP batches.

python bench/lanes.py [overhead] [help] [scaling] [chain] [drift] [mcp]
"""

import asyncio
import ctypes
import json
import os
import subprocess
import sys
import time
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from scene import TWOKEY, ratio, scene

from support.delegations import child, client, configure, delegate
from support.repos import commit
from support.shop_plans import WRITE_OWN_FILE, file_plan, writer
from twokey.workspace.trees import changes, write_files

CHECK = "test -s README.md"
BARE = f"""
for TWOKEY_LANE in $(seq -f l%g 8); do
    (git worktree add -q --detach "$1/$TWOKEY_LANE" && cd "$1/$TWOKEY_LANE" && export TWOKEY_LANE &&
        sh -c '{WRITE_OWN_FILE}' && git add -A && git write-tree &&
        sh -c '{CHECK}') || exit 1
done
"""
_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cost(*argv):
    """Of a program and all its descendants, also those that a sandbox's end leaves to us."""
    started = time.monotonic()
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode, wall, cpu = status, time.monotonic() - started, usage.ru_utime + usage.ru_stime
    assert status == 0, argv
    try:
        while orphan := os.wait3(0)[2]:
            cpu += orphan.ru_utime + orphan.ru_stime
    except ChildProcessError:
        return Cost(cpu, wall, usage.ru_maxrss / 1024)


def middle(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def run_lanes(number, script="", own_checks=False):
    names = [f"l{n + 1}" for n in range(number)]
    fields = file_plan(*names, checks=[] if own_checks else [CHECK])
    for lane in () if own_checks else fields["lanes"]:
        del lane["checks"]
    with scene() as (root, home):
        configure(home, {"mine": writer(script)}, max_lanes=8, sandbox="required")
        (plan := root.parent / "plan.json").write_text(json.dumps(fields))
        return cost(TWOKEY, "run", plan)


def run_bare():
    with scene() as (root, _):
        return cost("sh", "-c", BARE, "-", root.parent / "worktrees")


def overhead():
    rounds = [(run_lanes(8), run_lanes(8, own_checks=True), run_bare()) for _ in range(9)]
    ours, each, bare = map(middle, zip(*rounds, strict=True))
    ratio("8 instant lanes and a trivial check, CPU", ours.cpu, bare.cpu, "a bare script", "s", "at most 8")
    print(f"  from start to awaiting_consent: {ours.wall:.2f} s")
    ratio("  with 8 different checks", each.cpu, bare.cpu, "the script", "s", "24 runs to the script's 8")


def help():
    with scene():
        pairs = [(cost(TWOKEY, "--help"), cost(sys.executable, "-c", "pass")) for _ in range(15)]
    ours, bare = map(middle, zip(*pairs, strict=True))
    ratio("--help", ours.cpu, bare.cpu, "python -c pass", "s", "at most 8")


def scaling():
    usual, loud = (f"seq -f 'line %g of what a child prints as it works' {lines}" for lines in (2000, 20000))
    few, many, noisy = (
        middle([run_lanes(*each) for _ in range(3)]) for each in ((8, usual), (80, usual), (8, loud))
    )
    for work, ours, name in (("80 lanes", many, "8 lanes"), ("20,000 lines a lane", noisy, "2,000")):
        ratio(f"{work}, time", ours.wall, few.wall, name, "s", "at most 10")
        ratio(f"{work}, the runner's memory", ours.megabytes, few.megabytes, name, "MB", "at most 2")


def chain():
    def ordered(number):
        fields = file_plan(*(f"l{n}" for n in range(number)))
        for before, lane in pairwise(fields["lanes"]):
            lane["after"] = [before["name"]]
        with scene() as (root, home):
            configure(home, {"mine": writer()})
            (plan := root.parent / "plan.json").write_text(json.dumps(fields))
            return cost(TWOKEY, "run", plan)

    ratio("80 lanes in a chain, CPU", ordered(80).cpu, ordered(8).cpu, "8 lanes", "s", "at most 10")


def drift():
    with scene() as (root, home):
        configure(home, {"mine": child({"README.md": "Ours\n"})})
        first = delegate({"goal": "Edit.", "checks": ["true"]})
        repo = client().repo

        def result(n):
            """Every fifth one conflicts."""
            path = f"{n}.txt" if n % 5 else "README.md"
            tree = write_files(repo, first.base, {path: b"%d\n" % n})
            candidate = first.candidate.but(tree=tree, files=changes(repo, first.base, tree))
            return first.but(id=str(n), candidate=candidate)

        def seconds(work):
            started = time.perf_counter()
            work()
            return time.perf_counter() - started

        waiting = [result(n) for n in range(50)]
        commit(root, {"README.md": "Theirs\n"})
        moved, *still = (seconds(lambda: client().drifts(waiting)) for _ in range(6))
        one = median(seconds(lambda: repo.find_commit("HEAD")) for _ in range(5))
        ratio("50 results after their branch moved", moved, one, "one git call", "s", "10 of them conflict")
        ratio("  asked again", median(still), one, "one git call", "s", "at most 3")


def mcp():
    from mcp import Client, StdioServerParameters

    async def timed(server, number):
        started = time.monotonic()
        tasks = [{"prompt": f"Sleep {n}."} for n in range(number)]
        answer = (await server.call_tool("spawn_agent", {"tasks": tasks})).structured_content
        assert [run["status"] for run in answer["runs"]] == ["completed"] * number
        return time.monotonic() - started

    async def both():
        async with Client(
            StdioServerParameters(command=TWOKEY, args=["mcp"], env=dict(os.environ))
        ) as server:
            return await timed(server, 8), await timed(server, 1)

    with scene() as (_, home):
        configure(home, {"mine": child(script="sleep 5")}, max_lanes=8)
        ratio("8 tasks of 5 s over MCP", *asyncio.run(both()), "1 task", "s", "under 2")


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    parts = {part.__name__: part for part in (overhead, help, scaling, chain, drift, mcp)}
    for name in sys.argv[1:] or parts:
        parts[name]()
