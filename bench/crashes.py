"""Kill the runner at seeded points from dispatch to commit, and check after each that nothing was lost.

python bench/crashes.py [--kills 200] [--seed 0] [--only lanes|ordered|update|queue|probes]
"""

import argparse
import sys
import traceback
from collections import Counter

from scene import scene

from support import crashes


def kill_at(name, point, delay):
    """The last event before the kill. Runs differ a little in length, so one that ended is tried earlier."""
    with scene() as place:
        crashes.set_up(name, *place)
        if (length := crashes.crash(name, point, delay)) is None:
            return crashes.finish_and_check(name, *place)
    return kill_at(name, min(point, length) - 1, 0)


def failures_in(name, kills, seed):
    # The first run also writes bytecode, which adds points.
    for _ in range(2):
        with scene() as place:
            crashes.set_up(name, *place)
            total = crashes.crash(name, -1)
    after, failures = Counter(), 0
    for point, delay in crashes.seeded_points(total, kills, seed):
        try:
            after[kill_at(name, point, delay)] += 1
        except Exception:
            failures += 1
            print(f"{name}, point {point}, delay {delay:.4f}:\n{traceback.format_exc()}", flush=True)
    print(f"{name}: {kills - failures} of {kills} kills lost nothing, over {total} points (target: all)")
    print(
        "  killed after:", ", ".join(f"{event} {number}" for event, number in after.most_common()), flush=True
    )
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="shared evenly among the scenarios")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=crashes.SCENARIOS)
    given = parser.parse_args()
    names = given.only or list(crashes.SCENARIOS)
    return bool(sum(failures_in(name, max(1, given.kills // len(names)), given.seed) for name in names))


if __name__ == "__main__":
    sys.exit(main())
