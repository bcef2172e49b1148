"""Run one program, and end all of its processes when it exits or the lifeline pipe closes.

Usage: supervisor.py LIFELINE_FD GRACE_S [WRITABLE...] -- PROGRAM [ARG...]. With any WRITABLE, Landlock lets
the program write only there. This runs as a script with `python -I -S`, so it imports nothing of twokey's.
"""

import ctypes
import os
import select
import signal
import struct
import sys
import time

_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_SCOPE_SIGNALS = 1 << 1
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 13))


def landlock_version() -> int:
    if sys.platform != "linux":
        return 0
    return max(0, int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, 1)))


def restrict(writable: list[str]) -> None:
    libc, version = ctypes.CDLL(None, use_errno=True), landlock_version()
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    on_folders = on_files | _CHANGE_FOLDER | (_REFER if version >= 2 else 0)
    # From version 6, a careless `pkill python` no longer reaches the runner or this supervisor.
    handled = struct.pack("QQQ", on_folders, 0, _SCOPE_SIGNALS if version >= 6 else 0)
    ruleset = libc.syscall(_CREATE_RULESET, handled, len(handled), 0)
    for path in filter(os.path.exists, writable):
        handle = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", on_folders if os.path.isdir(path) else on_files, handle)
        libc.syscall(_ADD_RULE, ruleset, 1, rule, 0)
        os.close(handle)
    if libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.syscall(_RESTRICT_SELF, ruleset, 0):
        raise OSError(ctypes.get_errno(), "Landlock could not be applied")


def parents() -> dict[int, int]:
    if sys.platform != "linux":
        with os.popen("/bin/ps -axo pid=,ppid=") as listing:
            return {int(line.split()[0]): int(line.split()[1]) for line in listing}
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                found[int(pid)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return found


def signal_all(group: int, number: int) -> None:
    known, family = parents(), [os.getpid()]
    for ancestor in family:
        family += [pid for pid, parent in known.items() if parent == ancestor]
    for target in (-group, *family[1:]):
        try:
            os.kill(target, number)
        except OSError:
            continue


def reap(codes: dict[int, int]) -> bool:
    """Collect the processes that have ended; whether any remain."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def become(program: list[str], writable: list[str]) -> None:
    os.setsid()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        if writable:
            restrict(writable)
        os.execvp(program[0], program)
    except OSError as error:
        os.write(2, f"{program[0]}: {error.strerror}\n".encode())
    os._exit(127)


def keep(inherited: int, grace_s: float, writable: list[str], program: list[str]) -> int:
    # A busy runner hands over a descriptor that is too high for `select`.
    lifeline = os.dup(inherited)
    os.close(inherited)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    if (child := os.fork()) == 0:
        become(program, writable)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    os.close(0)
    codes: dict[int, int] = {}
    while reap(codes) and child not in codes:
        if lifeline in select.select([lifeline, woken], [], [])[0] or signal.SIGTERM in os.read(woken, 256):
            break
    if reap(codes) or sys.platform != "linux":
        signal_all(child, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    while reap(codes):
        if time.monotonic() > deadline:
            signal_all(child, signal.SIGKILL)
        time.sleep(0.02)
    if sys.platform != "linux":
        signal_all(child, signal.SIGKILL)
    return codes[child] if codes[child] >= 0 else 128 - codes[child]


if __name__ == "__main__":
    split = sys.argv.index("--")
    os._exit(keep(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:split], sys.argv[split + 1 :]))
