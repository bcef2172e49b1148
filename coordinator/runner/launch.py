"""Starting a runner that outlives the terminal."""

import os
import subprocess
import sys
from pathlib import Path

from ...domain.home import Home

_MAIN = "twokey.coordinator"


class Launch:
    def __init__(self, home: Home, folder: Path, delegation: str, after: int) -> None:
        self.after = after
        """The `seq` of the last event before it."""
        self._log = home.folder("logs") / f"{delegation}.log"
        # `-P` keeps a `twokey/` or `git/` folder of the user's from shadowing ours.
        places = filter(None, (home.config_file, home.data, home.plain))
        argv = [sys.executable, "-P", "-m", _MAIN, delegation, *map(str, places)]
        # Relative paths in PATH or TWOKEY_HOME then mean what they do in the foreground.
        folder = folder if folder.is_dir() else home.data
        with open(self._log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            self._process = subprocess.Popen(
                argv,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def failure(self) -> str | None:
        if not self._process.poll():
            return None
        return f"The runner could not start: {_last_line(self._log)} See {self._log}."


def _last_line(path: Path) -> str:
    return path.read_text(errors="replace").strip().rpartition("\n")[2][:300] or "it was killed."
