"""Opening and scrolling a 100,000-line diff, against a 1,000-line one. Run: python bench/diff.py"""

import asyncio
import gc
import os
import resource
import statistics
import sys
import time

from scene import scene

from support.delegations import child, client, configure, delegate
from support.repos import make_repo, write
from twokey.coordinator.feed import Feed
from twokey.domain.home import Home
from twokey.tui.navigator import Navigator
from twokey.tui.review.screen import ReviewScreen
from twokey.tui.shell import Shell

SMALL, LARGE, TARGET, ROUNDS = 1_000, 100_000, 2.0, 5
KEYS = ["pagedown"] * 8 + ["j"] * 8 + ["G"] + ["pageup"] * 8
SHAPES = {"one file": lambda lines: 1, "files of 500 lines": lambda lines: lines // 500}


def source(pairs, version):
    """Every other line differs, so each pair gives three lines of diff."""
    return "".join(f"def step_{n}(price):\n    return round(price * {n}, {version})\n" for n in range(pairs))


def change(folder, lines, files):
    def tree(version):
        return {f"part{n:03}.py": f"# {n}\n" + source(lines // files // 3, version) for n in range(files)}

    os.chdir(make_repo(folder / "repo", tree(2)))
    write(folder / "new", tree(4))
    configure(Home.find(), providers={"mine": child(script=f"cp {folder}/new/* .")}, sandbox="off")
    return delegate({"goal": "Round to four places.", "checks": []})


def cpu():
    """Of this process and of the git commands that it ran."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


async def drawn(pilot, screen):
    view = screen.diff.view
    await pilot.pause(0)
    while not (screen.diff.opened and view.document.sections[view.cursor.file].patch):
        await asyncio.sleep(0.01)
    await pilot.pause(0)


async def measure(d):
    own = client()
    async with Shell(own, Navigator).run_test(size=(160, 45)) as pilot:
        start = cpu()
        screen = ReviewScreen(own, Feed(own, d.id))
        await pilot.app.push_screen(screen)
        await drawn(pilot, screen)
        opened = cpu()
        for key in KEYS:
            await pilot.press(key)
            await drawn(pilot, screen)
        return opened - start, (cpu() - opened) / len(KEYS)


def main():
    gc.set_threshold(50_000)  # As the program sets it.
    met = True
    with scene() as (root, _):
        for shape, files in SHAPES.items():
            changes = [change(root.parent / f"{files(LARGE)}-{n}", n, files(n)) for n in (SMALL, LARGE)]
            rounds = [[asyncio.run(measure(d)) for d in changes] for _ in range(ROUNDS + 1)][1:]
            for number, what in enumerate(("open", "scroll, a key")):
                small, large = (statistics.median(each[size][number] for each in rounds) for size in (0, 1))
                met &= large / small <= TARGET
                print(
                    f"{shape:<19} {what:<14} {SMALL:,} lines {small * 1000:4.0f} ms CPU   "
                    f"{LARGE:,} lines {large * 1000:4.0f} ms   ratio {large / small:.2f} (target {TARGET})"
                )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
