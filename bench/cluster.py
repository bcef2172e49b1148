"""32 lanes that mostly wait, on four workers against one, and what a second delegation sends.

sh tests/tools/loopback_only.sh python bench/cluster.py
"""

import os
import time

from scene import ratio, scene

from support.cluster import DaskCluster, bytes_sent
from support.delegations import delegate
from support.repos import SHOP, commit
from support.shop_plans import file_plan, writer

WAIT_S, THREADS = 5, 2


def measure(workers):
    files = {**SHOP, **{f"data/{n}.bin": os.urandom(10_000) for n in range(200)}}
    with scene(files) as (root, _), DaskCluster(root.parent / "dask") as dask:
        for number in range(workers):
            dask.add(f"w{number}", {"mine": writer(f"sleep {WAIT_S}")}, threads=THREADS)
        address, started = dask.ready(), time.monotonic()
        first = delegate(file_plan(*(f"l{n}" for n in range(32))), cluster=address)
        seconds = time.monotonic() - started
        commit(root, {"README.md": "A later commit\n"})
        second = delegate(file_plan(*(f"l{n}" for n in range(workers * THREADS))), cluster=address)
        assert first.verdict == second.verdict == "verified"
        return seconds, bytes_sent(first), bytes_sent(second)


if __name__ == "__main__":
    one, four = measure(1), measure(4)
    ratio(f"32 lanes of {WAIT_S} s on one worker", one[0], four[0], "on four", "s", "at least 3")
    _, first, second = four
    print(f"A second delegation sent {second:,} bytes, {second / first:.3%} of the first's {first:,}.")
