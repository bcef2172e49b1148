"""Running a program in a jail for a person at the terminal.

The program gets a terminal of its own, and keys and screen are passed between the two. With the user's own
terminal it could type commands into their shell, which is outside the jail.
"""

import os
import select
import signal
import subprocess
import sys
import termios
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from ...workspace.sandbox import Jail

# The screen is stderr, so that stdout is free for the report.
_KEYBOARD, _SCREEN = 0, 2
_CHUNK = 1 << 16
_TICK_S = 0.2
# The jail starts a new session, which has to take the terminal before it gets Ctrl+C and changes of size.
_TAKE_TERMINAL = (
    "import os, signal, sys; os.login_tty(0); signal.signal(signal.SIGPIPE, signal.SIG_DFL); "
    "os.execvp(sys.argv[1], sys.argv[1:])"
)
# No shell is there to bring a suspended program back. Terminals send Ctrl+Z in one of these three ways.
_SUSPEND = (b"\x1a", b"\x1b[122;5u", b"\x1b[27;5;122~")


def run_in_terminal(argv: Sequence[str], jail: Jail) -> int:
    """The program's exit code. None of its processes outlives the call, or twokey."""
    ours, theirs = os.openpty()
    watched, lifeline = os.pipe()
    with ExitStack() as stack:
        for descriptor in (ours, watched, lifeline):
            stack.callback(os.close, descriptor)
        termios.tcsetattr(theirs, termios.TCSANOW, termios.tcgetattr(_KEYBOARD))
        stack.enter_context(_following_size(ours))
        try:
            process = subprocess.Popen(
                jail.wrap([sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, *argv], watched),
                cwd=jail.folder,
                env=jail.env,
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
                pass_fds=(watched,),
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        with _raw_keyboard():
            _relay(ours, process)
    return process.wait()


@contextmanager
def _following_size(terminal: int) -> Iterator[None]:
    def resize(*_: object) -> None:
        termios.tcsetwinsize(terminal, termios.tcgetwinsize(_SCREEN))

    resize()
    before = signal.signal(signal.SIGWINCH, resize)
    try:
        yield
    finally:
        signal.signal(signal.SIGWINCH, before)


@contextmanager
def _raw_keyboard() -> Iterator[None]:
    before = termios.tcgetattr(_KEYBOARD)
    tty.setraw(_KEYBOARD, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(_KEYBOARD, termios.TCSAFLUSH, before)


def _relay(terminal: int, process: subprocess.Popen[bytes]) -> None:
    """Until the program ends or either terminal closes, which Linux reports as an error."""
    os.set_blocking(terminal, False)
    typed = b""
    with suppress(OSError):
        while True:
            # A long paste waits here, so that the program can go on drawing while it reads it.
            readable, writable, _ = select.select(
                [terminal, _KEYBOARD], [terminal] if typed else [], [], _TICK_S
            )
            if terminal in readable:
                if not (drawn := os.read(terminal, _CHUNK)):
                    return
                sys.stderr.buffer.write(drawn)
                sys.stderr.buffer.flush()
            elif process.poll() is not None:
                return
            if _KEYBOARD in readable:
                if not (keys := os.read(_KEYBOARD, _CHUNK)):
                    return
                if keys not in _SUSPEND:
                    typed += keys
            if writable:
                with suppress(BlockingIOError):
                    typed = typed[os.write(terminal, typed) :]
