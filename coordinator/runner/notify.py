"""The config's `notify` command, run when a delegation or one of its lanes comes to need the user."""

import os
import subprocess
import threading
from contextlib import suppress

from ...domain.text import one_line
from ...domain.words import headline, lane_status
from .context import Run


class Notifier:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._attempts = self._attempts_made()
        self._told = self._stuck()
        self._had_work = any(lane.active for lane in run.state.lanes)

    def _attempts_made(self) -> int:
        return sum(len(lane.attempts) for lane in self._run.state.lanes)

    def _stuck(self) -> set[tuple[str, int]]:
        lanes = self._run.state.required if self._run.config.notify else ()
        return {
            (lane.name, len(lane.attempts))
            for lane in lanes
            if lane.needs_user and lane.outcome != "cancelled"
        }

    def lanes_moved(self) -> None:
        """A lane that stops while others run doesn't wait for them to be announced."""
        d = self._run.state
        if any(lane.active for lane in d.lanes):
            for name, _ in sorted(self._stuck() - self._told):
                self._send(f"{name}: {lane_status(d.lane(name))}")
            self._told |= self._stuck()

    def rested(self) -> None:
        blocked = any(lane.obstacle for lane in self._run.state.lanes) and self._had_work
        if (blocked or self._attempts_made() > self._attempts) and self._run.state.ending in (
            None,
            "completed",
        ):
            self._send(headline(self._run.state))

    def _send(self, news: str) -> None:
        d, command = self._run.state, self._run.config.notify
        if not command:
            return
        message = f"{one_line(d.plan.goal, 80)} ({one_line(news, 120)})".lstrip("-")
        env = {**os.environ, "TWOKEY_ID": d.id, "TWOKEY_STATE": d.state, "TWOKEY_MESSAGE": message}
        # Only a whole argument is filled in: inside a longer one, a shell could read the message as code.
        argv = [message if part == "{message}" else part for part in command]
        quiet = subprocess.DEVNULL
        with suppress(OSError):
            process = subprocess.Popen(
                argv, env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
            threading.Thread(target=process.wait, daemon=True).start()
