"""The real program on a pseudo-terminal: first frame, keys, idle CPU, memory, history and a full board.

Run: python bench/tui.py [frame] [keys] [idle] [memory] [history] [waiting]
"""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import psutil
from scene import ratio, scene

from support.delegations import NO_REPLY, child, configure, until
from support.repos import commit, write
from twokey.coordinator.client import Client
from twokey.coordinator.feed import Feed
from twokey.domain.events import Closed, Opened
from twokey.domain.plan import Plan

TWOKEY = [sys.executable, "-P", "-m", "twokey"]
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("first frame")
Empty().run()
"""
TALKER = """
import os, sys, time
while not os.path.exists(sys.argv[1]):
    time.sleep(0.2)
began, count = time.monotonic(), 0
while not os.path.exists(sys.argv[2]):
    count += 1
    print(f"line {count} of output from a child that is very busy", flush=True)
    time.sleep(max(0, began + count / 100 - time.monotonic()))
print(f"printed {count}")
"""
ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
DOWN, UP = "\x1b[B", "\x1b[A"
ROUNDS, PRESSES, BUSY_LANES, IDLE_S, WAITING = 7, 120, 32, 20, 50


class Terminal:
    def __init__(self, argv):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        self.began = time.perf_counter()
        self.child = subprocess.Popen(
            argv,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            env={**os.environ, "TERM": "xterm-256color"},
        )
        self.process = psutil.Process(self.child.pid)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.wait()
        os.close(self.fd)

    def cpu(self):
        return sum(self.process.cpu_times()[:4])

    def wait_for(self, text):
        seen = b""
        while text.encode() not in ESCAPES.sub(b"", seen):
            if not select.select([self.fd], [], [], 300)[0]:
                raise SystemExit(f"The screen never showed {text!r}.")
            seen = seen[-2000:] + os.read(self.fd, 1 << 16)

    def drain(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 1 << 16)

    def press(self, key, text):
        """Seconds from the key until `text` has been drawn."""
        began = time.perf_counter()
        os.write(self.fd, key.encode())
        self.wait_for(text)
        return time.perf_counter() - began


@contextmanager
def project():
    with scene() as (root, home):
        yield root.parent, Client(home, root)


def start(client, lanes, script):
    worker = child(reply=NO_REPLY, script=script)
    configure(client.home, {"mine": worker}, sandbox="off", max_lanes=lanes, attempts=1)
    parts = [{"name": f"lane-{n:02}", "scope": f"part{n}/"} for n in range(lanes)]
    return client.start(client.propose(Plan.model_validate({"goal": "Talk.", "checks": [], "lanes": parts})))


def fill(client, delegations):
    configure(client.home, {"mine": child()}, sandbox="off")
    proposal = client.propose(Plan.model_validate({"goal": "Job.", "checks": []}))
    for number in range(delegations):
        opened = Opened(proposal=proposal.but(plan=proposal.plan.but(goal=f"Job number {number}.")))
        client.store.append(f"{number:010x}", opened, Closed(state="discarded"))


def report(work, ours, baseline, unit, against, target):
    ratio(work, ours, baseline, against, unit, f"at most {target}")


def first_frames(work, text):
    def first(argv, text):
        with Terminal(argv) as terminal:
            terminal.wait_for(text)
            return time.perf_counter() - terminal.began, terminal.cpu()

    pairs = [
        (first(TWOKEY, text), first([sys.executable, "-c", EMPTY_APP], "first frame")) for _ in range(ROUNDS)
    ]
    for index, unit in enumerate(("s", "s CPU")):
        ours, empty = (statistics.median(pair[side][index] for pair in pairs) for side in (0, 1))
        report(work, ours, empty, unit, "an empty Textual app", 2.5)


def frame():
    with project() as (_, client):
        fill(client, 10)
        first_frames("First frame, with its delegations", "Job number 9")


def keys():
    def presses(terminal):
        times, began, cpu = [], time.perf_counter(), terminal.cpu()
        for number in range(PRESSES):
            key, lane = (UP, 0) if number % 2 else (DOWN, 1)
            times.append(1000 * terminal.press(key, f"▸● lane-{lane:02}"))
            terminal.drain(0.03 + number % 7 * 0.01)
            if number % 10 == 0:
                feed.poll()
        share = 100 * (terminal.cpu() - cpu) / (time.perf_counter() - began)
        return statistics.median(times), statistics.quantiles(times, n=20)[-1], share

    with project() as (folder, client):
        write(folder, {"talker.py": TALKER})
        id = start(
            client, BUSY_LANES, f"exec {sys.executable} -S {folder}/talker.py {folder}/go {folder}/stop"
        )
        try:
            until(id, lambda d: all(lane.last and lane.last.checkout for lane in d.lanes))
            feed = Feed(client, id)
            feed.load_whole("lane-00")
            with Terminal(TWOKEY) as terminal:
                terminal.wait_for("lane-31")
                os.write(terminal.fd, b"\t")
                terminal.drain(3)
                idle = presses(terminal)
                (folder / "go").touch()
                terminal.wait_for("very busy")
                terminal.drain(1)
                busy = presses(terminal)
        finally:
            write(folder, {"go": "", "stop": ""})
            client.wait([id])
        feed.poll()
        report("Key to repaint under 32 busy lanes, median", busy[0], idle[0], "ms", "idle", 2)
        report("Key to repaint under 32 busy lanes, 95th percentile", busy[1], idle[1], "ms", "idle", 4)
        print(f"Its CPU meanwhile: {busy[2]:.0f}% of a core; idle but for the keys: {idle[2]:.0f}%")
        lost(feed, client.store)


def lost(feed, store):
    said = {lane.name: [line.text for line in feed.lines(lane.name)] for lane in feed.state.lanes}
    printed = {
        name: next(int(t[8:]) for t in texts if t.startswith("printed ")) for name, texts in said.items()
    }
    others = {name: sum(not text.startswith("line ") for text in texts) for name, texts in said.items()}
    missing = sum(printed[name] + others[name] - feed.total(name) for name in said)
    same = feed.state == store.load(feed.id)
    print(f"Lines that a live feed missed: {missing} of {sum(printed.values()):,}; same state: {same}")


def idle_share(terminal):
    terminal.drain(3)
    before = terminal.cpu()
    terminal.drain(IDLE_S)
    return 100 * (terminal.cpu() - before) / IDLE_S


def idle():
    with project() as (_, client):
        fill(client, 10)
        with Terminal(TWOKEY) as terminal:
            terminal.wait_for("Job number 9")
            print(f"Idle board: {idle_share(terminal):.2f}% of a core (under 1%)")


def waiting():
    """Results that wait for consent, each with its own tree, on a branch that has moved under all."""

    def add(client, numbers):
        for number in numbers:
            name = "README.md" if number % 2 else f"part{number}.txt"
            configure(client.home, {"mine": child({name: f"Job {number}\n"})}, sandbox="off")
            client.run(client.propose(Plan.model_validate({"goal": f"Job {number:02}.", "checks": ["true"]})))
        commit(client.folder, {"README.md": f"Moved after {numbers}\n"})

    def presses(newest):
        with Terminal(TWOKEY) as terminal:
            terminal.wait_for("conflicts")
            share, times = idle_share(terminal), []
            for number in range(PRESSES // 2):
                key, shown = (UP, f"▸≠ Job {newest:02}") if number % 2 else (DOWN, f"▸✔ Job {newest - 1:02}")
                times.append(1000 * terminal.press(key, shown))
                terminal.drain(0.1)
            return statistics.median(times), statistics.quantiles(times, n=20)[-1], share

    with project() as (_, client):
        add(client, range(2))
        few = presses(1)
        add(client, range(2, WAITING))
        many = presses(WAITING - 1)
        first_frames(f"First frame with {WAITING} results waiting", f"Job {WAITING - 1}")
    report(f"Key to repaint with {WAITING} results waiting, median", many[0], few[0], "ms", "with 2", 2)
    report(
        f"Key to repaint with {WAITING} results waiting, 95th percentile", many[1], few[1], "ms", "with 2", 4
    )
    print(f"Idle board with {WAITING} results waiting: {many[2]:.2f}% of a core (under 1%)")


def memory():
    def megabytes(lanes, lines):
        with project() as (_, client), Terminal(TWOKEY) as terminal:
            terminal.wait_for("Nothing is delegated")
            id, most = start(client, lanes, f"seq -f 'line %g of output from a busy child' {lines}"), 0
            while not client.wait([id], 0):
                terminal.drain(0.2)
                most = max(most, terminal.process.memory_info().rss)
            terminal.drain(1)
            return max(most, terminal.process.memory_info().rss) / 1e6

    usual = megabytes(8, 2000)
    report("Memory with 80 lanes", megabytes(80, 2000), usual, "MB", "8 lanes", 2)
    report("Memory with 10 times the output", megabytes(8, 20_000), usual, "MB", "2,000 lines a lane", 2)


def history():
    def opens(delegations):
        with project() as (_, client):
            fill(client, delegations)
            with Terminal(TWOKEY) as terminal:
                terminal.wait_for("Job number")
                times = []
                for _ in range(2 * ROUNDS + 1):
                    terminal.drain(0.4)
                    times.append(1000 * terminal.press("h", "Outcome"))
                    terminal.drain(0.2)
                    terminal.press("q", "n new")
                return statistics.median(times)

    report("History with 10,000 delegations", opens(10_000), opens(10), "ms", "with 10", 1.5)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (frame, keys, idle, memory, history, waiting)}
    for name in sys.argv[1:] or parts:
        parts[name]()
