"""No process of a child outlives its exit, its time limit, a cancel or the runner."""

import asyncio
import os
import resource
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support.confinement import LEVELS, confine, in_lanes, wait_until
from twokey.workspace.process import KEPT_OUTPUT, TIMED_OUT, LaunchError, lines, run_shell, spawn
from twokey.workspace.sandbox import Jail

# One in the background, one in a session of its own, and one whose parent has gone.
LITTER = "sleep 600 & setsid sleep 600 & (sleep 600 &); echo started;"
STUBBORN = f"trap '' TERM INT HUP; {LITTER}"
every_level = pytest.mark.parametrize("level", LEVELS)


@pytest.fixture
def level():
    return "guard"


@pytest.fixture
def jail(home, level, monkeypatch):
    confine(monkeypatch, level)
    folder = home.folder("checkouts", "lane")
    yield Jail(folder, dict(os.environ), level, (folder,))
    wait_until(lambda: not in_lanes(), seconds=3)


@every_level
def test_an_exit_ends_what_was_left_in_the_background(jail):
    ran = asyncio.run(run_shell(f"{LITTER} exit 3", jail, 120))
    assert (ran.code, ran.output, ran.timed_out) == (3, "started\n", False)


@every_level
def test_a_time_limit_ends_a_program_that_never_does(jail):
    ran = asyncio.run(run_shell(f"{LITTER} sleep 600", jail, 0.3))
    assert (ran.code, ran.timed_out) == (TIMED_OUT, True)


@every_level
def test_a_cancel_ends_processes_that_ignore_signals_and_flood_their_output(jail):
    async def cancel():
        heard = asyncio.Event()
        task = asyncio.create_task(run_shell(f"{STUBBORN} yes", jail, 600, lambda _: heard.set()))
        await heard.wait()
        assert in_lanes()
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel())


@every_level
def test_a_cancel_lets_the_program_save_its_state(jail):
    async def cancel():
        async with spawn(
            ["sh", "-c", "trap 'touch saved; exit' TERM; echo; sleep 600 & wait"], jail
        ) as process:
            await process.stdout.readline()

    asyncio.run(cancel())
    assert (jail.folder / "saved").exists()


@every_level
def test_a_cancel_at_any_moment_of_the_start_leaves_nothing(jail):
    async def cancel_after(seconds):
        task = asyncio.create_task(run_shell("sleep 600", jail, 600))
        await asyncio.sleep(seconds)
        task.cancel()
        await asyncio.wait([task], timeout=60)
        assert task.cancelled()

    for milliseconds in (0, 0.1, 1, 2, 3, 5, 8, 13):
        asyncio.run(cancel_after(milliseconds / 1000))


@pytest.mark.parametrize("level", ["bubblewrap", "guard"])
def test_a_killed_runner_takes_its_children_with_it(jail):
    runner = (
        "import asyncio, os, pathlib; from twokey.workspace.process import Jail, run_shell\n"
        f"jail = Jail(pathlib.Path({str(jail.folder)!r}), dict(os.environ), {jail.level!r})\n"
        f"asyncio.run(run_shell({STUBBORN + 'sleep 600'!r}, jail, 600, lambda said: os.write(1, said)))"
    )
    with subprocess.Popen([sys.executable, "-c", runner], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        assert in_lanes()
        process.kill()


@pytest.mark.parametrize("level", ["bubblewrap"])
@pytest.mark.parametrize("gone", ["before the start", "after the start"])
def test_the_lifeline_ends_a_sandbox_that_missed_the_runners_death(jail, gone):
    watched, lifeline = os.pipe()
    argv = jail.wrap(["sh", "-c", f"{STUBBORN} sleep 600"], watched)
    argv.remove("--die-with-parent")
    if gone == "before the start":
        os.close(lifeline)
    process = subprocess.Popen(argv, cwd=jail.folder, stdout=subprocess.PIPE, pass_fds=[watched])
    os.close(watched)
    if gone == "after the start":
        assert process.stdout.readline() == b"started\n"
        os.close(lifeline)
    process.communicate(timeout=60)
    assert process.returncode in ((137,) if gone == "after the start" else (137, 143))


@every_level
def test_a_program_that_waits_on_its_input_or_a_terminal_gets_neither(jail):
    ran = asyncio.run(run_shell("cat; read answer < /dev/tty || echo no terminal", jail, 120))
    assert ran.output.endswith("no terminal\n")


@every_level
def test_death_by_a_signal_is_reported_as_a_shell_would(jail):
    assert asyncio.run(run_shell("kill -KILL $$", jail, 120)).code == 137


def test_a_runner_with_over_a_thousand_open_files_still_runs_programs(jail):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(1100):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        ran = asyncio.run(run_shell("sleep 0.05; echo fine", jail, 120))
    assert (ran.code, ran.output) == (0, "fine\n")


def test_a_huge_line_and_invalid_bytes_arrive_as_text(jail):
    async def read():
        script = r"head -c 5000000 /dev/zero | tr '\0' x; printf '\n\377\033[31m[/\r\nlast'"
        async with spawn(["sh", "-c", script], jail) as process:
            process.send(b"unread " * 100_000)
            return [line async for line in lines(process.stdout)]

    assert asyncio.run(read()) == ["x" * 5_000_000, "\ufffd\x1b[31m[/", "last"]


def test_of_a_flood_the_head_and_the_tail_are_kept(jail):
    ran = asyncio.run(run_shell("echo first; head -c 20000000 /dev/zero; echo last", jail, 120))
    assert ran.output.startswith("first\n") and ran.output.endswith("last\n")
    assert "bytes left out" in ran.output
    assert (ran.size, len(ran.output) < KEPT_OUTPUT + 100_000) == (20_000_011, True)


def test_a_missing_program_is_a_launch_error(jail):
    async def start():
        async with spawn(["no-such-program"], jail):
            pass

    with pytest.raises(LaunchError, match="no-such-program was not found"):
        asyncio.run(start())
