"""A real Dask scheduler and workers on loopback, started with Dask's own commands."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

from support.delegations import client, configure
from twokey.domain.home import Home


def bytes_sent(d):
    notices = [line.text for batch in client().store.output(d.id) for line in batch.lines]
    return sum(int(n.replace(",", "")) for n in re.findall(r"Sent ([\d,]+) bytes", "\n".join(notices)))


class DaskCluster(ExitStack):
    """Each worker has a home of its own. `tls` is the path of a certificate that all sides hold."""

    def __init__(self, folder, tls=None):
        super().__init__()
        assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == [], (
            "Run Dask with loopback only: make test-cluster"
        )
        self.folder, self.workers = folder, {}
        self._tls = [f"--tls-{part}={tls}" for part in ("ca-file", "cert", "key")] if tls else []
        folder.mkdir(exist_ok=True)
        found = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler",
            "scheduler",
            "--port=0",
            f"--scheduler-file={found}",
            "--dashboard-address=127.0.0.1:0",
        )
        self._until(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def add(self, name, providers, threads=2, env=None):
        home = Home.at(self.folder / name / "twokey")
        home.folder()
        configure(home, providers)
        options = ("--no-nanny", f"--name={name}", f"--nthreads={threads}", "--dashboard-address=127.0.0.1:0")
        self.workers[name] = self._start(name, "worker", self.address, *options, env=env)
        return home

    def ready(self):
        self._until(lambda: all("Registered to" in self._log(name).read_text() for name in self.workers))
        return self.address

    def _log(self, name):
        return self.folder / f"{name}.log"

    def _start(self, name, *args, env=None):
        own = self.folder / name
        own.mkdir(exist_ok=True)
        env = {**os.environ, "HOME": str(own), "TWOKEY_HOME": str(own / "twokey"), **(env or {})}
        argv = [sys.executable, "-P", "-m", "dask", *args, "--host=127.0.0.1", "--no-dashboard", *self._tls]
        with self._log(name).open("w") as log:
            process = subprocess.Popen(argv, cwd=own, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def _until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, [path.read_text() for path in self.folder.glob("*.log")]
            time.sleep(0.1)
