"""Kill the runner at seeded points from dispatch to commit, and check after each that nothing was lost.

python bench/crashes.py [--kills 200] [--seed 0]
"""

import argparse
import sys
import traceback
from collections import Counter

from scene import scene

from support import crashes


def kill_at(point, delay):
    """The last event before the kill. Runs differ a little in length, so one that ended is tried earlier."""
    with scene() as place:
        crashes.set_up(*place)
        if (length := crashes.crash(point, delay)) is None:
            return crashes.finish_and_check(*place)
    return kill_at(min(point, length) - 1, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    # The first run also writes bytecode, which adds points.
    for _ in range(2):
        with scene() as place:
            crashes.set_up(*place)
            total = crashes.crash(-1)
    after, failures = Counter(), 0
    for point, delay in crashes.seeded_points(total, given.kills, given.seed):
        try:
            after[kill_at(point, delay)] += 1
        except Exception:
            failures += 1
            print(f"point {point}, delay {delay:.4f}:\n{traceback.format_exc()}", flush=True)
    print(f"{given.kills - failures} of {given.kills} kills lost nothing, over {total} points (target: all)")
    print("Killed after:", ", ".join(f"{name} {number}" for name, number in after.most_common()))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
