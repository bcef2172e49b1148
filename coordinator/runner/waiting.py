"""Saying what a command waits for, and waking a runner that Ctrl+Z has suspended."""

import time
from collections.abc import Callable
from contextlib import suppress

from ...domain.delegation import Delegation

_QUIET_S = 1
_DOING = {
    "accept": "it is landing the change",
    "undo": "it is undoing the change",
    "recheck": "it is judging the work again",
    "update": "it is merging the branch and judging the result",
    "cancel": "it is stopping the agent and storing its work",
}


class Wait:
    """One wait of a command. After a second it says what for, and again whenever that changes."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._said, self._next_look = tell, "", time.monotonic() + _QUIET_S

    def on(self, d: Delegation, *, expected: bool = False) -> None:
        """An `expected` wait is the command's job, and gets a word only if it can't end by itself."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _QUIET_S
        reason = _suspension(d) or ("" if expected else _activity(d))
        if reason and reason != self._said:
            self._tell(reason)
        self._said = reason


def _activity(d: Delegation) -> str:
    if not d.driven:
        return f"Waiting for the runner of {d.id} to start."
    doing = "the gate is running its checks" if d.candidate else "it is still at work on the lanes"
    if d.pending and not d.standing_consent:
        doing = _DOING.get(d.pending[0].request.do, doing)
    return f"Waiting for the runner of {d.id} (process {d.runner_pid}): {doing}."


def _suspension(d: Delegation) -> str:
    if not is_suspended(d):
        return ""
    return (
        f"Waiting for the runner of {d.id} (process {d.runner_pid}), which is suspended."
        f" Type `fg` in its terminal, or stop it with `twokey cancel {d.id}`."
    )


def is_suspended(d: Delegation) -> bool:
    import psutil

    with suppress(psutil.Error):
        return (
            bool(d.driven and d.runner_pid) and psutil.Process(d.runner_pid).status() == psutil.STATUS_STOPPED
        )
    return False


def wake(d: Delegation) -> None:
    """Ctrl+Z has also stopped any git that it was running."""
    import psutil

    if is_suspended(d):
        with suppress(psutil.Error):
            runner = psutil.Process(d.runner_pid)
            for process in (runner, *runner.children(recursive=True)):
                process.resume()
